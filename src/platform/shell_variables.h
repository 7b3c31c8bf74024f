#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// Empty when unset.
std::string shell_variable(const char* name);
// The folders of a list such as PATH, without its empty entries.
std::vector<fs::path> folders_in_variable(const char* name);

// The list of that variable, with `folders` in front.
std::string ahead_of_variable(const char* name, const Paths& folders);

// Empty if it is not known.
fs::path home_folder();

// Where cuwhy keeps its own files of a kind: by the XDG rules, or in Windows' LOCALAPPDATA.
// Throws Error if there is no home.
enum class Keep { Cache, State, Data };
fs::path own_folder(Keep kind);

// That file, if it can be run. On Windows the name may lack its ending, such as ".exe".
std::optional<fs::path> program_at(const fs::path& file);
inline bool is_program(const fs::path& file) { return program_at(file).has_value(); }

// The file that a shell would run for `command`.
std::optional<fs::path> find_program(const std::string& command,
                                     const Paths& folders = folders_in_variable("PATH"));

}  // namespace cuwhy::inline platform_layer
