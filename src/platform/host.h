#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the operating system says of this machine, and of its user.
namespace cuwhy::inline platform_layer {

struct HostIdentity {
  std::string name;
  std::string system;
  std::string processor;
};
HostIdentity host_identity();
// The file of this running program.
std::filesystem::path own_program();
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
std::optional<DiskSpace> disk_space(const std::filesystem::path& folder);

bool may_read_and_write(const std::filesystem::path& file);

// The start of a file of /proc or /sys, whose stated size means nothing. Empty if unreadable.
std::string read_kernel_file(const std::filesystem::path& file,
                             std::size_t limit = std::size_t{64} << 10U);
// Each line that `device`, such as /dev/kmsg, holds now. False if it may not be read.
bool read_kernel_log(const std::filesystem::path& device,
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

}  // namespace cuwhy::inline platform_layer
