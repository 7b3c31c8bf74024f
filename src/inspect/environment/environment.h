#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/version.h"
#include "platform/path.h"

namespace cuwhy::inline inspect_layer {

struct Package {
  std::string name;  // normalised: lower case, with "-" between words
  std::string version;
  fs::path site;      // the folder that it is installed in
  fs::path metadata;  // its dist-info or egg-info
};

struct CondaPackage {
  std::string name;
  std::string version;
  std::string build;  // as in "cuda126_mkl_py311_h01662ba_302"
  fs::path record;    // its file in conda-meta
};

// A Python installation, as its files describe it. Nothing in it is ever run.
struct Environment {
  enum class Kind { Venv, Uv, Conda, System };
  Kind kind = Kind::System;
  bool windows = false;
  fs::path prefix;
  fs::path executable;
  Version python;
  std::vector<fs::path> sites;    // in the order that imports search them
  std::vector<Package> packages;  // in the same order
  std::vector<CondaPackage> conda_packages;
  fs::path user_site;  // empty unless it is among `sites`

  // The folder of the top-level package that `import name` would find in `sites`.
  [[nodiscard]] std::optional<fs::path> folder_of(std::string_view name) const;
  // Whether the path, which need not exist, leads into one of `sites`.
  [[nodiscard]] bool holds(const fs::path& file) const;
  // The first install of a package, by its normalised name, or null.
  [[nodiscard]] const Package* package(std::string_view name) const;
  [[nodiscard]] const CondaPackage* conda_package(std::string_view name) const;
};

// Where a venv that is made on this system has its commands, its Python and its packages.
inline fs::path scripts_in(const fs::path& prefix) {
  return prefix / (kOnWindows ? "Scripts" : "bin");
}
inline fs::path python_in(const fs::path& prefix) {
  return scripts_in(prefix) / (kOnWindows ? "python.exe" : "python");
}
inline fs::path site_in(const fs::path& prefix, const std::string& library) {
  return (kOnWindows ? prefix / "Lib" : prefix / "lib" / library) / "site-packages";
}

// The installation that would hold a command of that path.
fs::path prefix_of_program(const fs::path& program);

// What activating it puts on PATH.
Paths command_folders(const Environment& environment);

Environment::Kind kind_of_environment(const fs::path& prefix);
std::optional<Version> venv_python(const fs::path& prefix);

// Whether the folder is a virtual or a conda environment.
bool is_environment(const fs::path& folder);

// The environment in `folder`; if that is empty, the active one, else that of python3 on PATH.
// Throws Error if there is none.
Environment find_environment(const std::string& folder);

// The environment that an installed file, as a traceback names it, belongs to on this machine.
std::optional<Environment> environment_holding(const fs::path& file);

// The active environment, if there is any.
std::optional<Environment> active_environment();

}  // namespace cuwhy::inline inspect_layer
