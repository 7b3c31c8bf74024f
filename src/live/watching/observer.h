#pragma once

#include <chrono>
#include <functional>

#include "inspect/machine/gpu_sampler.h"
#include "live/watching/process_watch.h"

namespace cuwhy::inline live_layer {

// Picks the topmost processes of a job. Their descendants belong to it too.
using JobRoots = std::function<std::vector<ProcessInfo>(const std::vector<ProcessInfo>& all)>;

// Watches a job for one window of time. It only reads.
class Observer {
 public:
  // `tools` and `gpus` must outlive it.
  Observer(JobRoots roots, double seconds, WatchTools& tools, GpuSampler& gpus);

  // False once the window is over.
  bool sample();
  Sighting finish();

 private:
  [[nodiscard]] double elapsed() const;
  void look_for_processes();
  void sample_gpus();
  void add_gpus(SeenProcess& process) const;

  JobRoots roots_;
  double seconds_;
  WatchTools* tools_;
  GpuSampler* sampler_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  double next_look_ = 0;
  double next_gpu_look_ = 0;
  std::vector<ProcessWatch> watches_;  // parents first
  std::vector<MachineGpu> gpus_;       // with the highest loads so far
};

// Watches for that long, and also reads the end of the job's output if it goes to a file.
Sighting watch_job(const JobRoots& roots, double seconds);

}  // namespace cuwhy::inline live_layer
