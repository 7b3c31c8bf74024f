#include "trial/run/stall_watch.h"

#include <algorithm>
#include <ctime>

namespace cuwhy::inline trial_layer {
namespace {

constexpr double kShortestWindow = 4;
constexpr double kLongestWindow = 60;
constexpr double kSamplesInAWindow = 40;
constexpr double kSilenceWorthALook = 3;
constexpr double kLongSilence = 15;
constexpr double kPauseWhileSilent = 4;
constexpr double kPauseWhilePrinting = 30;
// After a look at a job that works, the pause is at least this many times what the look cost.
constexpr double kLookThrift = 1000;
// Ticks come ten times a second, unless cuwhy was stopped together with the job.
constexpr double kLongestTick = 5;

double core_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

bool StallWatch::tick(double seconds, int root, double silence) {
  if (seconds - std::exchange(last_tick_, seconds) > kLongestTick + 2 * cost_) {
    observer_.reset();
    end_stall();
  }
  // Work that srun, ssh or a container does is out of sight, and would look like none.
  if (record_->ran_elsewhere) end_stall();
  if (record_->ran_elsewhere || kOnWindows) return false;
  if (!observer_) {
    const double pause = silence < kSilenceWorthALook ? kPauseWhilePrinting : kPauseWhileSilent;
    // One costly look, as during the imports, must not hide a hang that follows it.
    const bool overdue = silence > kLongSilence && seconds - ended_ > silence / 2;
    if (!is_stalled() && !overdue && seconds < ended_ + std::max(pause, kLookThrift * cost_))
      return false;
    // A long stall gets long windows with as many samples, so that it is watched without a gap.
    window_ = std::clamp(is_stalled() ? record_->stall->seconds() / 8 : 0, kShortestWindow,
                         kLongestWindow);
    const auto roots = [root](const std::vector<ProcessInfo>& all) {
      return filtered(all, [&](const ProcessInfo& process) { return process.parent == root; });
    };
    observer_.emplace(roots, window_, tools_, *gpus_);
    began_ = next_sample_ = seconds;
    cost_ = 0;
  }
  if (seconds < next_sample_) return false;
  next_sample_ += window_ / kSamplesInAWindow;
  const double before = core_seconds();
  const bool stalled = !observer_->sample() && conclude(seconds, silence);
  cost_ += core_seconds() - before;
  return stalled;
}

bool StallWatch::conclude(double seconds, double silence) {
  auto sighting = observer_->finish();
  observer_.reset();
  ended_ = seconds;
  seen_ = assess(sighting);
  // A job that hangs may still print that it waits.
  const bool printed = silence < seconds - began_ && (!seen_.hangs || seen_.stirs);
  if (sighting.processes.empty() || printed || (seen_.advances && !seen_.hangs)) {
    end_stall();
    return false;
  }
  auto& stall = record_->stall;
  if (!is_stalled()) {
    if (stall)
      record_->longest_earlier_stall = std::max(record_->longest_earlier_stall, stall->seconds());
    stall.emplace().since = began_;
    explained_ = false;
  }
  stall->until = seconds;
  if (seen_.hangs || !explained_) stall->sighting = std::move(sighting);
  explained_ |= seen_.hangs;
  return true;
}

void StallWatch::end_stall() {
  if (record_->stall) record_->stall->over = true;
}

bool StallWatch::is_past_limit() const {
  return limit_ > 0 && is_stalled() && !seen_.advances && record_->stall->seconds() >= limit_;
}

}  // namespace cuwhy::inline trial_layer
