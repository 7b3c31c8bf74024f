#include "plan/package_repair.h"

#include "base/regex.h"
#include "inspect/environment/installed.h"
#include "plan/project_pins.h"
#include "plan/release_choice.h"
#include "plan/torch_pins.h"

namespace cuwhy::inline plan_layer {
namespace {

std::optional<InstallGoal> goal_of(const Finding& cause, const Facts& facts,
                                   const PlanInput& here) {
  if (cause.repair == RepairKind::Release) {
    const auto choice = choose_release(facts, here);
    return choice && choice->pin == "torch" ? std::optional(InstallGoal::KnownGood) : std::nullopt;
  }
  for (const auto& fix : cause.fixes) {
    if (fix.install) return fix.install->goal;
  }
  const bool other_framework =
      facts.known("uses.tensorflow") || facts.known("uses.jax") || facts.known("uses.onnxruntime");
  if (cause.repair == RepairKind::TorchBuild && here.torch && here.knows_machine() &&
      !other_framework)
    return InstallGoal::RunsHere;
  if (cause.repair == RepairKind::MissingPackage && here.knows_machine() &&
      !facts.known("tool.isolated") &&
      std::ranges::count(here.missing, "torch", &MissingPackage::name) > 0) {
    return InstallGoal::RunsHere;
  }
  if (!here.installed && here.torch &&
      has(std::array{RepairKind::MatchingWheel, RepairKind::Numpy1}, cause.repair)) {
    return facts.known("requirements.no_release") ? InstallGoal::RunsHere : InstallGoal::Companions;
  }
  return std::nullopt;
}

// These facts come from installed metadata, never from a log. Even so, only a plain pin passes.
bool take_pins(Strings& pins, const Strings& names, const Facts& facts) {
  static const Regex plain(R"(^[A-Za-z0-9][\w.-]*(?:[=<>!]=*[\w.*+!]+,?)*$)");
  const auto before = pins.size();
  for (const auto& name : names) {
    for (const auto& fact : facts.all(name)) {
      if (plain.found_in(fact.value) && !has(pins, fact.value)) pins.push_back(fact.value);
    }
  }
  return pins.size() > before;
}

bool add_missing(PackageChange& change, const Facts& facts, const PlanInput& here) {
  if (facts.known("tool.isolated")) return false;
  const auto before = change.added.size() + change.retied.size();
  for (const auto& [module, package, wanted, pins] : here.missing) {
    if (wanted.empty() || here.uses(package) || (package == "triton" && here.windows)) continue;
    const bool first = &module == &here.missing.front().module;
    const bool from_address = std::ranges::any_of(pins, [](auto& pin) { return !pin.url.empty(); });
    if (follows_torch(package) && here.torch && !from_address) {
      change.retied.push_back(package);
    } else if ((first || !follows_torch(package)) && !has(change.added, wanted)) {
      change.added.push_back(wanted);
    }
  }
  if (change.added.size() + change.retied.size() == before) return false;
  change.added = change.added + here.alongside;
  return true;
}

// Code that is built against torch must see the installed one.
bool add_project(PackageChange& change, const Facts& facts, const PlanInput& here) {
  if (facts.known("module.unbuilt")) {
    change.added = {"--no-build-isolation", "-e", facts.value("module.unbuilt")};
  } else if (facts.known("module.project")) {
    change.added = {"-e", facts.value("module.project")};
  }
  // Its own list may ask for a torch that this GPU cannot run. What it lacks shows in the next run.
  if (!change.added.empty() && here.torch) change.added.insert(change.added.begin(), "--no-deps");
  return !change.added.empty();
}

// The table of builds has only those for CUDA.
bool add_cpu_companions(PackageChange& change, const PlanInput& here, const Tables& tables) {
  const auto builds = builds_of(tables, *here.torch);
  if (builds.empty() || here.installer.conda || !here.other_platform.empty()) return false;
  // On Arm, PyPI's own wheels were the CPU builds, and torch's index gave them no label.
  const bool unlabelled = here.installer.pypi_only || (here.arm && *here.torch < version(2, 11));
  const std::string label = unlabelled ? "" : "+cpu";
  change.variant = label.empty() ? "" : "cpu";
  change.added.push_back("torch==" + here.torch->str());
  const auto& build = *builds.front();
  if (here.uses("torchvision"))
    change.added.push_back("torchvision==" + build.torchvision.str() + label);
  if (here.uses("torchaudio"))
    change.added.push_back("torchaudio==" + build.torchaudio.str() + label);
  return true;
}

bool add_extensions(PackageChange& change, const Finding& cause, const PlanInput& here) {
  const auto before = change.retied.size();
  for (const auto& [name, release] : here.packages) {
    const auto folder = "/" + (name == "mmcv-full" ? "mmcv" : replace_all(name, "-", "_"));
    const bool named = std::any_of(cause.evidence.begin(), cause.evidence.end(), [&](auto& line) {
      return contains(line.source + line.text, folder);
    });
    if (named && follows_torch(name) && !name.starts_with("torchv")) change.retied.push_back(name);
  }
  return change.retied.size() > before;
}

bool add_reinstall(PackageChange& change, const Facts& facts) {
  const bool absent = take_pins(change.added, {"wheel.absent"_fact, "dll.mended_by"_fact}, facts);
  const bool damaged = take_pins(change.reinstalled,
                                 {"package.incomplete.pin"_fact, "package.shortened.pin"_fact,
                                  "wheel.emptied"_fact, "wheel.overwritten"_fact},
                                 facts);
  for (const auto& pin : change.added + change.reinstalled) {
    if (contains(pin, "+")) change.variant = pin.substr(pin.find('+') + 1);
  }
  return absent || damaged;
}

bool add_for_cause(PackageChange& change, const Finding& cause, const Facts& facts,
                   const PlanInput& here, const Tables& tables) {
  switch (cause.repair) {
    case RepairKind::MissingPackage:
      return add_missing(change, facts, here);
    case RepairKind::Project:
      return add_project(change, facts, here);
    case RepairKind::Release:
      if (const auto choice = choose_release(facts, here))
        change.added = Strings{choice->pin} + here.alongside;
      if (!change.added.empty()) take_pins(change.added, {"bisect.pins"_fact}, facts);
      return !change.added.empty();
    case RepairKind::Numpy1:
      // NumPy 1 has no wheels for Python 3.13.
      change.numpy_1 = !facts.known("npabi.older") && !facts.known("npabi.bounded") &&
                       here.python < version(3, 13);
      return change.numpy_1;
    case RepairKind::Companions:
      return facts.known("companion.other_torch") && here.cpu_only && here.torch
                 ? add_cpu_companions(change, here, tables)
                 : take_pins(change.added, {"triton.needed"_fact}, facts);
    case RepairKind::Extension:
      return add_extensions(change, cause, here);
    case RepairKind::Reinstall:
      return add_reinstall(change, facts);
    default:
      return false;
  }
}

Text summary_of(const PackageChange& change, const Installation& installation,
                const PlanInput& here) {
  Strings parts;
  if (const TorchBuild* build = change.build) {
    if (change.goal != InstallGoal::Companions || !here.installed) parts.push_back(name_of(*build));
    if (takes_companion("torchvision", *build, here))
      parts.push_back("torchvision " + build->torchvision.str());
    if (takes_companion("torchaudio", *build, here))
      parts.push_back("torchaudio " + build->torchaudio.str());
    if (installation.torch->changes_python)
      parts.push_back("Python " + installation.torch->python.str());
  }
  if (installation.numpy_1) parts.emplace_back("NumPy 1");
  parts = parts + change.added + change.reinstalled;
  std::erase_if(parts, [](auto& word) { return word.starts_with('-'); });
  for (const auto& tied : installation.tied) {
    if (tied.step || !tied.pin.empty()) parts.emplace_back(trim(tied.name + " " + tied.release));
  }
  return tr("install {0}", list_of(parts));
}

// A missing companion is installed as a repair of the companions is.
void adopt_missing(PackageChange& change, PlanInput& here, const Tables& tables) {
  for (const auto& name : Strings(change.retied)) {
    const auto missing = std::ranges::find(here.missing, name, &MissingPackage::name);
    const auto pins = missing != here.missing.end() ? missing->pins : std::vector<Pin>{};
    const auto* exact = pins.empty() ? nullptr : pins.front().range.exact();
    const bool companion = name == "torchvision" || name == "torchaudio";
    const auto release = exact != nullptr && !companion ? exact->bound.text : "";
    if (!here.packages.emplace(name, release).second) continue;
    // Before 2.0, the package named mmcv had no compiled code.
    const bool plain = name == "mmcv" && exact != nullptr && exact->version < version(2, 0);
    if (name == "triton" || name == "torchdata" || plain || (!companion && here.cpu_only)) {
      change.added.push_back(pins.empty() ? name : requirement_text(pins));
    } else if (companion && change.build == nullptr) {
      change.goal = InstallGoal::Companions;
      change.build = choose_build(change.goal, here, tables);
      // With torch pinned beside it, the installer finds the release that belongs.
      if (change.build == nullptr)
        change.added = change.added + Strings{name, "torch==" + here.torch->str()};
    }
  }
}

void add_alternatives(PackageRepair& repair, const PlanInput& here, const Tables& tables) {
  auto change = repair.change;
  if (!repair.blocked.empty() && repair.conflict.after_driver_upgrade != nullptr) {
    change.build = repair.conflict.after_driver_upgrade;
    repair.after_driver_upgrade = installation_for(change, here, tables);
  }
  if (repair.change.build == nullptr || change.goal != InstallGoal::RunsHere) return;
  change.build = newest_build(here, tables);
  if (change.build != nullptr && change.build->torch > repair.change.build->torch) {
    repair.newest = installation_for(change, here, tables);
  }
}

Fix fix_of(const Text& summary, const Installation& installation) {
  return {summary, installation.commands(), installation.torch};
}

std::string driver_for(const Installation& installation, const Tables& tables) {
  const bool windows = is_of_windows(installation.installer.shell);
  return least_driver(tables, installation.torch->build->cuda, windows).value_or(Version{}).str();
}

std::vector<Fix> fixes_of(const PackageRepair& repair, const Tables& tables) {
  std::vector<Fix> fixes{fix_of(repair.summary, repair.installation)};
  if (repair.newest) {
    const auto name = name_of(*repair.newest->torch->build);
    // The driver is often unknown, and then rules nothing out.
    const auto driver = driver_for(*repair.newest, tables);
    fixes.push_back(fix_of(tr("install {0}, the newest that fits; it takes driver {1} or later, "
                              "and old code may need more changes for it",
                              name, driver),
                           *repair.newest));
  }
  return fixes;
}

Fix last_resort(const Installation& installation, const Tables& tables) {
  const auto& build = *installation.torch->build;
  const auto driver = driver_for(installation, tables);
  // Without `install`, since this is no plan for the machine as it is.
  return {tr("have an administrator upgrade the driver to {0} or later, and to one that knows the "
             "GPU; then install {1}",
             driver, name_of(build)),
          installation.commands(), std::nullopt};
}

}  // namespace

PackageRepair plan_repair(const std::vector<Finding>& causes, const Facts& facts,
                          const PlanInput& input, const Tables& tables) {
  PackageRepair repair;
  auto& change = repair.change;
  auto here = input;
  std::optional<InstallGoal> goal;
  Strings by_torch;
  for (const auto& cause : causes) {
    const auto own = goal_of(cause, facts, here);
    if (const auto choice =
            cause.repair == RepairKind::Release ? choose_release(facts, here) : std::nullopt)
      repair.choice = *choice;
    if (own) by_torch.push_back(cause.id);
    // A new torch brings its own companions.
    if (own && (!goal || *own < *goal)) goal = own;
    if ((!own || cause.repair == RepairKind::Numpy1) &&
        add_for_cause(change, cause, facts, here, tables) && !own) {
      repair.causes.push_back(cause.id);
    }
  }
  if (goal) {
    change.goal = *goal;
    change.build = choose_build(*goal, here, tables);
    if (change.build == nullptr) repair.conflict = find_conflict(*goal, here, tables);
    auto& ids = change.build != nullptr ? repair.causes : repair.blocked;
    ids.insert(ids.begin(), by_torch.begin(), by_torch.end());
  }
  if (change.build != nullptr && change.goal != InstallGoal::Companions) {
    // They are the old torch's pins.
    std::erase_if(change.added, [](auto& pin) { return pin != package_in(pin) || pin == "torch"; });
    change.reinstalled.clear();
    change.variant.clear();
    repair.limits = limits_of(*change.build, here, tables);
  }
  adopt_missing(change, here, tables);
  if (!change.empty()) {
    repair.installation = installation_for(change, here, tables);
    repair.summary = summary_of(change, repair.installation, here);
  }
  if (repair.installation.steps.empty()) repair.causes.clear();
  add_alternatives(repair, here, tables);
  return repair;
}

std::vector<PlannedFixes> planned_fixes(const PackageRepair& repair, const Tables& tables) {
  std::vector<PlannedFixes> planned;
  for (const auto& id : repair.causes) planned.push_back({id, fixes_of(repair, tables)});
  for (const auto& id : repair.conflict.constraints.empty() ? Strings{} : repair.blocked) {
    planned.push_back({id, {}});
    if (repair.after_driver_upgrade)
      planned.back().fixes = {last_resort(*repair.after_driver_upgrade, tables)};
  }
  return planned;
}

}  // namespace cuwhy::inline plan_layer
