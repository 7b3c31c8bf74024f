#include "trial/bisect/plan.h"

#include <set>

#include "base/error.h"
#include "evidence/gather.h"
#include "plan/build_choice.h"
#include "platform/files.h"
#include "platform/shell_variables.h"
#include "trial/install/trial_environment.h"
#include "trial/run/job_environment.h"

namespace cuwhy::inline trial_layer::bisect {
namespace {

// The present series first, then by the number of releases in between; of two, the older.
std::vector<Version> nearest_first(const Version& present, const Tables& tables) {
  std::set<Version> all{present};
  for (const auto& build : tables.torch_builds) {
    if (build.offered) all.insert(build.torch);
  }
  const auto place = [&](const Version& one) { return std::distance(all.begin(), all.find(one)); };
  std::vector<Version> releases(all.begin(), all.end());
  std::ranges::sort(releases, {}, [&](const Version& one) {
    return std::tuple(one.series() != present.series(), std::abs(place(one) - place(present)), one);
  });
  std::erase(releases, present);
  return releases;
}

void keep_named(std::vector<Version>& releases, const Strings& named, const Version& present) {
  std::vector<Version> wanted;
  for (const auto& word : named) {
    const auto release = Version::parse(word);
    if (!release || release->str() != word || (*release != present && !has(releases, *release)))
      throw Error(tr("--releases takes releases of torch such as 2.5.1, and knows no `{0}`", word));
    wanted.push_back(*release);
  }
  std::erase_if(releases, [&](const Version& release) { return !has(wanted, release); });
}

PlanInput aiming_at(const Version& release, PlanInput input) {
  input.known_good = release;
  input.installed = false;
  // What another package asks of torch is often stricter than it need be, and a trial settles it.
  input.limits.clear();
  return input;
}

// Whoever has PyPI's build, or none for CUDA, may have no way to torch's own index.
const TorchBuild* build_of(PlanInput here, const Tables& tables) {
  const bool from_pypi =
      !here.cuda_certain || std::ranges::any_of(builds_of(tables, *here.torch), [&](auto* own) {
        return own->pypi_default && own->cuda == here.cuda;
      });
  const TorchBuild* any = choose_build(InstallGoal::KnownGood, here, tables);
  here.installer.pypi_only = true;
  const TorchBuild* on_pypi = choose_build(InstallGoal::KnownGood, here, tables);
  return from_pypi && on_pypi != nullptr ? on_pypi : any;
}

// Empty if the build can be tried.
Text obstacle_to(const TorchBuild* build, const PlanInput& here, const Tables& tables) {
  if (build == nullptr) return tr("no build suits this machine");
  if (python_for(*build, here, tables) == here.python->series()) return {};
  const auto python = "Python " + here.python->series().str();
  return tr("no wheels for {0}", python);
}

// The present build where it suits the machine, even if it has a known defect.
const TorchBuild* control_for(const Plan& plan, const Tables& tables) {
  const auto here = aiming_at(plan.present, plan.input);
  auto forgiving = tables;
  forgiving.regressions.clear();
  const TorchBuild* build = build_of(here, forgiving);
  if (!obstacle_to(build, here, forgiving).empty()) return nullptr;
  return &tables.torch_builds.at(build - forgiving.torch_builds.data());
}

void choose_builds(Plan& plan, const Tables& tables) {
  const auto& request = plan.request;
  auto releases = nearest_first(plan.present, tables);
  if (!request.releases.empty()) keep_named(releases, request.releases, plan.present);
  const auto most = std::max<std::size_t>(request.most_releases, request.releases.size());
  std::vector<Skipped> pending;
  for (const auto& release : releases) {
    const auto here = aiming_at(release, plan.input);
    const TorchBuild* build = build_of(here, tables);
    if (const auto obstacle = obstacle_to(build, here, tables); !obstacle.empty()) {
      (request.releases.empty() ? pending : plan.skipped).push_back({release, obstacle});
    } else if (plan.neighbours.size() < most) {
      plan.neighbours.push_back(build);
      plan.skipped.insert(plan.skipped.end(), pending.begin(), pending.end());
      pending.clear();
    } else if (plan.beyond.size() < most) {
      plan.beyond.push_back(build);
    }
  }
  if (plan.neighbours.empty()) {
    const auto& skipped = pending.empty() ? plan.skipped : pending;
    if (skipped.empty()) throw Error(tr("there is no other release to try"));
    throw Error(tr("there is no other release to try; for torch {0}, {1}",
                   skipped.front().torch.str(), skipped.front().because));
  }
  plan.control = control_for(plan, tables);
}

}  // namespace

Builds Plan::builds() const {
  auto all = neighbours;
  if (control != nullptr) all.insert(all.begin(), control);
  return all;
}

Plan plan_for(Request request, const Knowledge& knowledge) {
  if (request.command.empty())
    throw Error(tr("name the job after --, as in `cuwhy bisect -- python train.py`"));
  if (request.most_releases < 1 || request.rerun_limit < 1)
    throw Error(tr("--max-releases and --rerun-limit take a number above 0"));
  auto& target = request.machine.target;
  if (target.environment.empty() && files::has_folder(request.command[0]))
    target.environment = environment_of_command(request.command).executable;
  auto fix_plan = plan_fix(request.machine, gather({.target = target}, knowledge), knowledge);

  Plan plan;
  plan.request = std::move(request);
  plan.environment = std::move(*fix_plan.environment);
  plan.input = std::move(fix_plan.input);
  const auto prefix = plan.environment.prefix.string();
  if (!plan.input.torch)
    throw Error(tr("`{0}` has no torch; name the job's environment with --env DIR", prefix));
  if (plan.input.python->series() != plan.environment.python.series()) {
    throw Error(tr("bisect changes torch alone, and `{0}` has Python {1}; leave out --python",
                   prefix, plan.environment.python.series().str()));
  }
  plan.present = *plan.input.torch;
  plan.with_uv = trials_use_uv(plan.input.installer);
  choose_builds(plan, knowledge.tables);
  plan.protection = protection_for(plan.request.command);
  return plan;
}

bool belongs_to_torch(const std::string& package) {
  return package == "torch" || follows_torch(package) || package.starts_with("nvidia-") ||
         package.starts_with("cuda-");
}

double gigabytes_of(const TorchBuild& build) {
  if (build.cuda < version(11, 0)) return 0.8;
  if (build.torch < version(2, 0)) return 2;
  return build.cuda >= version(12, 8) && build.cuda < version(13, 0) ? 4 : 3;
}

}  // namespace cuwhy::inline trial_layer::bisect
