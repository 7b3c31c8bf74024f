#pragma once

#include <atomic>
#include <map>
#include <set>

#include "evidence/record.h"
#include "inspect/machine/gpu_sampler.h"
#include "platform/process_tree.h"
#include "trial/run/host_memory.h"

namespace cuwhy::inline trial_layer {

// Notes in a record what a log lacks, in bounded memory and a bounded share of the time.
class Watcher {
 public:
  // Forks, so no other thread may be running.
  explicit Watcher(RunRecord& record);

  // Any thread may call this one.
  void heard_output();
  // True if the record has changed in a way that is worth saving at once.
  bool tick(double seconds, int root);
  void finish(const JobEnding& ending);

  [[nodiscard]] double silence() const;
  GpuSampler& gpus() { return gpus_; }

 private:
  void sample(double seconds, int root);
  void sample_gpus(MemorySample& sample, const std::vector<ProcessInfo>& processes);
  void keep(MemorySample sample);
  bool count_oom_kills(double seconds);
  void note_silence();

  using Clock = std::chrono::steady_clock;

  RunRecord* record_;
  HostMemory host_;
  GpuSampler gpus_;
  std::optional<std::uint64_t> cgroup_kills_before_ = host_.cgroup_oom_kills();
  std::optional<std::uint64_t> machine_kills_before_ = host_.machine_oom_kills();
  std::atomic<Clock::time_point> last_output_ = Clock::now();
  std::atomic<double> longest_silence_ = 0;
  std::atomic<double> runner_up_silence_ = 0;
  std::atomic<Clock::time_point> longest_silence_ended_ = Clock::now();
  std::set<int> own_;         // the job's processes at the last sample
  std::set<int> own_before_;  // and at the one before: the driver may still list one that ended
  std::map<unsigned, std::uint64_t> fullest_;
  std::uint64_t least_available_ = ~0ULL;
  double next_sample_ = 0;
  double spacing_ = 0;  // of the samples that are kept
};

}  // namespace cuwhy::inline trial_layer
