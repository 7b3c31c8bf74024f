#include "trial/bisect/package_search.h"

#include "evidence/advance.h"
#include "inspect/requirements/reading.h"
#include "platform/host.h"
#include "platform/shell_variables.h"
#include "trial/install/trial_environment.h"
#include "trial/run/confirmation.h"
#include "trial/run/job_environment.h"

namespace cuwhy::inline trial_layer {
namespace {

fs::path package_workshops() {
  auto folder = own_folder(Keep::Cache);
  fs::create_directories(folder);
  return folder;
}

class PackageSearch {
 public:
  PackageSearch(const PackageJob& job, LogReader& reader, const bisect::Progress& progress)
      : job_(&job), reader_(&reader), progress_(&progress) {}

  PackageFindings run(const std::vector<Suspect>& suspects) {
    // One that cannot be installed takes none of the job's time.
    const auto spent = [&] {
      return std::ranges::count_if(found_.trials, [](auto& trial) {
               return trial.attempt.result != TrialOutcome::Unbuilt;
             }) >= job_->most_releases;
    };
    // The innermost package gets two guesses for each of the others'.
    std::multimap<std::size_t, std::pair<const Suspect*, std::size_t>> turns;
    for (const auto& suspect : suspects) {
      for (std::size_t i = 0; i < suspect.guesses.size(); ++i)
        turns.emplace(&suspect == suspects.data() ? i : 2 * i + 1,
                      std::pair(&suspect, suspect.guesses[i]));
    }
    for (const auto& [turn, guess] : turns) {
      if (!spent() && try_release(*guess.first, guess.second, false) == TrialOutcome::Passed)
        return settle(*guess.first, guess.second);
    }
    const auto ran = [](const PackageTrial& trial) {
      return trial.attempt.result == TrialOutcome::Same ||
             trial.attempt.result == TrialOutcome::Different;
    };
    if (std::ranges::none_of(found_.trials, ran))
      found_.outcome = bisect::SearchOutcome::Inconclusive;
    return found_;
  }

 private:
  PackageFindings settle(const Suspect& suspect, std::size_t hit) {
    const auto nearest = edge_between(suspect.installed, hit, [&](std::size_t at) {
                           const auto result = try_release(suspect, at, false);
                           return result == TrialOutcome::Unbuilt
                                      ? std::nullopt
                                      : std::optional(result == TrialOutcome::Passed);
                         }).nearest.value_or(hit);
    found_.outcome = bisect::SearchOutcome::Erratic;
    if (try_release(suspect, nearest, true) != TrialOutcome::Passed) {
      found_.pins.clear();
      return found_;
    }
    found_.outcome = bisect::SearchOutcome::Found;
    found_.package = suspect.name;
    found_.present = suspect.releases[suspect.installed].version.text;
    found_.works = suspect.releases[nearest].version.text;
    return found_;
  }

  TrialOutcome run_job(const Strings& command, Change change, bisect::Attempt& attempt) {
    change.variables["PYTHONDONTWRITEBYTECODE"] = "1";
    const auto& failed = *job_->failed;
    const double limit = job_->rerun_limit;
    const auto run = rerun(command, change, *job_->protection,
                           {limit,
                            {{2 * failed.ending.seconds + std::min(60.0, limit / 4), failed.lines}},
                            static_cast<double>(job_->stall_limit)},
                           {}, *reader_);
    if (run.ending.interrupted_by != 0) throw Error(tr("interrupted during a trial run"));
    ++attempt.runs;
    attempt.seconds += run.ending.seconds;
    if (run.passed) return TrialOutcome::Passed;
    if (run.ending.stopped && !run.incident.failure) return TrialOutcome::TimedOut;
    const auto advance = advance_from(failed.incident, run.incident, run.lines > failed.lines);
    if (advance == Advance::Further && job_->further_is_enough) return TrialOutcome::Passed;
    if (advance == Advance::Same) return TrialOutcome::Same;
    attempt.detail = run.incident.failure ? clip(run.incident.failure->origin.text, 300) : "";
    return TrialOutcome::Different;
  }

