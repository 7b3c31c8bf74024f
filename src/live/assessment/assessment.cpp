#include "live/assessment/assessment.h"

#include <algorithm>

#include "live/assessment/signs.h"
#include "live/assessment/wording.h"

namespace cuwhy::inline live_layer {
namespace {

// Each may be the reason for those after it: ranks wait for one that waits for a lock, whose holder
// is stopped.
constexpr std::array<Sign, 10> kSignsOfAHang{
    shows_held_lock,     shows_stopped_process, shows_prompt,          shows_silent_server,
    shows_fork_deadlock, shows_ptx_compilation, shows_open_rendezvous, shows_child_deadlock,
    shows_ranks_waiting, shows_thread_deadlock};
constexpr std::array<Sign, 4> kSignsOfSlowness{shows_too_many_threads, shows_slow_loader,
                                               shows_slow_rank, shows_work_on_cpu};

Text state_of(const JobView& job) {
  const auto window = duration_in_words(job.sighting().seconds);
  const auto working = filtered(job.ranks(), [&](auto* rank) { return job.works(*rank); });
  if (!working.empty() && working.size() < job.ranks().size()) {
    const auto& first = *working.front();
    return tr("{0} is at work while the other ranks wait for it: it {1}", job.name_of(working),
              doing_in_words(first, first.spots.front()));
  }
  if (job.advances()) return tr("the job was at work in the {0} that it was watched", window);
  return tr(
      "the job did no work in the {0} that it was watched, but nothing shows that it is stuck",
      window);
}

std::optional<Text> next_step_of(const JobView& job) {
  if (job.advances()) return std::nullopt;
  for (const auto* waiter : job.stalled()) {
    if (waiter->lock && waiter->lock->holder && stays_in(*waiter, Activity::Lock)) {
      return tr("wait for pid {0}, which holds the lock `{1}` and is at work",
                std::to_string(*waiter->lock->holder), waiter->lock->path);
    }
  }
  if (job.ranks_unseen() > 0) {
    return tr(
        "{0} of its ranks run elsewhere, and these may wait for them: ask on each machine, or "
        "under Slurm with `cuwhy explain --job ID`",
        std::to_string(job.ranks_unseen()));
  }
  return tr("look at the lines below, or watch for longer with `--watch 60`");
}

void add_access_notes(std::vector<Text>& notes, const JobView& job) {
  const auto any = [&](StackAccess access) {
    return std::ranges::any_of(job.all(), [&](auto* one) { return one->access == access; });
  };
  if (any(StackAccess::Refused)) {
    notes.push_back(tr(
        "the kernel refuses to show the job's Python stacks, so this rests on /proc and the driver "
        "alone. Ubuntu shows them only to a parent or to root: start the job with `cuwhy run`, or "
        "ask again with `sudo`"));
  }
  if (any(StackAccess::UnknownRelease))
    notes.push_back(
        tr("cuwhy cannot read the stacks of this Python; it knows CPython 3.6 to 3.15"));
}

}  // namespace

void add_nan_sign(Incident& incident, const FirstNan& nan, const std::string& source) {
  incident.failure = Failure{{source, nan.line, nan.text}};
  incident.facts.add("live.nan"_fact, {nan.of_gradient ? "gradient" : "loss",
                                       incident.failure->origin, Standing::Failure});
}

Assessment assess(const Sighting& sighting) {
  const JobView job(sighting);
  Assessment result{.incident = {},
                    .advances = job.advances(),
                    .state = state_of(job),
                    .next_step = next_step_of(job),
                    .time = time_table(job)};
  auto& incident = result.incident;
  // A sign that is given up half-way leaves no facts.
  const auto shows = [&](Sign sign) {
    SignWriter writer(job, incident = {});
    return sign(writer);
  };
  result.hangs = std::ranges::any_of(kSignsOfAHang, shows);
  if (!result.hangs && sighting.nan) {
    add_nan_sign(incident = {}, *sighting.nan, sighting.output);
  } else if (!result.hangs && std::ranges::none_of(kSignsOfSlowness, shows)) {
    incident = {};
  }
  result.stirs = std::ranges::any_of(job.leaders(), [](const SeenProcess* leader) {
    return share_in(*leader, leader->spots.front().activity) < 0.97;
  });
  for (const auto* process : job.all()) {
    result.processes.push_back({process->host, process->pid, process->rank,
                                doing_in_words(*process, process->spots.front()), process->stack});
  }
  add_access_notes(incident.gaps, job);
  const auto waiting = filtered(job.ranks(), [](auto* rank) { return share_waiting(*rank) > 0.8; });
  if (!incident.failure && !waiting.empty() && waiting.size() < job.ranks().size()) {
    incident.gaps.push_back(
        tr("{0} mostly waited for another rank. That is normal while one saves or evaluates; "
           "`--watch 60` shows whether it is so at every step",
           job.name_of(waiting)));
  }
  if (sighting.silence > 2 * sighting.seconds)
    result.time.push_back({tr("last output"), tr("{0} ago", duration_in_words(*sighting.silence))});
  return result;
}

}  // namespace cuwhy::inline live_layer
