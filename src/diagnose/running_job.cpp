#include "diagnose/parts.h"
#include "evidence/job_end.h"
#include "facts/named_facts.h"

namespace cuwhy::inline diagnose_layer {
namespace {

bool was_stopped_from_outside(const Incident& incident, const RunRecord& record) {
  // A process may report an error as the others are killed.
  return (record.stall && record.stall->ended_job) || !record.ending ||
         record.ending->interrupted_by != 0 || !incident.facts.known("failure.type");
}

void replace_failure(Incident& incident, Incident cause) {
  for (const auto& [name, values] : incident.facts.by_name()) {
    const bool of_failure = name.starts_with("failure.") || name == "job.finished"_fact;
    for (const auto& fact : values) {
      if (fact.standing == Standing::Context && !of_failure) cause.facts.add(name, fact);
    }
  }
  append(cause.gaps, incident.gaps);
  incident = std::move(cause);
}

Incident incident_of(const Stall& stall) {
  auto seen = assess(stall.sighting);
  auto& incident = seen.incident;
  const auto lasted = duration_in_words(stall.seconds());
  const auto origin = observed("watched", tr("the job made no progress in its last {0}", lasted));
  if (!seen.hangs) {
    incident = {};
    incident.failure = Failure{origin};
    incident.facts.add("job.hang", {"true", origin, Standing::Failure});
    incident.facts.add("live.standstill"_fact, {lasted, origin, Standing::Failure});
  } else {
    incident.gaps.push_back(
        tr("the job stood still like this for at least {0}, until it was ended", lasted));
  }
  return std::move(incident);
}

}  // namespace

Answer of_running_job(const Assessment& seen, const Judge& judge) {
  auto answer = judge(seen.incident);
  if (!answer.found_trouble()) {
    answer.verdict = seen.advances ? Verdict::Healthy : Verdict::Inconclusive;
    answer.next_step.reset();
    if (seen.next_step) answer.next_step = {*seen.next_step, {}};
  }
  answer.state = seen.state;
  answer.overview = seen.time;
  answer.processes = seen.processes;
  return answer;
}

void explain_waiting(Incident& logged, const Incident& waiting, const Knowledge& knowledge) {
  if (!waiting.failure) append(logged.gaps, waiting.gaps);
  if (!waiting.failure) return;
  auto facts = logged.facts;
  add_named_facts(facts, knowledge.tables);
  const auto ranking = rank_causes(facts, knowledge);
  const auto& causes = ranking.candidates;
  const auto is_a_wait = [](const Candidate& one) {
    return one.cause->id == "ranks-out-of-sync"_cause || one.cause->id == "killed-externally"_cause;
  };
  const bool only_waited =
      ranking.is_firm() ? is_a_wait(causes.front()) : std::ranges::any_of(causes, is_a_wait);
  if (!logged.failure || (only_waited && !logged.facts.known("live.who")))
    replace_failure(logged, waiting);
}

void add_what_run_noticed(Incident& incident, const RunRecord& record, const Knowledge& knowledge) {
  const bool from_outside = was_stopped_from_outside(incident, record);
  if (const Stall* stall = final_stall(record)) {
    const auto waiting = incident_of(*stall);
    if (from_outside) replace_failure(incident, waiting);
    if (!from_outside && waiting.facts.known("live.who"))
      explain_waiting(incident, waiting, knowledge);
  } else if (record.nan &&
             (!shows_a_crash(incident) || !record.ending || record.ending->interrupted_by != 0)) {
    Incident diverged;
    add_nan_sign(diverged, record.nan->first, record.log);
    replace_failure(incident, std::move(diverged));
  } else if (record.nan) {
    const auto& first = record.nan->first;
    incident.facts.add("nan.logged", {"true", {record.log, first.line, first.text}});
  }
}

}  // namespace cuwhy::inline diagnose_layer
