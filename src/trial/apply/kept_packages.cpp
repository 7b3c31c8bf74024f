#include "trial/apply/kept_packages.h"

#include "base/regex.h"
#include "inspect/environment/metadata.h"
#include "platform/file_state.h"
#include "platform/files.h"

namespace cuwhy::inline trial_layer {
namespace {

void link_or_copy(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::remove(to);
  std::error_code unlinkable;
  fs::create_hard_link(from, to, unlinkable);
  if (unlinkable) fs::copy(from, to, fs::copy_options::copy_symlinks);
}

}  // namespace

std::optional<Text> why_irreplaceable(const Package& package, const Environment& environment) {
  static const Regex unreleased(R"(a0|\.dev|\+(?:git|[0-9a-f]{7})|nv\d)");
  const auto name = package.name + " " + package.version;
  if (package.name == "torch") {
    const auto origin = files::head(package.metadata / "direct_url.json");
    if (unreleased.found_in(package.version) || contains(origin, "\"dir_info\"") ||
        contains(origin, "\"vcs_info\"")) {
      return tr("{0} is no ordinary release, but built from source or by a vendor", name);
    }
  }
  // An installer leaves the system's own packages in place, and only hides them.
  const bool stays = environment.kind == Environment::Kind::System &&
                     package.site.string().starts_with("/usr/lib");
  if (stays || files::present(package.metadata / "RECORD")) return std::nullopt;
  return tr("{0} has no list of its files, as after `python setup.py install`", name);
}

// Each file lies under its whole path. The folder gets its name once it is complete.
void keep_package(const Package& package, const fs::path& folder) {
  const auto partial = folder / ("." + package.name);
  const auto is_source = [](std::string_view path) { return !contains(path, "__pycache__/"); };
  for (const auto& recorded : recorded_files(package, is_source)) {
    const auto file = files::tidy(package.site / recorded.path);
    const auto status = fs::symlink_status(file);
    if (fs::is_regular_file(status) || fs::is_symlink(status))
      link_or_copy(file, place_for_copy(partial, file));
  }
  if (files::present(partial)) fs::rename(partial, folder / package.name);
}

Strings kept_names(const fs::path& folder) {
  auto names = files::names_in(folder);
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  return names;
}

void put_back(const std::string& name, const fs::path& folder) {
  for (const auto& [copy, original] : copies_and_originals(folder / name))
    link_or_copy(copy, original);
}

std::optional<fs::path> locked_file_of(const Package& package) {
  for (const auto& recorded : recorded_files(package, names_dll)) {
    if (auto file = files::tidy(package.site / recorded.path); is_locked(file)) return file;
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline trial_layer
