#include "report/answer.h"

#include <set>

#include "base/error.h"
#include "diagnose/faults.h"
#include "diagnose/named_facts.h"
#include "diagnose/placeholders.h"

namespace cuwhy {
namespace {

constexpr std::size_t kMostFixes = 3;
constexpr std::size_t kMostEvidence = 5;
constexpr std::size_t kMostOpenCauses = 5;
constexpr std::size_t kMostCausesWhenFirm = 3;

// A derived fact is shown by the lines that it follows from.
std::vector<Origin> evidence_of(const Support& support, const Facts& facts) {
  auto shown = support.facts;
  if (const Fact* anchor = support.anchor()) shown.insert(shown.begin(), anchor);
  std::vector<Origin> evidence;
  for (std::size_t i = 0; i < shown.size() && evidence.size() < kMostEvidence; ++i) {
    const auto& origin = shown[i]->origin;
    const bool seen = std::any_of(evidence.begin(), evidence.end(), [&](const Origin& old) {
      return old == origin ||
             (old.source == origin.source && old.line == origin.line && old.line > 0);
    });
    if (!origin.source.empty() && !seen) evidence.push_back(origin);
    for (const auto& name : shown[i]->basis) {
      if (const Fact* fact = facts.find(name)) shown.push_back(fact);
    }
  }
  return evidence;
}

std::optional<Fix> fix_from(const FixTemplate& model, Facts& facts, const Tables& tables) {
  if (!satisfy(model.when, facts) || facts.known("tried." + model.remedy)) return std::nullopt;
  std::optional<InstallPlan> plan;
  if (model.install) {
    plan = plan_install(*model.install, facts, tables);
    if (!plan) return std::nullopt;
    facts.derive("install.torch", plan->build->torch.str());
    facts.derive("install.cuda", plan->build->cuda.str());
  }
  auto summary = fill(model.summary, facts);
  auto commands = fill_commands(model.commands, facts);
  if (!summary || !commands) return std::nullopt;
  if (plan) commands->insert(commands->begin(), plan->commands.begin(), plan->commands.end());
  return Fix{std::move(*summary), std::move(*commands), std::move(plan)};
}

std::vector<Detail> remarks_that_apply(const std::vector<Remark>& remarks, const Facts& facts) {
  std::vector<Detail> details;
  for (const auto& remark : remarks) {
    auto text = satisfy(remark.when, facts) ? fill(remark.text, facts) : std::nullopt;
    if (text) details.push_back({remark.label, std::move(*text)});
  }
  return details;
}

// Takes its own copy of the facts, since each cause's install plan adds to them.
Finding finding_for(const Candidate& candidate, Facts facts, const Tables& tables) {
  const Cause& cause = *candidate.cause;
  Finding finding;
  finding.id = cause.id;
  finding.confidence = candidate.confidence;
  finding.summary = cause.title;
  if (candidate.rule != nullptr && !candidate.rule->summary.empty()) {
    finding.summary = fill(candidate.rule->summary, facts).value_or(cause.title);
  }
  finding.evidence = evidence_of(candidate.support, facts);
  const Fault* fault = candidate.fault;
  finding.details = remarks_that_apply(
      fault != nullptr && !fault->details.empty() ? fault->details : cause.details, facts);
  bool first_fix_is_sure = false;
  for (const auto& model : fault != nullptr && !fault->fixes.empty() ? fault->fixes : cause.fixes) {
    if (finding.fixes.size() == kMostFixes) break;
    auto fix = fix_from(model, facts, tables);
    if (!fix) continue;
    if (finding.fixes.empty()) first_fix_is_sure = model.sure || model.install.has_value();
    finding.fixes.push_back(std::move(*fix));
  }
  // `proven` vouches for the first fix too. A log can prove the cause and leave the cure open.
  if (finding.confidence == Confidence::Proven && fault == nullptr && !first_fix_is_sure) {
    finding.confidence = Confidence::Likely;
  }
  for (auto& sequel : remarks_that_apply(cause.sequels, facts)) {
    finding.sequels.push_back(std::move(sequel.text));
  }
  finding.wont_help = cause.wont_help;
  return finding;
}

std::optional<NextStep> next_step(const Ranking& ranking, const Facts& facts,
                                  const Knowledge& knowledge) {
  for (const Symptom* symptom : ranking.symptoms) {
    for (const auto& id : symptom->steps) {
      const Step* step = find_by_id(knowledge.steps, id);
      if (step == nullptr || !satisfy(step->when, facts)) continue;
      const auto known = [&](const std::string& name) { return facts.known(name); };
      if (!step->settles.empty() && std::all_of(step->settles.begin(), step->settles.end(), known))
        continue;
      auto text = fill(step->text, facts);
      auto commands = fill_commands(step->commands, facts);
      if (text && commands) return NextStep{std::move(*text), std::move(*commands)};
    }
  }
  return std::nullopt;
}

// With no test that separates the causes, the first one's fix is the test.
NextStep trial_of(const Finding& finding) {
  if (finding.fixes.empty()) {
    return {{"check the first cause: `cuwhy causes " + finding.id + "` says how",
             "先排查第一个原因：`cuwhy causes " + finding.id + "` 有具体说明"},
            {}};
  }
  const auto& fix = finding.fixes.front();
  return {{"test the first cause by its fix: " + fix.summary.en,
           "用第一个原因的修复办法来验证：" + fix.summary.zh},
          fix.commands,
          true};
}

NextStep step_after_silence(const Facts& facts) {
  if (facts.known("slurm.job")) {
    return {{"ask again once the job has ended", "等作业结束后再查一次"},
            {"cuwhy explain --job " + shell_quote(facts.value("slurm.job"))}};
  }
  if (facts.known("slurm")) {
    return {{"ask Slurm how the job ended, with `cuwhy explain --job ID`",
             "用 `cuwhy explain --job 作业号` 向 Slurm 查询作业是如何结束的"},
            {}};
  }
  return {{"if the job is still running, ask again later. If it has gone, its error went elsewhere "
           "or it was killed: start it as `cuwhy run -- COMMAND`, which sees how it ends",
           "如果任务还在运行，请稍后再查。如果进程已经不在，说明报错写到了别处，或者它被杀掉了："
           "请用 `cuwhy run -- 命令` 启动它，这样能看到它是如何结束的"},
          {}};
}

Retry retry_of(const Candidate& candidate) {
  const bool own = candidate.rule != nullptr;
  return own ? candidate.rule->retry.value_or(candidate.cause->retry) : candidate.cause->retry;
}

Retry retry_of(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return Retry::Unknown;
  const auto first = retry_of(candidates.front());
  const bool agreed = std::all_of(candidates.begin(), candidates.end(),
                                  [&](const Candidate& other) { return retry_of(other) == first; });
  return candidates.front().firm() || agreed ? first : Retry::Unknown;
}

// A vague error in an earlier run is often the same failure, seen less clearly.
bool explains_earlier_run(const Answer& answer, const Incident& incident,
                          const Knowledge& knowledge) {
  const auto suspects = rank_causes(incident.earlier_facts, knowledge).candidates;
  return !answer.causes.empty() &&
         std::any_of(suspects.begin(), suspects.end(), [&](const Candidate& suspect) {
           return suspect.cause->id == answer.causes.front().id;
         });
}

void add_notes(Answer& answer, const Incident& incident, const Ranking& ranking,
               const Knowledge& knowledge) {
  if (!ranking.symptoms.empty() && answer.verdict != Verdict::Diagnosed) {
    const auto note = fill(ranking.symptoms.front()->note, incident.facts);
    if (note && !note->empty()) answer.notes.push_back({*note, std::nullopt});
  }
  if (const auto meant = incident.facts.value("api.misspelt"); !meant.empty()) {
    const auto typed = incident.facts.value("api.typed");
    answer.notes.push_back({{"`" + typed + "` looks like a typo: write `" + meant + "`",
                             "`" + typed + "` 像是拼写错误：应为 `" + meant + "`"},
                            std::nullopt});
  }
  if (incident.earlier_failure && !explains_earlier_run(answer, incident, knowledge)) {
    answer.notes.push_back(
        {answer.failure ? Text{"an earlier run ended on another error; this failure does not "
                               "explain it, and it may return",
                               "更早的一次运行死于另一个错误；本次故障解释不了它，它可能再次出现"}
                        : Text{"an earlier run failed, but the last one did not",
                               "更早的一次运行失败过，但最后一次没有"},
         incident.earlier_failure});
  }
  for (const auto& gap : incident.gaps) answer.notes.push_back({gap, std::nullopt});
  for (const auto& origin : incident.passed_over) {
    answer.notes.push_back({{"this error did not stop the job", "这个错误没有让任务停止"}, origin});
  }
}

}  // namespace

void add_tried(Facts& facts, const Strings& tried, const Knowledge& knowledge) {
  const std::set<std::string> distinct(tried.begin(), tried.end());
  for (const auto& id : distinct) {
    if (find_by_id(knowledge.remedies, id) == nullptr) {
      Strings ids;
      for (const auto& remedy : knowledge.remedies) ids.push_back(remedy.id);
      throw Error("--tried does not know `" + id + "`; it takes " + join(ids, ", "));
    }
    facts.derive("tried." + id, "true");
  }
  facts.derive("tried.count", std::to_string(distinct.size()));
}

Answer answer_for(Incident& incident, const Knowledge& knowledge) {
  auto& facts = incident.facts;
  add_named_facts(facts, knowledge.tables);
  auto ranking = rank_causes(facts, knowledge);
  auto& candidates = ranking.candidates;
  const bool firm = !candidates.empty() && candidates.front().firm();
  candidates.resize(std::min(candidates.size(), firm ? kMostCausesWhenFirm : kMostOpenCauses));

  Answer answer;
  for (const auto& candidate : candidates) {
    answer.causes.push_back(finding_for(candidate, facts, knowledge.tables));
  }
  for (const auto& fault : ranking.other_faults) {
    if (fault.firm()) answer.other_faults.push_back(finding_for(fault, facts, knowledge.tables));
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
  answer.retry = retry_of(candidates);
  if (!firm) answer.next_step = next_step(ranking, facts, knowledge);
  if (answer.verdict == Verdict::Undecided && !answer.next_step) {
    answer.next_step = trial_of(answer.causes.front());
  }
  if (answer.verdict == Verdict::Inconclusive) answer.next_step = step_after_silence(facts);
  add_notes(answer, incident, ranking, knowledge);
  answer.harmless = incident.harmless;
  return answer;
}

Answer answer_for(Inspection& inspection, const Knowledge& knowledge) {
  add_named_facts(inspection.facts, knowledge.tables);
  Answer answer;
  for (const auto& fault : find_faults(inspection.facts, knowledge)) {
    if (answer.causes.empty() && fault.firm()) answer.retry = retry_of(fault);
    (fault.firm() ? answer.causes : answer.other_faults)
        .push_back(finding_for(fault, inspection.facts, knowledge.tables));
  }
  answer.verdict = answer.causes.empty() ? Verdict::Healthy : Verdict::Diagnosed;
  if (answer.causes.empty() && !inspection.unchecked.empty()) {
    answer.verdict = Verdict::Inconclusive;
    answer.next_step = NextStep{inspection.unchecked.front(), {}};
  }
  for (std::size_t i = answer.next_step ? 1 : 0; i < inspection.unchecked.size(); ++i) {
    answer.notes.push_back({inspection.unchecked[i], std::nullopt});
  }
  answer.overview = inspection.overview;
  answer.libraries = inspection.libraries;
  for (const auto& gap : inspection.gaps) answer.notes.push_back({gap, std::nullopt});
  return answer;
}

}  // namespace cuwhy
