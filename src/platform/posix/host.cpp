#include "platform/host.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ctime>

#include "base/strings.h"
#include "platform/descriptor.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline platform_layer {
namespace {

// Never waits for more to be written.
std::optional<std::string> read_available(const fs::path& file, std::size_t limit) {
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!opened.is_open()) return std::nullopt;
  std::string bytes;
  std::array<char, 8192> buffer{};  // /dev/kmsg refuses a buffer smaller than its record
  while (bytes.size() < limit) {
    const auto length = ::read(opened.number(), buffer.data(), buffer.size());
    // From /dev/kmsg, EPIPE means that old records were overwritten meanwhile.
    if (length < 0 && (errno == EINTR || errno == EPIPE)) continue;
    if (length <= 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(length));
  }
  return bytes;
}

}  // namespace

HostIdentity host_identity() {
  utsname names{};
  ::uname(&names);
  return {names.nodename, lower(names.sysname), names.machine, names.release};
}

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

std::optional<std::string> variable_if_set(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

void set_variable(const char* name, const char* value) { ::setenv(name, value, 1); }

std::optional<DiskSpace> disk_space(const fs::path& folder) {
  struct statvfs disk {};
  struct stat status {};
  if (::statvfs(folder.c_str(), &disk) != 0 || ::stat(folder.c_str(), &status) != 0 ||
      disk.f_blocks == 0 || (disk.f_flag & ST_RDONLY) != 0) {
    return std::nullopt;
  }
  DiskSpace space{status.st_dev, disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize, {}};
  if (disk.f_files != 0) space.free_files = disk.f_favail;
  return space;
}

bool may_read_and_write(const fs::path& file) { return ::access(file.c_str(), R_OK | W_OK) == 0; }

std::string read_kernel_file(const fs::path& file, std::size_t limit) {
  return read_available(file, limit).value_or("");
}

bool read_kernel_log(const fs::path& device,
                     const std::function<void(std::string_view)>& take_line) {
  const auto bytes = read_available(device, std::size_t{64} << 20U);
  if (!bytes) return false;
  for (std::string_view rest = *bytes; !rest.empty();) {
    const auto length = std::min(rest.find('\n'), rest.size());
    take_line(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return true;
}

std::string c_library_version() {
  std::array<char, 64> buffer{};
  confstr(_CS_GNU_LIBC_VERSION, buffer.data(), buffer.size());
  const std::string words = buffer.data();  // "glibc 2.17"
  return words.substr(words.find(' ') + 1);
}

Account own_account() {
  Account account;
  if (const passwd* entry = ::getpwuid(::geteuid())) {
    account.name = entry->pw_name;
    account.full_name = split(entry->pw_gecos == nullptr ? "" : entry->pw_gecos, ',').front();
    account.home = entry->pw_dir;
  }
  for (char** variable = environ; *variable != nullptr; ++variable) {
    account.variables.emplace_back(*variable);
  }
  return account;
}

std::optional<fs::path> program_at(const fs::path& file) {
  std::error_code ignored;
  const bool runs = fs::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0;
  return runs ? std::optional(file) : std::nullopt;
}

std::optional<SystemMemory> system_memory() { return std::nullopt; }

std::optional<Shell> calling_shell() { return std::nullopt; }

}  // namespace cuwhy::inline platform_layer
