#include "live/flight/dumps.h"

#include <algorithm>

#include "base/error.h"
#include "base/regex.h"
#include "live/flight/pickle.h"
#include "log/frame_facts.h"
#include "platform/files.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr std::size_t kLargestDump = std::size_t{64} << 20U;

// torch ends the name with the rank.
std::string rank_in_name(const fs::path& file) {
  static const Regex ending(R"((?:^|\D)(\d{1,6})(?:\.json|\.pkl|\.pickle)?$)");
  return ending.captured(file.filename().string());
}

bool is_flight_dump(const fs::path& file) {
  static const Regex start(
      R"((?s)^(?:\x80[\x02-\x05].{0,9}\}|\{\s*").{0,300}(?:entries|pg_config))");
  static const Regex own_words("collective_seq_id|pg_config");
  const auto head = files::head(file, 4096);
  return start.found_in(head) && own_words.found_in(head);
}

RecordedCollective collective_of(const nlohmann::json& entry) {
  const auto name = entry.value("profiling_name", "");
  RecordedCollective found{name.substr(name.find(':') + 1), "",
                           entry.value("state", "") == "completed", ""};
  const auto sizes = entry.value("input_sizes", nlohmann::json::array());
  if (!sizes.empty()) {
    found.shape = clip(sizes.at(0).dump(), 80);
    for (const auto& type : entry.value("input_dtypes", Strings())) found.shape += " " + type;
  }
  for (const auto& frame : entry.value("frames", nlohmann::json::array())) {
    const auto file = frame.value("filename", "");
    if (!found.file.empty() || file.empty() || !is_users_file(file)) continue;
    found.file = file;
    found.line = frame.value("line", 0);
  }
  return found;
}

FlightDump load_flight_dump(const fs::path& file) {
  try {
    const auto rank = rank_in_name(file);
    if (rank.empty())
      throw Error(tr("the name of a flight recorder's dump must end with its rank"));
    if (fs::file_size(file) > kLargestDump) throw Error(tr("it is larger than 64 MiB"));
    return {file.string(), std::stoi(rank), parse_flight_dump(files::head(file, kLargestDump))};
  } catch (const Error& error) {
    throw Error(tr("cannot read {0}: {1}", file.string(), error.text()));
  }
}

// A job may have been killed as it wrote one, which is no reason to refuse its log.
std::size_t add_dumps_in(std::vector<FlightDump>& dumps, const fs::path& folder,
                         const std::string& prefix) {
  std::size_t others = 0;
  for (const auto& name : files::names_in(folder.empty() ? "." : folder)) {
    try {
      const bool is_dump =
          name.starts_with(prefix) && !rank_in_name(name).empty() && is_flight_dump(folder / name);
      if (is_dump) dumps.push_back(load_flight_dump(folder / name));
      others += is_dump ? 0 : 1;
    } catch (const Error&) {
      continue;
    }
  }
  return others;
}

}  // namespace

std::map<std::string, RecordedGroup> parse_flight_dump(std::string_view bytes) {
  static const Regex number(R"(\d{1,6})");
  std::map<std::string, RecordedGroup> groups;
  const auto shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth < 16; };
  try {
    const auto dump =
        bytes.starts_with('{') ? nlohmann::json::parse(bytes, shallow) : unpickle(bytes);
    const auto configured = dump.value("pg_config", nlohmann::json::object());
    for (const auto& [name, config] : configured.items()) {
      auto& ranks = groups[name].ranks;
      for_each_match(number, config.value("ranks", ""),
                     [&](auto& found) { ranks.insert(std::stoi(std::string(found[0]))); });
    }
    for (const auto& entry : dump.value("entries", nlohmann::json::array())) {
      if (entry.value("is_p2p", false)) continue;
      // Before torch 2.4 there was one count for all kinds.
      const auto place = entry.value("collective_seq_id", entry.value("seq_id", std::int64_t{0}));
      groups[entry.at("process_group").at(0).get<std::string>()].by_number.emplace(
          place, collective_of(entry));
    }
  } catch (const nlohmann::json::exception&) {
    throw Error(tr("it is damaged, or holds more than plain data"));
  }
  return groups;
}

std::vector<FlightDump> take_flight_dumps(Strings& paths, bool beside_logs) {
  std::vector<FlightDump> dumps;
  std::erase_if(paths, [&](const fs::path& path) {
    const auto before = dumps.size();
    if (files::is_folder(path)) return add_dumps_in(dumps, path, "") == 0 && dumps.size() > before;
    if (is_flight_dump(path)) {
      dumps.push_back(load_flight_dump(path));
      return true;
    }
    // Only a log of `cuwhy run` has any, and looking beside each of thousands would be slow.
    if (beside_logs && files::present(path.string() + ".cuwhy.json"))
      add_dumps_in(dumps, path.parent_path(),
                   path.filename().string() + std::string(kFlightSuffix));
    return false;
  });
  return dumps;
}

}  // namespace cuwhy::inline live_layer
