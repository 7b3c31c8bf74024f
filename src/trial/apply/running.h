#pragma once

#include <map>
#include <optional>

#include "plan/steps.h"
#include "platform/path.h"
#include "trial/install/installer_run.h"

// What apply and undo share. An InterruptGuard must be alive.
namespace cuwhy::inline trial_layer {

// Shows the command, and runs it with its progress visible.
InstallerRun run_step(const InstallStep& step, bool system_python);
// Versions by normalised name. A version is empty where the installer does not tell it.
using PlannedWheels = std::map<std::string, std::string>;
struct DryRun {
  std::optional<PlannedWheels> planned;  // nothing if it failed
  std::string output;                    // if it failed
};
// Has the installer resolve the step's pins, and change nothing.
DryRun dry_run(InstallStep step, const Installer& installer, bool system_python);
// The same unseen, and without building anything, so it needs no leave.
std::optional<PlannedWheels> resolve_from_wheels(InstallStep step, const Installer& installer,
                                                 bool system_python);

bool holds(const fs::path& file, const std::string& bytes);
// Only a folder that looks like an environment, or an empty one.
void remove_environment(const fs::path& folder);

}  // namespace cuwhy::inline trial_layer
