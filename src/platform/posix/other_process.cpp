#include "platform/other_process.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <set>

#include "platform/files.h"
#include "platform/host.h"
#include "platform/posix/proc_files.h"

namespace cuwhy::inline platform_layer {
namespace {

constexpr std::uint64_t kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC in the kernel's sched.h

std::uint64_t number_after(const std::string& text, const char* key) {
  return number_in_text(files::setting(text, key, ':'));
}

// Each cgroup from the process's own up to the root may set one.
double quota_of(int pid) {
  const auto group = files::setting(proc_file(pid, "cgroup"), "0", ':');
  double least = 1e9;
  if (!group.starts_with(":/")) return least;
  for (fs::path folder = group.substr(2);; folder = folder.parent_path()) {
    const auto words = split(read_kernel_file("/sys/fs/cgroup" / folder / "cpu.max"), ' ');
    if (words.size() == 2 && number_in_text(words[0]) > 0 && number_in_text(words[1]) > 0)
      least = std::min(least, std::stod(words[0]) / std::stod(words[1]));
    if (!folder.has_relative_path()) return least;
  }
}

}  // namespace

bool ProcessMemory::read(std::uint64_t address, std::size_t length, void* target) const {
  const iovec here{target, length};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process
  const iovec there{reinterpret_cast<void*>(address), length};
  return ::process_vm_readv(pid_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(length);
}

std::optional<ProcessStatus> status_of_process(int pid) {
  const StatLine stat(proc_file(pid, "stat"));
  if (stat.state() == 0 || stat.state() == 'Z') return std::nullopt;
  const auto seconds = [](std::uint64_t ticks) {
    return static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK));
  };
  const double uptime = std::strtod(read_kernel_file("/proc/uptime").c_str(), nullptr);
  return ProcessStatus{(stat[9] & kForkedWithoutExec) != 0, uptime - seconds(stat[22]),
                       seconds(stat[14] + stat[15] + stat[16] + stat[17])};
}

ThreadCounters counters_of(int pid, int thread) {
  const auto status = thread_file(pid, thread, "status");
  auto times = split(thread_file(pid, thread, "schedstat"), ' ');
  times.resize(2);
  return {files::setting(status, "state", ':')[0], files::setting(status, "name", ':'),
          static_cast<double>(number_in_text(times[0]) + number_in_text(times[1])) / 1e9,
          number_after(status, "voluntary_ctxt_switches")};
}

std::map<int, ThreadCounters> threads_of(int pid) {
  std::map<int, ThreadCounters> threads;
  for (const auto& name : files::names_in(proc_path(pid, "task")))
    threads[std::stoi(name)] = counters_of(pid, std::stoi(name));
  return threads;
}

std::uint64_t bytes_moved_by(int pid) {
  const auto io = proc_file(pid, "io");
  return number_after(io, "rchar") + number_after(io, "wchar");
}

std::pair<int, int> cores_of(int pid) {
  cpu_set_t set;
  const bool known = ::sched_getaffinity(pid, sizeof set, &set) == 0;
  const auto allowed =
      static_cast<double>(known ? CPU_COUNT(&set) : ::sysconf(_SC_NPROCESSORS_ONLN));
  int first = 0;
  while (known && first < CPU_SETSIZE && !CPU_ISSET(first, &set)) ++first;
  return {static_cast<int>(std::min(allowed, std::ceil(quota_of(pid)))), first};
}

bool is_own_process(int pid) {
  struct stat status {};
  return ::stat(proc_path(pid, "").c_str(), &status) == 0 && status.st_uid == ::geteuid();
}

int own_pid() { return ::getpid(); }

Strings command_of_process(int pid) {
  auto words = split(proc_file(pid, "cmdline"), '\0');
  while (!words.empty() && words.back().empty()) words.pop_back();
  return words;
}

std::map<std::string, std::string> variables_of_process(int pid) {
  std::map<std::string, std::string> variables;
  for (const auto& entry : split(proc_file(pid, "environ"), '\0')) {
    if (const auto equals = entry.find('='); equals != std::string::npos)
      variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return variables;
}

fs::path as_seen_by(int pid, const std::string& path) {
  return proc_path(pid, path.starts_with('/') ? "root" + path : "cwd/" + path);
}

std::vector<MappedFile> files_mapped_by(int pid) {
  std::vector<MappedFile> found;
  std::set<std::string> seen;
  for (const auto& line : split(proc_file(pid, "maps"), '\n')) {
    const auto path = line.find('/');
    if (path == std::string::npos || !seen.insert(line.substr(path)).second) continue;
    // range, permissions, offset, device, inode
    const auto words = words_of(line.substr(0, path));
    if (words.size() < 5) continue;
    found.push_back({line.substr(path), number_in_text(words[0], 16) - number_in_text(words[2], 16),
                     words[3] + " " + words[4]});
  }
  return found;
}

fs::path program_of_process(int pid) { return proc_path(pid, "exe"); }

fs::path path_of_descriptor(int pid, int descriptor) {
  return proc_path(pid, "fd/" + std::to_string(descriptor));
}

std::string target_of_descriptor(int pid, int descriptor) {
  std::error_code ignored;
  return fs::read_symlink(path_of_descriptor(pid, descriptor), ignored).string();
}

}  // namespace cuwhy::inline platform_layer
