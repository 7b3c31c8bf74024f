#include "app/package_bisection.h"

#include "app/built_in.h"
#include "app/repair.h"
#include "inspect/environment/whereabouts.h"
#include "platform/files.h"
#include "trial/run/job_environment.h"

namespace cuwhy::inline app_layer {
namespace {

Environment environment_for(const bisect::Request& request) {
  const auto& named = request.machine.target.environment;
  return named.empty() ? environment_of_command(request.command) : find_environment(named);
}

}  // namespace

bool bisects_packages(const bisect::Request& request) {
  if (request.command.empty() || request.packages == Strings{"torch"}) return false;
  return !request.packages.empty() || environment_for(request).package("torch") == nullptr;
}

PackageBisection bisect_packages(bisect::Request request, const PackageDialogue& dialogue) {
  if (!request.releases.empty() || has(request.packages, "torch"))
    throw Error(tr("--releases is for torch, and torch is bisected apart from other packages"));
  if (request.most_releases < 1 || request.rerun_limit < 1)
    throw Error(tr("--max-releases and --rerun-limit take a number above 0"));
  std::erase(request.packages, "auto");
  const auto environment = environment_for(request);
  auto& target = request.machine.target;
  target.environment = environment.executable;
  const auto command = command_for_environment(environment, request.command);
  const auto protection = protection_for(command);
  if (!dialogue.may_start(environment, protection))
    throw Error(tr("nothing was downloaded or run"));

  LogReader reader(built_in_knowledge());
  dialogue.on_progress(tr("running the job as it is"));
  const auto first = rerun(
      command, activation_of(environment), protection,
      {static_cast<double>(request.rerun_limit), {}, static_cast<double>(request.stall_limit)}, {},
      reader);
  if (first.ending.interrupted_by != 0) throw Error(tr("interrupted during a trial run"));
  PackageFindings findings;
  if (first.passed) {
    findings.outcome = bisect::SearchOutcome::Passes;
    Evidence passed;
    passed.incident.facts.add("job.finished",
                              {"true", observed("bisect", tr("the job works as it is"))});
    return {findings, answer_to(passed)};
  }
  if (first.ending.stopped) {
    throw Error(tr("the job did not fail within {0} s; raise --rerun-limit, or make it fail sooner",
                   std::to_string(request.rerun_limit)));
  }
  auto evidence = gather(first.incident, target, built_in_knowledge().tables);
  const auto project = project_of(first.incident.facts, ".").value_or(files::tidy("."));
  PackageIndex index(index_settings(environment, project, ""));
  const auto suspects =
      suspects_of(first.incident.facts, request.packages, environment, project, index);
  if (suspects.empty())
    throw Error(tr("there is no other release to try; name a package with --package NAME"));
  const auto input = plan_fix(request.machine, evidence, built_in_knowledge()).input;
  findings =
      search_packages(suspects,
                      {command, &environment, &input, &protection, &first, request.rerun_limit,
                       request.most_releases, false, request.stall_limit},
                      reader, dialogue.on_progress);
  add_package_findings(evidence.incident, findings);
  return {findings, findings.pins.empty() ? answer_to(evidence)
                                          : fix_plan_for(request.machine, evidence).answer};
}

}  // namespace cuwhy::inline app_layer
