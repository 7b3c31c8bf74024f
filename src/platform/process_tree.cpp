#include "platform/process_tree.h"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "base/strings.h"
#include "platform/files.h"
#include "platform/proc_files.h"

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

std::vector<ProcessInfo> descendants_of(int ancestor, const std::vector<ProcessInfo>& processes) {
  std::map<int, std::vector<ProcessInfo>> children;
  for (const auto& process : processes) children[process.parent].push_back(process);
  auto found = std::move(children[ancestor]);
  for (std::size_t i = 0; i < found.size(); ++i)
    append(found, std::exchange(children[found[i].pid], {}));
  return found;
}

}  // namespace cuwhy::inline platform_layer
