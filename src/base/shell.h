// Words and commands as each shell takes them. They are only ever shown.
#pragma once

#include <string>
#include <string_view>

namespace cuwhy::inline base_layer {

enum class Shell { Posix, Fish, Csh, PowerShell, Cmd, Notebook };

constexpr bool is_of_windows(Shell shell) {
  return shell == Shell::PowerShell || shell == Shell::Cmd;
}

// As a Windows program's C library splits its command line.
std::string windows_argument(const std::string& word);

// One word, whatever it holds.
std::string quoted_for(Shell shell, const std::string& word);

// PowerShell prints a first word that is quoted, unless it is told to run it.
std::string as_command(Shell shell, const std::string& line);

// For cmd or PowerShell: the line that sets a variable, or with no value removes it.
std::string windows_assignment(Shell shell, const std::string& name, const std::string& value);

}  // namespace cuwhy::inline base_layer
