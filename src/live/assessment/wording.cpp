#include "live/assessment/wording.h"

#include <cmath>
#include <utility>

#include "platform/path.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr double kLeastShown = 0.1;
constexpr std::size_t kMostSpotsShown = 3;
constexpr std::size_t kMostGroupsShown = 8;

Text activity_in_words(const SeenProcess& process, const Spot& spot) {
  const bool asleep = 2 * spot.asleep > spot.samples;
  switch (spot.activity) {
    case Activity::Tensors:
      return asleep ? tr("waits in torch") : tr("computes with torch");
    case Activity::Backward:
      return asleep && !process.uses_gpu ? tr("waits in the backward pass")
                                         : tr("runs the backward pass");
    case Activity::Device:
      return process.uses_gpu ? tr("waits for the GPU") : tr("computes with torch");
    case Activity::Collective:
      return tr("waits in `{0}`", spot.call);
    case Activity::Rendezvous:
      return tr("waits for the other ranks to join");
    case Activity::Loader:
      return asleep ? tr("waits for a batch") : tr("loads a batch");
    case Activity::Lock:
      return tr("waits for a file lock");
    case Activity::Network:
      return tr("waits for the network");
    case Activity::Input:
      return tr("waits for input");
    case Activity::Debugger:
      return tr("waits in a debugger");
    case Activity::Output:
      return tr("waits for its output to be read");
    case Activity::Children:
      return tr("waits for another process");
    case Activity::Threads:
      return tr("waits for a thread or a lock");
    case Activity::Sleep:
      return tr("sleeps");
    case Activity::Saving:
      return tr("saves a checkpoint");
    case Activity::Starting:
      return tr("imports or loads");
    case Activity::Compiling:
      return tr("compiles");
    default:
      return asleep ? tr("waits") : tr("computes");
  }
}

std::vector<Text> time_of(const SeenProcess& process) {
  // One line can be reached by several routes.
  std::vector<std::pair<Text, double>> shares;
  for (const auto& spot : process.spots) {
    const auto words = doing_in_words(process, spot);
    auto same = std::ranges::find(shares, words, &std::pair<Text, double>::first);
    if (same == shares.end()) same = shares.emplace(same, words, 0);
    same->second += static_cast<double>(spot.samples) / std::max(process.samples, 1);
  }
  std::ranges::stable_sort(shares, std::greater(), &std::pair<Text, double>::second);
  std::vector<Text> rows;
  for (const auto& [words, share] : shares) {
    if (rows.empty() || (share >= kLeastShown && rows.size() < kMostSpotsShown))
      rows.push_back(verbatim(percent_of(share) + "% ") + words);
  }
  if (process.bytes_per_second >= 1e5) {
    const auto tenths = std::lround(process.bytes_per_second / 1e5);
    rows.push_back(tr("reads and writes {0} MB a second",
                      std::to_string(tenths / 10) + "." + std::to_string(tenths % 10)));
  }
  return rows;
}

// Helpers such as Python's resource tracker wait all their lives.
bool is_worth_a_row(const SeenProcess& process, const JobView& job) {
  if (has(job.leaders(), &process) || is_stopped(process)) return true;
  return process.role == ProcessRole::Worker ||
         (process.role == ProcessRole::Plain &&
          (!process.spots.front().route.empty() || process.cpu > 0.05));
}

}  // namespace

std::string percent_of(double share) { return std::to_string(std::lround(100 * share)); }

std::string place_in_words(const Spot& spot) {
  if (spot.file.empty()) return "";
  return fs::path(spot.file).filename().string() + ":" + std::to_string(spot.line);
}

Text doing_in_words(const SeenProcess& process, const Spot& spot) {
  const auto doing = is_stopped(process) ? tr("is stopped") : activity_in_words(process, spot);
  const bool is_idle_helper =
      spot.route.empty() && spot.activity == Activity::Children && process.forked;
  if (is_idle_helper && !is_stopped(process)) return tr("is idle");
  return spot.file.empty() ? doing : tr("{0} at {1}", doing, place_in_words(spot));
}

std::vector<Detail> time_table(const JobView& job) {
  auto order = job.leaders();
  for (const auto* process : job.all()) {
    if (!has(job.leaders(), process)) order.push_back(process);
  }
  std::vector<std::pair<std::string, Seen>> groups;
  for (const auto* process : order) {
    if (!is_worth_a_row(*process, job)) continue;
    const auto key = (process->rank ? "" : process->name) + " " +
                     doing_in_words(*process, process->spots.front()).en;
    auto same = std::ranges::find(groups, key, &std::pair<std::string, Seen>::first);
    if (same == groups.end()) same = groups.emplace(same, key, Seen{});
    same->second.push_back(process);
  }
  std::vector<Detail> rows;
  for (const auto& [key, members] :
       std::span(groups).first(std::min(groups.size(), kMostGroupsShown))) {
    const auto& first = *members.front();
    auto label = verbatim(job.name_of(members));
    if (first.role == ProcessRole::Worker) label = tr("{0} (loader)", label);
    if (first.access == StackAccess::NoPython) label = label + verbatim(" (" + first.name + ")");
    for (const auto& row : time_of(first)) rows.push_back({std::exchange(label, {}), row});
  }
  if (groups.size() > kMostGroupsShown) {
    const auto more = tr("and {0} more", std::to_string(groups.size() - kMostGroupsShown));
    rows.push_back({{}, tr("{0}; `--json` lists all", more)});
  }
  return rows;
}

}  // namespace cuwhy::inline live_layer
