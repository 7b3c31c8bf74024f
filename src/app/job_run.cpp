#include "app/job_run.h"

#include <csignal>

#include "app/built_in.h"
#include "base/error.h"
#include "diagnose/next_experiment.h"
#include "evidence/saved_runs.h"
#include "evidence/watched_facts.h"
#include "live/flight/dumps.h"
#include "log/incident_reader.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/terminal.h"
#include "trial/run/experimenter.h"
#include "trial/run/job_setting.h"
#include "trial/run/stall_watch.h"
#include "trial/run/watcher.h"

namespace cuwhy::inline app_layer {
namespace {

constexpr double kSecondsBetweenSaves = 30;
constexpr double kSecondsOfALastingStall = 20;
// A server may yet answer, a lock be freed, or a rank come.
constexpr double kSecondsOfAPassingStall = 60;

bool cannot_pass(const Answer& answer) {
  return answer.verdict == Verdict::Diagnosed && !answer.facts.known("live.server") &&
         !answer.facts.known("live.rendezvous") && answer.facts.value("live.lock.state") != "idle";
}

}  // namespace

JobRun::JobRun(RunRequest request, RunDialogue dialogue)
    : request_(std::move(request)),
      dialogue_(std::move(dialogue)),
      tried_(facts_of_tried(request_.tried, built_in_knowledge())),
      log_(request_.log.empty() ? default_log() : own_copy_of(request_.log),
           request_.log.empty() ? IfPresent::Refuse : IfPresent::UseIfEmpty,
           CommandSecrets(request_.command)),
      reader_(built_in_knowledge()) {
  reader_.set_listener(dialogue_.on_log);
  record_.log = log_.path().string();
  record_.report = own_copy_of(request_.report).filename().string();
  record_.command = CommandSecrets(request_.command).command();
  record_.host = host_identity().name;
  record_.task = slurm_task();
  record_.started = time_now();
  // What an earlier run left beside a log of this name would be taken for this one's.
  std::error_code ignored;
  if (log_.is_plain_file()) {
    Strings own_log{record_.log};
    for (const auto& dump : take_flight_dumps(own_log, true)) fs::remove(dump.path, ignored);
    fs::remove(record_.log + std::string(kRecordSuffix), ignored);
  }
  if (const auto wanted = own_copy_of(request_.log).string();
      !wanted.empty() && wanted != record_.log) {
    dialogue_.on_progress(
        tr("{0} exists and is left as it is; this run's log is {1}", wanted, record_.log));
  }
}

// torch writes its dumps when NCCL times out, by default where the next job overwrites them.
Command JobRun::command() const {
  Command command{request_.command};
  if (log_.is_plain_file() && !variable_if_set("TORCH_FR_DUMP_TEMP_FILE") &&
      !variable_if_set("TORCH_NCCL_DEBUG_INFO_TEMP_FILE")) {
    command.variables["TORCH_FR_DUMP_TEMP_FILE"] =
        files::tidy(record_.log).string() + std::string(kFlightSuffix);
  }
  return command;
}

JobEnding JobRun::watch() {
  Watcher watcher(record_);
  StallWatch stalls(record_, watcher.gpus(), request_.stall_limit);
  double next_save = kSecondsBetweenSaves;
  const auto on_output = [&](int stream, std::string_view bytes) {
    watcher.heard_output();
    log_.add(stream, bytes);
  };
  // The scheduler may kill cuwhy together with the job, so the record is saved as it grows.
  const auto on_tick = [&](double seconds, int root) {
    const bool killed = watcher.tick(seconds, root);
    const bool stalled = stalls.tick(seconds, root, watcher.silence());
    const bool diverged = note_nan(seconds);
    if (killed || stalled || diverged || seconds >= next_save) {
      next_save = seconds + kSecondsBetweenSaves;
      save();
    }
    if (diverged && dialogue_.on_nan) dialogue_.on_nan(record_.nan->first);
    if (stalls.is_past_limit()) {
      record_.stall->ended_job = true;
      return false;
    }
    if (stalled) tell_of_stall(stalls.seen());
    return true;
  };
  record_.ending = supervise({command(), JobMode::Foreground, on_output, on_tick});
  if (ending().stopped) log_.add(2, "\n" + line_of_ended_stall(record_.stall->seconds()));
  log_.finish(ending());
  note_nan(ending().seconds);
  watcher.finish(ending());
  save();
  if (request_.stall_limit > 0 && record_.ran_elsewhere)
    dialogue_.on_progress(
        tr("--stall-limit had no effect, since a part of the job ran out of cuwhy's sight"));
  return ending();
}

bool JobRun::note_nan(double seconds) {
  const auto first = record_.nan ? std::nullopt : log_.nan();
  if (first) record_.nan = {*first, seconds, log_.progress()};
  return first.has_value();
}

void JobRun::tell_of_stall(const Assessment& seen) {
  const double lasted = record_.stall->seconds();
  if (told_of_stall_ || !seen.hangs || !dialogue_.on_stall ||
      lasted < 3 * record_.longest_earlier_stall || lasted < kSecondsOfALastingStall) {
    return;
  }
  // Whoever sits at the terminal sees the prompt of a job with one rank.
  const auto& facts = seen.incident.facts;
  if (facts.known("live.prompt") && !facts.known("failure.rank") && input_is_terminal()) return;
  const auto answer = answer_to({.live = seen});
  told_of_stall_ = cannot_pass(answer) || lasted >= kSecondsOfAPassingStall;
  if (told_of_stall_) dialogue_.on_stall(answer, lasted);
}

bool JobRun::read_output() {
  logs_ = log_.logs(reader_);
  logged_ = read_incident(logs_, reader_.matcher());
  if (record_.nan || final_stall(record_) != nullptr) return true;
  if (ending().status == 0) return ending().interrupted_by == 0 && shows_a_crash(logged_);
  Facts watched;
  add_watched_facts(watched, record_);
  // Ctrl-C and a closed pipe are the user's own doing, unless the job had hung.
  const bool own_doing = ending().interrupted_by == SIGINT ||
                         (ending().status > 128 && signal_name(ending().status - 128) == "SIGPIPE");
  return !own_doing || watched.known("run.silence");
}

double JobRun::seconds_to_failure() const {
  return record_.nan && !shows_a_crash(logged_) ? record_.nan->seconds : ending().seconds;
}

Answer JobRun::answer(bool in_depth) {
  const auto& knowledge = built_in_knowledge();
  // After a signal from outside, whoever sent it is waiting.
  // Ctrl-C, though, is how a person ends a job that has turned NaN.
  const bool gave_up = record_.nan && ending().interrupted_by == SIGINT;
  in_depth = in_depth && (ending().interrupted_by == 0 || gave_up) && !ending().stopped;
  if (gave_up) logged_ = {};
  Strings own_log{record_.log};
  if (log_.is_plain_file()) flight_ = compare_flight_dumps(take_flight_dumps(own_log, true));
  inspect_surroundings(record_, logged_, in_depth, knowledge.tables);
  record_.inspected.merge(tried_);
  save();
  if (const auto reason = in_depth ? experiment() : std::nullopt) logged_.gaps.push_back(*reason);
  return answer_to(evidence());
}

void JobRun::save() {
  if (!log_.is_plain_file()) return;
  try {
    record_.log_identity = identity_of_log(record_.log);
    replace_file(record_.log + std::string(kRecordSuffix), record_as_json(record_), 0600);
  } catch (const Error&) {
    // A full disk must not stop the job, and the log's own trouble is told at the end.
  }
}

std::optional<Text> JobRun::experiment() {
  const auto& knowledge = built_in_knowledge();
  const auto logs = log_.is_plain_file() ? record_.log + std::string(kRerunsSuffix) : "";
  Experimenter experimenter(
      {request_.command, logged_, seconds_to_failure(),
       record_.nan ? record_.nan->progress : log_.progress(), logs,
       static_cast<double>(request_.rerun_limit), &protection_},
      knowledge, reader_, [this](const Text& change, double limit) {
        const auto time = duration_in_words(limit);
        dialogue_.on_progress(tr("rerunning for at most {0}: {1}", time, change));
      });
  while (true) {
    const auto so_far = answer_to(evidence());
    const Experiment* next = next_experiment(so_far, record_.trials, knowledge);
    if (next == nullptr) return std::nullopt;
    try {
      if (auto reason = record_.trials.empty() ? reason_against_reruns(so_far) : std::nullopt)
        return reason;
      record_.trials.push_back(
          experimenter.carry_out(*next, so_far.facts, so_far.causes.front().id));
    } catch (const std::exception& error) {
      return tr("the job could not be rerun: {0}", reason_of(error));
    }
    save();
  }
}

std::optional<Text> JobRun::reason_against_reruns(const Answer& answer) {
  if (ending().left_running > 0) {
    return tr("no experiment was made, since a part of the job is still running");
  }
  if (is_part_of_larger_job()) {
    return tr("no experiment was made, since one task cannot be rerun without the others");
  }
  if (seconds_to_failure() > request_.rerun_limit) {
    return tr(
        "no experiment was made, since the job failed later than --rerun-limit allows a rerun to "
        "last");
  }
  if (dialogue_.may_rerun) {
    protection_ = protection_for(request_.command);
    if (dialogue_.may_rerun(answer, protection_)) return std::nullopt;
  }
  return tr(
      "`--experiments yes` reruns the job to tell more; side effects such as uploads are repeated");
}

}  // namespace cuwhy::inline app_layer
