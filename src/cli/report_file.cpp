#include "cli/report_file.h"

#include "base/error.h"
#include "diagnose/answer.h"
#include "platform/files.h"
#include "platform/output_file.h"
#include "render/files/markdown.h"
#include "render/html/html_report.h"

namespace cuwhy::inline cli_layer {
namespace {

// Of thousands of logs, the first ones name the user. What is shown is always searched.
constexpr std::size_t kMostBytesLearnt = 4 << 20;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  if (files::same(a, b)) return true;
  return fs::weakly_canonical(fs::absolute(a), ignored) ==
         fs::weakly_canonical(fs::absolute(b), ignored);
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  std::error_code ignored;
  const auto way = fs::relative(file, folder, ignored);
  return !way.empty() && *way.begin() != "..";
}

void learn_names(const Report& report, const Transcript& transcript, Redactor& redactor) {
  redactor.learn_this_machine();
  redactor.learn(report.user, Private::User);
  auto hosts = report.hosts;
  hosts.push_back(report.answer->location.host);
  hosts.insert(hosts.end(), transcript.hosts().begin(), transcript.hosts().end());
  append(hosts, mapped(report.answer->compared.nodes, &NodeResult::name));
  for (const auto& host : hosts) {
    // Launchers name a host by its address too.
    redactor.learn("host=" + host);
    if (contains(host, "[")) redactor.learn("nodelist=" + host);
  }
  // The text shows only the end of a long path, and the start of a long line.
  for (const auto& mark : marks_of(*report.answer)) {
    redactor.learn(mark.origin.source + "\n" + mark.origin.text);
  }
  for (const auto* findings : {&report.answer->causes, &report.answer->other_faults}) {
    for (const auto& finding : *findings) {
      for (const auto& origin : finding.evidence) redactor.learn(origin.source);
    }
  }
}

}  // namespace

ReportFile::ReportFile(fs::path path, Edition edition)
    : path_(std::move(path)),
      extension_(lower(path_.extension().string())),
      edition_(std::move(edition)) {
  if (!has(Strings{".json", ".md", ".html"}, extension_)) {
    throw Error(tr("--report takes a .json, .md or .html file, not `{0}`", path_.string()));
  }
  require_replaceable(path_);
}

void ReportFile::refuse_to_overwrite(const Strings& inputs) const {
  if (!wanted()) return;
  // Of a folder, pages and Markdown are never read.
  const bool readable = extension_ == ".json" && fs::exists(path_);
  for (const auto& input : inputs) {
    if (input.empty()) continue;
    if (files::is_folder(input) ? readable && lies_in(path_, input)
                                : same_file(path_, input == "-" ? "/dev/stdin" : input)) {
      throw Error(
          tr("--report would overwrite `{0}`, which is one of the inputs; name another file",
             path_.string()));
    }
  }
}

LogReader::Listener ReportFile::listener() {
  if (!wanted() || extension_ == ".json") return {};
  return [this](const Log& log, Lines lines) {
    if (bytes_learnt_ < kMostBytesLearnt) {
      redactor_.learn(fs::absolute(log.name).string());
      for (const auto& line : lines) {
        redactor_.learn(line.text);
        bytes_learnt_ += line.text.size();
      }
    }
    transcript_.keep(log, std::move(lines));
  };
}

void ReportFile::write(const Report& report) {
  if (extension_ == ".json") {
    replace_file(path_, report.json);
    return;
  }
  learn_names(report, transcript_, redactor_);
  const auto view = extension_ == ".md" ? report_as_markdown : report_as_html;
  replace_file(path_, view(report, transcript_, redactor_, edition_));
}

}  // namespace cuwhy::inline cli_layer
