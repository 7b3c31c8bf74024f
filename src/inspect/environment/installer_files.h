#pragma once

#include "inspect/environment/environment.h"

namespace cuwhy::inline inspect_layer {

// Whether uv, and not pip, is the one to install wheels there.
bool is_served_by_uv(const Environment& environment);

// The installers' configuration files, the strongest first. They need not exist.
std::vector<fs::path> pip_config_files(const fs::path& prefix);
std::vector<fs::path> uv_config_files(const fs::path& project);

}  // namespace cuwhy::inline inspect_layer
