#include "inspect/binary/extensions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/regex.h"
#include "inspect/environment/metadata.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

using Paths = std::vector<fs::path>;
// The sorted names in each folder, which is listed once however many packages it holds.
using Listings = std::map<fs::path, Strings>;

// A source tree can hold a data set. Past this many entries the rest of it is left unread.
constexpr int kMostEntriesWalked = 20000;

// The libraries in a package's list of files, whose paths start from `base`.
Paths libraries_in(std::string_view list, const fs::path& base) {
  auto listed = listed_files(list, ".so", names_shared_object);
  for (const auto* ending : {".dll", ".pyd"}) append(listed, listed_files(list, ending, names_dll));
  return mapped(listed,
                [&](const RecordedFile& file) { return (base / file.path).lexically_normal(); });
}

void add_files_below(const fs::path& folder, Paths& files) {
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (int seen = 0; !error && entry != end(entry) && seen < kMostEntriesWalked; ++seen) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.') || name == "build" || name == "site-packages") {
      entry.disable_recursion_pending();
    } else if (names_shared_object(name) || names_dll(name)) {
      files.push_back(entry->path());
    }
    entry.increment(error);
  }
}

// What `import name` could load from `root`: a package's folder, or one compiled module.
void add_importable(const fs::path& root, const std::string& name, Paths& files,
                    Listings& listings) {
  if (name.empty() || contains(name, "/") || name.starts_with('.')) return;
  add_files_below(root / name, files);
  const auto [listing, is_new] = listings.try_emplace(root);
  auto& names = listing->second;
  if (is_new) names = files::names_in(root);
  const auto stem = name + ".";
  for (auto entry = std::ranges::lower_bound(names, stem);
       entry != names.end() && entry->starts_with(stem); ++entry) {
    files.push_back(root / *entry);
  }
}

void add_top_level(const Package& package, const fs::path& root, Paths& files, Listings& listings) {
  auto names = split(trim(files::head(package.metadata / "top_level.txt")), '\n');
  if (names.front().empty()) names = {replace_all(package.name, "-", "_")};
  for (const auto& name : names) add_importable(root, std::string(trim(name)), files, listings);
}

// An editable install lists only a hook: a .pth file of folders, or a finder with a mapping.
void add_editable(const Package& package, std::string_view record, Paths& files,
                  Listings& listings) {
  static const Regex mapping(R"(\nMAPPING\b([^\n]*))");
  static const Regex target(R"(: '(/[^']+)')");
  const auto is_hook = [](std::string_view path) {
    return path.ends_with(".pth") && !contains(path, "/");
  };
  for (const auto& hook : listed_files(record, ".pth", is_hook)) {
    for (const auto& line : split(files::head(package.site / hook.path), '\n')) {
      if (fs::path(line).is_absolute()) add_top_level(package, trim(line), files, listings);
    }
  }
  const auto is_finder = [](std::string_view path) { return path.starts_with("__editable__"); };
  for (const auto& finder : listed_files(record, "_finder.py", is_finder)) {
    for_each_match(target, mapping.captured(files::head(package.site / finder.path)),
                   [&](const Regex::Groups& groups) {
                     const fs::path module(groups[1]);
                     add_importable(module.parent_path(), module.filename(), files, listings);
                   });
  }
}

Paths candidates_of(const Package& package, Listings& listings) {
  const auto read = [&](const char* name) {
    return files::head(package.metadata / name, kLargestRecord);
  };
  if (const auto record = read("RECORD"); !record.empty()) {
    auto files = libraries_in(record, package.site);
    if (files.empty()) add_editable(package, record, files, listings);
    return files;
  }
  if (const auto list = read("installed-files.txt"); !list.empty())
    return libraries_in(list, package.metadata);
  // Eggs, `setup.py develop` and system packages keep their modules beside their metadata.
  Paths files;
  const bool in_egg = package.metadata.extension() == ".egg";
  add_top_level(package, in_egg ? package.metadata : package.metadata.parent_path(), files,
                listings);
  return files;
}

}  // namespace

std::vector<Extension> find_extensions(const Environment& environment) {
  std::vector<Extension> extensions;
  std::map<std::string, fs::path> first_site;
  std::set<std::string> seen;
  Listings listings;
  for (const auto& package : environment.packages) {
    if (first_site.try_emplace(package.name, package.site).first->second != package.site) continue;
    auto files = candidates_of(package, listings);
    std::sort(files.begin(), files.end());
    for (auto& file : files) {
      if ((environment.windows ? names_dll : names_shared_object)(file.native()) &&
          seen.insert(file).second) {
        extensions.push_back({std::move(file), package.name, package.version});
      }
    }
  }
  return extensions;
}

}  // namespace cuwhy::inline inspect_layer
