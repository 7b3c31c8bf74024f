#pragma once

#include "cluster/job.h"
#include "platform/path.h"

// Which files a job wrote.
namespace cuwhy::inline cluster_layer {

// The job's output files that have something in them, those of `cuwhy run` first. What is in doubt
// goes into the job's notes. Throws Error if there is no log, and Slurm has no failure to tell of
// either.
Strings find_logs(Job& job);

// Slurm's patterns for output files, such as logs/%x-%j.out.
// Those that Slurm states, or else that the command line or the script gives; then the steps'.
Strings output_patterns(const Job& job);

// The files that exist. A node, a task or a step that is not known matches any.
std::vector<fs::path> files_matching(const std::string& pattern, const Job& job);

}  // namespace cuwhy::inline cluster_layer
