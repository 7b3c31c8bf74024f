#pragma once

#include <map>
#include <set>

#include "base/strings.h"
#include "facts/incident.h"

namespace cuwhy::inline live_layer {

// The files in which torch's flight recorder lists the last collectives of each rank.

struct RecordedCollective {
  std::string name;   // as in all_reduce
  std::string shape;  // of its input, as in "[2, 3] Float"
  bool done = false;
  std::string file;  // the user's line, if the dump has frames
  int line = 0;
};

struct RecordedGroup {
  std::set<int> ranks;  // empty if the dump does not say
  std::map<std::int64_t, RecordedCollective> by_number;
};

struct FlightDump {
  std::string path;
  int rank = 0;
  std::map<std::string, RecordedGroup> groups;
};

// `cuwhy run` has torch write rank 3's beside train.log as train.log.flight_3.
constexpr std::string_view kFlightSuffix = ".flight_";

// Pickled, or as JSON. Throws Error.
std::map<std::string, RecordedGroup> parse_flight_dump(std::string_view bytes);

// Takes the dumps out of `paths`, and adds those in its folders and beside its logs. A folder of
// nothing but dumps is taken out too. Throws Error for a named one that cannot be read.
std::vector<FlightDump> take_flight_dumps(Strings& paths, bool beside_logs);

// It has a failure if the ranks disagree, or wait.
Incident compare_flight_dumps(const std::vector<FlightDump>& dumps);

}  // namespace cuwhy::inline live_layer
