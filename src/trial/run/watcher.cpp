#include "trial/run/watcher.h"

#include <ctime>

namespace cuwhy::inline trial_layer {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostSamples = 400;
constexpr std::size_t kMostHolders = 4;
// The pause after a sample is at least this many times what the sample cost.
constexpr double kThrift = 400;
constexpr double kEagerSeconds = 10;

// What these start is not below cuwhy, nor in its cgroup.
constexpr std::array<std::string_view, 12> kRemoteLaunchers{
    "srun",   "ssh",     "docker", "podman",      "nerdctl", "kubectl",
    "mpirun", "mpiexec", "pdsh",   "systemd-run", "ray",     "sbatch"};

std::vector<Holder> largest(std::vector<Holder> holders) {
  std::ranges::sort(holders, std::greater(), &Holder::bytes);
  holders.resize(std::min(holders.size(), kMostHolders));
  return holders;
}

std::string name_of_process(int pid, const std::vector<ProcessInfo>& processes) {
  const ProcessInfo* found = find_by(processes, &ProcessInfo::pid, pid);
  return found != nullptr ? found->name : "";
}

WatchedGpu& entry_for(const MachineGpu& gpu, std::vector<WatchedGpu>& gpus) {
  const auto index = static_cast<unsigned>(gpu.index.value_or(0));
  const auto found = std::ranges::find(gpus, index, &WatchedGpu::index);
  if (found != gpus.end()) return *found;
  return gpus.emplace_back(WatchedGpu{index, gpu.uuid, gpu.visible, {}, {}});
}

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

Watcher::Watcher(RunRecord& record) : record_(&record) {
  gpus_.read(0ms);  // so that the first reading is under way before the job takes any memory
  const auto program = fs::path(record.command.front()).filename().string();
  record.ran_elsewhere = has(kRemoteLaunchers, program);
}

double Watcher::silence() const {
  return std::chrono::duration<double>(Clock::now() - last_output_.load()).count();
}

void Watcher::heard_output() {
  const double ended = silence();
  last_output_ = Clock::now();
  if (ended > longest_silence_) {
    runner_up_silence_ = longest_silence_.load();
    longest_silence_ = ended;
    longest_silence_ended_ = Clock::now();
  } else if (ended > runner_up_silence_) {
    runner_up_silence_ = ended;
  }
}

// A job that is told to stop says its last words at once, so they do not end its final silence.
void Watcher::note_silence() {
  const bool last_words = Clock::now() - longest_silence_ended_.load() < 5s;
  const bool longest_is_final = last_words && longest_silence_ > silence();
  record_->final_silence = longest_is_final ? longest_silence_.load() : silence();
  record_->longest_earlier_silence = longest_is_final ? runner_up_silence_ : longest_silence_;
}

bool Watcher::tick(double seconds, int root) {
  if (seconds < next_sample_) return false;
  const double before = processor_seconds();
  sample(seconds, root);
  note_silence();
  const bool killed = count_oom_kills(seconds);
  const double cost = processor_seconds() - before;
  // A short job has few samples to go by, and its first seconds cost little in all.
  next_sample_ = seconds + (seconds < kEagerSeconds ? std::max(0.15, cost * kThrift / 8)
                                                    : std::max(1.0, cost * kThrift));
  return killed;
}

void Watcher::sample(double seconds, int root) {
  MemorySample sample;
  sample.seconds = seconds;
  host_.fill(sample);
  const auto processes = all_processes();
  own_before_ = std::exchange(own_, {});
  for (const auto& process : descendants_of(root, processes)) {
    own_.insert(process.pid);
    sample.job = sample.job.value_or(0) + process.resident_bytes;
    record_->ran_elsewhere = record_->ran_elsewhere || has(kRemoteLaunchers, process.name);
  }
  if (sample.host_available.value_or(0) <= least_available_) {
    least_available_ = sample.host_available.value_or(0);
    record_->ram_holders = largest(mapped(processes, [&](const ProcessInfo& p) {
      return Holder{p.pid, p.name, p.resident_bytes, own_.contains(p.pid)};
    }));
  }
  sample_gpus(sample, processes);
  keep(std::move(sample));
}

void Watcher::sample_gpus(MemorySample& sample, const std::vector<ProcessInfo>& processes) {
  for (const auto& gpu : gpus_.read(50ms)) {
    auto& entry = entry_for(gpu, record_->gpus);
    GpuSample use{entry.index, gpu.memory_bytes.value_or(0), gpu.used_bytes.value_or(0), {}};
    std::vector<Holder> holders;
    for (const auto& process : gpu.processes) {
      const auto pid = static_cast<int>(process.pid.value_or(0));
      holders.push_back({pid, name_of_process(pid, processes), process.memory_bytes.value_or(0),
                         own_.contains(pid) || own_before_.contains(pid)});
      if (holders.back().own) use.job = use.job.value_or(0) + holders.back().bytes;
    }
    if (use.used >= fullest_[use.index]) {
      fullest_[use.index] = use.used;
      entry.holders = largest(std::move(holders));
    }
    sample.gpus.push_back(use);
  }
}

// The last sample is always the latest. The others thin out evenly as the job goes on.
void Watcher::keep(MemorySample sample) {
  auto& samples = record_->samples;
  const auto count = samples.size();
  if (count >= 2 && samples[count - 1].seconds - samples[count - 2].seconds < spacing_) {
    samples.pop_back();
  }
  samples.push_back(std::move(sample));
  if (samples.size() <= kMostSamples) return;
  spacing_ = samples.back().seconds / (kMostSamples / 2.0);
  std::vector<MemorySample> thinned;
  for (const auto& old : samples) {
    const bool due = thinned.empty() || old.seconds - thinned.back().seconds >= spacing_;
    if (due || &old == &samples.back()) thinned.push_back(old);
  }
  samples = std::move(thinned);
}

bool Watcher::count_oom_kills(double seconds) {
  const auto since = [](auto before, auto now) {
    return before && now && *now >= *before ? Bytes(*now - *before) : Bytes();
  };
  auto kills = since(cgroup_kills_before_, host_.cgroup_oom_kills());
  // A kill somewhere on the machine may be anybody's, but none at all is none of the job's.
  if (!kills && since(machine_kills_before_, host_.machine_oom_kills()) == 0U) kills = 0;
  const bool more = kills.value_or(0) > record_->oom_kills.value_or(0);
  if (more) record_->last_oom_kill = seconds;
  if (kills || record_->oom_kills == 0U) record_->oom_kills = kills;
  return more;
}

void Watcher::finish(const JobEnding& ending) {
  note_silence();
  count_oom_kills(ending.seconds);
  if (ending.status == 0) return;
  gpus_.read(500ms);  // this one may have been asked for while the job lived
  for (const auto& gpu : gpus_.read(500ms))
    entry_for(gpu, record_->gpus).used_after = gpu.used_bytes;
}

}  // namespace cuwhy::inline trial_layer
