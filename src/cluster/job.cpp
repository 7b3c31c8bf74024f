#include "cluster/job.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "base/regex.h"
#include "cluster/node_list.h"
#include "platform/path.h"

namespace cuwhy::inline cluster_layer {
namespace {

// Numbers are used again after millions of jobs, and sacct then lists a stranger's job too.
bool is_earlier_run(const Job& earlier, const Job& job) {
  return earlier.user == job.user && earlier.name == job.name &&
         (earlier.folder == job.folder || earlier.folder.empty() || job.folder.empty());
}

void succeed(Job& earlier, Job job) {
  if (is_earlier_run(earlier, job)) {
    job.earlier_runs = std::exchange(earlier.earlier_runs, {});
    // A job that changes its size gets a new record, and runs on.
    if (earlier.state != "RESIZING" && earlier.start) job.earlier_runs.push_back(earlier);
  }
  earlier = std::move(job);
}

// scontrol is the fresher, and sacct alone knows of steps and of the tasks that ended long ago.
std::vector<Job> merged(std::vector<Job> accounted, std::vector<Job> live) {
  std::map<std::string, Job> by_id;
  for (auto& job : accounted) {
    auto& old = by_id[job.id];
    succeed(old, std::move(job));
  }
  for (auto& job : live) {
    auto& old = by_id[job.id];
    // sacct hears of the next run some time after the end of the last.
    if (old.end && old.step.empty() && !job.is_over() && job.restarts > old.earlier_runs.size()) {
      auto next = job;
      next.command_lines = old.command_lines;
      succeed(old, std::move(next));
      continue;
    }
    job.earlier_runs = old.earlier_runs;
    if (job.sluid.empty()) job.sluid = old.sluid;
    job.peak_memory = old.peak_memory;
    // sacct adds who it was, as in "CANCELLED by 1000".
    if (old.step.empty() && old.state.starts_with(job.state)) job.state = old.state;
    job.failed_node = old.failed_node;
    job.command_lines = old.command_lines;
    if (!old.step.empty()) {
      old.folder = job.folder;
      old.outputs = job.outputs;
      old.excluded = job.excluded;
    } else {
      old = std::move(job);
    }
  }
  return mapped(by_id, [](const auto& entry) { return entry.second; });
}

// While a requeued job waits, the run that ended is all there is to explain.
Job run_to_explain(Job job) {
  if (job.earlier_runs.empty()) return job;
  Strings endings;
  for (const auto& run : job.earlier_runs) endings.push_back(run.state + " (" + run.nodes + ")");
  const auto list = clip(join(endings, ", "), 200);
  job.notes.push_back(
      tr("Slurm requeued this job, and it is now {0}; its earlier runs ended as {1}", job.state,
         list));
  if (!job.waits() || !job.earlier_runs.back().ended_badly()) return job;
  auto last = job.earlier_runs.back();
  last.notes = job.notes;
  if (last.outputs.empty()) last.outputs = job.outputs;
  last.script = job.script;
  last.excluded = job.excluded;
  last.earlier_runs.assign(job.earlier_runs.begin(), job.earlier_runs.end() - 1);
  return last;
}

int order_of_interest(const Job& job) {
  if (job.state.starts_with("CANCELLED")) return 1;
  if (job.ended_badly()) return 0;
  return job.waits() ? 4 : (job.is_over() ? 3 : 2);
}

Job most_telling(const std::vector<Job>& listed) {
  auto jobs = mapped(listed, run_to_explain);
  std::sort(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) {
    const int ahead = order_of_interest(b) - order_of_interest(a);
    return ahead != 0 ? ahead > 0 : comes_before(a.id, b.id);
  });
  auto job = jobs.front();
  if (jobs.size() == 1) return job;
  Strings failed;
  for (const auto& each : jobs) {
    if (each.ended_badly()) failed.push_back(each.id);
    job.tasks_remain = job.tasks_remain || !each.is_over();
  }
  const auto all = std::to_string(jobs.size());
  const auto count = std::to_string(failed.size());
  const auto list = failed.size() < 2 ? "" : " (" + clip(node_list(failed), 200) + ")";
  job.notes.push_back(
      tr("Slurm lists {0} tasks, of which {1} failed{2}; this is {3}", all, count, list, job.id));
  return job;
}

}  // namespace

// Slurm has a closed set of base states, of which these are the bad ends (job_state_string in its
// slurm_protocol_defs.c). Any other word is a job that lives, or a flag that is shown in their
// place.
bool Job::ended_badly() const {
  return has(Strings{"CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL",
                     "DEADLINE", "OUT_OF_MEMORY"},
             state.substr(0, state.find(' '))) ||
         // It is held because of the status that it exited with.
         (state == "SPECIAL_EXIT" && exit_code != "0:0");
}

bool Job::waits() const {
  return has(Strings{"PENDING", "EXPEDITING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD",
                     "RESV_DEL_HOLD", "SPECIAL_EXIT"},
             state);
}

Job find_job(const std::string& id) {
  static const Regex form(R"(^(\d{1,10}(?:[_+]\d{1,10})?)(?:\.(\d{1,10}|batch|extern))?$)");
  const auto parts = form.search(id);
  if (!parts) throw Error(tr("--job takes an id such as 123, 123_4 or 123.0, not `{0}`", id));
  const std::string whole((*parts)[1]);
  const std::string step((*parts)[2]);
  auto live = jobs_from_scontrol(whole);
  const auto jobs = merged(jobs_from_sacct(whole, step), std::move(live));
  Job job;
  job.id = whole;
  if (!jobs.empty()) job = most_telling(jobs);
  if (!step.empty() && job.step.empty() && !job.state.empty()) {
    job.notes.push_back(
        tr("Slurm has no record of step {0}, so the state is the whole job's", step));
  }
  if (job.own_id.empty()) job.own_id = whole;
  if (job.folder.empty()) job.folder = fs::current_path();
  job.step = step;
  return job;
}

}  // namespace cuwhy::inline cluster_layer
