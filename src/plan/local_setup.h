#pragma once

#include "inspect/environment/environment.h"
#include "plan/plan_input.h"

// The part of a plan's input that facts do not hold, read from this machine. Nothing is run.
namespace cuwhy::inline plan_layer {

// The shell, the installers at hand, and the mirrors that pip, uv and conda are set to use.
void add_user_settings(PlanInput& input, const fs::path& project);
// The processor and the C library, where this machine is the one to plan for.
void add_platform(PlanInput& input);
// Its packages and what they require, its installer, and whether it may be changed in place.
void add_environment(PlanInput& input, const Environment& environment);

}  // namespace cuwhy::inline plan_layer
