#include "platform/process_tree.h"

#include <psapi.h>
#include <tlhelp32.h>

#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> processes;
  const auto snapshot = owned(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = ::Process32FirstW(snapshot.get(), &entry); more;
       more = ::Process32NextW(snapshot.get(), &entry)) {
    const Handle process(
        ::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID));
    PROCESS_MEMORY_COUNTERS memory{};
    if (process) ::K32GetProcessMemoryInfo(process.get(), &memory, sizeof memory);
    processes.push_back({static_cast<int>(entry.th32ProcessID),
                         static_cast<int>(entry.th32ParentProcessID),
                         fs::path(narrowed(entry.szExeFile)).stem(), memory.WorkingSetSize});
  }
  return processes;
}

}  // namespace cuwhy::inline platform_layer
