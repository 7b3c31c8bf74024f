#pragma once

#include "live/watching/observer.h"

namespace cuwhy::inline live_layer {

// Which processes make up a job.

// That process, and if it is one rank, those that were started beside it. Throws Error if there is
// none.
JobRoots job_of_process(int pid);
// The user's processes on this node that belong to that job of Slurm's, apart from this one's step.
JobRoots job_of_slurm(const std::string& id);

struct RunningJob {
  int pid = 0;
  double age = 0;
  Strings command;
  bool with_torch = false;
};

// The user's own Python jobs: those with torch first, and then the newest.
std::vector<RunningJob> own_python_jobs();

}  // namespace cuwhy::inline live_layer
