#include "inspect/environment/package_checks.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Commands that start or watch a job, or that torch itself runs.
constexpr std::array<const char*, 5> kJobCommands{"tensorboard", "torchrun", "accelerate",
                                                  "deepspeed", "ninja"};

// A distribution's pip installs under local.
fs::path environment_scripts(const Environment& environment) {
  if (environment.windows) return environment.prefix / "Scripts";
  const fs::path local = environment.prefix / "local/bin";
  return files::is_folder(local) ? local : environment.prefix / "bin";
}

// BASE/bin, for the site BASE/lib/pythonX.Y/site-packages.
fs::path user_scripts(const Environment& environment) {
  if (environment.user_site.empty()) return {};
  if (environment.windows) return environment.user_site.parent_path() / "Scripts";
  return environment.user_site.parent_path().parent_path().parent_path() / "bin";
}

// The list is one value, so that a rule can ask whether a log's command is `in` it.
void list_commands(Inspection& inspection, const std::string& fact, const fs::path& folder) {
  const std::string source = folder.string();
  const auto proof = tr("the folder of installed commands");
  inspection.record(fact, replace_all(join(files::names_in(folder), ","), ".exe", ""), source,
                    proof);
  inspection.record(fact + ".folder", source, source, proof);
}

void find_off_path(Inspection& inspection, const fs::path& folder) {
  for (const char* command : kJobCommands) {
    if (!is_program(folder / command) || find_program(command)) continue;
    const std::string file = (folder / command).string();
    const auto proof = tr("installed, in a folder that is not on PATH");
    inspection.record("command.off_path", command, file, proof);
    inspection.record("command.off_path.folder", folder.string(), file, proof);
  }
}

}  // namespace

void inspect_commands(Inspection& inspection, const Environment& environment) {
  const fs::path own = environment_scripts(environment);
  const fs::path user = user_scripts(environment);
  list_commands(inspection, "command.own"_fact, own);
  if (!user.empty()) list_commands(inspection, "command.user"_fact, user);

  Strings names;
  for (const auto& package : environment.packages) names.push_back(package.name);
  Strings releases;
  for (const auto& package : environment.packages)
    releases.push_back(package.name + "=" + package.version);
  inspection.facts.derive("package.releases", join(releases, " "));
  inspection.record("package.names", join(names, ","), environment.prefix.string(),
                    tr("{0} packages are installed", std::to_string(names.size())));

  // An environment that is merely not activated has all of its commands off PATH, and is sound.
  const bool activated = files::same(shell_variable("VIRTUAL_ENV"), environment.prefix) ||
                         files::same(shell_variable("CONDA_PREFIX"), environment.prefix);
  if (activated) find_off_path(inspection, own);
  if (!user.empty()) find_off_path(inspection, user);
}

}  // namespace cuwhy::inline inspect_layer
