#include "trial/run/host_memory.h"

#include <charconv>

#include "base/strings.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {
namespace {

// The number after `key` at the start of a line. With no key, the first; "max" is none.
Bytes number_after(const std::string& text, const std::string& key = "") {
  const auto at = ("\n" + text).find("\n" + key);
  if (at == std::string::npos) return std::nullopt;
  const auto rest = trim(std::string_view(text).substr(at + key.size()));
  std::uint64_t number = 0;
  const auto read = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  return read.ec == std::errc{} ? Bytes(number) : Bytes();
}

Bytes from_kibibytes(Bytes size) { return size ? Bytes(*size * 1024) : size; }

}  // namespace

HostMemory::HostMemory() : root_(shell_variable("CUWHY_MACHINE_ROOT") + "/") {
  fs::path group;
  for (const auto& line : split(read_kernel_file(root_ / "proc/self/cgroup"), '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 || version_1_) continue;
    version_1_ = has(split(fields[1], ','), "memory");
    if (version_1_ || fields[1].empty()) group = line.substr(line.find(":/") + 1);
  }
  const auto mount = root_ / (version_1_ ? "sys/fs/cgroup/memory" : "sys/fs/cgroup");
  // A container may see its own group at the mount, under the host's name for it.
  for (; !group.empty(); group = group == "/" ? "" : group.parent_path()) {
    const auto folder = mount / group.relative_path();
    if (!read_kernel_file(folder / "memory.stat").empty()) groups_.push_back(folder);
  }
}

void HostMemory::fill(MemorySample& sample) const {
  const auto machine = read_kernel_file(root_ / "proc/meminfo");
  sample.host_total = from_kibibytes(number_after(machine, "MemTotal:"));
  sample.host_available = from_kibibytes(number_after(machine, "MemAvailable:"));
  if (const auto memory = system_memory()) {
    sample.host_total = memory->bytes;
    sample.host_available = memory->available_bytes;
  }
  if (const auto shm = disk_space(root_ / "dev/shm")) {
    sample.shm_total = shm->bytes;
    sample.shm_used = shm->bytes - shm->free_bytes;
  }
  fill_cgroup(sample);
}

// Slurm sets the limit on the job or the step, above the task's own group.
void HostMemory::fill_cgroup(MemorySample& sample) const {
  const fs::path* tightest = nullptr;
  for (const auto& group : groups_) {
    const auto limit = number_after(
        read_kernel_file(group / (version_1_ ? "memory.limit_in_bytes" : "memory.max")));
    const auto least = sample.cgroup_limit.value_or(sample.host_total.value_or(1ULL << 60));
    if (!limit || *limit > least) continue;
    sample.cgroup_limit = limit;
    tightest = &group;
  }
  if (tightest == nullptr) return;
  const auto used = number_after(
      read_kernel_file(*tightest / (version_1_ ? "memory.usage_in_bytes" : "memory.current")));
  const auto stat = read_kernel_file(*tightest / "memory.stat");
  const std::string prefix = version_1_ ? "total_" : "";
  const auto cache = number_after(stat, prefix + "inactive_file ").value_or(0) +
                     number_after(stat, prefix + "active_file ").value_or(0);
  if (used) sample.cgroup_used = *used - std::min(*used, cache);
}

std::optional<std::uint64_t> HostMemory::cgroup_oom_kills() const {
  if (groups_.empty()) return std::nullopt;
  const auto file = groups_.front() / (version_1_ ? "memory.oom_control" : "memory.events");
  return number_after(read_kernel_file(file), "oom_kill ");
}

std::optional<std::uint64_t> HostMemory::machine_oom_kills() const {
  return number_after(read_kernel_file(root_ / "proc/vmstat"), "oom_kill ");
}

}  // namespace cuwhy::inline trial_layer
