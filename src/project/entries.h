#pragma once
// The scripts by which a project is started.

#include "base/strings.h"
#include "platform/path.h"

namespace cuwhy::inline project_layer {

// Those that the command runs, itself or through a shell script. Without a command, those that the
// README runs and those at the top of the project, the ones for training first.
std::vector<fs::path> entry_scripts(const fs::path& project, const Strings& command,
                                    const std::string& instructions);

}  // namespace cuwhy::inline project_layer
