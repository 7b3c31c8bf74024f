#include "app/repair_loop.h"

#include "app/built_in.h"
#include "evidence/advance.h"
#include "evidence/watched_facts.h"
#include "log/incident_reader.h"
#include "platform/host.h"
#include "platform/interrupt_guard.h"
#include "trial/apply/apply.h"
#include "trial/apply/undo.h"
#include "trial/run/job_environment.h"
#include "trial/run/job_setting.h"

namespace cuwhy::inline app_layer {
namespace {

using LoopState = Outcome::State;

constexpr std::size_t kMostChanges = 40;
// A job that has run this much longer than it took to fail, and still prints, works.
constexpr double kTimesAsLong = 3;
constexpr double kLeastSeconds = 60;
// Such a job can afford more experiments.
constexpr double kQuickFailure = 20;

// A change that is in place, and how the job failed before it.
struct MadeChange {
  Detail words;  // what, and why
  Rerun before;
  std::string environment;
  bool helped = false;
};

Text change_in_words(const FixPlan& fix_plan) {
  if (!fix_plan.repair.installation.steps.empty()) return fix_plan.repair.summary;
  Strings names;
  for (const auto& edit : fix_plan.edits)
    names.push_back(edit.file.lexically_relative(fix_plan.project));
  return tr("patch {0}", list_of(names));
}

class RepairLoop {
 public:
  RepairLoop(LoopRequest request, const LoopDialogue& dialogue)
      : request_(std::move(request)),
        dialogue_(&dialogue),
        reader_(built_in_knowledge()),
        log_(default_log()) {
    auto& named = request_.fix.target.environment;
    named = (named.empty() ? environment_of_command(request_.command) : find_environment(named))
                .executable;
    reader_.set_listener(dialogue.on_log);
  }

  LoopResult run() {
    if (request_.series.empty()) dialogue_->on_progress(protection_in_words(protection_));
    std::vector<Milestone> enough{{request_.rerun_limit * 0.9, 0}};
    if (request_.enough_seconds > 0) enough.push_back({request_.enough_seconds, 0});
    current_ = run_job(enough);
    try {
      go_round();
    } catch (const std::exception& error) {
      // Such as a full disk. What is in place must still be told.
      stop_ = {LoopState::Failed, reason_of(error)};
    }
    result_.works = !stop_ && current_.passed;
    if (result_.works) {
      result_.evidence = {};
      result_.evidence.incident.facts.add("job.finished",
                                          {"true", observed(current_.log, how_it_ran(current_))});
      result_.fix_plan = {};
      result_.fix_plan.from_logs = true;
      result_.fix_plan.answer = answer_to(result_.evidence);
    }
    if (result_.works || stop_ || !request_.fix.spent.empty()) result_.outcome = outcome();
    result_.changes = changes();
    result_.last_run = current_;
    return std::move(result_);
  }

 private:
  void go_round() {
    while (!stop_ && !current_.passed) {
      plan();
      const auto& fix_plan = result_.fix_plan;
      if (!request_.apply || stop_) return;
      // A change that led to a new failure is the likelier culprit, unless the machine lacks
      // something.
      const bool on_firm_ground =
          made_.empty() || made_.back().helped ||
          find_by_id(fix_plan.answer.causes, "system-library-missing"_cause) != nullptr;
      if (!fix_plan.can_be_applied() && on_firm_ground) experiment();
      if (stop_) return;
      if (fix_plan.can_be_applied() && !has(request_.fix.spent, fix_plan.key()) &&
          request_.fix.spent.size() < kMostChanges) {
        try_change(fix_plan);
      } else if (!made_.empty() && !made_.back().helped) {
        take_back(tr("it led to another failure, which has no known repair"));
      } else {
        return;
      }
    }
  }

  [[nodiscard]] Environment environment() const {
    return find_environment(request_.fix.target.environment);
  }

  Rerun run_job(const std::vector<Milestone>& well_past) {
    const auto here = environment();
    const auto command = command_for_environment(here, request_.command);
    const auto line = verbatim(shell_line(CommandSecrets(command).command(), own_shell()));
    dialogue_->on_progress(tr("trial run {0}: {1}", std::to_string(++runs_),
                              request_.trial_name.empty() ? line : request_.trial_name));
    auto change = activation_of(here);
    change.shared = request_.shared;
    auto run = rerun(command, change, protection_,
                     {static_cast<double>(request_.rerun_limit), well_past}, log_, reader_);
    if (run.ending.interrupted_by != 0) {
      stop_ = {LoopState::Interrupted, tr("interrupted during a trial run")};
    } else if (run.ending.stopped && !run.passed) {
      stop_ = {LoopState::Unverified, tr("the job neither failed nor went on printing within "
                                         "--rerun-limit, so cuwhy cannot tell whether it works")};
    } else if (!run.passed && run.incident.failure) {
      dialogue_->on_progress(tr("it failed after {0}: {1}", duration_in_words(run.ending.seconds),
                                clip(run.incident.failure->origin.text, 200)));
    }
    return run;
  }

