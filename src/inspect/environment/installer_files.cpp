#include "inspect/environment/installer_files.h"

#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

fs::path config_home() {
  if (kOnWindows) return shell_variable("APPDATA");
  const auto named = shell_variable("XDG_CONFIG_HOME");
  return named.empty() ? home_folder().string() + "/.config" : named;
}

}  // namespace

bool is_served_by_uv(const Environment& environment) {
  const bool has_pip = environment.folder_of("pip").has_value();
  const bool made_by_uv = environment.kind == Environment::Kind::Uv;
  const Package* torch = environment.package("torch");
  const bool by_uv =
      torch != nullptr ? trim(files::head(torch->metadata / "INSTALLER")) == "uv" : made_by_uv;
  return find_program("uv") ? by_uv || !has_pip : made_by_uv && !has_pip;
}

std::vector<fs::path> pip_config_files(const fs::path& prefix) {
  if (kOnWindows) {
    return {shell_variable("PIP_CONFIG_FILE"), prefix / "pip.ini", config_home() / "pip/pip.ini",
            home_folder() / "pip/pip.ini", shell_variable("ProgramData") + "/pip/pip.ini"};
  }
  return {shell_variable("PIP_CONFIG_FILE"), prefix / "pip.conf", config_home() / "pip/pip.conf",
          home_folder().string() + "/.pip/pip.conf", "/etc/pip.conf"};
}

std::vector<fs::path> uv_config_files(const fs::path& project) {
  return {shell_variable("UV_CONFIG_FILE"), project / "uv.toml", config_home() / "uv/uv.toml",
          (kOnWindows ? shell_variable("ProgramData") : "/etc") + "/uv/uv.toml"};
}

}  // namespace cuwhy::inline inspect_layer
