#pragma once
// What a README, a Dockerfile or an install script tells a person to install. Its lines are data:
// only names and versions are taken from them.

#include "project/declarations.h"

namespace cuwhy::inline project_layer {

void add_instructions(Declarations& declared, const fs::path& project);

}  // namespace cuwhy::inline project_layer
