#pragma once

#include <functional>
#include <map>

#include "base/messages.h"
#include "live/sighting.h"

namespace cuwhy::inline live_layer {

// Questions about a sighting. Activity is not progress: a launcher polls, a rendezvous retries, and
// a rank that waits for NCCL spins.

using Seen = std::vector<const SeenProcess*>;

// The share of its samples, from 0 to 1, that `count` gives for its spots.
double share_of(const SeenProcess& process, const std::function<int(const Spot&)>& count);
double share_in(const SeenProcess& process, Activity activity);
// Nearly all the time.
bool stays_in(const SeenProcess& process, Activity activity);
bool is_stopped(const SeenProcess& process);
// The share of the time in which a rank waits for the others.
double share_waiting(const SeenProcess& rank);
// The commonest spot of which `wanted` holds, or else the commonest of all.
const Spot& spot_where(const SeenProcess& process, auto wanted) {
  const auto found = std::ranges::find_if(process.spots, wanted);
  return found == process.spots.end() ? process.spots.front() : *found;
}

class JobView {
 public:
  explicit JobView(const Sighting& sighting);

  [[nodiscard]] const Sighting& sighting() const { return *sighting_; }
  // The job's own processes.
  [[nodiscard]] const Seen& all() const { return all_; }
  // Those whose group makes no progress. The ranks are one group, and so is each other program.
  [[nodiscard]] const Seen& stalled() const { return stalled_; }
  [[nodiscard]] const Seen& ranks() const { return ranks_; }
  // The ranks, or else the programs that the job consists of.
  [[nodiscard]] const Seen& leaders() const { return leaders_; }
  [[nodiscard]] Seen children_of(const SeenProcess& parent) const;
  [[nodiscard]] const SeenProcess* find(const std::string& host, int pid) const;

  // Itself, or through those that it waits for.
  [[nodiscard]] bool works(const SeenProcess& process) const;
  [[nodiscard]] bool advances() const;
  // Ranks that the job has, and that were not seen.
  [[nodiscard]] int ranks_unseen() const;

  // "rank 3" or "pid 812", with its host if there are several.
  [[nodiscard]] std::string name_of(const SeenProcess& process) const;
  [[nodiscard]] std::string name_of(const Seen& processes) const;
  [[nodiscard]] bool spans_hosts() const { return spans_hosts_; }

 private:
  using Id = std::pair<std::string, int>;

  [[nodiscard]] bool works_itself(const SeenProcess& process) const;
  [[nodiscard]] bool works_below(const SeenProcess& process, int depth) const;
  [[nodiscard]] Seen family_of(const SeenProcess& process) const;
  void choose_leaders();

  const Sighting* sighting_;
  std::map<Id, const SeenProcess*> by_id_;
  std::multimap<Id, const SeenProcess*> by_parent_;
  Seen all_;
  Seen ranks_;
  Seen leaders_;
  Seen stalled_;
  bool spans_hosts_ = false;
};

}  // namespace cuwhy::inline live_layer
