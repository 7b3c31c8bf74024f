#include "live/watching/jobs.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "live/watching/identity.h"

namespace cuwhy::inline live_layer {
namespace {

using Processes = std::vector<ProcessInfo>;

Processes topmost(const Processes& chosen) {
  std::set<int> ids;
  for (const auto& process : chosen) ids.insert(process.pid);
  return filtered(chosen,
                  [&](const ProcessInfo& process) { return !ids.contains(process.parent); });
}

}  // namespace

JobRoots job_of_process(int pid) {
  if (!status_of_process(pid)) throw Error(tr("no process has the id {0}", std::to_string(pid)));
  const auto all = all_processes();
  std::set<int> roots{pid};
  const auto* named = find_by(all, &ProcessInfo::pid, pid);
  auto variables = variables_of_process(pid);
  for (const auto& other : named != nullptr && rank_in(variables) ? all : Processes{}) {
    if (other.parent != named->parent) continue;
    auto theirs = variables_of_process(other.pid);
    if (rank_in(theirs) && theirs["MASTER_PORT"] == variables["MASTER_PORT"])
      roots.insert(other.pid);
  }
  return [roots](const Processes& now) {
    return filtered(now, [&](const ProcessInfo& process) { return roots.contains(process.pid); });
  };
}

JobRoots job_of_slurm(const std::string& id) {
  return [id, step = variables_of_process(own_pid())["SLURM_STEP_ID"]](const Processes& all) {
    return topmost(filtered(all, [&](const ProcessInfo& process) {
      if (!is_own_process(process.pid)) return false;
      auto variables = variables_of_process(process.pid);
      return variables["SLURM_JOB_ID"] == id && variables["SLURM_STEP_ID"] != step;
    }));
  };
}

std::vector<RunningJob> own_python_jobs() {
  RuntimeFinder runtimes;
  Processes pythons;
  Processes torches;
  for (const auto& process : all_processes()) {
    if (!is_own_process(process.pid)) continue;
    const auto files = files_mapped_by(process.pid);
    if (!runtimes.find(process.pid, files).is_python) continue;
    const auto is_torch = [](const MappedFile& file) { return contains(file.path, "/libtorch"); };
    (std::ranges::any_of(files, is_torch) ? torches : pythons).push_back(process);
  }
  // A job below a notebook's server is a job of its own, and its helpers are not.
  std::erase_if(pythons,
                [&](auto& one) { return find_by(torches, &ProcessInfo::pid, one.parent); });
  std::vector<RunningJob> jobs;
  for (const auto* kind : {&torches, &pythons}) {
    for (const auto& process : topmost(*kind)) {
      if (const auto status = status_of_process(process.pid))
        jobs.push_back(
            {process.pid, status->age, command_of_process(process.pid), kind == &torches});
    }
  }
  std::ranges::sort(jobs, {}, [](auto& job) { return std::pair(!job.with_torch, job.age); });
  return jobs;
}

}  // namespace cuwhy::inline live_layer
