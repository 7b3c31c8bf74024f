#include <algorithm>
#include <set>

#include "live/assessment/signs.h"
#include "live/assessment/wording.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr double kMostlyWaits = 0.5;
constexpr double kHardlyWaits = 0.15;
constexpr double kLongStart = 120;
constexpr std::size_t kMostPlacesShown = 4;

// Ranks that wait in one place, the most first. Of equal groups, the last is furthest on.
std::vector<Seen> by_place(const Seen& ranks) {
  std::map<std::tuple<std::vector<int>, std::string, std::string>, Seen> places;
  for (const auto* rank : ranks) {
    const auto& spot = rank->spots.front();
    places[{spot.route, spot.file, spot.call}].push_back(rank);
  }
  auto groups = mapped(places, [](const auto& place) { return place.second; });
  std::ranges::stable_sort(groups, std::greater(), &Seen::size);
  return groups;
}

void show_places(SignWriter& out, const Seen& ranks) {
  const auto groups = by_place(ranks);
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostPlacesShown)))
    out.show(group, doing_in_words(*group.front(), group.front()->spots.front()));
}

Seen without(Seen ranks, const SeenProcess* one) {
  std::erase(ranks, one);
  return ranks;
}

std::string absent_ranks(const Seen& ranks) {
  std::set<int> present;
  for (const auto* rank : ranks) present.insert(rank->rank.value_or(-1));
  Strings absent;
  for (int rank = 0; rank < ranks.front()->world && absent.size() < 8; ++rank) {
    if (!present.contains(rank)) absent.push_back(std::to_string(rank));
  }
  return join(absent, ", ");
}

bool waits_for_ranks(const SeenProcess& rank) {
  // Queued kernels stop a rank at any line, and without stacks only its sleep is seen.
  return share_waiting(rank) >= 0.9 ||
         (rank.uses_gpu && rank.moves == 0 && rank.gpu_kernel_percent >= 90) ||
         (rank.access != StackAccess::Read && rank.waits_for_ever && rank.wakes == 0);
}

bool blame_ranks_apart(SignWriter& out, const std::vector<Seen>& groups) {
  const auto in_backward = [](const Seen& group) {
    return group.front()->spots.front().activity == Activity::Backward;
  };
  const bool outvoted = groups.front().size() > groups[1].size();
  const bool uneven = in_backward(groups.front()) != in_backward(groups.back());
  // With no majority, it is mostly the first rank that has taken a branch of its own.
  const auto& odd = outvoted ? *groups.back().front()
                    : uneven
                        ? *(in_backward(groups.back()) ? groups.front() : groups.back()).front()
                        : *out.job().ranks().front();
  out.blame("live.ranks_apart"_fact, odd, odd.spots.front());
  show_places(out, without(out.job().ranks(), &odd));
  if (outvoted) out.add("live.ranks_apart.outvoted"_fact);
  if (uneven) out.add("live.ranks_apart.backward"_fact);
  if (!outvoted && !uneven) out.blame_no_rank();
  if (odd.spots.front().call == kWrappersForward) out.add("live.ranks_apart.forward"_fact);
  return true;
}

}  // namespace

bool shows_open_rendezvous(SignWriter& out) {
  const auto& job = out.job();
  const auto waiting =
      filtered(job.stalled(), [](auto* one) { return stays_in(*one, Activity::Rendezvous); });
  if (waiting.empty()) return false;
  const auto& first = *waiting.front();
  std::set<std::string> addresses;
  for (const auto* process : waiting) addresses.insert(process->meeting);
  out.add("live.rendezvous.address"_fact, first.meeting);
  if (first.meeting.starts_with("127.") || first.meeting.starts_with("localhost:"))
    out.add("live.rendezvous.local"_fact);
  if (first.age > kLongStart) out.add("live.rendezvous.long"_fact);
  if (addresses.size() > 1)
    out.add("live.rendezvous.addresses"_fact, join({addresses.begin(), addresses.end()}, ", "));
  if (first.rank && first.world > std::ssize(waiting)) {
    out.add("live.rendezvous.world"_fact, std::to_string(first.world));
    out.add("live.rendezvous.came"_fact, std::to_string(waiting.size()));
    out.add("live.rendezvous.absent"_fact, absent_ranks(waiting));
  }
  if (first.role == ProcessRole::Launcher) out.add("live.rendezvous.launcher"_fact);
  out.blame("live.rendezvous"_fact, first, first.spots.front());
  show_places(out, without(job.ranks(), &first));
  return true;
}

bool shows_ranks_waiting(SignWriter& out) {
  const auto& job = out.job();
  const auto& ranks = job.ranks();
  const auto waiting = filtered(ranks, [](auto* rank) { return waits_for_ranks(*rank); });
  if (waiting.empty() || job.advances()) return false;
  const auto& first = *waiting.front();
  if (first.uses_gpu) out.add("live.on_gpu"_fact);
  if (waiting.size() < ranks.size()) {
    // A barrier is where ranks are meant to wait for one that has work of its own.
    if (contains(first.spots.front().call, "barrier") && first.wakes == 0) return false;
    const auto& idle = **std::ranges::find_if(ranks, [&](auto* one) { return !has(waiting, one); });
    out.blame("live.rank_idle"_fact, idle, idle.spots.front());
    show_places(out, waiting);
    return true;
  }
  if (job.ranks_unseen() > 0) {
    const bool sees_the_node = ranks.size() > 1 || job.find(first.host, first.parent) != nullptr;
    if (first.local_world != first.world || !sees_the_node) return false;
    out.add("live.rank_gone.ranks"_fact, absent_ranks(ranks));
    out.blame("live.rank_gone"_fact, first, first.spots.front());
    show_places(out, without(ranks, &first));
    return true;
  }
  if (ranks.size() < 2) return false;
  if (const auto groups = by_place(ranks); groups.size() > 1) return blame_ranks_apart(out, groups);
  if (job.spans_hosts()) out.add("live.several_nodes"_fact);
  out.blame("live.ranks_together"_fact, first, first.spots.front());
  show_places(out, without(ranks, &first));
  return true;
}

bool shows_slow_rank(SignWriter& out) {
  const auto& ranks = out.job().ranks();
  const auto slow = filtered(ranks, [](auto* rank) { return share_waiting(*rank) < kMostlyWaits; });
  if (slow.size() != 1 || ranks.size() < 2) return false;
  const auto& rank = *slow.front();
  const auto others = without(ranks, &rank);
  // A checkpoint holds the others up once. A slow rank does so at every step.
  const auto steps_on = [](const SeenProcess* one) { return one->stirred_parts == kWindowParts; };
  const double own_work = share_in(rank, Activity::Saving) + share_in(rank, Activity::Compiling);
  if (share_waiting(rank) > kHardlyWaits || own_work > kHardlyWaits ||
      !std::ranges::all_of(others, steps_on)) {
    return false;
  }
  double waited = 0;
  for (const auto* other : others)
    waited += share_waiting(*other) / static_cast<double>(others.size());
  out.add("live.slow_rank.percent"_fact, percent_of(waited));
  const auto& spot = rank.spots.front();
  out.blame("live.slow_rank"_fact, rank, spot,
            tr("{0}% of the time: {1}", percent_of(1.0 * spot.samples / rank.samples),
               doing_in_words(rank, spot)));
  out.show(others,
           tr("{0}% of the time: {1}", percent_of(waited), tr("waits for the other ranks")));
  return true;
}

}  // namespace cuwhy::inline live_layer
