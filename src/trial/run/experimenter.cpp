#include "trial/run/experimenter.h"

#include "diagnose/diagnose.h"
#include "diagnose/next_experiment.h"
#include "diagnose/placeholders.h"
#include "evidence/job_end.h"
#include "platform/shell_variables.h"
#include "trial/run/confirmation.h"

namespace cuwhy::inline trial_layer {
namespace {

using enum TrialOutcome;

constexpr double kSlack = 2;
constexpr double kPatienceBeyond = 30;
constexpr std::size_t kLongestDetail = 160;

Change change_for(const Experiment& experiment, const Facts& facts, Change change) {
  for (const auto& setting : experiment.set) {
    const auto filled = fill(verbatim(setting), facts).value_or(Text{}).en;
    const auto equals = filled.find('=');
    change.variables[filled.substr(0, equals)] = filled.substr(equals + 1);
  }
  for (const auto& name : experiment.unset) change.variables[name] = std::nullopt;
  change.hook = experiment.hook;
  change.wrapper = experiment.wrapper;
  return change;
}

// The toolkit's programs are often not on PATH.
std::optional<std::string> toolkit_program(const std::string& name) {
  if (const auto found = find_program(name)) return found->string();
  for (const auto& home : {shell_variable("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (!home.empty() && is_program(home + "/bin/" + name)) return home + "/bin/" + name;
  }
  return std::nullopt;
}

Text never_reached() { return tr("the job never reached what would be changed"); }

std::optional<Text> why_unchanged(const Change& change, const Rerun& result) {
  if (result.overridden) return tr("the command sets the library path itself");
  if (!change.hook.empty() && !result.hooked) {
    return tr("the command starts no Python that heeds PYTHONPATH");
  }
  if (!change.hook.empty() && !result.patched && result.passed) return never_reached();
  return std::nullopt;
}

}  // namespace

Rerun Experimenter::run(Trial& trial, const Text& words, const std::string& name,
                        const Change& change, int slowdown) {
  slowdown = std::max(slowdown, baseline_slowdown_);
  const Milestone slowed{2 * job_.seconds * slowdown + kSlack,
                         job_.progress + job_.progress / 2 + 2};
  RerunBounds bounds{std::min(slowed.seconds + kPatienceBeyond, job_.limit), {slowed}};
  // A progress bar is redrawn by the clock, so a slowed job prints more on its way to the same
  // step.
  if (job_.progress > 0) {
    bounds.well_past.push_back({2 * job_.seconds + kSlack, slowed.lines * slowdown});
  }
  announce_(words, bounds.limit);
  auto result = rerun(job_.command, change, *job_.protection, bounds,
                      job_.logs.empty() ? "" : job_.logs / (name + ".log"), *reader_);
  ++trial.runs;
  trial.seconds += result.ending.seconds;
  interrupted_by_ = result.ending.interrupted_by;
  return result;
}

void Experimenter::confirm(Trial& trial, const Text& words, const Change& change, int slowdown) {
  const auto outcome_of = [&](const Rerun& result) {
    if (interrupted_by_ != 0) return Interrupted;
    if (result.passed) return Passed;
    return same_failure(job_.incident, result.incident) ? Same : Unrelated;
  };
  const auto control = tr("nothing changed, as a control");
  trial.outcome = confirm_pass(
      2, [&] { return outcome_of(run(trial, words, trial.id, change, slowdown)); },
      [&] { return outcome_of(run(trial, control, "control", baseline_, 1)); });
  if (trial.outcome == PassedOnce)
    trial.detail = tr("the unchanged job did not fail in the same way again");
}

void Experimenter::judge_failure(Trial& trial, const Experiment& experiment,
                                 const Rerun& result) const {
  const auto& incident = result.incident;
  if (!incident.failure) {
    trial.outcome = result.ending.stopped ? TimedOut : Unrelated;
    if (!result.ending.stopped) trial.detail = ending_in_words(result.ending);
    return;
  }
  const auto causes = diagnose({.incident = incident}, *knowledge_).causes;
  const bool telling =
      (result.culprit.known("culprit.kind") && !result.culprit.known("culprit.caught")) ||
      (!causes.empty() && has(experiment.reveals, causes.front().id));
  if (same_failure(job_.incident, result.incident)) {
    trial.outcome = Same;
  } else {
    trial.outcome = telling ? Different : Unrelated;
    trial.detail = verbatim(clip(incident.failure->origin.text, kLongestDetail));
  }
  // Under a hook that took no effect, the same error is no news.
  if (trial.outcome == Same && !experiment.hook.empty() && !result.patched) {
    trial.outcome = NotRun;
    trial.detail = never_reached();
  } else if (telling && (trial.outcome == Different || experiment.hook.empty() ||
                         result.culprit.known("culprit.kind"))) {
    trial.clearer = result.incident;
  }
}

Trial Experimenter::carry_out(const Experiment& experiment, const Facts& facts,
                              const std::string& leading) {
  Trial trial;
  trial.id = experiment.id;
  trial.aside = has(experiment.looks_past, leading);
  auto change = change_for(experiment, facts, baseline_);
  if (!change.wrapper.empty()) {
    const auto program = toolkit_program(change.wrapper.front());
    if (!program) {
      trial.detail = tr("`{0}` is not installed", change.wrapper.front());
      return trial;
    }
    change.wrapper.front() = *program;
  }

  const auto words = fill(experiment.change, facts).value_or(verbatim(experiment.id));
  const auto result = run(trial, words, trial.id, change, experiment.slowdown);
  trial.log = result.log;
  trial.culprit = result.culprit;
  if (interrupted_by_ != 0) {
    trial.outcome = Interrupted;
  } else if (const auto reason = why_unchanged(change, result)) {
    trial.detail = *reason;
  } else if (!result.passed) {
    judge_failure(trial, experiment, result);
  } else if (trial.culprit.known("culprit.kind")) {
    trial.outcome = Different;
    trial.detail = trial.culprit.known("culprit.caught")
                       ? tr("a bad value, whose error the job caught")
                       : tr("a NaN, which the job let pass");
  } else if (!trial.aside && pass_would_tell(experiment, facts, *knowledge_)) {
    confirm(trial, words, change, experiment.slowdown);
  } else {
    trial.outcome = PassedOnce;
  }
  // Later experiments ask about the clearer failure, so they keep the setting that shows it.
  if (trial.clearer && change.hook.empty() && change.wrapper.empty()) {
    baseline_ = change;
    baseline_slowdown_ = std::max(baseline_slowdown_, experiment.slowdown);
    job_.incident = *trial.clearer;
  }
  return trial;
}

}  // namespace cuwhy::inline trial_layer
