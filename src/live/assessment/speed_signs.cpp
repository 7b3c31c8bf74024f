#include <algorithm>
#include <cmath>

#include "base/regex.h"
#include "live/assessment/signs.h"
#include "live/assessment/wording.h"

namespace cuwhy::inline live_layer {
namespace {

// Twice as many threads as cores is common, and costs little.
constexpr int kThreadsPerCore = 4;
constexpr double kRunnablePerCore = 2.5;
constexpr double kLoaderShare = 0.5;
// Without workers a batch is made by the job itself, which a small model may well spend half on.
constexpr double kOwnLoadingShare = 0.75;

bool computes_with_torch(const Spot& spot) {
  return !spot.loading &&
         (spot.activity == Activity::Tensors || spot.activity == Activity::Backward);
}

Seen workers_of(const JobView& job, const SeenProcess& process) {
  return filtered(job.children_of(process),
                  [](auto* one) { return one->role == ProcessRole::Worker; });
}

bool blame_loader(SignWriter& out, const SeenProcess& process, const Seen& workers, double share) {
  out.add("live.loader.percent"_fact, percent_of(share));
  out.add("live.loader.workers"_fact, std::to_string(workers.size()));
  const auto& waiting = spot_where(process, [](const Spot& spot) { return spot.loading; });
  const auto& maker = workers.empty() ? process : *workers.front();
  const auto& making = spot_where(maker, [&](const Spot& spot) {
    return !spot.route.empty() && (spot.loading || !workers.empty());
  });
  // Workers that wait for a disk or a server gain from more of them even if no core is free.
  double cpu = process.cpu;
  for (const auto* worker : workers) cpu += worker->runnable_threads;
  const int more = std::max(4, 2 * static_cast<int>(workers.size()));
  if (cpu < 0.8 * process.cores || workers.empty())
    out.add("live.loader.more"_fact, std::to_string(more));
  out.blame("live.loader"_fact, process, making.route.empty() ? waiting : making,
            tr("{0}% of the time: {1}", percent_of(share), doing_in_words(process, waiting)));
  if (!workers.empty())
    out.show(workers, tr("its loader's worker {0}", doing_in_words(maker, making)));
  return true;
}

}  // namespace

bool shows_ptx_compilation(SignWriter& out) {
  static const Regex reaches_gpu(R"(\.(?:to|cuda)\(|device)");
  for (const auto* process : out.job().all()) {
    const auto& spot = process->spots.front();
    const bool in_torch =
        !process->stack.empty() && contains(process->stack.front().file, "/torch/");
    if (!process->ptx_compiler || process->moves > 0 || 2 * process->running < process->samples ||
        process->gpu_kernel_percent > 50 || process->access != StackAccess::Read ||
        (!in_torch && !reaches_gpu.found_in(spot.code)) || share_waiting(*process) > 0) {
      continue;
    }
    return out.blame("live.ptx"_fact, *process, spot,
                     tr("has loaded the driver's PTX compiler, and stays busy in one call at {0}",
                        place_in_words(spot)));
  }
  return false;
}

bool shows_too_many_threads(SignWriter& out) {
  std::map<std::string, Seen> pools;
  for (const auto* process : out.job().all()) {
    if (process->busy_threads > 1) pools[process->host].push_back(process);
  }
  for (const auto& [host, processes] : pools) {
    int threads = 0;
    double runnable = 0;
    for (const auto* process : processes) {
      threads += process->busy_threads;
      runnable += process->runnable_threads;
    }
    const auto& most = **std::ranges::max_element(processes, {}, &SeenProcess::busy_threads);
    // Processes that are bound to different cores do not compete.
    std::map<int, int> sets;
    for (const auto* process : processes) sets[process->first_core] = process->cores;
    int cores = 0;
    for (const auto& set : sets) cores += std::max(1, set.second);
    if (threads < kThreadsPerCore * cores || runnable < kRunnablePerCore * cores) continue;
    out.add("live.threads.count"_fact, std::to_string(threads));
    out.add("live.threads.cores"_fact, std::to_string(cores));
    out.add("live.threads.each"_fact,
            std::to_string(std::max(1, cores / static_cast<int>(processes.size()))));
    return out.blame("live.threads"_fact, most, most.spots.front(),
                     tr("on average {0} of the job's threads want a core at once",
                        std::to_string(std::lround(runnable))));
  }
  return false;
}

bool shows_slow_loader(SignWriter& out) {
  const auto& job = out.job();
  for (const auto* process : job.all()) {
    if (process->role != ProcessRole::Plain) continue;
    const auto workers = workers_of(job, *process);
    const double share = share_of(*process, [&](const Spot& spot) {
      return !spot.loading ? 0 : (workers.empty() ? spot.samples : spot.asleep);
    });
    const bool gpu_starves = process->uses_gpu && process->gpu_kernel_percent.value_or(100) < 50;
    if (share < (workers.empty() && !gpu_starves ? kOwnLoadingShare : kLoaderShare)) continue;
    // A busy GPU is still at work on earlier batches, and a first batch may be slow to come.
    const bool batches_come = process->stirred_parts > 1 && (workers.empty() || process->wakes > 2);
    if (batches_come && process->gpu_kernel_percent.value_or(0) < 90)
      return blame_loader(out, *process, workers, share);
  }
  return false;
}

bool shows_work_on_cpu(SignWriter& out) {
  const auto& all = out.job().all();
  if (std::ranges::any_of(all, &SeenProcess::uses_gpu)) return false;
  for (const auto* process : all) {
    const double share = share_of(*process, [](const Spot& spot) {
      return computes_with_torch(spot) ? spot.samples - spot.asleep : 0;
    });
    if (process->idle_gpu.empty() || process->role != ProcessRole::Plain || share < 0.5) continue;
    out.add("live.cpu.gpu"_fact, process->idle_gpu);
    if (!process->cuda_build) out.add("live.cpu.no_cuda"_fact);
    if (process->gpus_hidden) out.add("live.cpu.hidden"_fact);
    const auto& spot = spot_where(*process, computes_with_torch);
    return out.blame("live.cpu"_fact, *process, spot,
                     tr("{0}% of the time: {1}", percent_of(share),
                        tr("computes with torch, and has no context on any GPU")));
  }
  return false;
}

}  // namespace cuwhy::inline live_layer
