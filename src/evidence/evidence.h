#pragma once

#include "cluster/comparison.h"
#include "cluster/job.h"
#include "evidence/record.h"
#include "inspect/survey.h"
#include "knowledge/fix.h"
#include "live/assessment/assessment.h"
#include "log/reader.h"

namespace cuwhy::inline evidence_layer {

// A change with which the job was seen to work.
struct TestedFix {
  Fix fix;
  std::optional<Origin> proof;
  std::vector<Text> limits;
};

// All that is known of a job, or of a machine on which nothing has failed yet.
struct Evidence {
  Target target = {};
  std::optional<Inspection> inspection = {};  // of the machine; a job has the rest instead
  std::optional<Comparison> comparison = {};  // of several machines
  Incident incident = {};
  std::vector<Log> logs = {};
  std::optional<RunRecord> run = {};  // what `cuwhy run` watched and tried
  Strings hosts = {};                 // of all the tasks that it watched
  std::optional<Job> job = {};
  Facts job_state = {};  // what Slurm says ended the job, where the logs tell of a failure too
  std::optional<TestedFix> tested_fix = {};
  std::optional<Assessment> live = {};  // of a job that is running now
  Incident flight = {};                 // what the flight recorder's dumps show
};

}  // namespace cuwhy::inline evidence_layer
