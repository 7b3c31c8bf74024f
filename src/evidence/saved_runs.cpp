#include "evidence/saved_runs.h"

#include <fstream>
#include <set>

#include "base/digest.h"
#include "base/error.h"
#include "evidence/job_end.h"

namespace cuwhy::inline evidence_layer {
namespace {

constexpr std::size_t kLargestRecord = 64 << 20;
constexpr std::uint64_t kIdentifyingEdge = 64 << 10;
// A record is saved every 30 seconds, and a log that is copied arrives a little after it.
constexpr std::chrono::minutes kMostLag{2};

RunRecord load_record(const std::string& log) {
  const auto path = log + std::string(kRecordSuffix);
  try {
    std::string text;
    const auto input = open_input(path);
    for (auto piece = input->next(); !piece.empty(); piece = input->next()) {
      if (text.append(piece).size() > kLargestRecord) throw Error(tr("it is larger than 64 MiB"));
    }
    auto record = parse_record(text);
    record.log = log;
    return record;
  } catch (const Error& error) {
    throw Error(tr("cannot read {0}: {1}; --log-only leaves it out", path, reason_of(error)));
  }
}

bool is_rerun(const Log& log) {
  return fs::path(log.name).parent_path().extension() == kRerunsSuffix;
}

bool died_unasked(const RunRecord& record) {
  return record.ending && record.ending->signal != 0 && record.ending->interrupted_by == 0;
}

// A task that is killed says nothing, and the others then report its loss or are stopped.
const RunRecord* first_to_fail(const Incident& logged, const std::vector<RunRecord>& records) {
  const bool own_error = logged.facts.known("failure.type") && !logged.facts.known("peer.lost");
  const auto key = [&](const RunRecord& record) {
    const bool named = logged.failure && logged.failure->origin.source == record.log;
    const bool silent_task = !record.task.empty() && !own_error;
    const bool killed = died_unasked(record) && record.ending->status == 128 + 9;
    return std::tuple(silent_task && record.oom_kills > 0U && (killed || !record.ending),
                      silent_task && killed, named);
  };
  const auto* first = &*std::max_element(records.rbegin(), records.rend(),
                                         [&](auto& a, auto& b) { return key(a) < key(b); });
  const bool bears = key(*first) != std::tuple(false, false, false);
  return bears || !logged.failure ? first : nullptr;
}

std::string bytes_before(const std::string& log, std::uint64_t end) {
  std::string bytes(std::min(end, kIdentifyingEdge), '\0');
  std::ifstream file(log);
  file.seekg(static_cast<std::streamoff>(end - bytes.size()));
  file.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::string digest_of_edges(const std::string& log, std::uint64_t size) {
  return digest({bytes_before(log, std::min(size, kIdentifyingEdge)), bytes_before(log, size)});
}

}  // namespace

std::vector<RunRecord> take_saved_runs(std::vector<Log>& logs, bool may_read) {
  std::vector<RunRecord> records;
  if (logs.empty()) return records;
  std::set<std::string> seen;
  std::set<std::string> reports;
  for (const auto& log : logs) {
    auto name = log.name;
    if (name.ends_with(kRecordSuffix)) name.resize(name.size() - kRecordSuffix.size());
    std::error_code ignored;
    if (may_read && fs::is_regular_file(name + std::string(kRecordSuffix), ignored) &&
        seen.insert(name).second) {
      auto record = load_record(name);
      reports.insert(record.report);
      if (is_about_its_log(record)) records.push_back(std::move(record));
    }
  }
  const bool only_reruns = std::ranges::all_of(logs, is_rerun);
  const auto first = logs.front().name;
  std::erase_if(logs, [&](const Log& log) {
    return log.name.ends_with(kRecordSuffix) || (is_rerun(log) && !only_reruns) ||
           reports.contains(fs::path(log.name).filename().string());
  });
  if (logs.empty()) throw Error(tr("{0} is evidence that belongs to a log: name that log", first));
  return records;
}

const RunRecord* run_that_failed(Incident& logged, const std::vector<RunRecord>& records) {
  const RunRecord* record = records.empty() ? nullptr : first_to_fail(logged, records);
  if (record != nullptr && logged.failure && logged.failure->origin.source != record->log) {
    for (const char* part : {"rank", "host", "file", "line", "code"}) {
      logged.facts.forget(std::string("failure.") + part);
    }
    const auto ending = observed(
        record->log, record->ending ? ending_in_words(*record->ending) : tr("the job was killed"));
    logged.failure->origin = ending;
    logged.facts.add("exit.killed", {"true", ending, Standing::Failure});
  }
  return record;
}

LogIdentity identity_of_log(const std::string& log) {
  std::error_code error;
  const auto size = fs::file_size(log, error);
  return error ? LogIdentity{} : LogIdentity{size, digest_of_edges(log, size)};
}

bool is_about_its_log(const RunRecord& record) {
  std::error_code error;
  const auto size = fs::file_size(record.log, error);
  if (error) return false;
  const auto& [bytes, digest] = record.log_identity;
  if (!digest.empty()) {
    if (size < bytes || digest != digest_of_edges(record.log, bytes)) return false;
    // Only the log of a job whose end cuwhy did not see can have grown since.
    if (size == bytes || record.ending) return size == bytes;
  } else if (record.ending && record.ending->status != 0) {
    return trim(bytes_before(record.log, size)).ends_with(ending_in_words(*record.ending).en);
  }
  return fs::last_write_time(record.log, error) <=
         fs::last_write_time(record.log + std::string(kRecordSuffix), error) + kMostLag;
}

}  // namespace cuwhy::inline evidence_layer
