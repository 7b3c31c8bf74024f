#include "diagnose/parts.h"
#include "diagnose/placeholders.h"
#include "evidence/job_end.h"
#include "evidence/watched_facts.h"

namespace cuwhy::inline diagnose_layer {
namespace {

using enum TrialOutcome;

void put_first(Facts& facts, Facts first) {
  first.merge(facts);
  facts = std::move(first);
}

// The rerun's failure takes the place of the job's, which is kept in mind if it was another.
void adopt(Incident& incident, const Incident& clearer) {
  Incident next = clearer;
  next.earlier_failure = incident.earlier_failure;
  next.earlier_facts = incident.earlier_facts;
  if (incident.failure && !next.earlier_failure && !same_failure(incident, clearer)) {
    next.earlier_failure = incident.failure->origin;
    next.earlier_facts = incident.facts;
  }
  next.gaps = incident.gaps;
  incident = std::move(next);
}

Text what_happened(const Trial& trial) {
  const auto in_vain = [&](const Text& what) {
    return tr("{0}; this proves nothing", with_detail(what, trial.detail));
  };
  switch (trial.outcome) {
    case Same:
      return trial.clearer ? tr("the same error, seen more clearly") : tr("the same error");
    case Different:
      return with_detail(tr("another error"), trial.detail);
    case Passed:
      return tr("passed twice, and the unchanged job failed twice in between");
    case PassedOnce:
      return in_vain(tr("passed once"));
    case Erratic:
      return tr("passed, but the job fails only sometimes; this proves nothing");
    case Unrelated:
      return in_vain(tr("failed for reasons of its own"));
    case TimedOut:
      return tr("ran out of time; this proves nothing");
    case NotRun:
    case Unbuilt:
      return in_vain(tr("could not run"));
    case Interrupted:
      break;
  }
  return tr("was interrupted; this proves nothing");
}

Text change_of(const Trial& trial, const Facts& facts, const Knowledge& knowledge) {
  const Experiment* experiment = find_by_id(knowledge.experiments, trial.id);
  const auto change = experiment != nullptr ? fill(experiment->change, facts) : std::nullopt;
  return change.value_or(verbatim(trial.id));
}

void add_outcome(Facts& facts, const Trial& trial, const Knowledge& knowledge) {
  const Experiment* experiment = find_by_id(knowledge.experiments, trial.id);
  if (experiment == nullptr || trial.aside ||
      !has(std::array{Same, Different, Passed}, trial.outcome)) {
    return;
  }
  const auto proof = tr("{0}: {1}", change_of(trial, facts, knowledge), what_happened(trial));
  facts.add("experiment." + trial.id, {name_of(trial.outcome, kTrialOutcomeNames),
                                       observed("rerun", proof), Standing::Beside, ~0U});
  if (!experiment->remedy.empty() && trial.outcome != Passed) {
    facts.derive("tried." + experiment->remedy, "true");
  }
}

// What a rerun found behind the failure, such as a bad label in a job that has no GPU to run on.
void add_aside(Answer& answer, const Trial& trial, const Judge& judge) {
  if (!trial.aside || !trial.clearer) return;
  auto incident = *trial.clearer;
  put_first(incident.facts, trial.culprit);
  auto behind = judge(std::move(incident));
  if (behind.verdict != Verdict::Diagnosed) return;
  behind.causes.front().location = behind.location;
  answer.other_faults.insert(answer.other_faults.begin(), std::move(behind.causes.front()));
}

ExperimentRow row_for(const Trial& trial, const Answer& before, Answer& after,
                      const Knowledge& knowledge) {
  const auto change = change_of(trial, after.facts, knowledge);
  const auto outcome = name_of(trial.outcome, kTrialOutcomeNames);
  ExperimentRow row{trial.id,   change,        outcome,  what_happened(trial),
                    trial.runs, trial.seconds, trial.log};
  const bool settled = after.verdict == Verdict::Diagnosed && !trial.aside &&
                       has(std::array{Same, Different, Passed}, trial.outcome);
  if (settled) row.points_to = after.causes.front().id;
  for (const auto& cause : before.causes) {
    const bool excluded = find_by_id(after.ruled_out, cause.id) != nullptr;
    const bool passed_by = settled && trial.culprit.known("culprit.kind") &&
                           find_by_id(after.causes, cause.id) == nullptr;
    if (excluded || passed_by) row.ruled_out.push_back(cause.id);
    if (passed_by && !excluded) {
      after.ruled_out.push_back({cause.id, tr("the rerun found the value that fails")});
    }
  }
  return row;
}

void add_run_notes(Answer& answer, const Incident& logged) {
  const auto place = [](const std::string& file, const std::string& line) {
    return fs::path(file).filename().string() + ":" + line;
  };
  const auto blamed = place(logged.facts.value("failure.file"), logged.facts.value("failure.line"));
  if (logged.facts.known("failure.file") && answer.state.empty() && !answer.location.file.empty() &&
      blamed != place(answer.location.file, answer.location.line)) {
    answer.notes.push_back({tr("the first run's error surfaced at {0}, not at this line", blamed)});
  }
  if (const auto silence = answer.facts.value("run.silence");
      !silence.empty() && answer.state.empty()) {
    answer.notes.push_back(
        {tr("the job printed nothing in its last {0}, so it may have hung", silence)});
  }
}

// The incident as the record's first `trials` experiments leave it.
Incident after_trials(Incident logged, const RunRecord& record, std::size_t trials,
                      const Knowledge& knowledge) {
  auto incident = std::move(logged);
  const auto done = std::span(record.trials).first(trials);
  if (!incident.failure && record.ending && record.ending->status != 0) {
    incident.failure = Failure{observed("watched", ending_in_words(*record.ending))};
  }
  // A script's status is that of its last command, and says nothing of what it left running, or
  // of one that the OOM killer ended without a word.
  if (record.ending && record.ending->status == 0 && record.ending->left_running == 0 &&
      record.oom_kills.value_or(0) == 0 && !shows_a_crash(incident)) {
    incident.facts.add("job.finished",
                       {"true", observed("watched", ending_in_words(*record.ending))});
  }
  // With its cgroup killed as a whole, the job's end was seen by nobody.
  if (!incident.failure && !record.ending && record.oom_kills > 0U) {
    incident.failure = Failure{observed("watched", tr("the job and cuwhy were killed together"))};
    incident.facts.add("exit.killed", {"true", incident.failure->origin, Standing::Failure});
  }
  add_what_run_noticed(incident, record, knowledge);
  for (const auto& trial : done) {
    if (trial.clearer && !trial.aside) adopt(incident, *trial.clearer);
  }
  auto& facts = incident.facts;
  add_watched_facts(facts, record);
  if (const Fact* silence = facts.find("run.silence"); silence != nullptr && incident.failure &&
                                                       !facts.known("live.who") &&
                                                       facts.known("run.interrupted")) {
    facts.add("job.hang", {"true", silence->origin, Standing::Beside});
  }
  if (!record.task.empty() && incident.failure) {
    facts.add("failure.rank", {record.task});
    facts.add("failure.host", {record.host});
  }
  facts.merge(record.inspected);
  for (const auto& trial : done) {
    add_outcome(facts, trial, knowledge);
    if (!trial.aside) put_first(facts, trial.culprit);
  }
  append(incident.gaps, record.gaps);
  return incident;
}

}  // namespace

Answer judge_with_reruns(const Incident& logged, const RunRecord& record,
                         const Knowledge& knowledge, const Judge& judge) {
  auto answer = judge(after_trials(logged, record, 0, knowledge));
  std::vector<ExperimentRow> rows;
  for (const auto& trial : record.trials) {
    auto next = judge(after_trials(logged, record, rows.size() + 1, knowledge));
    rows.push_back(row_for(trial, answer, next, knowledge));
    answer = std::move(next);
  }
  for (const auto& trial : record.trials) add_aside(answer, trial, judge);
  if (const Stall* stall = final_stall(record);
      stall != nullptr &&
      (answer.facts.known("live.who") || answer.facts.known("live.standstill"))) {
    auto seen = assess(stall->sighting);
    std::tie(answer.state, answer.overview, answer.processes) =
        std::tie(seen.state, seen.time, seen.processes);
  }
  add_run_notes(answer, logged);
  if (record.ending && record.ending->status == 0 && shows_a_crash(logged)) {
    answer.notes.push_back(
        {tr("the job's exit status was 0 all the same; in a shell script, `set "
            "-eo pipefail` stops at the command that fails")});
  }
  answer.experiments = std::move(rows);
  answer.memory = record.samples;
  return answer;
}

}  // namespace cuwhy::inline diagnose_layer
