#include "inspect/environment/environment.h"

#include "base/error.h"
#include "base/regex.h"
#include "inspect/environment/installed.h"
#include "inspect/environment/interpreter.h"
#include "inspect/environment/windows_layout.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

constexpr std::string_view python = "python";

// "python3.11", or "python3.13t" for a free-threaded build: an interpreter or its folder in lib.
std::optional<Version> version_in_name(const std::string& name) {
  static const Regex versioned(R"(^python\d\.\d{1,2}t?$)");
  return versioned.found_in(name) ? Version::parse(name.substr(python.size())) : std::nullopt;
}

// The name of the interpreter's folder in lib. A prefix may hold those of several versions.
std::string library_name(const fs::path& prefix, const fs::path& executable) {
  std::string linked = files::real(executable).filename().string();
  const auto exists = [&](const std::string& name) {
    return files::is_folder(prefix / "lib" / name) || files::is_folder(prefix / "lib64" / name);
  };
  if (version_in_name(linked) && exists(linked)) return linked;
  if (const auto stated = venv_python(prefix)) {
    std::string name = std::string(python) + stated->series().str();
    if (exists(name)) return name;
  }
  std::string newest;
  for (const auto& name : files::names_in(prefix / "lib")) {
    if (version_in_name(name) > version_in_name(newest)) newest = name;
  }
  return newest;
}

fs::path interpreter_in(const fs::path& prefix, const std::string& library) {
  for (const auto& name : {std::string("python"), std::string("python3"), library}) {
    fs::path program = prefix / "bin" / name;
    if (name.empty() || !files::present(program)) continue;
    const std::string linked = files::real(program).filename().string();
    const bool python_2 = linked.starts_with("python2");
    if (library.empty() ? !python_2 : linked == library || !version_in_name(linked)) return program;
  }
  return prefix / "bin/python";
}

Environment read_environment(const fs::path& prefix, const fs::path& executable,
                             const std::string& library) {
  const auto series = version_in_name(library);
  if (!series) throw Error(tr("`{0}` holds no Python environment", prefix.string()));
  Environment environment;
  environment.kind = kind_of_environment(prefix);
  environment.prefix = prefix;
  environment.executable = executable;
  environment.conda_packages = conda_packages_in(prefix);
  const CondaPackage* from_conda = environment.conda_package(python);
  const auto exact = from_conda ? Version::parse(from_conda->version) : venv_python(prefix);
  environment.python = exact && series->covers(*exact) ? *exact : *series;
  add_sites(environment, library);
  for (const auto& site : environment.sites) append(environment.packages, packages_in(site));
  return environment;
}

Environment environment_at(const fs::path& prefix) {
  if (is_windows_layout(prefix)) return read_windows_environment(prefix);
  const fs::path executable = interpreter_in(prefix, "");
  return read_environment(prefix, executable, library_name(prefix, executable));
}

Environment environment_of_interpreter(const fs::path& executable) {
  const fs::path prefix = prefix_of_interpreter(executable);
  if (is_windows_layout(prefix)) return read_windows_environment(prefix);
  return read_environment(prefix, files::tidy(executable), library_name(prefix, executable));
}

// A venv may be activated inside a conda environment, or the reverse: PATH shows which came last.
fs::path active_prefix() {
  fs::path venv = shell_variable("VIRTUAL_ENV");
  fs::path conda = shell_variable("CONDA_PREFIX");
  if (venv.empty() || conda.empty()) return venv.empty() ? conda : venv;
  for (const auto& folder : folders_in_variable("PATH")) {
    if (files::same(folder, scripts_in(venv))) break;
    if (files::same(folder, scripts_in(conda))) return conda;
  }
  return venv;
}

std::optional<fs::path> site_of(const fs::path& file) {
  // The longest path that Linux opens; it bounds the work that a log can ask for.
  constexpr std::size_t kLongestPath = 4096;
  if (!file.is_absolute() || file.native().size() > kLongestPath) return std::nullopt;
  for (auto folder = file.lexically_normal().parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.filename() == "site-packages" || folder.filename() == "dist-packages") return folder;
  }
  return std::nullopt;
}

