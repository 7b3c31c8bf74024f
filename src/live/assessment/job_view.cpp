#include "live/assessment/job_view.h"

#include <algorithm>
#include <set>

namespace cuwhy::inline live_layer {
namespace {

constexpr double kNearlyAlways = 0.9;
// An idle rank of Gloo takes 0.3% of a core, a rendezvous 2%, and torchrun writes 500 bytes a
// second.
constexpr double kLeastCpu = 0.05;
constexpr double kLeastBytesPerSecond = 20'000;
constexpr double kLeastRunning = 0.2;  // on a crowded machine, it may get little of a core
constexpr double kLoaderPollSeconds = 5;
constexpr int kLeastGpuTraffic = 3;
constexpr int kDeepestFamily = 32;
constexpr std::size_t kMostNamed = 8;

// In these, what its children do is beside the point.
bool waits_for_others(const SeenProcess& process) {
  using enum Activity;
  return std::ranges::any_of(std::array{Collective, Rendezvous, Lock, Network, Input, Debugger},
                             [&](Activity wait) { return stays_in(process, wait); });
}

// A kernel of NCCL that waits keeps the GPU and a core at 100%, but leaves the GPU's memory alone.
bool gpu_rank_works(const SeenProcess& rank) {
  if (rank.gpu_memory_percent >= kLeastGpuTraffic) return true;
  const auto activity = rank.spots.front().activity;
  return rank.gpu_kernel_percent.value_or(0) < 90 && rank.access == StackAccess::Read &&
         !has(std::array{Activity::Collective, Activity::Device, Activity::Backward}, activity);
}

}  // namespace

double share_of(const SeenProcess& process, const std::function<int(const Spot&)>& count) {
  double sum = 0;
  for (const auto& spot : process.spots) sum += count(spot);
  return sum / std::max(process.samples, 1);
}

double share_in(const SeenProcess& process, Activity activity) {
  return share_of(process,
                  [&](auto& spot) { return spot.activity == activity ? spot.samples : 0; });
}

bool stays_in(const SeenProcess& process, Activity activity) {
  return share_in(process, activity) >= kNearlyAlways;
}

bool is_stopped(const SeenProcess& process) {
  return process.stopped == process.samples && process.wakes == 0;
}

double share_waiting(const SeenProcess& rank) {
  return share_of(rank, [&](const Spot& spot) {
    // With a GPU, the main thread sleeps through any backward pass.
    if (spot.activity == Activity::Backward && (!rank.uses_gpu || rank.moves == 0))
      return spot.asleep;
    const bool waits = spot.activity == Activity::Collective ||
                       (rank.uses_gpu && spot.activity == Activity::Device);
    return waits ? spot.samples : 0;
  });
}

JobView::JobView(const Sighting& sighting) : sighting_(&sighting) {
  for (const auto& process : sighting.processes) {
    if (process.spots.empty() || !by_id_.emplace(Id(process.host, process.pid), &process).second)
      continue;
    by_parent_.emplace(Id(process.host, process.parent), &process);
    spans_hosts_ |= process.host != sighting.processes.front().host;
    if (process.role == ProcessRole::Outsider) continue;
    all_.push_back(&process);
    if (process.rank) ranks_.push_back(&process);
  }
  std::ranges::stable_sort(ranks_, {}, [](auto* rank) { return rank->rank; });
  choose_leaders();
  const bool together = !ranks_.empty();
  if (together && advances()) return;
  for (const auto* leader : leaders_) {
    if (together || !works(*leader)) append(stalled_, family_of(*leader));
  }
}

// A viewer or a monitor that runs beside the job says nothing of it.
void JobView::choose_leaders() {
  leaders_ = ranks_;
  for (const bool with_torch : {true, false}) {
    if (!leaders_.empty()) return;
    std::set<const SeenProcess*> below;
    for (const auto* process : all_) {
      if (below.contains(process) || (with_torch && process->torch.empty())) continue;
      leaders_.push_back(process);
      for (const auto* member : family_of(*process)) below.insert(member);
    }
  }
}

Seen JobView::children_of(const SeenProcess& parent) const {
  Seen children;
  const auto [first, last] = by_parent_.equal_range({parent.host, parent.pid});
  for (auto child = first; child != last; ++child) children.push_back(child->second);
  return children;
}

Seen JobView::family_of(const SeenProcess& process) const {
  Seen family{&process};
  for (std::size_t i = 0; i < family.size() && family.size() <= by_id_.size(); ++i)
    append(family, children_of(*family[i]));
  return family;
}

const SeenProcess* JobView::find(const std::string& host, int pid) const {
  const auto found = by_id_.find({host, pid});
  return found == by_id_.end() ? nullptr : found->second;
}

bool JobView::works_itself(const SeenProcess& process) const {
  using enum Activity;
  if (is_stopped(process) || process.role == ProcessRole::Launcher) return false;
  for (const auto wait : {Rendezvous, Lock, Input, Debugger}) {
    if (stays_in(process, wait) && (wait != Input || process.wakes == 0)) return false;
  }
  const bool frozen = process.moves == 0;
  if (process.rank && process.uses_gpu && frozen && !gpu_rank_works(process)) return false;
  // While its main thread waits for the others, a monitor's thread in Python is no progress. A
  // transfer is, and has threads of its own.
  if (process.rank && frozen && process.wakes == 0 && process.running == 0 &&
      share_waiting(process) >= kNearlyAlways)
    return process.cpu - process.runnable_threads >= kLeastCpu ||
           process.gpu_memory_percent >= kLeastGpuTraffic;
  const bool spins =
      frozen && process.running * 2 > process.samples && stays_in(process, Collective);
  const bool busy = process.cpu >= kLeastCpu || process.running >= kLeastRunning * process.samples;
  // Without stacks, a thread that reads while the main one never wakes may be just a monitor.
  const bool moves_bytes = process.bytes_per_second >= kLeastBytesPerSecond &&
                           (process.access != StackAccess::Refused || process.wakes > 0);
  if ((busy && !spins) || moves_bytes || process.gpu_memory_percent >= kLeastGpuTraffic) {
    return true;
  }
  // Each step, batch or packet wakes it, however little it then has to do.
  const bool fed =
      share_waiting(process) + share_in(process, Loader) + share_in(process, Network) > 0.5;
  return fed && static_cast<double>(process.wakes) > 1 + sighting_->seconds / kLoaderPollSeconds;
}

bool JobView::works_below(const SeenProcess& process, int depth) const {
  if (works_itself(process)) return true;
  if (is_stopped(process) || depth == kDeepestFamily) return false;
  if (process.server && process.server->at_work) return true;
  const auto* holder =
      process.lock && process.lock->holder ? find(process.host, *process.lock->holder) : nullptr;
  if (holder != nullptr && holder->role != ProcessRole::Outsider && works_itself(*holder))
    return true;
  if (waits_for_others(process)) return false;
  return std::ranges::any_of(children_of(process), [&](const SeenProcess* child) {
    return works_below(*child, depth + 1);
  });
}

bool JobView::works(const SeenProcess& process) const { return works_below(process, 0); }

bool JobView::advances() const {
  return std::ranges::any_of(leaders_, [&](const SeenProcess* leader) { return works(*leader); });
}

int JobView::ranks_unseen() const {
  int world = 0;
  for (const auto* rank : ranks_) world = std::max(world, rank->world);
  return std::max(0, world - static_cast<int>(ranks_.size()));
}

std::string JobView::name_of(const SeenProcess& process) const {
  if (process.rank) return "rank " + std::to_string(*process.rank);
  return (spans_hosts_ ? process.host + " " : "") + "pid " + std::to_string(process.pid);
}

std::string JobView::name_of(const Seen& processes) const {
  auto name = name_of(*processes.front());
  for (std::size_t i = 1; i < std::min(processes.size(), kMostNamed); ++i)
    name += ", " + std::to_string(processes[i]->rank.value_or(processes[i]->pid));
  if (processes.size() > kMostNamed) name += " +" + std::to_string(processes.size() - kMostNamed);
  return name;
}

}  // namespace cuwhy::inline live_layer
