#pragma once

#include "plan/plan_input.h"
#include "platform/path.h"
#include "project/declarations.h"

namespace cuwhy::inline plan_layer {

// The lines by which the project asks for a package here, or limits it.
std::vector<Pin> project_pins(const Declarations& declared, const std::string& package,
                              const PlanInput& here);

// All of them as one word for the installer. Empty for an address that is local or holds a
// password.
std::string requirement_text(const std::vector<Pin>& pins);

}  // namespace cuwhy::inline plan_layer