std::optional<Environment> environment_with_site(const fs::path& site) {
  if (const auto prefix = site.parent_path().parent_path(); is_windows_layout(prefix))
    return read_windows_environment(prefix);
  const std::string library = site.parent_path().filename().string();
  const fs::path root = site.parent_path().parent_path().parent_path();
  if (!version_in_name(library)) {  // Debian's lib/python3 serves its default Python
    if (library_name(root, interpreter_in(root, "")).empty()) return std::nullopt;
    return environment_at(root);
  }
  if (root.filename() == ".local") {
    if (const auto executable = find_interpreter(library)) {
      auto environment = read_environment(prefix_of_interpreter(*executable), *executable, library);
      if (files::is_among(site, environment.sites)) return environment;
    }
  }
  const bool serves_parent = root.filename() == "local" && !files::present(root / "bin" / library);
  const fs::path prefix = serves_parent ? root.parent_path() : root;
  return read_environment(prefix, interpreter_in(prefix, library), library);
}

}  // namespace

std::optional<fs::path> Environment::folder_of(std::string_view name) const {
  // A folder without __init__.py is taken only when no site has a real package of that name.
  std::optional<fs::path> bare;
  for (const auto& site : sites) {
    if (files::present(site / name / "__init__.py")) return site / name;
    if (!bare && files::is_folder(site / name)) bare = site / name;
  }
  return bare;
}

bool Environment::holds(const fs::path& file) const {
  const auto site = site_of(file);
  return site && files::is_among(*site, sites);
}

const Package* Environment::package(std::string_view name) const {
  return find_by(packages, &Package::name, name);
}

const CondaPackage* Environment::conda_package(std::string_view name) const {
  return find_by(conda_packages, &CondaPackage::name, name);
}

bool is_environment(const fs::path& folder) {
  return files::present(folder / "pyvenv.cfg") || files::is_folder(folder / "conda-meta");
}

Environment find_environment(const std::string& folder) {
  if (!folder.empty()) {
    if (files::is_folder(folder)) return environment_at(files::tidy(folder));
    if (is_program(folder) && fs::path(folder).filename().string().starts_with(python))
      return environment_of_interpreter(folder);
    throw Error(tr("`{0}` is not the folder of a Python environment", folder));
  }
  if (const fs::path active = active_prefix();
      !active.empty() && (files::is_folder(active / "lib") || is_windows_layout(active))) {
    // A conda environment need not have a Python of its own.
    if (is_windows_layout(active) || !library_name(active, interpreter_in(active, "")).empty())
      return environment_at(files::tidy(active));
  }
  if (const auto portable = portable_python(); portable) return read_windows_environment(*portable);
  for (const char* command : {kOnWindows ? "python" : "python3", "python"}) {
    if (const auto executable = find_interpreter(command))
      return environment_of_interpreter(*executable);
  }
  throw Error(tr("no environment is active and python3 is not on PATH; name one with --env DIR"));
}

std::optional<Environment> environment_holding(const fs::path& file) {
  const auto site = site_of(file);
  // Usual prefixes, such as /usr/local, exist on machines that the log did not come from.
  if (!site || !files::present(*site / *file.lexically_normal().lexically_relative(*site).begin()))
    return std::nullopt;
  auto environment = environment_with_site(*site);
  return environment && environment->holds(file) ? environment : std::nullopt;
}

std::optional<Environment> active_environment() try {
  return find_environment("");
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Version> venv_python(const fs::path& prefix) {
  const std::string config = files::head(prefix / "pyvenv.cfg");
  const auto stated = Version::parse(files::setting(config, "version", '='));
  return stated ? stated : Version::parse(files::setting(config, "version_info", '='));
}

Environment::Kind kind_of_environment(const fs::path& prefix) {
  using Kind = Environment::Kind;
  if (files::is_folder(prefix / "conda-meta")) return Kind::Conda;
  if (!files::present(prefix / "pyvenv.cfg")) return Kind::System;
  return files::setting(files::head(prefix / "pyvenv.cfg"), "uv", '=').empty() ? Kind::Venv
                                                                               : Kind::Uv;
}

fs::path prefix_of_program(const fs::path& program) {
  const auto folder = program.parent_path();
  return lower(folder.filename().string()) != "scripts" && is_windows_layout(folder)
             ? folder
             : folder.parent_path();
}

Paths command_folders(const Environment& environment) {
  const auto& prefix = environment.prefix;
  if (!environment.windows || environment.executable.parent_path() != prefix)
    return {environment.executable.parent_path()};
  return {prefix, prefix / "Library/bin", prefix / "Scripts"};
}

}  // namespace cuwhy::inline inspect_layer
