#include "authoring/examples.h"

#include "base/error.h"
#include "diagnose/diagnose.h"
#include "evidence/gather.h"
#include "log/incident_reader.h"
#include "plan/installation.h"
#include "render/answer_document.h"

namespace cuwhy::inline authoring_layer {
namespace {

constexpr std::size_t kScoredCauses = 3;

std::string confidence_of(const Answer& answer) {
  const auto& findings = answer.causes.empty() ? answer.other_faults : answer.causes;
  return findings.empty() ? "" : name_of(findings.front().confidence, kConfidenceNames);
}

// What the example wanted and did not get; empty if all is well.
std::string unmet(const Example& example, const Answer& answer, const Strings& ids) {
  const auto& facts = answer.facts;
  const auto first = ids.empty() ? "" : ids.front();
  const bool firm = answer.verdict == Verdict::Diagnosed;
  if (example.near_miss) {
    if (!example.instead.empty() && first != example.instead) return example.instead;
    if (example.instead.empty() && firm) return "no firm cause";
    if (!example.cause.empty() && first == example.cause) return "another first cause";
  } else if (!example.cause.empty() && first != example.cause) {
    return example.cause;
  }
  if (!example.confidence.empty() && confidence_of(answer) != example.confidence) {
    return example.confidence;
  }
  if (!example.verdict.empty() && name_of(answer.verdict, kVerdictNames) != example.verdict)
    return example.verdict;
  for (const auto& id : example.among) {
    if (!has(ids, id)) return id + " among the first three";
  }
  for (const auto& condition : example.facts) {
    if (evaluate(condition, facts) == Truth::True) continue;
    return in_backticks(condition) + " (it is `" + facts.value(condition.fact) + "`)";
  }
  const auto text =
      as_text(example.log.empty() && !answer.failure ? check_document(answer, {.in_full = true})
                                                     : answer_document(answer, {.in_full = true}));
  if (!contains(text, example.says)) return "the words `" + example.says + "`";
  return "";
}

std::string replay(const Example& example, const Knowledge& knowledge, LogReader& reader) {
  Inspection inspection;
  for (const auto& [fact, value] : example.given) inspection.record(fact, value, "given", value);
  Evidence evidence;
  const bool is_sign = std::ranges::any_of(example.given, [](const auto& given) {
    return given.first.starts_with("live.") || given.first.starts_with("flight.");
  });
  if (example.log.empty() && is_sign) {
    evidence.incident.failure = Failure{{"given", 0, ""}};
    for (const auto& [fact, value] : example.given)
      evidence.incident.facts.add(fact, {value, {}, Standing::Failure});
  } else if (example.log.empty()) {
    evidence.inspection = inspection;
  } else {
    evidence.incident = read_incident({reader.read_text("log", example.log)}, reader.matcher());
    auto& facts = evidence.incident.facts;
    facts.merge(facts_of_tried(example.tried, knowledge));
    facts.merge(inspection.facts);
    if (!example.given.empty()) facts.derive("inspected", "true");
  }
  const auto answer = diagnose(evidence, knowledge, choose_torch);

  Strings ids;
  for (const auto& cause : answer.causes) {
    if (ids.size() < kScoredCauses) ids.push_back(cause.id);
  }
  for (const auto& risk : answer.other_faults) {
    if (example.log.empty()) ids.push_back(risk.id);
  }
  const auto wanted = unmet(example, answer, ids);
  if (wanted.empty()) return "";
  const auto confidence = confidence_of(answer);
  return "wanted " + wanted + "; got " + name_of(answer.verdict, kVerdictNames) + " " + confidence +
         " " + join(ids, ", ");
}

}  // namespace

Strings replay_examples(const Sources& sources) {
  Strings problems;
  LogReader reader(sources.knowledge);
  for (const auto& example : sources.examples) {
    try {
      const auto problem = replay(example, sources.knowledge, reader);
      if (!problem.empty()) problems.push_back(example.place + ": " + problem);
    } catch (const Error& error) {
      problems.push_back(example.place + ": " + error.what());
    }
  }
  return problems;
}

Strings check_wordings(const Sources& sources) {
  Strings problems;
  Matcher matcher(sources.knowledge);
  for (const auto& [place, text] : sources.wordings) {
    if (matcher.match(text, [](SignatureKind) { return true; }).empty())
      problems.push_back(place + ": no pattern matches `" + text + "`");
  }
  for (std::uint32_t i = 0; i < sources.written_patterns.size(); ++i) {
    if (!matcher.matched().contains(i))
      problems.push_back(sources.written_patterns[i] + " has no [[wording]]");
  }
  return problems;
}

}  // namespace cuwhy::inline authoring_layer
