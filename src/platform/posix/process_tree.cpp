#include "platform/process_tree.h"

#include <unistd.h>

#include "platform/files.h"
#include "platform/posix/proc_files.h"

namespace cuwhy::inline platform_layer {

namespace {

// Nothing for a process that has ended.
std::optional<ProcessInfo> process_info(int pid) {
  const StatLine stat(proc_file(pid, "stat"));
  if (stat.state() == 0) return std::nullopt;
  return ProcessInfo{pid, static_cast<int>(stat[4]), stat.name(),
                     stat[24] * static_cast<std::uint64_t>(::getpagesize())};
}

}  // namespace

std::vector<ProcessInfo> all_processes() {
  std::vector<ProcessInfo> processes;
  for (const auto& name : files::names_in("/proc")) {
    if (!is_digit(name.front())) continue;
    if (auto process = process_info(std::stoi(name))) processes.push_back(std::move(*process));
  }
  return processes;
}

}  // namespace cuwhy::inline platform_layer