  void plan() {
    const InterruptGuard guard;
    auto& evidence = result_.evidence;
    auto incident = current_.incident;
    incident.facts.merge(tried_);
    auto target = request_.fix.target;
    if (target.project.empty()) target.project = ".";
    evidence = gather(std::move(incident), target, built_in_knowledge().tables);
    look_further(evidence, request_.fix, dialogue_->on_progress);
    auto& facts = evidence.incident.facts;
    facts.derive("job.on_trial", "true");
    // The job has shown that it gets this far without torch.
    if (facts.value("missing.name") != "torch" && !facts.known("missing.also"))
      facts.forget("torch.absent");
    if (has(request_.fix.spent, facts.value("drift.pin"))) facts.derive("drift.spent", "true");
    result_.fix_plan = fix_plan_for(request_.fix, evidence);
    if (InterruptGuard::interrupted())
      stop_ = {LoopState::Interrupted, tr("interrupted while planning")};
  }

  // Where no name is missing, only trying tells whether another release would do.
  void experiment() try {
    const auto& fix_plan = result_.fix_plan;
    if (!may_be_a_matter_of_releases(fix_plan.answer) || request_.fix.offline ||
        !current_.incident.failure ||
        !searched_.insert(current_.incident.failure->origin.text).second) {
      return;
    }
    const auto here = environment();
    PackageIndex index(index_settings(here, fix_plan.project, request_.fix.wheel_folder));
    const auto suspects = suspects_of(current_.incident.facts, {}, here, fix_plan.project, index);
    if (suspects.empty() || !dialogue_->may_experiment(suspects)) return;
    const auto findings =
        search_packages(suspects,
                        {.command = command_for_environment(here, request_.command),
                         .environment = &here,
                         .input = &fix_plan.input,
                         .protection = &protection_,
                         .failed = &current_,
                         .rerun_limit = request_.rerun_limit,
                         .most_releases = current_.ending.seconds < kQuickFailure ? 10 : 6,
                         .further_is_enough = true},
                        reader_, dialogue_->on_progress);
    Strings tried;
    for (const auto& trial : findings.trials) tried.push_back(trial.package + " " + trial.release);
    if (findings.pins.empty())
      result_.evidence.incident.gaps.push_back(
          tr("these releases were tried, and none helps: {0}", list_of(tried)));
    add_package_findings(result_.evidence.incident, findings);
    result_.fix_plan = fix_plan_for(request_.fix, result_.evidence);
  } catch (const IndexUnreachable& error) {
    dropped_.push_back({tr("not tried"), error.text()});
  } catch (const Error& error) {
    stop_ = {LoopState::Interrupted, error.text()};
  }

  // The installer's words are a log like any other, and may call for another release.
  void repair_install(const Outcome& failed, bool may_swap) {
    const auto next = fix_plan_after(failed, request_.fix, dialogue_->on_progress);
    if (!next || stop_ || next->answer.verdict != Verdict::Diagnosed) return;
    const auto& cause = next->answer.causes.front();
    dropped_.push_back({tr("because"), cause.summary});
    // A release that was chosen for a name is not to be swapped for one that lacks it.
    if (may_swap && next->can_be_applied() && !has(request_.fix.spent, next->key()))
      return try_change(*next);
    if (!cause.fixes.empty()) dropped_.push_back({tr("fix"), cause.fixes.front().summary});
  }

