#include "plan/local_setup.h"

#include <set>

#include "base/regex.h"
#include "inspect/environment/installer_files.h"
#include "inspect/environment/interpreter.h"
#include "inspect/environment/package_checks.h"
#include "plan/tied_packages.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline plan_layer {
namespace {

// The addresses in configuration files and variables. Comments do not count.
Strings addresses_in(const std::vector<fs::path>& configs,
                     const std::vector<const char*>& variables) {
  static const Regex comment(R"((?m)(?:^|\s)[#;].*$)");
  static const Regex proxy(R"((?mi)^\s*(?:https?|[\w-]*proxy)\s*[=:]\s+.*$)");
  static const Regex address(R"((?:https?|file)://[^\s"',\]]+)");
  std::string text;
  for (const auto* name : variables) text += shell_variable(name) + "\n";
  for (const auto& file : configs)
    text += proxy.replace_all(comment.replace_all(files::head(file), ""), "") + "\n";
  Strings found;
  for (auto match = address.search(text); match;
       match = address.search(text, offset_in(text, match->front()) + match->front().size())) {
    found.emplace_back(match->front());
  }
  return found;
}

void add_mirrors(Installer& installer, const Strings& addresses) {
  static const Regex torch_index(
      R"(^([^@]*/(?:pytorch-wheels|pytorch/whl|whl))(?:/(?:cu\d+|cpu|torch_stable\.html))?/?$)");
  for (const auto& address : addresses) {
    if (contains(address, "download.pytorch.org")) continue;
    if (const auto root = torch_index.search(address); root && !contains(address, "pyg.org")) {
      if (installer.torch_mirror.empty()) installer.torch_mirror = (*root)[1];
    } else if (!contains(address, "//pypi.org")) {
      installer.pypi_mirror = true;
    }
  }
}

std::optional<fs::path> find_conda() {
  // On PATH it is a batch file, whose arguments cmd would read.
  if (kOnWindows && is_program(shell_variable("CONDA_EXE"))) return shell_variable("CONDA_EXE");
  for (const auto* name : {"conda", "mamba", "micromamba"}) {
    if (find_program(name)) return name;
  }
  // To a shell, conda is often a function.
  for (const auto* name : {"CONDA_EXE", "MAMBA_EXE"}) {
    if (is_program(shell_variable(name))) return shell_variable(name);
  }
  return std::nullopt;
}

void add_packages(PlanInput& input, const Environment& environment) {
  std::set<std::string> required{"pip", "setuptools", "wheel", "uv"};
  const auto platform = platform_of(environment);
  std::vector<const Package*> visible;
  input.packages.clear();
  for (const auto& package : environment.packages) {
    if (!input.packages.emplace(package.name, package.version).second) continue;
    visible.push_back(&package);
    for (const auto& pin : dependencies_of(package, platform)) {
      required.insert(pin.name);
      if (pin.name != "torch" || !follows_torch(package.name)) {
        input.limits.push_back({pin.name, pin.range, package.name, pin.name + pin.range.str()});
      }
    }
  }
  input.all_packages_known = true;
  // The installer brings what these need. Others may be unknown to PyPI, or be another's there.
  static const Regex plain(R"(^[a-z0-9][\w-]*==[\w.!]+$)");
  for (const Package* package : visible) {
    const auto pin = package->name + "==" + package->version;
    if ((!required.contains(package->name) || package->name == "torch") &&
        installed_from_wheel(*package) && plain.found_in(pin) &&
        !package->name.starts_with("nvidia-") &&
        !files::present(package->metadata / "direct_url.json")) {
      input.home.carried.push_back(pin);
    }
  }
}

}  // namespace

void add_user_settings(PlanInput& input, const fs::path& project) {
  auto& installer = input.installer;
  const auto shell = fs::path(shell_variable("SHELL")).filename().string();
  if (installer.shell == Shell::Posix && shell == "fish") installer.shell = Shell::Fish;
  if (installer.shell == Shell::Posix && shell.ends_with("csh")) installer.shell = Shell::Csh;

  const auto home = home_folder();
  auto configs = pip_config_files(installer.prefix);
  std::ranges::copy(uv_config_files(project), std::back_inserter(configs));
  add_mirrors(installer,
              addresses_in(configs, {"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS",
                                     "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL",
                                     "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"}));
  // Conda maps the channel's name to a mirror by itself, unless the mirror is listed as a channel.
  static const Regex channel(R"(^[^@]*/pytorch/?$)");
  for (const auto& address : addresses_in({shell_variable("CONDARC"), home / ".condarc"}, {})) {
    if (channel.found_in(address)) installer.torch_channel = address;
  }

  const auto conda = find_conda();
  if (conda) installer.conda_program = conda->string();
  auto& made = input.home;
  made.with_conda = conda.has_value();
  made.with_uv = find_program("uv").has_value();
  made.pythons.merge(pythons_at_hand());
}

void add_platform(PlanInput& input) {
  if (kOnWindows) {
    input.windows = input.driver.windows = true;
    input.installer.shell = own_shell();
  }
  const auto processor = host_identity().processor;
  if (processor == "aarch64") input.arm = true;
  if (processor != "aarch64" && processor != "x86_64") input.other_platform = processor;
  input.glibc = Version::parse(c_library_version());
}

void add_environment(PlanInput& input, const Environment& environment) {
  add_packages(input, environment);
  if (platform_of(environment).arm) input.arm = true;
  using Kind = Environment::Kind;
  auto& installer = input.installer;
  installer.python = environment.executable;
  installer.prefix = environment.prefix;
  installer.conda = conda_record_of(environment, "torch") != nullptr;
  installer.conda_numpy = conda_record_of(environment, "numpy") != nullptr && find_conda();
  installer.uv = is_served_by_uv(environment);
  if (!input.python) input.python = environment.python;

  auto& home = input.home;
  home.pythons[environment.python.series()] = environment.executable;
  const bool is_base = environment.conda_package("conda") != nullptr;
  const bool has_room_beside = environment.kind != Kind::System && !is_base &&
                               may_read_and_write(environment.prefix.parent_path());
  if (has_room_beside) home.folder = environment.prefix;
  // For a system Python, pip turns to the user's own folder.
  if (environment.kind != Kind::System &&
      !may_read_and_write(environment.prefix / (environment.windows ? "Lib" : "lib"))) {
    home.needed_because = tr("this one is shared, and you may not write to it");
  }
}

}  // namespace cuwhy::inline plan_layer
