#pragma once

#include <map>
#include <optional>
#include <string>

#include "inspect/environment/environment.h"
#include "platform/path.h"

// Which Python starts, and where it looks for packages.
namespace cuwhy::inline inspect_layer {

// The interpreter that a shell would start for `command`, seen through pyenv's shims.
std::optional<fs::path> find_interpreter(const std::string& command);

// By series: those on PATH, and those that pyenv, uv or cuwhy has installed.
std::map<Version, std::string> pythons_at_hand();

// One to run cuwhy's own scripts with: the newest reads the most source code.
std::optional<std::string> any_python();

// The installation that an interpreter belongs to: its venv, else where its links lead.
fs::path prefix_of_interpreter(const fs::path& executable);

// Fills `sites` and `user_site` in the order of Python's sys.path. `library` is the name of the
// version's folder under lib, such as "python3.11".
void add_sites(Environment& environment, const std::string& library);

}  // namespace cuwhy::inline inspect_layer
