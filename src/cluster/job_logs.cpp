#include "cluster/job_logs.h"

#include <chrono>
#include <set>

#include "base/error.h"
#include "base/regex.h"
#include "platform/files.h"

namespace cuwhy::inline cluster_layer {
namespace {

using Files = std::set<fs::path>;

// A job writes on while Slurm ends it, and the clocks of a cluster differ a little.
constexpr std::int64_t kSlackSeconds = 60;
constexpr int kDeepestSearch = 2;
constexpr std::size_t kMostEntries = 100'000;

std::int64_t last_written(const fs::path& file) {
  std::error_code unknown;
  const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(file, unknown));
  return std::chrono::duration_cast<std::chrono::seconds>(time.time_since_epoch()).count();
}

bool written_by(const Job& job, const fs::path& file) {
  const auto time = last_written(file);
  return (!job.start || time >= *job.start - kSlackSeconds) &&
         (!job.end || time <= *job.end + kSlackSeconds);
}

// Tells whether a name holds the job's id, as a number by itself.
auto id_test_for(const Job& job) {
  static const Regex waiting_tasks(R"(_\[.*)");
  const auto id = waiting_tasks.replace_all(job.id, "");
  Strings forms{replace_all(replace_all(id, "+", "[+]"), "_", "[_.-]0*")};
  // One task has the number of the whole array, which is in the names of all.
  if (!job.own_id.empty() && !id.starts_with(job.own_id + "_")) forms.push_back(job.own_id);
  // A short number after another is more likely a task of an array, or a rank.
  const std::string before = id.size() < 4 ? R"((?:^|\D)[._-])" : R"(\D)";
  const Regex pattern("(?:^|" + before + R"(|\.[oe])0*(?:)" + join(forms, "|") +
                      R"()(?:\.(\d+))?(?:\D|$))");
  return [pattern, step = job.step](const std::string& name) {
    const auto found = pattern.search(name);
    return found && (step.empty() || (*found)[1].empty() || (*found)[1] == step);
  };
}

// Breadth first, so that a folder of data does not use up the search.
Files search_by_id(const Job& job, std::vector<fs::path> folders, int depth) {
  static const Regex log_name(R"(\.(?:(?:std)?(?:out|err)|log|txt|[oe]\d+)(?:\.(?:gz|zst|xz))?$)");
  const auto has_id = id_test_for(job);
  Files found;
  std::size_t entries = 0;
  for (; depth >= 0; --depth) {
    std::vector<fs::path> below;
    for (const auto& folder : folders) {
      std::error_code error;
      std::error_code vanished;
      for (fs::directory_iterator entry(folder, error), end;
           !error && entry != end && ++entries <= kMostEntries; entry.increment(error)) {
        const auto name = entry->path().filename().string();
        if (entry->is_directory(vanished)) {
          if (!name.starts_with('.')) below.push_back(entry->path());
        } else if (log_name.found_in(name) && has_id(name) && written_by(job, entry->path())) {
          found.insert(entry->path().lexically_normal());
        }
      }
    }
    folders = std::move(below);
  }
  return found;
}

Files named_by_patterns(Job& job) {
  const auto has_id = id_test_for(job);
  Files found;
  Files refused;
  for (const auto& pattern : output_patterns(job)) {
    for (const auto& file : files_matching(pattern, job)) {
      const bool own = has_id(file.filename()) || written_by(job, file);
      (own ? found : refused).insert(file.lexically_normal());
    }
  }
  if (!refused.empty()) {
    job.notes.push_back(tr("{0} was last written outside this job's time, so it was left out",
                           refused.begin()->string()));
  }
  return found;
}

Strings oldest_first(const Files& found) {
  std::set<std::pair<fs::file_time_type, std::string>> sorted;
  for (const auto& file : found) {
    std::error_code unreadable;
    if (fs::file_size(file, unreadable) > 0 && !unreadable)
      sorted.emplace(fs::last_write_time(file, unreadable), file);
  }
  Strings paths;
  const auto here = fs::current_path().string() + "/";
  for (const auto& [time, path] : sorted)
    paths.push_back(path.substr(path.starts_with(here) ? here.size() : 0));
  return paths;
}

void do_without_log(Job& job) {
  const auto& folder = job.folder;
  const auto command = "`cuwhy explain --job " + job.id + " FILE`";
  if (job.is_over()) {
    job.notes.push_back(
        tr("no log of this job was found in {0}; name it with {1}", folder, command));
    return;
  }
  if (job.waits() && job.restarts == 0) throw Error(tr("job {0} has not started", job.id));
  throw Error(tr("{0}, and no log of it was found in {1}; name one with {2}",
                 (job.state.empty() ? "Slurm does not know job " + job.id
                                    : "job " + job.id + " is " + job.state),
                 folder, command));
}

}  // namespace

Strings find_logs(Job& job) {
  auto found = job.source.empty() ? Files{} : named_by_patterns(job);
  // The steps of a job often write beside its main log, under names that Slurm does not keep.
  std::set<fs::path> beside;
  for (const auto& file : found) beside.insert(file.parent_path());
  found.merge(found.empty() ? search_by_id(job, {job.folder}, kDeepestSearch)
                            : search_by_id(job, {beside.begin(), beside.end()}, 0));
  // `srun cuwhy run` keeps each task apart, with evidence that the job's own output lacks.
  const auto of_tasks = files_matching("cuwhy-logs/slurm-%J/rank%t.log", job);
  auto paths = oldest_first({of_tasks.begin(), of_tasks.end()});
  append(paths, oldest_first(found));
  // One that runs can be watched, whatever it has written.
  if (paths.empty() && job.state != "RUNNING" && (found.empty() || !job.is_over())) {
    if (!found.empty())
      throw Error(tr("job {0} has written nothing to {1}", job.id, found.begin()->string()));
    do_without_log(job);
  }
  return paths;
}

}  // namespace cuwhy::inline cluster_layer
