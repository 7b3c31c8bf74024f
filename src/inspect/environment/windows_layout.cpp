#include "inspect/environment/windows_layout.h"

#include "base/error.h"
#include "base/regex.h"
#include "inspect/environment/installed.h"
#include "inspect/environment/search_path.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {

namespace {

// python312.dll is Python 3.12.
std::optional<Version> series_in(const fs::path& home) {
  static const Regex library(R"(^python3(\d\d?)\.dll$)");
  for (const auto& name : files::names_in(home)) {
    if (const auto minor = library.captured(lower(name)); !minor.empty())
      return Version::parse("3." + minor);
  }
  return std::nullopt;
}

// With such a file, as the embeddable package has, Python ignores its variables. It reads
// site-packages only if the file imports `site`.
bool add_pinned_path(SearchPath& path, const fs::path& home, const Version& series) {
  const auto pinned = files::head(home / ("python" + packed(series) + "._pth"));
  for (const auto& line : split(pinned, '\n')) {
    const auto entry = trim(line);
    if (entry == "import site") {
      path.add_site(home / "Lib/site-packages");
    } else if (!entry.empty() && !entry.starts_with('#')) {
      path.add(home / replace_all(std::string(entry), "\\", "/"));
    }
  }
  return !pinned.empty();
}

void add_windows_sites(Environment& environment) {
  SearchPath path(environment.sites);
  const auto& prefix = environment.prefix;
  const auto series = environment.python.series();
  if (add_pinned_path(path, prefix, series)) return;
  for (const auto& folder : folders_in_variable("PYTHONPATH")) path.add(folder);
  if (const auto config = files::head(prefix / "pyvenv.cfg"); !config.empty()) {
    path.add_site(prefix / "Lib/site-packages");
    if (lower(files::setting(config, "include-system-site-packages", '=')) != "true") return;
  }
  const auto own = windows_user_base() / ("Python" + packed(series)) / "site-packages";
  if (shell_variable("PYTHONNOUSERSITE").empty() && files::is_folder(own)) {
    environment.user_site = files::tidy(own);
    path.add_site(own);
  }
  path.add_site(home_of_python(prefix) / "Lib/site-packages");
}

}  // namespace

fs::path windows_user_base() {
  const auto named = shell_variable("PYTHONUSERBASE");
  return named.empty() ? fs::path(shell_variable("APPDATA")) / "Python" : fs::path(named);
}

bool is_windows_layout(const fs::path& prefix) {
  if (!kOnWindows) return false;
  return files::present(prefix / "Scripts/python.exe") ||
         (files::present(prefix / "python.exe") && series_in(prefix));
}

fs::path home_of_python(const fs::path& prefix) {
  const auto home = files::setting(files::head(prefix / "pyvenv.cfg"), "home", '=');
  return home.empty() ? prefix : fs::path(home);
}

Environment read_windows_environment(const fs::path& prefix) {
  Environment environment;
  environment.windows = true;
  environment.kind = kind_of_environment(prefix);
  environment.prefix = prefix;
  environment.executable =
      prefix / (files::present(prefix / "python.exe") ? "python.exe" : "Scripts/python.exe");
  environment.conda_packages = conda_packages_in(prefix);
  const CondaPackage* from_conda = environment.conda_package("python");
  auto release = from_conda != nullptr ? Version::parse(from_conda->version) : venv_python(prefix);
  if (!release) release = series_in(home_of_python(prefix));
  if (!release) throw Error(tr("`{0}` holds no Python environment", prefix.string()));
  environment.python = *release;
  add_windows_sites(environment);
  for (const auto& site : environment.sites) append(environment.packages, packages_in(site));
  return environment;
}

std::optional<fs::path> portable_python() {
  // The first is ComfyUI's spelling.
  for (const auto* name : {"python_embeded", "python_embedded", "../python_embeded"}) {
    if (is_windows_layout(name)) return files::tidy(name);
  }
  return std::nullopt;
}

std::map<Version, std::string> windows_pythons() {
  auto homes = mapped(folders_in_variable("PATH"), [](auto& folder) {
    return folder.filename() == "Scripts" ? home_of_python(folder.parent_path()) : folder;
  });
  for (const auto& store :
       Paths{shell_variable("UV_PYTHON_INSTALL_DIR"), shell_variable("APPDATA") + "/uv/python",
             shell_variable("LOCALAPPDATA") + "/Programs/Python",
             own_folder(Keep::Data) / "python"}) {
    for (const auto& name : store.is_absolute() ? files::names_in(store) : Strings{})
      homes.push_back(store / name);
  }
  std::map<Version, std::string> found;
  for (const auto& home : homes) {
    const auto series = files::present(home / "python.exe") ? series_in(home) : std::nullopt;
    if (series) found.emplace(*series, files::tidy(home / "python.exe"));
  }
  return found;
}

}  // namespace cuwhy::inline inspect_layer
