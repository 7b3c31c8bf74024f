#pragma once

#include "log/reader.h"
#include "run/verdict.h"

// How `explain` picks up the evidence that `run` left beside its logs.
namespace cuwhy {

// Takes out of `logs` the files that `run` wrote beside them, and if `may_read`, loads the records
// that are about these very logs. Throws Error for a record that cannot be read.
std::vector<RunRecord> take_saved_runs(std::vector<Log>& logs, bool may_read);

// With no record, the answer for the log alone. Of a job's tasks, the one that failed first speaks.
Answer answer_for(Incident& logged, const std::vector<RunRecord>& records,
                  const Knowledge& knowledge);
// The incident that this answer is given for.
Incident informed(Incident logged, const std::vector<RunRecord>& records,
                  const Knowledge& knowledge);

}  // namespace cuwhy
