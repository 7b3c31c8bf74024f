#pragma once

#include <array>

#include "evidence/memory_sample.h"
#include "facts/incident.h"
#include "live/sighting.h"
#include "platform/supervisor.h"

// All that `run` learns beyond the log. It is saved beside the log, and judged afresh when read.
namespace cuwhy::inline evidence_layer {

struct Holder {
  int pid = 0;
  std::string name;
  std::uint64_t bytes = 0;
  bool own = false;  // one of the job's processes
};

struct WatchedGpu {
  unsigned index = 0;
  std::string uuid;
  bool visible = true;
  std::vector<Holder> holders;  // when it was fullest
  Bytes used_after;             // once the job was gone
};

enum class TrialOutcome {
  Same,        // the same error
  Different,   // another error, of a kind that the change can bring to light
  Passed,      // twice, and the unchanged job failed twice in between
  PassedOnce,  // not repeated, since nothing would follow from it
  Erratic,     // the job fails only sometimes
  Unrelated,   // it failed for reasons of its own
  TimedOut,
  NotRun,
  Interrupted,
  Unbuilt,  // the packages to be tried could not be installed
};
constexpr std::array<std::string_view, 10> kTrialOutcomeNames{
    "same",      "different", "passed",  "passed-once", "erratic",
    "unrelated", "timed-out", "not-run", "interrupted", "unbuilt"};

// One experiment, with all the reruns that it took.
struct Trial {
  std::string id;
  TrialOutcome outcome = TrialOutcome::NotRun;
  Text detail;  // the error, or why it did not run
  int runs = 0;
  double seconds = 0;
  std::string log;
  std::optional<Incident> clearer;  // the rerun's failure, where it says more than the job's did
  bool aside = false;               // that failure is not the one that stopped the job
  Facts culprit;                    // the bad value, if the rerun met one
};

struct LogIdentity {
  std::uint64_t bytes = 0;
  std::string digest;  // of its start and its end; empty in a record of release 0.1
};

// The last stretch of time in which the job made no progress.
struct Stall {
  double since = 0;
  double until = 0;        // when it was last seen to last
  bool over = false;       // something has worked since
  bool ended_job = false;  // by --stall-limit
  Sighting sighting;

  [[nodiscard]] double seconds() const { return until - since; }
};

struct NoticedNan {
  FirstNan first;
  double seconds = 0;
  std::size_t progress = 0;  // as JobLog counts it
};

struct RunRecord {
  std::string log;     // where it is now; not itself saved
  std::string report;  // the name of the file that --report wrote
  LogIdentity log_identity;
  Strings command;  // without its secrets
  std::string host;
  std::string task;  // its number, under srun
  std::string started;
  std::optional<JobEnding> ending;  // empty if cuwhy did not live to see it
  double final_silence = 0;
  double longest_earlier_silence = 0;
  std::optional<std::uint64_t> oom_kills;  // in its cgroup, while it ran
  double last_oom_kill = 0;
  bool ran_elsewhere = false;  // through srun, ssh or a container, out of sight of the samples
  std::vector<MemorySample> samples;
  std::vector<Holder> ram_holders;  // when the least was available
  std::vector<WatchedGpu> gpus;
  std::optional<Stall> stall;
  double longest_earlier_stall = 0;
  std::optional<NoticedNan> nan;
  Facts inspected;
  std::vector<Text> gaps;
  std::vector<Trial> trials;
};

constexpr std::string_view kRecordSuffix = ".cuwhy.json";
// The folder of the reruns' logs.
constexpr std::string_view kRerunsSuffix = ".cuwhy";

std::string record_as_json(const RunRecord& record);
// Throws Error for what is no record, or one of a later format.
RunRecord parse_record(std::string_view text);

}  // namespace cuwhy::inline evidence_layer
