#include "project/declarations.h"

#include "base/error.h"
#include "base/regex.h"
#include "inspect/requirements/package_name.h"
#include "inspect/requirements/reading.h"
#include "platform/encoding.h"
#include "platform/files.h"
#include "project/instructions.h"
#include "project/setup_files.h"

namespace cuwhy::inline project_layer {
namespace {

using Force = Declaration::Force;

// The main ones first.
std::vector<fs::path> requirement_files(const fs::path& project, const Strings& named) {
  static const Regex other(R"(^(?:.*require.*\.(?:txt|in)|.*(?:env|conda).*\.ya?ml)$)");
  Strings names{"requirements.txt", "pyproject.toml", "environment.yml", "environment.yaml"};
  for (const auto& name : named) {
    const auto path = fs::path(name).lexically_normal().string();
    if (!path.starts_with('/') && !path.starts_with("..") && !has(names, path))
      names.push_back(path);
  }
  for (const auto& name : files::names_in(project)) {
    if (other.found_in(lower(name)) && !has(names, name)) names.push_back(name);
  }
  for (const auto& name : files::names_in(project / "requirements")) {
    if (name.ends_with(".txt")) names.push_back("requirements/" + name);
  }
  return filtered(mapped(names, [&](auto& name) { return (project / name).lexically_normal(); }),
                  [](auto& path) {
                    std::error_code absent;
                    return fs::is_regular_file(path, absent);
                  });
}

bool is_for_a_side_job(const fs::path& file) {
  static const Regex side(R"(dev|doc|test|lint|demo|extra|optional|onnx|mac|win|cpu|rocm)");
  return side.found_in(lower(file.filename().string()));
}

void add_requirement_files(Declarations& declared, const fs::path& project) {
  static const Regex main(R"(^(?:requirements\.txt|pyproject\.toml|environment\.ya?ml)$)");
  bool has_list = false;
  for (const auto& path : requirement_files(project, declared.named_files)) {
    try {
      auto file = read_requirements(path);
      const bool required =
          main.found_in(path.filename().string()) || (!has_list && !is_for_a_side_job(path));
      has_list = has_list || (required && std::ranges::any_of(file.pins, [](auto& pin) {
                                return pin.name != "python";
                              }));
      declared.parts.push_back({required ? Force::Required : Force::Installed, std::move(file.pins),
                                std::move(file.indexes)});
      for (const auto& line : required ? file.unread : std::vector<Origin>{})
        declared.gaps.push_back(
            tr("{0} was not understood: {1}", line.place(), printable(line.text)));
    } catch (const Error& error) {
      // Many a pyproject.toml holds only the settings of a formatter.
      if (path.extension() != ".toml" || contains(files::head(path), "dependencies"))
        declared.gaps.push_back(error.text());
    }
  }
}

// git+https://github.com/openai/CLIP.git is taken for `clip`.
void name_after_repository(Pin& pin) {
  static const Regex repository(
      R"(^git\+\w+://[^/]+/(?:[^@#]*/)?([\w.-]+?)(?:\.git)?/?(?:[@#].*)?$)");
  if (pin.name.empty()) pin.name = normalised_package_name(repository.captured(pin.url));
}

bool gives_a_version(const Pin& pin) { return !pin.range.alternatives.empty() || !pin.url.empty(); }

}  // namespace

std::vector<Pin> Declarations::pins_of(const std::string& package,
                                       const std::function<bool(const Pin&)>& applies) const {
  std::vector<Pin> named;
  for (const auto& part : parts) {
    std::vector<Pin> pins;
    for (const auto& pin : part.pins) {
      if ((pin.conda || pin.name.starts_with("pytorch") ? wheel_name(pin) : pin.name) != package)
        continue;
      auto plain = pin;
      plain.group.clear();
      if (applies(plain)) pins.push_back(pin);
    }
    if (pins.empty()) continue;
    // Extras may exclude each other, so the first stands for them.
    const bool always = std::ranges::any_of(pins, [](auto& pin) { return pin.group.empty(); });
    const auto group = always ? "" : pins.front().group;
    std::erase_if(pins, [&](const Pin& pin) { return pin.group != group; });
    if (std::ranges::any_of(pins, gives_a_version)) return pins;
    if (named.empty()) named = std::move(pins);
  }
  return named;
}

bool Declarations::asks_for(const std::string& package) const {
  return std::ranges::any_of(parts, [&](const Declaration& part) {
    return (part.force == Force::Required || part.force == Force::Installed) &&
           std::ranges::any_of(part.pins, [&](auto& pin) { return wheel_name(pin) == package; });
  });
}

std::optional<RequirementsFile> Declarations::installing_torch() const {
  std::optional<RequirementsFile> file;
  for (const auto& part : parts) {
    const auto torch = std::ranges::find(part.pins, "torch", wheel_name);
    if (torch == part.pins.end() || part.force == Force::Mentioned ||
        (file && !gives_a_version(*torch)))
      continue;
    file = {torch->conda ? RequirementsFile::Format::CondaList : RequirementsFile::Format::Pip,
            part.pins,
            part.indexes,
            {},
            {}};
    if (torch->conda) file->channels = {"pytorch"};
    if (gives_a_version(*torch)) break;
  }
  return file;
}

RequirementsFile requirements_at(const std::string& path) {
  if (!files::is_folder(path)) return read_requirements(path);
  if (auto file = read_declarations(path).installing_torch()) return *file;
  throw Error(
      tr("`{0}` has no requirements.txt, environment.yml or pyproject.toml; name the file", path));
}

Declarations read_declarations(const fs::path& project) {
  Declarations declared;
  declared.parts.push_back({Force::Asserted, asserted_versions(project)});
  add_instructions(declared, project);
  add_requirement_files(declared, project);
  declared.parts.push_back({Force::Required, pins_in_setup_files(project)});
  std::ranges::stable_sort(declared.parts, {}, &Declaration::force);
  for (auto& part : declared.parts) {
    for (auto& pin : part.pins) name_after_repository(pin);
  }
  return declared;
}

std::string requirements_file_in(const std::string& path) {
  if (path.empty() || !files::is_folder(path)) return path;
  Strings found;
  for (const auto* name :
       {"requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml"}) {
    const auto file = (fs::path(path) / name).lexically_normal();
    if (files::present(file)) found.push_back(file.string());
  }
  const auto with_torch = std::ranges::find_if(
      found, [](auto& file) { return contains(decoded(files::head(file)), "torch"); });
  if (with_torch != found.end()) return *with_torch;
  return found.empty() || read_declarations(path).installing_torch() ? path : found.front();
}

}  // namespace cuwhy::inline project_layer
