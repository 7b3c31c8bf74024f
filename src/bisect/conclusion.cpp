#include "bisect/conclusion.h"

#include "bisect/trial_environment.h"
#include "fix/choice.h"
#include "fix/torch_pins.h"

namespace cuwhy::bisect {
namespace {

constexpr const char* kRegression = "library-regression";

Fix move_to(const TorchBuild& build, const Plan& plan, const Tables& tables) {
  const auto recipe = recipe_for({&build, InstallGoal::KnownGood}, plan.situation, tables);
  return {{"move to " + name_of(build) + ", on which the job works",
           "换用 " + name_of(build) + "，任务在这个版本上可以运行"},
          recipe.commands(),
          recipe.torch};
}

// An installer leaves a build that it finds installed, however damaged its files are.
Fix reinstallation(const Plan& plan, const Findings& findings, const Tables& tables) {
  const auto& build = *findings.working;
  const auto& here = plan.situation;
  auto fix = move_to(build, plan, tables);
  fix.summary = {"install " + name_of(build) + " afresh", "重新安装 " + name_of(build)};
  if (!here.home.needed_because.empty()) return fix;
  if (here.installer.conda) {
    if (conda_has(build, tables)) fix.commands.front() += " --force-reinstall";
    return fix;
  }
  Strings words{"--force-reinstall", "--no-deps"};
  for (const auto& package : findings.installed) {
    if (package.name != "pip") words.push_back(package.name + "==" + package.version);
  }
  const auto sources = build.pypi_default
                           ? Strings{}
                           : index_options(here.installer, build.torch, variant_of(build), false);
  fix.commands = {
      shell_line(wheel_step(here.installer, words, sources).arguments, here.installer.shell)};
  return fix;
}

// Packages that the working torch would not take as they were.
Strings changed_with_torch(const Plan& plan, const Findings& findings) {
  Strings changes;
  for (const auto& package : findings.installed) {
    const Package* own = plan.environment.package(package.name);
    if (own != nullptr && own->version != package.version && !belongs_to_torch(package.name))
      changes.push_back(package.name + " " + own->version + " -> " + package.version);
  }
  return changes;
}

Finding regression(const Plan& plan, const Findings& findings, const Strings& changes) {
  const auto bad = "torch " + plan.present.str();
  const auto good = findings.working->torch.str();
  const bool controlled = plan.control != nullptr && findings.attempts[0].result == Result::Same;
  const bool numpy_changed =
      std::ranges::any_of(changes, [](auto& change) { return change.starts_with("numpy "); });
  Finding finding;
  finding.id = kRegression;
  finding.confidence = controlled && !numpy_changed ? Confidence::Proven : Confidence::Likely;
  finding.summary = {"the job fails on " + bad + " and works on " + good,
                     "任务在 " + bad + " 上失败，在 " + good + " 上可以运行"};
  if (findings.failure.failure) finding.evidence = {findings.failure.failure->origin};
  if (controlled) finding.wont_help = {{"reinstalling the same release", "重装同一版本"}};
  return finding;
}

void add_cautions(Answer& answer, const Plan& plan, const TorchBuild& build,
                  const Strings& changes) {
  const auto note = [&](const Text& text) { answer.notes.push_back({text, std::nullopt}); };
  if (!changes.empty()) {
    note(Text{"these changed along with torch: ", "随 torch 一起变动的还有："} +
         verbatim(join(changes, ", ")));
  }
  for (const auto& limit : plan.situation.limits) {
    if (limit.package != "torch" || limit.range.allows(build.torch)) continue;
    const auto words = std::string(trim(limit.words));
    note({limit.owner + " asks for `" + words + "`, though the job ran without it",
          limit.owner + " 要求 `" + words + "`，但任务在不满足该要求时也能运行"});
  }
  if (plan.situation.installer.conda) {
    note({"the trial ran this release's wheels, not conda's packages",
          "试验用的是这个版本的 wheel 包，而不是 conda 的包"});
  }
}

void put_first(Finding& cause, Fix fix) {
  // What follows from another install says nothing of this one.
  if (std::erase_if(cause.fixes, [](const Fix& old) { return old.install.has_value(); }) > 0)
    cause.sequels.clear();
  cause.fixes.insert(cause.fixes.begin(), std::move(fix));
}

void add_working_release(Answer& answer, const Plan& plan, const Findings& findings,
                         const Tables& tables) {
  const auto& build = *findings.working;
  const auto changes = changed_with_torch(plan, findings);
  if (answer.verdict != Verdict::Diagnosed || answer.causes.front().id == kRegression) {
    answer.causes = {regression(plan, findings, changes)};
    answer.notes.clear();
  }
  answer.causes.resize(1);
  answer.verdict = Verdict::Diagnosed;
  answer.retry = Retry::No;
  answer.next_step.reset();
  std::erase_if(answer.ruled_out, [](const Exclusion& old) { return old.id == kRegression; });
  auto& cause = answer.causes.front();
  cause.evidence.push_back({"bisect", 0, "the job works on " + name_of(build)});
  put_first(cause, move_to(build, plan, tables));
  for (const auto& limit : limits_of(build, plan.situation, tables)) cause.sequels.push_back(limit);
  add_cautions(answer, plan, build, changes);
}

void add_reinstall(Answer& answer, const Plan& plan, const Findings& findings,
                   const Tables& tables) {
  const bool was_blamed = !answer.causes.empty() && answer.causes.front().id == kRegression;
  std::erase_if(answer.causes, [](const Finding& cause) { return cause.id == kRegression; });
  if (was_blamed)
    answer.verdict = answer.causes.empty() ? Verdict::Unrecognised : Verdict::Undecided;
  auto fix = reinstallation(plan, findings, tables);
  answer.next_step.reset();
  if (answer.verdict == Verdict::Diagnosed) {
    put_first(answer.causes.front(), std::move(fix));
  } else {
    answer.next_step = {fix.summary, fix.commands, true};
  }
  add_cautions(answer, plan, *findings.working, changed_with_torch(plan, findings));
}

Text search_further(const Plan& plan) {
  Strings releases;
  for (const TorchBuild* build : plan.beyond) releases.push_back(build->torch.str());
  const auto flag = "`--releases " + join(releases, ",") + "`";
  return {"to try the next nearest, bisect again with " + flag,
          "若要继续尝试更远的版本，请加上 " + flag + " 再运行 bisect"};
}

Text nearest_found(const Findings& findings) {
  const auto release = "torch " + findings.working->torch.str();
  const bool has_gaps = std::ranges::any_of(findings.attempts, [](const Attempt& attempt) {
    return attempt.result == Result::Unbuilt || attempt.result == Result::TimedOut;
  });
  return Text{"the nearest release that works is " + release, "能运行的最近版本是 " + release} +
         (has_gaps ? Text{", of those that could be tried", "（仅就能完成试验的版本而言）"}
                   : Text{});
}

}  // namespace

Answer conclusion_of(const Plan& plan, const Findings& findings, const Knowledge& knowledge) {
  if (findings.outcome == SearchOutcome::Passes) {
    Answer healthy;
    healthy.verdict = Verdict::Healthy;
    return healthy;
  }
  const auto& tables = knowledge.tables;
  auto incident = findings.failure;
  if (!incident.failure) incident.failure = Failure{{"bisect", 0, "the job failed without a word"}};
  auto target = plan.request.machine.target;
  target.environment = plan.environment.executable;
  corroborate(incident, target, true, tables);
  auto answer = answer_for(incident, knowledge);
  if (findings.outcome == SearchOutcome::Found) add_working_release(answer, plan, findings, tables);
  if (findings.outcome == SearchOutcome::Reinstall) add_reinstall(answer, plan, findings, tables);
  if (findings.outcome == SearchOutcome::Erratic) answer.retry = Retry::Yes;
  if (findings.outcome == SearchOutcome::NoneWorks && !plan.beyond.empty())
    answer.notes.push_back({search_further(plan), std::nullopt});
  return answer;
}

Text headline_of(const Plan& plan, const Findings& findings) {
  const auto present = "torch " + plan.present.str();
  switch (findings.outcome) {
    case SearchOutcome::Found:
      return nearest_found(findings);
    case SearchOutcome::Passes:
      return {"the job works as it is, on " + present + ", so nothing was downloaded",
              "任务在 " + present + " 上本来就能运行，因此没有下载任何东西"};
    case SearchOutcome::Reinstall:
      return {"the release is not at fault: the job works on a fresh " + name_of(*findings.working),
              "问题不在版本：任务在全新安装的 " + name_of(*findings.working) + " 上可以运行"};
    case SearchOutcome::Erratic:
      return {"the job fails only sometimes, so a pass proves nothing; make it fail every time",
              "任务时好时坏，通过也不能说明问题；请先让它每次都失败"};
    case SearchOutcome::NoneWorks:
      return {"the job works on none of the releases that were tried",
              "任务在试过的所有版本上都不能运行"};
    case SearchOutcome::Inconclusive:
      break;
  }
  if (findings.attempts.back().result == Result::Bypassed) {
    return {
        "the job never imported the trial's torch: it fails before `import torch`, or it both "
        "chooses its own Python and resets PYTHONPATH",
        "任务没有导入试验用的 torch：它要么在 `import torch` 之前就失败了，"
        "要么既自行指定了 Python 又重设了 PYTHONPATH"};
  }
  return {"no other release could be installed and run to an end",
          "其他版本都没能安装成功并运行到结束"};
}

}  // namespace cuwhy::bisect
