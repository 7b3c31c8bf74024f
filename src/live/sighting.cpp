#include "live/sighting.h"

#include <set>

#include "live/sighting_json.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr int kSightingFormat = 1;

}  // namespace

void Sighting::merge(const Sighting& other) {
  std::set<std::pair<std::string, int>> known;
  for (const auto& process : processes) known.emplace(process.host, process.pid);
  for (const auto& process : other.processes) {
    if (!known.contains({process.host, process.pid})) processes.push_back(process);
  }
  seconds = std::max(seconds, other.seconds);
  if (other.silence) silence = std::min(*other.silence, silence.value_or(*other.silence));
  if (!nan && other.nan) std::tie(nan, output) = std::tie(other.nan, other.output);
}

std::string sighting_as_json(const Sighting& sighting) {
  return json_text(saved_as(kSightingFormat, sighting), -1);
}

Sighting parse_sighting(std::string_view text) {
  return read_saved<Sighting>(kSightingFormat, text);
}

}  // namespace cuwhy::inline live_layer
