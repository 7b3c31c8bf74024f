#include "trial/bisect/conclusion.h"

#include "evidence/gather.h"
#include "plan/build_choice.h"
#include "plan/torch_pins.h"
#include "trial/bisect/trial_environment.h"

namespace cuwhy::bisect {
namespace {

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

void add_cautions(Incident& incident, const Plan& plan, const TorchBuild& build,
                  const Strings& changes) {
  const auto note = [&](const Text& text) { incident.gaps.push_back(text); };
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

void add_working_release(Evidence& evidence, const Plan& plan, const Findings& findings,
                         const Tables& tables) {
  const auto& build = *findings.working;
  const auto changes = changed_with_torch(plan, findings);
  add_cautions(evidence.incident, plan, build, changes);
  auto& facts = evidence.incident.facts;
  if (findings.outcome == SearchOutcome::Reinstall) {
    facts.derive("bisect.reinstall", "true");
    evidence.tested_fix = {reinstallation(plan, findings, tables), std::nullopt, {}};
    return;
  }
  facts.derive("bisect.bad", plan.present.str());
  facts.derive("bisect.good", build.torch.str());
  if (plan.control != nullptr && findings.attempts[0].result == Result::Same)
    facts.derive("bisect.controlled", "true");
  if (std::ranges::any_of(changes, [](auto& change) { return change.starts_with("numpy "); }))
    facts.derive("bisect.numpy_changed", "true");
  evidence.tested_fix = {move_to(build, plan, tables),
                         Origin{"bisect", 0, "the job works on " + name_of(build)},
                         limits_of(build, plan.situation, tables)};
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

Evidence evidence_of(const Plan& plan, const Findings& findings, const Tables& tables) {
  if (findings.outcome == SearchOutcome::Passes) {
    Evidence passed;
    passed.incident.facts.add("job.finished", {"true", {"bisect", 0, "the job works as it is"}});
    return passed;
  }
  auto incident = findings.failure;
  if (!incident.failure) incident.failure = Failure{{"bisect", 0, "the job failed without a word"}};
  auto target = plan.request.machine.target;
  target.environment = plan.environment.executable;
  auto evidence = gather(std::move(incident), target, tables);
  evidence.incident.facts.derive("bisect.ran", "true");
  if (findings.outcome == SearchOutcome::Found || findings.outcome == SearchOutcome::Reinstall)
    add_working_release(evidence, plan, findings, tables);
  if (findings.outcome == SearchOutcome::Erratic)
    evidence.incident.facts.derive("bisect.erratic", "true");
  if (findings.outcome == SearchOutcome::NoneWorks && !plan.beyond.empty())
    evidence.incident.gaps.push_back(search_further(plan));
  return evidence;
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
