#pragma once

#include "evidence/memory_sample.h"
#include "platform/path.h"

namespace cuwhy::inline trial_layer {

// The machine's RAM, /dev/shm, and the memory cgroup of this process, in version 1 or 2.
class HostMemory {
 public:
  HostMemory();

  void fill(MemorySample& sample) const;
  // Counts since the cgroup was made, and since the machine started. Linux has both since 4.13.
  [[nodiscard]] std::optional<std::uint64_t> cgroup_oom_kills() const;
  [[nodiscard]] std::optional<std::uint64_t> machine_oom_kills() const;

 private:
  void fill_cgroup(MemorySample& sample) const;

  fs::path root_;
  std::vector<fs::path> groups_;  // its own, then those above it
  bool version_1_ = false;
};

}  // namespace cuwhy::inline trial_layer
