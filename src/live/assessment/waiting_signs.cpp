#include <algorithm>

#include "live/assessment/signs.h"
#include "live/assessment/wording.h"

namespace cuwhy::inline live_layer {
namespace {

const Spot& spot_in(const SeenProcess& process, Activity activity) {
  return spot_where(process, [&](const Spot& spot) { return spot.activity == activity; });
}

// A holder that waits for something itself has a sign of its own, which is nearer the root.
bool has_own_trouble(const SeenProcess& holder) {
  return holder.role != ProcessRole::Outsider && !is_stopped(holder) &&
         (holder.server || stays_in(holder, Activity::Debugger) ||
          stays_in(holder, Activity::Input));
}

void describe_holder(SignWriter& out, const SeenProcess& waiter, const SeenProcess& holder) {
  out.add("live.lock.holder"_fact, std::to_string(holder.pid));
  out.add("live.lock.state"_fact,
          &holder == &waiter ? "itself" : (is_stopped(holder) ? "stopped" : "idle"));
  out.show({&holder}, tr("holds it, and {0}", doing_in_words(holder, holder.spots.front())));
}

bool never_wakes(const SeenProcess& process) {
  return process.waits_for_ever && process.all_wakes == 0 && process.running == 0;
}

}  // namespace

bool shows_held_lock(SignWriter& out) {
  const auto& job = out.job();
  for (const auto* waiter : job.stalled()) {
    if (!waiter->lock || !stays_in(*waiter, Activity::Lock) || is_stopped(*waiter)) continue;
    const auto& lock = *waiter->lock;
    const auto* holder = lock.holder ? job.find(waiter->host, *lock.holder) : nullptr;
    // One that had a holder and lost it is about to be free.
    if (lock.holder && (holder == nullptr || job.works(*holder) || has_own_trouble(*holder)))
      continue;
    out.blame("live.lock"_fact, *waiter, spot_in(*waiter, Activity::Lock));
    out.add("live.lock.path"_fact, lock.path);
    if (holder != nullptr) {
      describe_holder(out, *waiter, *holder);
    } else {
      out.add("live.lock.state"_fact, lock.by_existing ? "left" : "unseen");
    }
    return true;
  }
  return false;
}

bool shows_stopped_process(SignWriter& out) {
  const auto& job = out.job();
  const auto stopped = filtered(job.all(), [&](const SeenProcess* process) {
    return is_stopped(*process) && (process->role != ProcessRole::Plain ||
                                    has(job.leaders(), process) || has(job.stalled(), process));
  });
  if (stopped.empty()) return false;
  const auto ranked =
      std::ranges::find_if(stopped, [](auto* one) { return one->rank.has_value(); });
  const auto& first = ranked == stopped.end() ? *stopped.front() : **ranked;
  const auto& spot = first.spots.front();
  out.blame("live.stopped"_fact, first, spot);
  out.add("live.stopped.count"_fact, std::to_string(stopped.size()));
  if (first.traced > 0) out.add("live.stopped.traced"_fact);
  if (spot.activity == Activity::Debugger || contains(spot.code, "input("))
    out.add("live.stopped.reading"_fact);
  return true;
}

bool shows_prompt(SignWriter& out) {
  for (const auto activity : {Activity::Debugger, Activity::Input}) {
    for (const auto* process : out.job().stalled()) {
      // A shell at its prompt, or the reader in a pipeline, only waits for the job.
      const bool is_python = process->access != StackAccess::NoPython;
      const bool is_root = out.job().find(process->host, process->parent) == nullptr;
      if (!stays_in(*process, activity) || (!is_python && (is_root || !process->at_terminal)))
        continue;
      if (activity == Activity::Debugger) out.add("live.prompt.debugger"_fact);
      return out.blame("live.prompt"_fact, *process, spot_in(*process, activity));
    }
  }
  return false;
}

bool shows_silent_server(SignWriter& out) {
  for (const auto* process : out.job().stalled()) {
    const bool blind = process->access == StackAccess::Refused;
    const bool resolving =
        !process->stack.empty() && process->stack.front().function == "getaddrinfo";
    if ((!process->server && !resolving) || (!blind && !stays_in(*process, Activity::Network)))
      continue;
    const auto& server = process->server;
    if (process->wakes > (server && !server->connecting ? 0 : 2)) continue;
    out.add("live.server.stage"_fact,
            !server ? "name" : (server->connecting ? "connect" : "answer"));
    if (server) out.add("live.server.address"_fact, server->address);
    if (std::ranges::any_of(process->stack,
                            [](auto& at) { return contains(at.file, "/huggingface_hub/"); }))
      out.add("live.server.hub"_fact);
    return out.blame("live.server"_fact, *process, spot_in(*process, Activity::Network));
  }
  return false;
}

bool shows_fork_deadlock(SignWriter& out) {
  const auto& job = out.job();
  for (const auto* child : job.all()) {
    const auto* parent = job.find(child->host, child->parent);
    const auto& spot = child->spots.front();
    // An idle worker waits in multiprocessing's own code, and a rank in a collective.
    if (!child->forked || !never_wakes(*child) || parent == nullptr || child->rank ||
        has(std::array{Activity::Children, Activity::Collective}, spot.activity) ||
        !has(job.stalled(), child)) {
      continue;
    }
    // Without stacks, a pool's idle worker looks the same. A loader's wakes every 5 s.
    if (child->access != StackAccess::Read && child->role != ProcessRole::Worker) continue;
    out.blame("live.fork"_fact, *child, spot,
              tr("was forked, and {0} without ever waking", doing_in_words(*child, spot)));
    out.show({parent}, doing_in_words(*parent, parent->spots.front()));
    if (child->role == ProcessRole::Worker) out.add("live.fork.loader"_fact);
    if (spot.activity == Activity::Tensors) out.add("live.fork.in_torch"_fact);
    return true;
  }
  return false;
}

bool shows_thread_deadlock(SignWriter& out) {
  const auto& leaders = out.job().leaders();
  if (leaders.size() != 1 || leaders.front()->rank) return false;
  const auto& process = *leaders.front();
  if (!never_wakes(process) || !process.all_wait_for_ever ||
      !out.job().children_of(process).empty())
    return false;
  const auto& spot = process.spots.front();
  if (!process.stack.empty() && process.stack.back().function == "_shutdown")
    out.add("live.deadlock.at_exit"_fact);
  return out.blame("live.deadlock"_fact, process, spot,
                   tr("{0}, and each of its threads waits for another, with no time limit",
                      doing_in_words(process, spot)));
}

bool shows_child_deadlock(SignWriter& out) {
  const auto& job = out.job();
  for (const auto* parent : job.stalled()) {
    const auto children = job.children_of(*parent);
    if (children.empty() || parent->wakes > 0 || parent->stack.empty()) continue;
    const auto& spot = parent->spots.front();
    const auto unread = std::ranges::find_if(
        children, [](auto* one) { return stays_in(*one, Activity::Output) && one->wakes == 0; });
    if (unread != children.end() && parent->stack.front().function == "_try_wait") {
      out.blame("live.unread_pipe"_fact, *parent, spot);
      out.show({*unread}, doing_in_words(**unread, (*unread)->spots.front()));
      return true;
    }
    const bool wants_result = std::ranges::any_of(parent->stack, [](auto& at) {
      return at.file.ends_with("/multiprocessing/pool.py") && at.function == "get";
    });
    const auto is_idle = [](const SeenProcess* one) {
      return one->all_wakes == 0 && one->spots.front().route.empty();
    };
    if (wants_result && parent->waits_for_ever && std::ranges::all_of(children, is_idle))
      return out.blame(
          "live.lost_result"_fact, *parent, spot,
          tr("{0}, but no worker of its pool has a task", doing_in_words(*parent, spot)));
  }
  return false;
}

}  // namespace cuwhy::inline live_layer
