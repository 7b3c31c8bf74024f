#include "diagnose/next_experiment.h"
#include "diagnose/parts.h"
#include "diagnose/placeholders.h"

namespace cuwhy::inline diagnose_layer {
namespace {

std::optional<NextStep> step_of_symptom(const Ranking& ranking, const Facts& facts,
                                        const Knowledge& knowledge) {
  for (const Symptom* symptom : ranking.symptoms) {
    for (const auto& id : symptom->steps) {
      const Step* step = find_by_id(knowledge.steps, id);
      if (step == nullptr || !satisfy(step->when, facts)) continue;
      const auto known = [&](const std::string& name) { return facts.known(name); };
      if (!step->settles.empty() && std::ranges::all_of(step->settles, known)) continue;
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
    return {tr("check the first cause: `cuwhy causes {0}` says how", finding.id), {}};
  }
  const auto& fix = finding.fixes.front();
  return {tr("test the first cause by its fix: {0}", fix.summary), fix.commands, true};
}

NextStep step_after_silence(const Facts& facts) {
  if (facts.known("slurm.job")) {
    return {tr("ask again once the job has ended"),
            {"cuwhy explain --job " + shell_quote(facts.value("slurm.job"))}};
  }
  if (facts.known("slurm")) {
    return {tr("ask Slurm how the job ended, with `cuwhy explain --job ID`"), {}};
  }
  return {tr("if the job is still running, `cuwhy explain --pid` shows what it does. If it has "
             "gone, its error went elsewhere "
             "or it was killed: start it as `cuwhy run -- COMMAND`, which sees how it ends"),
          {}};
}

}  // namespace

std::optional<NextStep> next_step_for(const Answer& answer, const Ranking& ranking,
                                      const Facts& facts, const Knowledge& knowledge) {
  if (answer.verdict == Verdict::Diagnosed) return std::nullopt;
  if (answer.verdict == Verdict::Inconclusive) return step_after_silence(facts);
  auto step = step_of_symptom(ranking, facts, knowledge);
  if (!step && answer.verdict == Verdict::Undecided) return trial_of(answer.causes.front());
  return step;
}

std::optional<Text> rerun_offer_for(const Answer& answer, const Knowledge& knowledge) {
  if (answer.verdict != Verdict::Undecided) return std::nullopt;
  const Experiment* first = next_experiment(answer, {}, knowledge);
  const auto change = first != nullptr ? fill(first->change, answer.facts) : std::nullopt;
  if (!change) return std::nullopt;
  return tr("let cuwhy tell the causes apart by rerunning the job; its first experiment: {0}",
            *change);
}

}  // namespace cuwhy::inline diagnose_layer
