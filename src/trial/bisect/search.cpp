#include "trial/bisect/search.h"

#include <cmath>

#include "base/error.h"
#include "evidence/job_end.h"
#include "log/incident_reader.h"
#include "plan/build_choice.h"
#include "platform/files.h"
#include "platform/host.h"
#include "trial/install/trial_environment.h"
#include "trial/run/confirmation.h"

namespace cuwhy::inline trial_layer::bisect {
namespace {

using enum TrialOutcome;

constexpr double kSlackSeconds = 60;  // a first import reads gigabytes, and compiles every module
constexpr std::size_t kLongestDetail = 300;
constexpr std::size_t kLargestLog = std::size_t{64} << 20U;

std::size_t lines_in(const fs::path& log) {
  return std::ranges::count_if(files::head(log, kLargestLog),
                               [](char c) { return c == '\n' || c == '\r'; });
}

// The folders of torch that the traceback passes through.
std::vector<fs::path> torches_in(const Incident& incident) {
  constexpr std::string_view kFolder = "-packages/torch/";
  std::vector<fs::path> folders;
  for (const auto& file : incident.facts.all("failure.installed_file")) {
    if (const auto at = file.value.find(kFolder); at != std::string::npos)
      folders.emplace_back(file.value.substr(0, at + kFolder.size() - 1));
  }
  return folders;
}

void stop_if_interrupted(const JobEnding& ending) {
  if (ending.interrupted_by != 0)
    throw Error(tr("interrupted; the same command goes on from here"));
}

class Search {
 public:
  Search(const Plan& plan, Journal& journal, const Knowledge& knowledge, const Progress& progress)
      : plan_(&plan),
        journal_(&journal),
        tables_(&knowledge.tables),
        reader_(knowledge),
        progress_(&progress),
        users_torch_(plan.environment.folder_of("torch").value_or("")) {
    found_.resumed = journal.baseline.has_value();
    found_.logs = journal.logs();
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() { files::discard(journal_->workshop()); }

  Findings run() {
    journal_->sweep();
    found_.outcome = fails_as_it_is() ? try_builds() : SearchOutcome::Passes;
    journal_->close();
    return std::move(found_);
  }

 private:
  void say(const Text& text) const {
    (*progress_)(heading_.empty() ? text : with_detail(heading_, text));
  }

  Rerun run_job(const Strings& command, Change change, const std::string& log) {
    // The user's environment is read, and not written to.
    change.variables["PYTHONDONTWRITEBYTECODE"] = "1";
    const double limit = plan_->request.rerun_limit;
    RerunBounds bounds{limit, {}, static_cast<double>(plan_->request.stall_limit)};
    if (const auto& first = journal_->baseline) {
      const double slack = std::min(kSlackSeconds, limit / 4);
      bounds.well_past = {{2 * first->seconds + slack, 2 * first->progress}};
    }
    auto done = rerun(command, change, plan_->protection, bounds, journal_->logs() / (log + ".log"),
                      reader_);
    stop_if_interrupted(done.ending);
    return done;
  }

  Rerun run_unchanged() { return run_job(plan_->request.command, {}, "unchanged"); }

  bool fails_as_it_is() {
    if (const auto& saved = journal_->baseline) {
      if (!files::head(saved->log).empty())
        found_.failure = read_incident(reader_.read_all({saved->log}), reader_.matcher());
      return true;
    }
    const auto present = "torch " + plan_->present.str();
    say(tr("running the job as it is, on {0}", present));
    const auto first = run_unchanged();
    if (first.passed) return false;
    if (first.ending.stopped && !first.incident.failure) {
      throw Error(
          tr("the job did not fail within {0} s; raise --rerun-limit, or make it fail sooner",
             std::to_string(plan_->request.rerun_limit)));
    }
    for (const auto& folder : torches_in(first.incident)) {
      if (files::same(folder, users_torch_)) continue;
      throw Error(tr("the job ran the torch in `{0}`; name that environment with --env DIR",
                     folder.string()));
    }
    found_.failure = first.incident;
    journal_->baseline = {first.ending.status, first.ending.seconds, lines_in(first.log),
                          first.log};
    journal_->save();
    say(verbatim("  ") + tr("it fails: {0}", error_of(first)));
    return true;
  }

  static std::string error_of(const Rerun& run) {
    const auto& failure = run.incident.failure;
    return failure ? clip(first_line(failure->origin.text), kLongestDetail)
                   : ending_in_words(run.ending).en;
  }

  [[nodiscard]] TrialOutcome result_of(const Rerun& run) const {
    if (run.passed) return Passed;
    if (run.ending.stopped && !run.incident.failure) return TimedOut;
    const bool both_silent = !run.incident.failure && !found_.failure.failure;
    const bool same = both_silent ? run.ending.status == journal_->baseline->status
                                  : same_failure(found_.failure, run.incident);
    return same ? Same : Different;
  }

  void run_trial(TrialEnvironment& trial, Attempt& attempt) {
    const auto done = run_job(trial.command(plan_->request.command), trial.change(), attempt.torch);
    const bool imported = trial.take_import_mark();
    const bool strayed = std::ranges::any_of(torches_in(done.incident), [&](const auto& folder) {
      return files::same(folder, users_torch_);
    });
    attempt.result = result_of(done);
    // A job may also stumble, or hang, before it gets to torch.
    const bool telling = attempt.result == Same || attempt.result == Passed;
    if (strayed || (telling && !imported)) attempt.result = NotRun;
    attempt.detail = attempt.result == Different ? error_of(done) : "";
    attempt.seconds += done.ending.seconds;
    attempt.log = done.log;
    ++attempt.runs;
  }

  bool confirm(TrialEnvironment& trial, Attempt& attempt) {
    const auto changed = [&] {
      say(tr("passed; running it again to be sure"));
      run_trial(trial, attempt);
      return attempt.result;
    };
    const auto unchanged = [&] {
      say(tr("checking that the unchanged job still fails"));
      return result_of(run_unchanged());
    };
    return confirm_pass(kPassesNeeded, changed, unchanged) == Passed;
  }

  void make_room(const TorchBuild& build) const {
    // Unpacked, it takes twice its download, and pip keeps the wheels too.
    const double needed = gigabytes_of(build) * (plan_->with_uv ? 2 : 4);
    const auto& workshop = journal_->workshop();
    const auto fits = [&] {
      const auto space = disk_space(workshop);
      return !space || static_cast<double>(space->free_bytes) / 1e9 >= needed;
    };
    fs::create_directories(workshop);
    if (!fits()) files::discard(workshop / "downloads");
    if (fits()) return;
    throw Error(tr("{0} needs about {1} GB in `{2}`; free some, or set XDG_CACHE_HOME, and go on",
                   name_of(build), std::to_string(std::lround(needed)), workshop.string()));
  }

  [[nodiscard]] TrialPackages packages_for(const TorchBuild& build,
                                           const TrialEnvironment& trial) const {
    auto there = plan_->input;
    there.installed = false;
    there.home = {};
    there.installer = trial.installer();
    TrialPackages packages{
        installation_for({&build, InstallGoal::KnownGood}, there, *tables_).steps, {}, "torch"};
    for (const auto& package : plan_->environment.packages) {
      if (belongs_to_torch(package.name)) packages.replaced.push_back(package.name);
    }
    return packages;
  }

  bool install(TrialEnvironment& trial, const TrialPackages& packages, Attempt& attempt) const {
    const auto log_path = journal_->logs() / (attempt.torch + "-install.log");
    files::discard(log_path);
    const CommandSecrets secrets({plan_->request.machine.torch_mirror});
    JobLog log(log_path, IfPresent::Refuse, secrets);
    auto run = trial.install(packages, [&](std::string_view line) {
      log.add(1, std::string(line) + "\n");
      if (trim(line).starts_with("Downloading "))
        (*progress_)(verbatim("  " + std::string(trim(line))));
    });
    log.finish(run.ending);
    stop_if_interrupted(run.ending);
    if (run) return true;
    secrets.hide_in(run.output);
    attempt.log = log.path();
    attempt.detail = clip(installers_reason(run.output), kLongestDetail);
    return false;
  }

  Attempt try_build(const TorchBuild& build) {
    Attempt attempt{build.torch.str(), build.cuda.str()};
    make_room(build);
    say(&build == plan_->control
            ? tr("installing it afresh, to tell a bad release from a bad install")
            : tr("installing"));
    TrialEnvironment trial(plan_->environment, plan_->input.installer, journal_->workshop());
    if (!install(trial, packages_for(build, trial), attempt)) return attempt;
    say(tr("running the job"));
    run_trial(trial, attempt);
    if (attempt.result != Passed) return attempt;
    if (confirm(trial, attempt)) {
      found_.working = &build;
      found_.installed = trial.packages();
    } else {
      attempt.result = Erratic;
    }
    return attempt;
  }

  SearchOutcome try_builds() {
    const auto builds = plan_->builds();
    bool any_ran = false;
    for (const TorchBuild* build : builds) {
      heading_ = tr("[{0}/{1}] torch {2}", std::to_string(found_.attempts.size() + 1),
                    std::to_string(builds.size()), build->torch.str());
      const Attempt* saved = journal_->attempt_at(*build);
      const auto& attempt = found_.attempts.emplace_back(saved ? *saved : try_build(*build));
      say(saved ? tr("{0} (from before)", describe(attempt)) : describe(attempt));
      const bool is_control = build == plan_->control;
      if (attempt.result == Passed)
        return is_control ? SearchOutcome::Reinstall : SearchOutcome::Found;
      if (attempt.result == Erratic) return SearchOutcome::Erratic;
      if (attempt.result == NotRun) return SearchOutcome::Inconclusive;
      any_ran = any_ran || (!is_control && (attempt.result == Same || attempt.result == Different));
      if (saved == nullptr) journal_->attempts.push_back(attempt);
      journal_->save();
    }
    return any_ran ? SearchOutcome::NoneWorks : SearchOutcome::Inconclusive;
  }

  const Plan* plan_;
  Journal* journal_;
  const Tables* tables_;
  LogReader reader_;
  const Progress* progress_;
  fs::path users_torch_;
  Text heading_;
  Findings found_;
};

}  // namespace

Text describe(const Attempt& attempt) {
  switch (attempt.result) {
    case Same:
      return tr("the same failure");
    case Different:
      return with_detail(tr("another failure"), attempt.detail);
    case TimedOut:
      return tr("ran out of time, which proves nothing");
    case Unbuilt:
      return with_detail(tr("could not be installed"), attempt.detail);
    case NotRun:
      return tr("the job did not run this torch");
    case Erratic:
      return tr("passed, but the result did not repeat");
    default:
      return tr("works: passed {0} times, while the unchanged job failed {0} times",
                std::to_string(kPassesNeeded));
  }
}

Findings search(const Plan& plan, Journal& journal, const Knowledge& knowledge,
                const Progress& progress) {
  return Search(plan, journal, knowledge, progress).run();
}

}  // namespace cuwhy::inline trial_layer::bisect
