#include "inspect/environment/interpreter.h"

#include <sstream>

#include "base/version.h"
#include "inspect/environment/search_path.h"
#include "inspect/environment/windows_layout.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

fs::path pyenv_version_file(const fs::path& root) {
  for (fs::path folder = files::tidy(".");; folder = folder.parent_path()) {
    if (files::present(folder / ".python-version")) return folder / ".python-version";
    if (!folder.has_relative_path()) return root / "version";
  }
}

Strings selected_pyenv_versions(const fs::path& root) {
  if (const auto chosen = shell_variable("PYENV_VERSION"); !chosen.empty())
    return split(chosen, ':');
  Strings versions;
  std::istringstream words(files::head(pyenv_version_file(root)));
  for (std::string word; words >> word;) versions.push_back(word);
  return versions;
}

// "3.11" stands for the newest 3.11.N.
fs::path pyenv_installation(const fs::path& versions, const std::string& wanted) {
  if (files::is_folder(versions / wanted)) return versions / wanted;
  std::string newest;
  for (const auto& name : files::names_in(versions)) {
    if (name.starts_with(wanted + ".") && Version::parse(name) > Version::parse(newest))
      newest = name;
  }
  return versions / (newest.empty() ? wanted : newest);
}

std::optional<fs::path> behind_shim(const fs::path& root, const std::string& command) {
  for (const auto& wanted : selected_pyenv_versions(root)) {
    fs::path program = pyenv_installation(root / "versions", wanted) / "bin" / command;
    if (is_program(program)) return program;
  }
  return std::nullopt;
}

fs::path find_user_site(const std::string& library) {
  if (!shell_variable("PYTHONNOUSERSITE").empty()) return {};
  fs::path base = shell_variable("PYTHONUSERBASE");
  if (base.empty()) base = home_folder() / ".local";
  const fs::path site = base / "lib" / library / "site-packages";
  return files::is_folder(site) ? files::tidy(site) : fs::path();
}

}  // namespace

std::optional<fs::path> find_interpreter(const std::string& command) {
  for (const auto& entry : folders_in_variable("PATH")) {
    const fs::path folder = files::tidy(entry);
    if (!is_program(folder / command)) continue;
    // The Store's python.exe only offers to install one.
    if (kOnWindows && folder.filename() == "WindowsApps") continue;
    if (kOnWindows) return program_at(folder / command);
    if (folder.filename() != "shims") return folder / command;
    // pyenv's "system" version is the next one on PATH.
    if (auto program = behind_shim(folder.parent_path(), command)) return program;
  }
  return std::nullopt;
}

fs::path prefix_of_interpreter(const fs::path& executable) {
  fs::path beside = prefix_of_program(files::tidy(executable));
  if (is_windows_layout(beside)) return beside;
  if (files::present(beside / "pyvenv.cfg")) return beside;
  return files::real(executable).parent_path().parent_path();
}

void add_sites(Environment& environment, const std::string& library) {
  SearchPath path(environment.sites);
  for (const auto& folder : folders_in_variable("PYTHONPATH")) path.add(folder);

  fs::path base = environment.prefix;
  if (const std::string config = files::head(base / "pyvenv.cfg"); !config.empty()) {
    path.add_installation(environment.prefix, library);
    if (lower(files::setting(config, "include-system-site-packages", '=')) != "true") return;
    base = files::real(files::setting(config, "home", '=')).parent_path();
  }
  environment.user_site = find_user_site(library);
  if (!environment.user_site.empty()) path.add_site(environment.user_site);
  if (!base.empty()) path.add_installation(base, library);
}

std::optional<std::string> any_python() {
  const auto pythons = pythons_at_hand();
  if (!pythons.empty()) return pythons.rbegin()->second;
  return find_interpreter("python3");
}

std::map<Version, std::string> pythons_at_hand() {
  if (kOnWindows) return windows_pythons();
  const auto home = home_folder();
  std::vector<fs::path> stores{shell_variable("UV_PYTHON_INSTALL_DIR"),
                               fs::path(shell_variable("PYENV_ROOT")) / "versions"};
  if (!home.empty()) {
    const auto data = own_folder(Keep::Data);
    append(stores, {home / ".pyenv/versions", data.parent_path() / "uv/python", data / "python"});
  }
  std::map<Version, std::string> found;
  for (int minor = 5; minor <= 20; ++minor) {
    const auto name = "python" + version(3, minor).str();
    auto python = find_interpreter(name);
    for (const auto& store : stores) {
      for (const auto& each : python || store.is_relative() ? Strings{} : files::names_in(store)) {
        // PyPy and the builds without a GIL have no torch.
        if (is_program(store / each / "bin" / name) && !contains(each, "pypy") &&
            !files::present(store / each / "bin" / (name + "t")))
          python = store / each / "bin" / name;
      }
    }
    if (python) found.emplace(version(3, minor), *python);
  }
  return found;
}

}  // namespace cuwhy::inline inspect_layer
