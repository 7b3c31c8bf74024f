#include "platform/host.h"

#include "base/strings.h"
#include "platform/file_state.h"
#include "platform/files.h"
#include "platform/process_tree.h"
#include "platform/shell_variables.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

constexpr int kMostAncestors = 8;

std::string text_from(const auto& call) {
  std::wstring text(512, L'\0');
  DWORD size = 512;
  return call(text.data(), &size) ? narrowed(text.substr(0, text.find(L'\0'))) : "";
}

}  // namespace

HostIdentity host_identity() {
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  ::GetVersionExW(&version);  // true, since the manifest names Windows 10
  return {text_from([](auto* text, auto* size) {
            return ::GetComputerNameExW(ComputerNameDnsHostname, text, size);
          }),
          "windows", "x86_64",
          std::to_string(version.dwMajorVersion) + "." + std::to_string(version.dwMinorVersion) +
              "." + std::to_string(version.dwBuildNumber)};
}

fs::path own_program() {
  return std::filesystem::path(
      fetched([](auto* text, DWORD size) { return ::GetModuleFileNameW(nullptr, text, size); }));
}

std::optional<std::string> variable_if_set(const char* name) {
  const auto wide = widened(name);
  if (::GetEnvironmentVariableW(wide.c_str(), nullptr, 0) == 0) return std::nullopt;
  return narrowed(fetched(
      [&](auto* text, DWORD size) { return ::GetEnvironmentVariableW(wide.c_str(), text, size); }));
}

void set_variable(const char* name, const char* value) {
  ::SetEnvironmentVariableW(widened(name).c_str(), widened(value).c_str());
}

std::optional<DiskSpace> disk_space(const fs::path& folder) {
  std::wstring volume(MAX_PATH, L'\0');
  DWORD serial = 0;
  ULARGE_INTEGER available{};
  ULARGE_INTEGER total{};
  if (!files::present(folder) ||
      !::GetVolumePathNameW(system_name(folder).c_str(), volume.data(), MAX_PATH) ||
      !::GetDiskFreeSpaceExW(volume.c_str(), &available, &total, nullptr)) {
    return std::nullopt;
  }
  ::GetVolumeInformationW(volume.c_str(), nullptr, 0, &serial, nullptr, nullptr, nullptr, 0);
  return DiskSpace{serial, total.QuadPart, available.QuadPart, {}};
}

// Only an attempt tells what a list of rights allows.
bool may_read_and_write(const fs::path& file) {
  return owned(::CreateFileW(system_name(file).c_str(), FILE_READ_DATA | FILE_WRITE_DATA,
                             FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                             OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr)) != nullptr;
}

// Windows has no /proc.
std::string read_kernel_file(const fs::path& /*file*/, std::size_t /*limit*/) { return ""; }

bool read_kernel_log(const fs::path& /*device*/,
                     const std::function<void(std::string_view)>& /*take_line*/) {
  return false;
}

std::string c_library_version() { return ""; }

Account own_account() {
  Account account{text_from(::GetUserNameW), "", shell_variable("USERPROFILE"), {}};
  wchar_t* block = ::GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != L'\0'; entry += std::wcslen(entry) + 1)
    account.variables.push_back(narrowed(entry));
  ::FreeEnvironmentStringsW(block);
  return account;
}

// The Store's Python is an alias, which has attributes but cannot be opened.
std::optional<fs::path> program_at(const fs::path& file) {
  const Strings endings{".exe", ".com", ".bat", ".cmd"};
  for (const auto& ending :
       has(endings, lower(file.extension().string())) ? Strings{""} : endings) {
    if (fs::path program = file.string() + ending; state_of_file(program).is_file()) return program;
  }
  return std::nullopt;
}

std::optional<SystemMemory> system_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (!::GlobalMemoryStatusEx(&status)) return std::nullopt;
  return SystemMemory{status.ullTotalPhys, std::min(status.ullAvailPhys, status.ullAvailPageFile)};
}

// Python or a launcher may stand between.
std::optional<Shell> calling_shell() {
  const auto processes = all_processes();
  const auto* process =
      find_by(processes, &ProcessInfo::pid, static_cast<int>(::GetCurrentProcessId()));
  for (int step = 0; process != nullptr && step < kMostAncestors; ++step) {
    const auto name = lower(process->name);
    if (name == "bash" || name == "sh" || name == "zsh") return Shell::Posix;
    if (name == "cmd") return Shell::Cmd;
    if (name == "powershell" || name == "pwsh") return Shell::PowerShell;
    process = find_by(processes, &ProcessInfo::pid, process->parent);
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline platform_layer
