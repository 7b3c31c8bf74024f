#include <nlohmann/json.hpp>

#include "base/scripts.h"
#include "platform/process.h"
#include "source/uses.h"

namespace cuwhy::inline source_layer {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::seconds kTimeLimit{300};

std::string request_for(const Project& project, const Changes& changes) {
  Json request{{"files", Json::array()}, {"changes", Json::array()}};
  for (const auto& file : project.python) request["files"].push_back(file.path.string());
  for (const ApiChange* change : changes) {
    request["changes"].push_back({change->kind, change->name, change->replacement});
  }
  return request.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void take_result(SourceFile& file, const Json& result, const Changes& changes, Project& project) {
  if (result.contains("error")) {
    const std::string error = result["error"];
    project.gaps.push_back(tr("{0} was not scanned: {1}", file.name, error));
    return;
  }
  for (const auto& found : result.at("uses")) {
    Use use{changes.at(found.at("change")), found.at("line"), {}};
    for (const auto& splice : found.at("repair")) {
      use.repair.push_back({splice.at(0), splice.at(1), splice.at(2)});
    }
    // The offsets are those of the file as Python read it.
    if (result.at("size") != file.bytes.size()) use.repair.clear();
    file.uses.push_back(std::move(use));
  }
}

}  // namespace

void find_python_uses(Project& project, const Changes& changes, const fs::path& python) {
  if (project.python.empty() || changes.empty()) return;
  // -I and -S keep the project's folder and the environment's start-up code out of it.
  const std::string script(python_scripts().at("source/find_uses.py"));
  const auto run = capture({{python.string(), "-I", "-S", "-W", "ignore", "-c", script}},
                           kTimeLimit, request_for(project, changes));
  if (!run.ok()) {
    const auto reason = clip(split(trim(run.errors), '\n').back(), 200);
    project.gaps.push_back(
        tr("the Python files were not scanned, which takes Python 3.6 or later: {0}", reason));
    return;
  }
  const auto results = Json::parse(run.output);
  for (std::size_t i = 0; i < project.python.size(); ++i) {
    take_result(project.python[i], results.at(i), changes, project);
  }
}

}  // namespace cuwhy::inline source_layer
