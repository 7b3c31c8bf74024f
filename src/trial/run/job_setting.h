#pragma once

#include "evidence/record.h"
#include "knowledge/tables.h"
#include "platform/path.h"

// Where a job runs: its place among Slurm's tasks, its variables, its environment and its machine.
namespace cuwhy::inline trial_layer {

// The number of this task, if srun started several.
std::string slurm_task();
// Other tasks or nodes take part, so a rerun of this one alone would wait for them in vain.
bool is_part_of_larger_job();

// "train.log" is "train.rank3.log" for task 3.
fs::path own_copy_of(fs::path file);
// Makes the folder, and keeps it out of Git.
fs::path default_log();

// Saves in the record what the variables say, and if `thorough`, what inspection finds.
void inspect_surroundings(RunRecord& record, const Incident& logged, bool thorough,
                          const Tables& tables);

}  // namespace cuwhy::inline trial_layer
