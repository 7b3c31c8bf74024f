#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shell.h"
#include "platform/path.h"

// What the operating system says of this machine, and of its user.
namespace cuwhy::inline platform_layer {

struct HostIdentity {
  std::string name;
  std::string system;
  std::string processor;
  std::string release;  // of the system
};
HostIdentity host_identity();
// The file of this running program.
fs::path own_program();
// As in 2026-01-31T09:30:00Z.
std::string time_now();

// A variable that is set but empty differs from one that is not set.
std::optional<std::string> variable_if_set(const char* name);
void set_variable(const char* name, const char* value);

struct DiskSpace {
  std::uint64_t device;
  std::uint64_t bytes;
  std::uint64_t free_bytes;
  std::optional<std::uint64_t> free_files;  // some file systems do not count them
};
// Nothing for a file system that is read-only, or has no size.
std::optional<DiskSpace> disk_space(const fs::path& folder);

bool may_read_and_write(const fs::path& file);

// The start of a file of /proc or /sys, whose stated size means nothing. Empty if unreadable.
std::string read_kernel_file(const fs::path& file, std::size_t limit = std::size_t{64} << 10U);
// Each line that `device`, such as /dev/kmsg, holds now. False if it may not be read.
bool read_kernel_log(const fs::path& device,
                     const std::function<void(std::string_view)>& take_line);

// As in "2.17". Empty if the C library is not glibc.
std::string c_library_version();

// Who runs this program. Each part is empty when unknown.
struct Account {
  std::string name;
  std::string full_name;
  std::string home;
  std::vector<std::string> variables;  // as NAME=value
};
Account own_account();

// Nothing on Linux, whose memory is read from /proc together with that of the cgroup.
struct SystemMemory {
  std::uint64_t bytes;
  std::uint64_t available_bytes;  // no more than the page file lets programs reserve
};
std::optional<SystemMemory> system_memory();

// On Windows, the shell that has started cuwhy: cmd, PowerShell, or one such as Git Bash.
std::optional<Shell> calling_shell();

// Throws Error on Windows, naming the feature.
void require_linux(const std::string& feature);

// The one for which to write a command that is run on this machine.
inline Shell own_shell() {
  return kOnWindows ? calling_shell().value_or(Shell::PowerShell) : Shell::Posix;
}

}  // namespace cuwhy::inline platform_layer
