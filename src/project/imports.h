#pragma once
// What a project's scripts import, followed through its own modules. Nothing is run.

#include <map>
#include <set>

#include "base/strings.h"
#include "platform/path.h"

namespace cuwhy::inline project_layer {

struct Imports {
  // By dotted name, with the script that first leads to each.
  std::map<std::string, fs::path> foreign;
  std::set<fs::path> own_folders;  // that hold a module which is reached
  // Those that Python would not search by itself, for a script that lies in a subfolder.
  std::set<fs::path> further_roots;

  [[nodiscard]] std::set<std::string> top_names() const;
};

// Only the imports that always happen count: none in a function, an `if` or a `try`.
void add_imports(Imports& imports, const fs::path& script, const fs::path& project);

}  // namespace cuwhy::inline project_layer
