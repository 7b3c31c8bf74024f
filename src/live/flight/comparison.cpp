#include <algorithm>

#include "live/flight/dumps.h"

namespace cuwhy::inline live_layer {
namespace {

struct Member {
  const FlightDump* dump;
  const RecordedGroup* group;
  const RecordedCollective* collective = nullptr;  // with the number that is looked at
};

using Members = std::vector<Member>;

// Others, such as all_to_all, may differ in size by design.
std::string kind_of(const RecordedCollective* collective) {
  if (collective == nullptr) return "";
  const bool alike = collective->name == "all_reduce" || collective->name == "broadcast";
  return collective->name + (alike ? " " + collective->shape : "");
}

void show_member(Incident& incident, const std::string& fact, const Member& member,
                 std::int64_t number) {
  const auto rank = std::to_string(member.dump->rank);
  const auto count = std::to_string(number);
  const auto proof =
      member.collective == nullptr
          ? tr("rank {0} never began collective {1}", rank, count)
          : tr("collective {1} of rank {0} is `{2}`", rank, count, kind_of(member.collective));
  const auto origin = observed(member.dump->path, proof);
  incident.facts.add(fact, {"true", origin, Standing::Failure});
  if (!incident.failure) incident.failure = Failure{origin};
  if (member.collective == nullptr || member.collective->file.empty()) return;
  incident.facts.add("failure.file"_fact, {member.collective->file});
  incident.facts.add("failure.line"_fact, {std::to_string(member.collective->line)});
}

// True if the ranks part at this number.
bool compare_at(Incident& incident, const Members& members, std::int64_t number) {
  std::map<std::string, Members> kinds;
  bool open = false;
  for (auto member : members) {
    const auto& known = member.group->by_number;
    const auto found = known.find(number);
    // The recorder is a ring, and forgets the oldest.
    if (found == known.end() && known.upper_bound(number) != known.end()) continue;
    if (found != known.end()) member.collective = &found->second;
    open |= member.collective != nullptr && !member.collective->done;
    kinds[kind_of(member.collective)].push_back(member);
  }
  // Dumps of a healthy job are not taken at one instant.
  const bool absent = kinds.contains("");
  if (kinds.size() < 2 || (absent && kinds.size() == 2 && !open)) return false;
  auto sides = mapped(kinds, [](const auto& kind) { return kind.second; });
  if (!absent || kinds.size() > 2) {
    std::erase_if(sides, [](const Members& side) { return side.front().collective == nullptr; });
    std::ranges::stable_sort(sides, {}, &Members::size);
  }
  const auto& odd = sides.front().front();
  const std::string fact =
      odd.collective == nullptr ? "flight.absent"_fact : "flight.mismatch"_fact;
  show_member(incident, fact, odd, number);
  show_member(incident, fact, sides.back().front(), number);
  incident.facts.add("flight.number"_fact, {std::to_string(number)});
  if (odd.collective == nullptr || sides.front().size() < sides.back().size()) {
    for (const char* name : {"flight.rank"_fact, "failure.rank"_fact})
      incident.facts.add(name, {std::to_string(odd.dump->rank)});
  }
  return true;
}

// All that wrote a dump wait in their last collective.
void add_common_wait(Incident& incident, const Members& members) {
  auto absent = members.front().group->ranks;
  for (const auto& member : members) {
    const auto& known = member.group->by_number;
    if (known.empty() || known.rbegin()->second.done) return;
    absent.erase(member.dump->rank);
  }
  auto first = members.front();
  const auto& [number, last] = *first.group->by_number.rbegin();
  first.collective = &last;
  show_member(incident, "flight.waiting"_fact, first, number);
  if (!absent.empty()) incident.facts.add("flight.unheard"_fact, {std::to_string(*absent.begin())});
}

}  // namespace

Incident compare_flight_dumps(const std::vector<FlightDump>& dumps) {
  std::map<std::string, Members> groups;
  for (const auto& dump : dumps) {
    for (const auto& [name, group] : dump.groups) {
      if (group.ranks.empty() || group.ranks.contains(dump.rank) || !group.by_number.empty())
        groups[name].push_back({&dump, &group});
    }
  }
  Incident incident;
  for (const auto& [name, members] : groups) {
    std::set<std::int64_t> numbers;
    for (const auto& member : members) {
      for (const auto& entry : member.group->by_number) numbers.insert(entry.first);
    }
    for (const auto number : numbers) {
      if (compare_at(incident, members, number)) return incident;
    }
  }
  for (const auto& [name, members] : groups) {
    if (!incident.failure) add_common_wait(incident, members);
  }
  if (!incident.failure && !dumps.empty()) {
    incident.gaps.push_back(
        tr("the flight recorder shows no rank out of step, in the {0} dumps that were read",
           std::to_string(dumps.size())));
  }
  return incident;
}

}  // namespace cuwhy::inline live_layer
