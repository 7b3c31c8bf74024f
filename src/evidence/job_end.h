#pragma once

#include "evidence/record.h"
#include "facts/incident.h"
#include "platform/supervisor.h"

namespace cuwhy::inline evidence_layer {

// Whether a process died, by a traceback or a signal. A script may go on from that and exit with 0.
bool shows_a_crash(const Incident& incident);

// "the job was killed by signal 9 (SIGKILL)"
Text ending_in_words(const JobEnding& ending);

// Whether two runs ended on one error, though its numbers, addresses, paths and wording may differ.
bool same_failure(const Incident& first, const Incident& second);

// The stall that the job was in when it ended, if it lasted long enough to be more than a pause.
const Stall* final_stall(const RunRecord& record);

// The line that the log of a job gets when cuwhy ends it for standing still.
std::string line_of_ended_stall(double seconds);

}  // namespace cuwhy::inline evidence_layer
