#include "live/watching/observer.h"

#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "base/error.h"
#include "live/watching/identity.h"
#include "platform/files.h"
#include "platform/random_access.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr std::size_t kMostWatched = 1024;
constexpr double kLooksInAWindow = 6;
constexpr std::uint64_t kEndOfOutput = std::uint64_t{128} << 10U;
constexpr std::uint64_t kIdlePercent = 5;

void read_output_of(const SeenProcess& process, int stream, std::set<std::string>& known,
                    Sighting& sighting) {
  const auto name = target_of_descriptor(process.pid, stream);
  const auto path = path_of_descriptor(process.pid, stream);
  std::error_code error;
  if (!known.insert(name).second || !fs::is_regular_file(path, error)) return;
  const std::chrono::duration<double> silence =
      fs::file_time_type::clock::now() - fs::last_write_time(path, error);
  const double seconds = std::clamp(silence.count(), 0.0, std::max(0.0, process.age));
  sighting.silence = std::min(seconds, sighting.silence.value_or(seconds));
  try {
    const auto file = open_random_access(path);
    const auto length = std::min(file->size(), kEndOfOutput);
    NanWatch watch;
    watch.read(file->bytes(file->size() - length, length));
    // A file that is added to may still hold the NaN of an earlier run.
    if (sighting.nan || !watch.found() || !watch.still_nan() || silence.count() > process.age)
      return;
    sighting.nan = watch.found();
    if (length < file->size()) sighting.nan->line = 0;
    sighting.output = name;
  } catch (const Error&) {
    return;  // the job may write what its owner may not read
  }
}

}  // namespace

Observer::Observer(JobRoots roots, double seconds, WatchTools& tools, GpuSampler& gpus)
    : roots_(std::move(roots)), seconds_(seconds), tools_(&tools), sampler_(&gpus) {}

double Observer::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

void Observer::look_for_processes() {
  const auto all = all_processes();
  const bool newborn = next_look_ > 0;
  std::set<int> known;
  for (const auto& watch : watches_) known.insert(watch.seen().pid);
  const auto add = [&](const ProcessInfo& root, ProcessRole role) {
    std::vector family{root};
    append(family, descendants_of(root.pid, all));
    for (const auto& process : family) {
      const bool is_cuwhy = process.pid == own_pid() || process.parent == own_pid();
      if (!is_cuwhy && watches_.size() < kMostWatched && known.insert(process.pid).second)
        watches_.emplace_back(process, role, newborn && role != ProcessRole::Outsider, *tools_);
    }
  };
  for (const auto& root : roots_(all)) add(root, ProcessRole::Plain);
  for (const auto& lock : mapped(watches_, [](auto& watch) { return watch.seen().lock; })) {
    if (const auto* holder = lock ? find_by(all, &ProcessInfo::pid, lock->holder) : nullptr)
      add(*holder, ProcessRole::Outsider);
  }
}

void Observer::sample_gpus() {
  auto now = sampler_->read(std::chrono::milliseconds(0));
  if (now.empty()) return;
  for (auto& gpu : now) {
    const auto* before = find_by(gpus_, &MachineGpu::index, gpu.index);
    if (before == nullptr) continue;
    gpu.kernel_percent = std::max(gpu.kernel_percent, before->kernel_percent);
    gpu.memory_percent = std::max(gpu.memory_percent, before->memory_percent);
  }
  gpus_ = std::move(now);
}

bool Observer::sample() {
  const double now = elapsed();
  if (now >= next_look_) {
    look_for_processes();
    next_look_ = now + seconds_ / kLooksInAWindow;
  }
  if (now >= next_gpu_look_) {
    sample_gpus();
    next_gpu_look_ = now + seconds_ / kLooksInAWindow / 4;
  }
  const int part = std::min(static_cast<int>(now / seconds_ * kWindowParts), kWindowParts - 1);
  for (auto& watch : watches_) watch.sample(part);
  return elapsed() < seconds_;
}

// In a container the driver lists the host's process ids, and then any GPU may be the process's.
void Observer::add_gpus(SeenProcess& process) const {
  auto own = filtered(gpus_, [&](const MachineGpu& gpu) {
    return find_by(gpu.processes, &GpuProcess::pid, Count(process.pid)) != nullptr;
  });
  process.uses_gpu |= !own.empty();
  if (own.empty() && process.uses_gpu) own = gpus_;
  const auto raise = [](std::optional<int>& most, Count percent) {
    if (percent) most = std::max(most.value_or(0), static_cast<int>(*percent));
  };
  for (const auto& gpu : own) {
    raise(process.gpu_kernel_percent, gpu.kernel_percent);
    raise(process.gpu_memory_percent, gpu.memory_percent);
  }
  for (const auto& gpu : gpus_) {
    if (gpu.visible &&
        (gpu.kernel_percent ? *gpu.kernel_percent <= kIdlePercent : gpu.processes.empty()))
      process.idle_gpu = gpu.name;
  }
}

Sighting Observer::finish() {
  Sighting sighting;
  sighting.seconds = elapsed();
  for (auto& watch : watches_) {
    auto process = watch.finish(sighting.seconds);
    if (!process) continue;
    add_gpus(*process);
    sighting.processes.push_back(std::move(*process));
  }
  settle_ranks(sighting.processes);
  return sighting;
}

Sighting watch_job(const JobRoots& roots, double seconds) {
  WatchTools tools;
  GpuSampler gpus;
  Observer observer(roots, seconds, tools, gpus);
  // Even pauses could keep time with the job's steps, and always meet the same line.
  std::minstd_rand random(own_pid());
  std::uniform_int_distribution pause(10, 50);
  while (observer.sample()) std::this_thread::sleep_for(std::chrono::milliseconds(pause(random)));
  auto sighting = observer.finish();
  std::set<std::string> known;
  for (const auto& process : sighting.processes) {
    if (process.role == ProcessRole::Outsider) continue;
    for (const int stream : {1, 2}) read_output_of(process, stream, known, sighting);
  }
  return sighting;
}

}  // namespace cuwhy::inline live_layer
