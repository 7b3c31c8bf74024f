#include "live/watching/process_watch.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "live/watching/identity.h"
#include "platform/files.h"
#include "platform/host.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr std::size_t kLargestSource = std::size_t{2} << 20U;
constexpr std::size_t kMostSpotsCounted = 512;
constexpr std::size_t kMostSpotsKept = 64;
constexpr std::size_t kMostFramesShown = 100;
constexpr double kBusyShare = 0.02;

// Waits that a main thread can hand to another, as a pool of downloads does.
constexpr std::array kHandedWaits{Activity::Debugger, Activity::Lock, Activity::Network};

// A model's server on this machine may take long over one answer.
bool computes(std::optional<int> pid) {
  int running = 0;
  for (int look = 0; pid && look < 5; ++look) {
    running += std::ranges::any_of(threads_of(*pid),
                                   [](auto& thread) { return thread.second.state == 'R'; })
                   ? 1
                   : 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return running >= 3;
}

}  // namespace

ProcessWatch::ProcessWatch(const ProcessInfo& info, ProcessRole role, bool newborn,
                           WatchTools& tools)
    : tools_(&tools) {
  const int pid = seen_.pid = info.pid;
  seen_.parent = info.parent;
  seen_.name = info.name;
  seen_.role = role;
  if (!newborn) {
    start_ = {status_of_process(pid).value_or(ProcessStatus{}).cpu_seconds, bytes_moved_by(pid),
              threads_of(pid)};
    sleeps_ = start_.threads[pid].sleeps;
  }
  read_mappings();
  find_lock(stacks({.all_threads = true, .locals = true}));
}

void ProcessWatch::read_mappings() {
  const auto files = files_mapped_by(seen_.pid);
  for (const auto& file : files) {
    const auto& path = file.path;
    if (contains(path, "/torch/lib/libtorch") || contains(path, "/libtorch_cpu"))
      seen_.torch = path;
    seen_.cuda_build |= contains(path, "/libtorch_cuda") || contains(path, "/libc10_cuda");
    seen_.uses_gpu |= path.starts_with("/dev/nvidia-uvm");
    seen_.ptx_compiler |= contains(path, "/libnvidia-ptxjitcompiler");
  }
  const auto found = tools_->runtimes.find(seen_.pid, files);
  runtime_ = found.runtime;
  // Another user's process shows not even its files.
  const bool closed = files.empty() && !is_own_process(seen_.pid);
  if (found.refused || closed) {
    seen_.access = StackAccess::Refused;
  } else if (found.is_python) {
    seen_.access = runtime_ ? StackAccess::Read : StackAccess::UnknownRelease;
  }
}

std::vector<PythonStack> ProcessWatch::stacks(StackRequest request) const {
  auto read = runtime_ ? read_stacks(ProcessMemory(seen_.pid), *runtime_, request) : std::nullopt;
  return std::move(read).value_or(std::vector<PythonStack>(1));
}

std::string ProcessWatch::source_of(const PythonFrame& frame) const {
  const auto [entry, fresh] = tools_->sources.try_emplace(frame.file);
  if (fresh)
    entry->second = split(files::head(as_seen_by(seen_.pid, frame.file), kLargestSource), '\n');
  const auto& lines = entry->second;
  return frame.line < 1 || frame.line > std::ssize(lines) ? ""
                                                          : clip(trim(lines[frame.line - 1]), 200);
}

Spot ProcessWatch::spot_now(const PythonStack& stack, bool asleep) const {
  const SourceLine source = [this](const PythonFrame& frame) { return source_of(frame); };
  Moment moment{own_frames(stack), asleep, asleep ? wait_of_thread(seen_.pid, seen_.pid) : Wait{}};
  if (moment.wait.descriptor >= 0)
    moment.awaited = target_of_descriptor(seen_.pid, moment.wait.descriptor);
  auto spot = spot_of(moment, source);
  if (spot.activity != Activity::Threads || !runtime_) return spot;
  for (const auto& other : stacks({.all_threads = true})) {
    const auto handed = spot_of({other, true, {}}, source);
    if (has(kHandedWaits, handed.activity)) spot.activity = handed.activity;
    // After the script's end, Python waits for a thread that has a line of the user's.
    if (spot.route.empty() && !handed.route.empty())
      std::tie(spot.file, spot.line, spot.code, spot.route) =
          std::tie(handed.file, handed.line, handed.code, handed.route);
    // A thread that computes is the job, whatever a tracker's thread waits for.
    if (handed.activity == Activity::Tensors || handed.activity == Activity::Backward)
      return handed;
  }
  return spot;
}

void ProcessWatch::count(Spot spot, bool asleep) {
  const auto key = [](const Spot& one) {
    return std::tie(one.activity, one.line, one.loading, one.call, one.file, one.route);
  };
  auto& spots = seen_.spots;
  auto same = std::ranges::find(spots, key(spot), key);
  if (same == spots.end() && spots.size() == kMostSpotsCounted) return;
  if (same == spots.end()) same = spots.insert(same, std::move(spot));
  ++same->samples;
  same->asleep += asleep ? 1 : 0;
}

