#pragma once

#include <functional>

#include "diagnose/diagnose.h"

// The parts of `diagnose`. Nothing outside this folder calls them.
namespace cuwhy::inline diagnose_layer {

// Puts a candidate into words. It takes its own copy of the facts, since a plan adds to them.
Finding finding_for(const Candidate& candidate, Facts facts, const Tables& tables,
                    TorchChooser planner);

// What to do about a job whose answer is not firm.
std::optional<NextStep> next_step_for(const Answer& answer, const Ranking& ranking,
                                      const Facts& facts, const Knowledge& knowledge);

// Nothing unless the answer is open, and an experiment could tell its causes apart.
std::optional<Text> rerun_offer_for(const Answer& answer, const Knowledge& knowledge);

// Whether Slurm's word on how the job ended bears on the failure that its logs show.
bool state_says_more(const Incident& incident, const Job& job, const Knowledge& knowledge);

// What Slurm could not tell, and which node to avoid.
void add_slurm_advice(Answer& answer, const Job& job);

using Judge = std::function<Answer(Incident)>;

// The answer for a watched job. It is judged after each experiment, to tell what each one showed.
Answer judge_with_reruns(const Incident& logged, const RunRecord& record,
                         const Knowledge& knowledge, const Judge& judge);

// The answer for several machines: the faults of each, then those of the comparison.
Answer of_nodes(const Comparison& comparison, const Knowledge& knowledge, TorchChooser planner);

// The answer for a job that is running, or that was when it stood still.
Answer of_running_job(const Assessment& seen, const Judge& judge);

// Puts what shows why ranks waited before the log's own failure, unless that is one of another
// kind.
void explain_waiting(Incident& logged, const Incident& waiting, const Knowledge& knowledge);

// A stall or a NaN that `run` saw takes the place of a stop from outside, which only followed it.
void add_what_run_noticed(Incident& incident, const RunRecord& record, const Knowledge& knowledge);

}  // namespace cuwhy::inline diagnose_layer
