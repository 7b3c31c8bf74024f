#pragma once
// Carries out the installs of a setup plan. An InterruptGuard must be alive.

#include "plan/setup/setup_plan.h"
#include "trial/install/installer_run.h"

namespace cuwhy::inline trial_layer {

// From conda-forge or uv, into the user's own folders. False if neither has it.
bool fetch_python(const Version& python, const PlanInput& here);

// A line for the user, if they could not all be fetched.
std::optional<Detail> fetch_submodules(const ProjectReading& project);

// The environment with every wheel. Gives the last step that ran.
InstallerRun install_wheels(const SetupPlan& plan);

// What is built, or comes from an address. Gives a row for each that failed, and goes on.
std::vector<Detail> install_from_sources(const SetupPlan& plan);

// The arguments of pip, or of Python for a build in place, that install one of the project's parts.
Strings words_for_part(const OwnPart& part, const fs::path& project);

}  // namespace cuwhy::inline trial_layer
