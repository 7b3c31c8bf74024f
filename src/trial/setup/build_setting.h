#pragma once
// The surroundings in which code is compiled for the new environment.

#include "plan/setup/setup_plan.h"
#include "platform/process.h"

namespace cuwhy::inline trial_layer {

using Variables = decltype(Command::variables);

// The command that makes a conda environment with these packages.
Strings from_conda_forge(const PlanInput& here, const fs::path& prefix, const Strings& packages);

// Gives NVIDIA's wheels the names that a build looks for.
void link_pypi_toolkit(const Toolkit& toolkit);

Variables build_variables(const SetupPlan& plan);

// A .pth file, by which the environment finds the project's modules, and nvcc while the job runs.
void write_start_up_file(const SetupPlan& plan);

}  // namespace cuwhy::inline trial_layer
