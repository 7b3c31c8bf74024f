#include "diagnose/diagnose.h"

#include "diagnose/parts.h"
#include "diagnose/placeholders.h"
#include "diagnose/ranking.h"
#include "facts/named_facts.h"

namespace cuwhy::inline diagnose_layer {
namespace {

constexpr std::size_t kMostOpenCauses = 5;
constexpr std::size_t kMostCausesWhenFirm = 3;

Retry retry_of(const Candidate& candidate) {
  const auto own = candidate.rule != nullptr ? candidate.rule->retry : std::nullopt;
  return own.value_or(candidate.cause->retry);
}

Retry retry_of(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return Retry::Unknown;
  const auto first = retry_of(candidates.front());
  const bool agreed = std::ranges::all_of(
      candidates, [&](const Candidate& other) { return retry_of(other) == first; });
  return candidates.front().firm() || agreed ? first : Retry::Unknown;
}

// A vague error in an earlier run is often the same failure, seen less clearly.
bool explains_earlier_run(const Answer& answer, const Incident& incident,
                          const Knowledge& knowledge) {
  const auto suspects = rank_causes(incident.earlier_facts, knowledge).candidates;
  return !answer.causes.empty() && std::ranges::any_of(suspects, [&](const Candidate& suspect) {
    return suspect.cause->id == answer.causes.front().id;
  });
}

void add_notes(Answer& answer, const Incident& incident, const Ranking& ranking,
               const Knowledge& knowledge) {
  if (!ranking.symptoms.empty() && answer.verdict != Verdict::Diagnosed) {
    const auto note = fill(ranking.symptoms.front()->note, incident.facts);
    if (note && !note->empty()) answer.notes.push_back({*note});
  }
  if (const auto meant = incident.facts.value("api.misspelt"); !meant.empty()) {
    const auto typed = incident.facts.value("api.typed");
    answer.notes.push_back({tr("`{0}` looks like a typo: write `{1}`", typed, meant)});
  }
  if (incident.earlier_failure && !explains_earlier_run(answer, incident, knowledge)) {
    answer.notes.push_back({answer.failure ? tr("an earlier run ended on another error; this "
                                                "failure does not explain it, and it may return")
                                           : tr("an earlier run failed, but the last one did not"),
                            incident.earlier_failure});
  }
  for (const auto& gap : incident.gaps) answer.notes.push_back({gap});
  for (const auto& origin : incident.passed_over) {
    answer.notes.push_back({tr("this error did not stop the job"), origin});
  }
}

// That the job works on another release shows a defect only if nothing else explains the failure.
Ranking rank_failure(Incident& incident, const Knowledge& knowledge) {
  auto& facts = incident.facts;
  auto ranking = rank_causes(facts, knowledge);
  if (!facts.known("bisect.good") || !incident.failure) return ranking;
  if (!ranking.is_firm() || ranking.candidates.front().cause->id == "library-regression"_cause) {
    facts.add("bisect.unexplained", {"true", incident.failure->origin, Standing::Failure});
    ranking = rank_causes(facts, knowledge);
  }
  ranking.candidates.resize(1);
  return ranking;
}

Answer of_job(Incident incident, const Knowledge& knowledge, TorchChooser planner) {
  auto& facts = incident.facts;
  add_named_facts(facts, knowledge.tables);
  auto ranking = rank_failure(incident, knowledge);
  auto& candidates = ranking.candidates;
  const bool firm = ranking.is_firm();
  candidates.resize(std::min(candidates.size(), firm ? kMostCausesWhenFirm : kMostOpenCauses));

  Answer answer;
  for (const auto& candidate : candidates)
    answer.causes.push_back(finding_for(candidate, facts, knowledge.tables, planner));
  for (const auto& fault : ranking.other_faults) {
    if (fault.firm())
      answer.other_faults.push_back(finding_for(fault, facts, knowledge.tables, planner));
  }
  answer.failure = incident.failure;
  if (!candidates.empty()) {
    answer.verdict = firm ? Verdict::Diagnosed : Verdict::Undecided;
  } else if (incident.failure) {
    answer.verdict = Verdict::Unrecognised;
  } else if (const Fact* finish = facts.find("job.finished")) {
    answer.verdict = Verdict::Healthy;
    answer.ending = finish->origin;
  } else if (const Fact* last = facts.find("log.last_line")) {
    answer.ending = last->origin;
  }
  answer.location = {facts.value("failure.file"), facts.value("failure.line"),
                     facts.value("failure.code"), facts.value("failure.rank"),
                     facts.value("failure.host"), facts.value("failure.gpu")};
  answer.ruled_out = ranking.ruled_out;
  answer.runners_up = ranking.runners_up;
  answer.retry = facts.known("bisect.erratic") ? Retry::Yes : retry_of(candidates);
  answer.next_step = next_step_for(answer, ranking, facts, knowledge);
  add_notes(answer, incident, ranking, knowledge);
  answer.harmless = std::move(incident.harmless);
  answer.facts = std::move(facts);
  return answer;
}

Answer of_machine(Inspection inspection, const Knowledge& knowledge, TorchChooser planner) {
  add_named_facts(inspection.facts, knowledge.tables);
  Answer answer;
  for (const auto& fault : find_faults(inspection.facts, knowledge)) {
    if (answer.causes.empty() && fault.firm()) answer.retry = retry_of(fault);
    (fault.firm() ? answer.causes : answer.other_faults)
        .push_back(finding_for(fault, inspection.facts, knowledge.tables, planner));
  }
  answer.verdict = answer.causes.empty() ? Verdict::Healthy : Verdict::Diagnosed;
  if (answer.causes.empty() && !inspection.unchecked.empty()) {
    answer.verdict = Verdict::Inconclusive;
    answer.next_step = NextStep{inspection.unchecked.front(), {}};
  }
  for (std::size_t i = answer.next_step ? 1 : 0; i < inspection.unchecked.size(); ++i) {
    answer.notes.push_back({inspection.unchecked[i]});
  }
  for (const auto& gap : inspection.gaps) answer.notes.push_back({gap});
  answer.overview = std::move(inspection.overview);
  answer.libraries = std::move(inspection.libraries);
  answer.facts = std::move(inspection.facts);
  return answer;
}

// What was seen to work comes before what the rules advise.
void add_tested_fix(Answer& answer, const TestedFix& tested) {
  if (answer.verdict != Verdict::Diagnosed) {
    answer.next_step = {tested.fix.summary, tested.fix.commands, true};
    return;
  }
  answer.retry = Retry::No;
  auto& cause = answer.causes.front();
  // What follows from another install says nothing of this one.
  if (std::erase_if(cause.fixes, [](const Fix& fix) { return fix.install.has_value(); }) > 0)
    cause.sequels.clear();
  cause.fixes.insert(cause.fixes.begin(), tested.fix);
  append(cause.sequels, tested.limits);
  if (tested.proof) cause.evidence.push_back(*tested.proof);
}

Answer with(const std::vector<PlannedFixes>& planned, Answer answer) {
  for (auto& cause : answer.causes) {
    const auto plan = std::ranges::find(planned, cause.id, &PlannedFixes::cause);
    if (plan == planned.end()) continue;
    std::erase_if(cause.fixes, [](const Fix& fix) { return !fix.commands.empty(); });
    if (!plan->fixes.empty()) cause.fixes = plan->fixes;
  }
  return answer;
}

}  // namespace

Answer diagnose(const Evidence& evidence, const Knowledge& knowledge, TorchChooser planner,
                const std::vector<PlannedFixes>& planned) {
  if (evidence.comparison) return of_nodes(*evidence.comparison, knowledge, planner);
  if (evidence.inspection)
    return with(planned, of_machine(*evidence.inspection, knowledge, planner));
  auto incident = evidence.incident;
  if (evidence.job && state_says_more(incident, *evidence.job, knowledge))
    incident.facts.merge(evidence.job_state);
  explain_waiting(incident, evidence.flight, knowledge);
  const auto judge = [&](Incident each) { return of_job(std::move(each), knowledge, planner); };
  Answer answer;
  if (evidence.live) {
    answer = of_running_job(*evidence.live, judge);
  } else {
    answer = evidence.run ? judge_with_reruns(incident, *evidence.run, knowledge, judge)
                          : judge(std::move(incident));
  }
  if (!evidence.run && !evidence.live && !answer.facts.known("bisect.ran"))
    answer.rerun_offer = rerun_offer_for(answer, knowledge);
  if (evidence.job) add_slurm_advice(answer, *evidence.job);
  if (evidence.tested_fix) add_tested_fix(answer, *evidence.tested_fix);
  return with(planned, std::move(answer));
}

Answer diagnose(const Evidence& evidence, const Knowledge& knowledge) {
  return diagnose(evidence, knowledge, [](InstallGoal, const Facts&, const Tables&) {
    return std::optional<TorchChoice>();
  });
}

}  // namespace cuwhy::inline diagnose_layer
