#pragma once

#include "app/answer.h"
#include "trial/run/job_log.h"
#include "trial/run/protection.h"

namespace cuwhy::inline app_layer {

struct RunRequest {
  Strings command;
  std::string log;
  std::string report;  // the file that the caller will write, which is no log
  int rerun_limit = 1800;
  int stall_limit = 0;  // 0 for none
  Strings tried;
};

struct RunDialogue {
  std::function<void(const Text&)> on_progress;
  // Asked once, before the first rerun. If it is empty, nothing is rerun.
  std::function<bool(const Answer&, const Protection&)> may_rerun;
  LogReader::Listener on_log;
  // While the job runs. Each is called once at most.
  std::function<void(const Answer&, double seconds)> on_stall = {};
  std::function<void(const FirstNan&)> on_nan = {};
};

// One run of a job, and what is learnt from it. Call the first three methods in order.
class JobRun {
 public:
  JobRun(RunRequest request, RunDialogue dialogue);

  JobEnding watch();
  // True if the job failed, or crashed or turned NaN on the way to exit status 0.
  bool read_output();
  // If `in_depth`, the environment is inspected, and experiments are offered.
  Answer answer(bool in_depth);

  [[nodiscard]] const JobLog& log() const { return log_; }
  [[nodiscard]] const RunRecord& record() const { return record_; }
  [[nodiscard]] const std::vector<Log>& logs() const { return logs_; }

 private:
  [[nodiscard]] const JobEnding& ending() const { return record_.ending.value(); }
  void save();
  [[nodiscard]] Evidence evidence() const {
    return {.incident = logged_, .run = record_, .flight = flight_};
  }
  [[nodiscard]] Command command() const;
  void tell_of_stall(const Assessment& seen);
  bool note_nan(double seconds);
  // How long the job took to fail.
  [[nodiscard]] double seconds_to_failure() const;
  // Both give the reason, if an experiment could tell more and none is made.
  std::optional<Text> experiment();
  std::optional<Text> reason_against_reruns(const Answer& answer);

  RunRequest request_;
  RunDialogue dialogue_;
  Facts tried_;  // before the log, so that a mistyped remedy leaves no file
  JobLog log_;
  LogReader reader_;
  RunRecord record_;
  std::vector<Log> logs_;
  Incident logged_;
  Incident flight_;
  bool told_of_stall_ = false;
  Protection protection_;
};

}  // namespace cuwhy::inline app_layer