void ProcessWatch::sample(int part) {
  const auto main = counters_of(seen_.pid, seen_.pid);
  if (main.state == 0 || main.state == 'Z') return;
  auto stack = std::move(stacks({}).front());
  const bool moved = seen_.samples++ > 0 && stack != seen_.stack;
  const bool asleep = main.state == 'S';
  seen_.moves += moved ? 1 : 0;
  seen_.running += main.state == 'R' ? 1 : 0;
  seen_.stopped += main.state == 'T' || main.state == 't' ? 1 : 0;
  seen_.traced += main.state == 't' ? 1 : 0;
  const bool woke = std::exchange(sleeps_, main.sleeps) != main.sleeps;
  if ((moved || woke) && std::exchange(last_stirred_, part) != part) ++seen_.stirred_parts;
  count(spot_now(stack, asleep), asleep);
  seen_.stack = std::move(stack);
}

void ProcessWatch::find_lock(const std::vector<PythonStack>& all) {
  for (const auto& stack : all) {
    if (!seen_.lock) seen_.lock = lock_in(stack);
  }
  if (seen_.lock && !seen_.lock->path.empty())
    seen_.lock->holder =
        holder_of(as_seen_by(seen_.pid, seen_.lock->path), seen_.lock->by_existing);
  const auto wait = wait_of_thread(seen_.pid, seen_.pid);
  if (wait.what == Wait::For::FileLock) {
    seen_.lock = {target_of_descriptor(seen_.pid, wait.descriptor), false,
                  holder_awaited_by(seen_.pid)};
  }
}

void ProcessWatch::read_waits(const std::map<int, std::uint64_t>& wakes) {
  const auto wait = wait_of_thread(seen_.pid, seen_.pid);
  seen_.at_terminal = is_terminal_name(target_of_descriptor(seen_.pid, wait.descriptor));
  seen_.waits_for_ever = wait.what == Wait::For::ThreadForEver ||
                         (wait.what == Wait::For::Thread && seen_.access == StackAccess::Refused);
  seen_.all_wait_for_ever =
      seen_.all_wakes == 0 && std::ranges::all_of(wakes, [&](auto& thread) {
        return wait_of_thread(seen_.pid, thread.first).what == Wait::For::ThreadForEver;
      });
}

void ProcessWatch::find_server(const std::map<int, std::uint64_t>& wakes) {
  const bool named = seen_.spots.front().activity == Activity::Network;
  if (!named && seen_.access != StackAccess::Refused) return;
  const auto quiet = quiet_connections_of(seen_.pid);
  for (const auto& [thread, count] : wakes) {
    const auto wait = wait_of_thread(seen_.pid, thread);
    if (wait.what != Wait::For::Reading && wait.what != Wait::For::Writing) continue;
    const auto* connection = find_by(quiet, &Connection::descriptor, wait.descriptor);
    // Without the call's arguments, it is known only if there is no other.
    if (wait.descriptor < 0 && quiet.size() == 1 && thread == seen_.pid) connection = quiet.data();
    if (connection == nullptr || (seen_.server && thread != seen_.pid && count <= seen_.wakes))
      continue;
    seen_.server = {connection->address, connection->connecting,
                    computes(owner_of_socket(connection->far_socket))};
    seen_.wakes = count;
    if (thread == seen_.pid) return;
  }
}

// Gives how often each woke.
std::map<int, std::uint64_t> ProcessWatch::count_threads(double seconds) {
  std::map<int, std::uint64_t> wakes;
  const auto threads = threads_of(seen_.pid);
  for (const auto& [id, now] : threads) {
    const auto& before = start_.threads[id];
    seen_.all_wakes += wakes[id] = now.sleeps - std::min(now.sleeps, before.sleeps);
    const double share = (now.runnable_seconds - before.runnable_seconds) / seconds;
    // A pool's threads keep the name of their maker. Those of Gloo and CUDA have their own.
    if (share < kBusyShare || (now.name != seen_.name && !now.name.starts_with("pt_autograd")))
      continue;
    ++seen_.busy_threads;
    seen_.runnable_threads += share;
  }
  seen_.wakes = wakes[seen_.pid];
  return wakes;
}

std::optional<SeenProcess> ProcessWatch::finish(double seconds) {
  const int pid = seen_.pid;
  const auto status = status_of_process(pid);
  if (!status || seen_.spots.empty()) return std::nullopt;
  seen_.host = host_identity().name;
  seen_.name = counters_of(pid, pid).name;
  seen_.forked = status->forked;
  seen_.age = status->age;
  seen_.cpu = std::max(0.0, status->cpu_seconds - start_.cpu_seconds) / seconds;
  seen_.bytes_per_second =
      static_cast<double>(std::max(bytes_moved_by(pid), start_.bytes) - start_.bytes) / seconds;
  std::tie(seen_.cores, seen_.first_core) = cores_of(pid);
  std::ranges::stable_sort(seen_.spots, std::greater(), &Spot::samples);
  seen_.spots.resize(std::min(seen_.spots.size(), kMostSpotsKept));
  seen_.stack.resize(std::min(seen_.stack.size(), kMostFramesShown));
  const auto wakes = count_threads(seconds);
  read_waits(wakes);
  find_server(wakes);
  if (seen_.torch.empty()) read_mappings();
  identify(seen_, variables_of_process(pid), stacks({.locals = true}).front());
  return std::move(seen_);
}

}  // namespace cuwhy::inline live_layer
