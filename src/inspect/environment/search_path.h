#pragma once

#include <set>

#include "platform/files.h"

namespace cuwhy::inline inspect_layer {

// Python's sys.path, as it is put together.
class SearchPath {
 public:
  explicit SearchPath(std::vector<fs::path>& folders) : folders_(folders) {}

  void add(const fs::path& folder) {
    if (files::is_folder(folder) && seen_.insert(files::real(folder)).second)
      folders_.push_back(files::tidy(folder));
  }

  // A site's .pth files name further folders. Their `import` lines are code, and are passed over.
  void add_site(const fs::path& site) {
    add(site);
    for (const auto& name : files::names_in(site)) {
      if (!name.ends_with(".pth") || name.starts_with('.')) continue;
      for (const auto& line : split(files::head(site / name), '\n')) {
        const std::string_view entry = trim(line);
        if (!entry.empty() && !entry.starts_with('#') && !entry.starts_with("import "))
          add(site / entry);
      }
    }
  }

  // Distributions keep pip's installs under local, ahead of their own; Debian renames the folders.
  void add_installation(const fs::path& prefix, const std::string& library) {
    for (const fs::path& root : {prefix / "local", prefix}) {
      if (!files::same(root / "lib64", root / "lib"))
        add_site(root / "lib64" / library / "site-packages");
      add_site(root / "lib" / library / "site-packages");
      add_site(root / "lib/python3/dist-packages");
      add_site(root / "lib" / library / "dist-packages");
    }
  }

 private:
  std::vector<fs::path>& folders_;
  std::set<fs::path> seen_;
};

}  // namespace cuwhy::inline inspect_layer