  TrialOutcome carry_out(const Suspect& suspect, const std::string& pin, bool confirm,
                         bisect::Attempt& attempt) {
    const auto& own = *job_->environment;
    TrialEnvironment trial(own, job_->input->installer, workshop_.path());
    Strings pins{pin};
    if (const Package* torch = own.package("torch")) pins.push_back("torch==" + torch->version);
    const auto installed = trial.install(
        {{wheel_step(trial.installer(), pins)}, {suspect.name}, suspect.module}, [](auto) {});
    if (installed.ending.interrupted_by != 0) throw Error(tr("the install was interrupted"));
    if (!installed) {
      attempt.detail = clip(without_credentials(installers_reason(installed.output)), 300);
      return TrialOutcome::Unbuilt;
    }
    const auto changed = [&] {
      return run_job(trial.command(job_->command), trial.change(), attempt);
    };
    const auto result = changed();
    if (!trial.take_import_mark() && result != TrialOutcome::Different) return TrialOutcome::NotRun;
    if (result != TrialOutcome::Passed || !confirm) return result;
    found_.pins = {pin};
    for (const auto& package : trial.packages()) {
      const Package* before = own.package(package.name);
      if (before != nullptr && before->version != package.version && package.name != suspect.name)
        found_.pins.push_back(package.name + "==" + package.version);
    }
    bisect::Attempt unused;
    // It passed once on the way here.
    return confirm_pass(bisect::kPassesNeeded - 1, changed,
                        [&] { return run_job(job_->command, activation_of(own), unused); });
  }

  TrialOutcome try_release(const Suspect& suspect, std::size_t at, bool confirm) {
    const auto& release = suspect.releases[at].version.text;
    (*progress_)(confirm ? tr("checking that {0} {1} works every time", suspect.name, release)
                         : tr("trying {0} {1}", suspect.name, release));
    auto entry = std::ranges::find_if(found_.trials, [&](auto& old) {
      return old.package == suspect.name && old.release == release;
    });
    if (entry == found_.trials.end())
      entry = found_.trials.insert(entry, {suspect.name, release, {}});
    const auto result = entry->attempt.result =
        carry_out(suspect, suspect.name + "==" + release, confirm, entry->attempt);
    (*progress_)(verbatim("  ") + describe(*entry));
    return result;
  }

  const PackageJob* job_;
  LogReader* reader_;
  const bisect::Progress* progress_;
  ScratchFolder workshop_{package_workshops()};
  PackageFindings found_;
};

}  // namespace

Text describe(const PackageTrial& trial) {
  if (trial.attempt.result == TrialOutcome::Passed) return tr("works");
  return trial.attempt.result == TrialOutcome::NotRun ? tr("the job did not import it")
                                                      : bisect::describe(trial.attempt);
}

PackageFindings search_packages(const std::vector<Suspect>& suspects, const PackageJob& job,
                                LogReader& reader, const bisect::Progress& progress) {
  return PackageSearch(job, reader, progress).run(suspects);
}

void add_package_findings(Incident& incident, const PackageFindings& findings) {
  auto& facts = incident.facts;
  facts.derive("bisect.ran", "true");
  if (findings.outcome == bisect::SearchOutcome::Erratic) facts.derive("bisect.erratic", "true");
  if (findings.outcome != bisect::SearchOutcome::Found) return;
  const auto proof =
      observed("bisect", tr("the failure is gone with {0}", join(findings.pins, " ")));
  facts.add("bisect.package", {findings.package, proof, Standing::Failure});
  facts.derive("bisect.from", findings.present);
  facts.derive("bisect.to", findings.works);
  facts.forget("drift.unsure");
  facts.derive("drift.pin", findings.pins.front());
  for (const auto& pin : findings.pins) facts.add("bisect.pins", {pin});
}

}  // namespace cuwhy::inline trial_layer