  void try_change(const FixPlan& fix_plan) {
    stop_ = refusal_of(fix_plan, request_.may_change_system);
    if (!stop_) stop_ = dialogue_->consent(fix_plan);
    if (stop_) return;
    request_.fix.spent.push_back(fix_plan.key());
    const MadeChange change{{change_in_words(fix_plan), fix_plan.answer.causes.front().summary},
                            current_,
                            request_.fix.target.environment};
    const auto applied = apply(fix_plan, built_in_knowledge(), series_);
    if (applied.state == LoopState::Unchanged) {
      dropped_.push_back({tr("not made"), tr("{0}: {1}", change.words.label, applied.headline)});
      if (InterruptGuard::interrupted()) stop_ = {LoopState::Interrupted, applied.headline};
      return repair_install(applied, fix_plan.repair.choice.pin.empty());
    }
    made_.push_back(change);
    if (applied.state != LoopState::Applied) {
      take_back(applied.headline);
      if (!stop_ && applied.state == LoopState::Interrupted)
        stop_ = {applied.state, tr("the install was interrupted")};
      return repair_install(applied, fix_plan.repair.choice.pin.empty());
    }
    if (const auto& fresh = fix_plan.repair.installation.new_environment) {
      request_.fix.target.environment = fresh->installer.python;
      request_.fix.new_environment.clear();
    }
    current_ = run_job({{std::max(kLeastSeconds, kTimesAsLong * change.before.ending.seconds),
                         change.before.lines}});
    if (!stop_) judge(change.before);
  }

  void judge(const Rerun& before) {
    const auto advance = current_.passed ? Advance::Further
                                         : advance_from(before.incident, current_.incident,
                                                        current_.lines > before.lines);
    if (advance == Advance::Further) {
      // What led up to a change that helped has helped too.
      for (auto& change : made_) change.helped = true;
    } else if (advance == Advance::Same) {
      take_back(tr("the job failed as it had before"));
    }
  }

  void take_back(const Text& why) {
    const auto change = made_.back();
    dialogue_->on_progress(tr("taking back the last change: {0}", why));
    if (auto undone = undo(records_of_series(series_).at(0)); undone.state != LoopState::Undone) {
      stop_ = std::move(undone);
      return;
    }
    made_.pop_back();
    dropped_.push_back({tr("taken back"), tr("{0}: {1}", change.words.label, why)});
    current_ = change.before;
    request_.fix.target.environment = change.environment;
  }

  [[nodiscard]] std::vector<Detail> changes() const {
    std::vector<Detail> rows;
    for (const auto& change : made_) {
      rows.push_back({tr("changed"), change.words.label});
      rows.push_back({tr("because"), change.words.text});
    }
    append(rows, dropped_);
    return rows;
  }

  [[nodiscard]] Outcome outcome() const {
    Outcome outcome{LoopState::Unverified,
                    tr("the job still fails, and cuwhy knows no further repair")};
    if (result_.works)
      outcome = {LoopState::Verified, made_.empty()
                                          ? tr("the job works as it is: {0}", how_it_ran(current_))
                                          : tr("the job now works: {0}", how_it_ran(current_))};
    if (stop_) outcome = *stop_;
    // "Nothing was changed" would hold only for the last step.
    if (outcome.state == LoopState::Unchanged && !made_.empty())
      outcome = {LoopState::Failed,
                 tr("the next change was not made"),
                 {{tr("reason"), outcome.headline}}};
    auto& rows = outcome.details;
    append(rows, changes());
    if (!current_.passed && current_.incident.failure && !current_.ending.stopped)
      rows.push_back({tr("left"), verbatim(clip(current_.incident.failure->origin.text, 200))});
    if (!current_.log.empty()) rows.push_back({tr("last log"), verbatim(current_.log)});
    const auto here = environment();
    if (result_.works) {
      rows.push_back(
          {tr("next step"),
           tr("the trial's files were discarded, so start the real run: {0}",
              shell_line(CommandSecrets(command_for_environment(here, request_.command)).command(),
                         own_shell()))});
    }
    if (!made_.empty())
      rows.push_back(
          {tr("to go back"),
           verbatim(shell_line({"cuwhy", "fix", "--undo", "--env", here.prefix}, own_shell()))});
    return outcome;
  }

  LoopRequest request_;
  const LoopDialogue* dialogue_;
  Facts tried_ = facts_of_tried(request_.tried, built_in_knowledge());
  LogReader reader_;
  fs::path log_;
  Protection protection_ = protection_for(request_.command);
  std::string series_ = request_.series.empty() ? new_record_name() : request_.series;
  int runs_ = 0;
  Rerun current_;
  std::vector<MadeChange> made_;
  std::vector<Detail> dropped_;
  std::set<std::string> searched_;  // the failures that experiments were offered for
  std::optional<Outcome> stop_;
  LoopResult result_;
};

}  // namespace

Text how_it_ran(const Rerun& run) {
  const auto time = duration_in_words(run.ending.seconds);
  return run.ending.stopped ? tr("it was still going well after {0}, and was stopped", time)
                            : tr("it finished in {0}", time);
}

LoopResult repair_until_it_runs(LoopRequest request, const LoopDialogue& dialogue) {
  return RepairLoop(std::move(request), dialogue).run();
}

}  // namespace cuwhy::inline app_layer
