#include "diagnose/next_step.h"

#include "diagnose/next_experiment.h"
#include "diagnose/placeholders.h"

namespace cuwhy {
namespace {

std::optional<NextStep> step_of_symptom(const Ranking& ranking, const Facts& facts,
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
  return Text{
      "let cuwhy tell the causes apart by rerunning the job; its first experiment: " + change->en,
      "让 cuwhy 通过重跑任务来区分这些原因；它的第一个实验：" + change->zh};
}

}  // namespace cuwhy
