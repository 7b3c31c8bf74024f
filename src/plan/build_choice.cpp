#include "plan/build_choice.h"

#include <cstdlib>
#include <functional>
#include <tuple>

namespace cuwhy::inline plan_layer {
namespace {

using Builds = std::vector<const TorchBuild*>;

struct Constraint {
  Text name;
  std::function<bool(const TorchBuild&)> admits;
};

bool afflicts(const Regression& row, const TorchBuild& build, const std::vector<Version>& gpus) {
  return admits(row.torch, build.torch) && admits(row.cuda, build.cuda) &&
         (row.capabilities.empty() ||
          std::ranges::any_of(gpus, [&](auto& gpu) { return has(row.capabilities, gpu); }));
}

// Nearly every job multiplies matrices, so a cuBLAS that fails on a card stops them all.
bool stops_most_jobs(const Regression& row) {
  return !row.capabilities.empty() && std::ranges::any_of(row.symptoms, [](auto& symptom) {
    return symptom.starts_with("cublas.");
  });
}

bool is_pinned(const TorchBuild& build, const PlanInput& input) {
  return input.torch && input.torch->covers(build.torch);
}

Fit fit_on(const Version& gpu, const TorchBuild& build, const PlanInput& input,
           const Tables& tables) {
  const PlatformBuild* own = input.windows || input.arm
                                 ? platform_row(tables, input.arm ? "aarch64" : "windows", build)
                                 : nullptr;
  return fit_of(tables, own != nullptr && !own->sass.empty() ? own->sass : build.sass, build.cuda,
                gpu);
}

// Whether the build, with the companions that it must bring, was published for the platform.
bool is_published(const TorchBuild& build, const PlanInput& here, const Tables& tables) {
  if (!here.other_platform.empty()) return false;
  if (here.arm) return platform_row(tables, "aarch64", build) != nullptr && !here.windows;
  if (!here.windows) return true;
  const bool alone =
      !takes_companion("torchvision", build, here) && !takes_companion("torchaudio", build, here);
  return platform_row(tables, "linux-only", build) == nullptr &&
         (alone || platform_row(tables, "linux-companions", build) == nullptr);
}

bool runs_on(const Version& gpu, const TorchBuild& build, bool strict, const PlanInput& input,
             const Tables& tables) {
  const auto fit = fit_on(gpu, build, input, tables);
  // Later cards get by on their elders' libraries; Turing on CUDA 9 does not.
  const bool gets_by =
      fit == Fit::LibrariesOlder && !strict && is_pinned(build, input) && gpu != version(7, 5);
  return (fit == Fit::Runs || gets_by) && std::ranges::none_of(tables.regressions, [&](auto& row) {
           return stops_most_jobs(row) && afflicts(row, build, {gpu});
         });
}

// PyTorch moved to manylinux_2_28 with the CUDA 12.6 build of 2.6.
bool suits_glibc(const TorchBuild& build, const Version& glibc) {
  return glibc >= version(2, 28) || (build.torch < version(2, 7) && build.cuda < version(12, 6));
}

std::vector<Constraint> constraints_of(const PlanInput& here, bool strict, const Tables& tables) {
  std::vector<Constraint> all;
  if (!here.other_platform.empty() || here.arm || here.windows) {
    const auto* const known = here.arm ? "Arm (aarch64)" : "Windows";
    all.push_back({verbatim(here.other_platform.empty() ? known : here.other_platform),
                   [&](auto& build) { return is_published(build, here, tables); }});
  }
  for (const auto& gpu : here.gpus) {
    all.push_back({tr("the sm_{0} GPU", packed(gpu)),
                   [&, strict](auto& build) { return runs_on(gpu, build, strict, here, tables); }});
  }
  if (const auto& driver = here.driver; driver.release || driver.max_cuda) {
    const auto name = driver.release ? driver.release->str() : "CUDA " + driver.max_cuda->str();
    all.push_back({tr("the driver ({0})", name), [&](auto& build) {
                     return driver_runs(tables, here.driver, build.cuda).value_or(true);
                   }});
  }
  if (here.glibc) {
    all.push_back({verbatim("glibc " + here.glibc->str()),
                   [&](auto& build) { return suits_glibc(build, *here.glibc); }});
  }
  if (here.installer.pypi_only) {
    all.push_back({verbatim("`--pypi-only`"),
                   [&](auto& build) { return build.pypi_default && !here.windows; }});
  }
  for (const auto& limit : here.limits) {
    if (limit.package != "torch" || limit.owner.empty()) continue;
    all.push_back({tr("{0} (it requires {1})", limit.owner, limit.words),
                   [&](auto& build) { return limit.range.allows(build.torch); }});
  }
  return all;
}

Builds offered_for(InstallGoal goal, const PlanInput& input, const Tables& tables) {
  Builds builds;
  for (const auto& build : tables.torch_builds) {
    const bool has_failed = input.installed && input.cuda_certain && build.torch == input.torch &&
                            build.cuda == input.cuda;
    const bool wanted = goal != InstallGoal::KnownGood ||
                        (input.known_good && input.known_good->covers(build.torch));
    // It needs a DLL that only Visual Studio has: https://github.com/pytorch/pytorch/issues/131662
    if (input.windows && build.torch.str() == "2.4.0") continue;
    if (build.offered && wanted && !has_failed && !has(input.unavailable, &build))
      builds.push_back(&build);
  }
  return builds;
}

Builds admitted(Builds builds, const std::vector<Constraint>& constraints) {
  for (const auto& constraint : constraints) {
    std::erase_if(builds, [&](auto* build) { return !constraint.admits(*build); });
  }
  return builds;
}

// Where the present build's libraries were found wanting, another that predates the card is too.
bool is_strict(InstallGoal goal, const PlanInput& input) {
  return goal == InstallGoal::KnownGood || input.libraries_older;
}

long series_number(const Version& torch) {
  constexpr long kSeriesOfTorch1 = 14;
  return (torch.major_part() - 1) * kSeriesOfTorch1 + torch.minor_part();
}

// Smaller is better, among the builds of one series.
auto rank_in_series(const TorchBuild& build, const PlanInput& here, const Tables& tables) {
  const bool predates = std::ranges::any_of(
      here.gpus, [&](auto& gpu) { return fit_on(gpu, build, here, tables) != Fit::Runs; });
  const bool defective = std::ranges::any_of(
      tables.regressions, [&](auto& row) { return afflicts(row, build, here.gpus); });
  // For an unknown GPU, a release's newer CUDA serves more cards than its PyPI default.
  const bool preferred = here.gpus.empty() ? build.cuda >= version(11, 1) : build.pypi_default;
  // An older CUDA asks less of the driver, but one that predates the card should do so least.
  const auto cuda = build.cuda.major_part() * 100 + build.cuda.minor_part();
  return std::tuple(predates, defective, -build.torch.parts[2], build.cuda != here.cuda, !preferred,
                    !build.pypi_default, predates ? -cuda : cuda);
}

bool keeps_python(const TorchBuild& build, const PlanInput& here, const Tables& tables) {
  return !here.python || python_for(build, here, tables) == here.python->series();
}

// Old research code breaks on a new torch, so the release changes as little as it can.
const TorchBuild* nearest(const Builds& builds, const PlanInput& here, const Tables& tables) {
  // With no version to stay near, an old CUDA still shows the code's age; otherwise go newest.
  const bool oldest_first =
      !here.torch && here.cuda && std::ranges::any_of(here.gpus, [&](auto& gpu) {
        const Architecture* architecture = find_architecture(tables, gpu);
        return architecture != nullptr && *here.cuda < architecture->first_cuda;
      });
  // Where torch is missing, the project's pin stands for it.
  auto aim = here.torch;
  for (const auto& limit : here.limits) {
    const auto* pin = limit.package == "torch" ? limit.range.exact() : nullptr;
    if (!aim && pin != nullptr) aim = pin->version;
  }
  const auto rank = [&](const TorchBuild& build) {
    const auto series = series_number(build.torch);
    const auto unpinned = oldest_first ? series : -series;
    const bool unwished = std::ranges::any_of(here.limits, [&](auto& limit) {
      return limit.package == "torch" && !limit.range.allows(build.torch);
    });
    return std::tuple(!aim && !keeps_python(build, here, tables), !is_pinned(build, here), unwished,
                      aim ? std::labs(series - series_number(*aim)) : unpinned);
  };
  const auto best = std::ranges::min_element(builds, [&](auto* a, auto* b) {
    if (const auto order = rank(*a) <=> rank(*b); order != 0) return order < 0;
    return rank_in_series(*a, here, tables) < rank_in_series(*b, here, tables);
  });
  return best == builds.end() ? nullptr : *best;
}

const TorchBuild* present_build(const PlanInput& here, const Tables& tables) {
  if (!here.torch || here.cpu_only || here.custom_build) return nullptr;
  auto builds = builds_of(tables, *here.torch);
  std::erase_if(builds, [&](auto* build) { return !is_published(*build, here, tables); });
  if (here.cuda_certain)
    std::erase_if(builds, [&](auto* build) { return build->cuda != here.cuda; });
  return nearest(builds, here, tables);
}

Text describe(const Constraint& constraint, const Builds& offered) {
  const auto builds = admitted(offered, {constraint});
  if (builds.empty()) return tr("{0} suits no build in the tables", constraint.name);
  const auto [least, most] = std::ranges::minmax_element(builds, {}, &TorchBuild::cuda);
  const auto span = [](const Version& from, const Version& to) {
    return from == to ? verbatim(from.str()) : tr("{0} to {1}", from.str(), to.str());
  };
  return tr("{0} admits builds among torch {1}, CUDA {2}", constraint.name,
            span(builds.front()->torch, builds.back()->torch), span((*least)->cuda, (*most)->cuda));
}

}  // namespace

const TorchBuild* choose_build(InstallGoal goal, const PlanInput& input, const Tables& tables) {
  if (goal == InstallGoal::Companions) return present_build(input, tables);
  // With nothing known of the machine, any choice would be a guess.
  const bool has_clue =
      input.knows_machine() || (input.torch && (input.cpu_only || !input.installed));
  if (goal == InstallGoal::RunsHere && !has_clue) return nullptr;
  return nearest(admitted(offered_for(goal, input, tables),
                          constraints_of(input, is_strict(goal, input), tables)),
                 input, tables);
}

const TorchBuild* newest_build(const PlanInput& input, const Tables& tables) {
  auto unpinned = input;
  unpinned.torch.reset();
  unpinned.cuda.reset();
  std::erase_if(unpinned.limits, [](const Limit& limit) { return limit.owner.empty(); });
  // The newest there is, even where it takes another Python.
  unpinned.python.reset();
  return choose_build(InstallGoal::RunsHere, unpinned, tables);
}

bool takes_companion(const std::string& package, const TorchBuild& build, const PlanInput& input) {
  if (package == "torchaudio") return input.uses(package) && build.torchaudio.length > 0;
  // Few logs list the packages, and most projects have torchvision.
  return input.uses(package) || !input.all_packages_known;
}

Version python_for(const TorchBuild& build, const PlanInput& input, const Tables& tables) {
  auto least = build.min_python;
  auto most = build.max_python;
  // A release may list a Python that PyPI has no wheel for.
  for (const auto& wheel : tables.pypi_builds) {
    const auto& companion = wheel.package == "torchvision" ? build.torchvision : build.torchaudio;
    const bool planned =
        wheel.package == "torch"
            ? wheel.release == build.torch
            : wheel.release == companion && takes_companion(wheel.package, build, input);
    if (!planned || wheel.max_python.length == 0) continue;
    least = std::max(least, wheel.min_python);
    most = std::min(most, wheel.max_python);
  }
  // A release's newest Python is often experimental.
  const auto mature = version(build.max_python.major_part(), build.max_python.minor_part() - 1);
  return std::clamp(input.better_python.value_or(input.python.value_or(mature)).series(), least,
                    most);
}

std::vector<Text> limits_of(const TorchBuild& build, const PlanInput& input, const Tables& tables) {
  std::vector<Text> limits;
  const auto cuda = "CUDA " + build.cuda.str();
  for (const auto& gpu : input.gpus) {
    if (fit_on(gpu, build, input, tables) != Fit::LibrariesOlder) continue;
    const auto card = "sm_" + packed(gpu);
    limits.push_back(
        tr("{0} predates {1}: torch's kernels run, but FFTs, kernels compiled at run time and new "
           "extensions can fail",
           cuda, card));
  }
  for (const auto& row : tables.regressions) {
    if (!afflicts(row, build, input.gpus)) continue;
    limits.push_back(tr("this build has a known defect: {0}", row.trigger));
  }
  return limits;
}

Conflict find_conflict(InstallGoal goal, const PlanInput& input, const Tables& tables) {
  const auto offered = offered_for(goal, input, tables);
  auto constraints = constraints_of(input, is_strict(goal, input), tables);
  if (offered.empty() || !admitted(offered, constraints).empty()) return {};
  // A constraint is part of the conflict only if the others admit some build without it.
  for (auto i = constraints.size(); i-- > 0;) {
    auto others = constraints;
    others.erase(others.begin() + static_cast<long>(i));
    if (admitted(offered, others).empty()) constraints = std::move(others);
  }
  Conflict conflict{mapped(constraints, [&](auto& one) { return describe(one, offered); })};
  auto upgraded = input;
  upgraded.driver = {std::nullopt, std::nullopt, input.windows};
  conflict.after_driver_upgrade = choose_build(goal, upgraded, tables);
  return conflict;
}

std::string name_of(const TorchBuild& build) {
  return "torch " + build.torch.str() + " (CUDA " + build.cuda.str() + ")";
}

}  // namespace cuwhy::inline plan_layer
