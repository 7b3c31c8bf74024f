#include "trial/apply/verify.h"

#include "base/scripts.h"
#include "evidence/gather.h"
#include "inspect/machine/findings.h"
#include "inspect/machine/machine.h"
#include "platform/files.h"
#include "platform/process.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {
namespace {

using State = Outcome::State;

// A first import from a network disk can take minutes.
constexpr std::chrono::seconds kImportLimit{600};

// The module of a tied package that loads its compiled code.
std::string compiled_module(const std::string& package) {
  if (package.starts_with("mmcv")) return "mmcv.ops";
  return package == "xformers" ? "xformers.ops:memory_efficient_attention"
                               : replace_all(package, "-", "_");
}

// A log may name anything, so its import is repeated only for a package that is imported anyway.
std::string failed_import(const std::string& statement, const Strings& modules) {
  const auto words = split(replace_all(statement, ", ", ","), ' ');
  if (words.size() < 2 || contains(statement, "__")) return "";
  const auto top = [](const std::string& name) { return name.substr(0, name.find_first_of(".:")); };
  if (std::ranges::none_of(modules, [&](auto& own) { return top(own) == top(words[1]); }))
    return "";
  return words[1] + (words.size() > 3 ? ":" + words[3] : "");
}

Strings modules_to_try(const FixPlan& fix_plan, const Environment& environment) {
  Strings modules;
  const auto add = [&](const std::string& name) {
    if (!name.empty() && !has(modules, name)) modules.push_back(name);
  };
  for (const auto* name : {"torch", "torchvision", "torchaudio", "numpy"}) {
    if (environment.package("torch") != nullptr && environment.package(name) != nullptr) add(name);
  }
  for (const auto& tied : fix_plan.repair.installation.tied) {
    if (tied.step || !tied.pin.empty()) add(compiled_module(tied.name));
  }
  if (has(fix_plan.repair.causes, "tool-not-installed"_cause)) {
    // A library's own message may spell the package as its makers do: "TensorBoard".
    const auto& name = fix_plan.failed_step.module;
    add(environment.folder_of(lower(name)) ? lower(name) : name);
  }
  add(failed_import(fix_plan.failed_step.statement, modules));
  return modules;
}

// Whether the trial went well.
bool report_trial(Outcome& outcome, const Strings& arguments, const Text& good, const Text& bad) {
  // From the root folder, so that no file of the project's is imported in a package's place.
  const auto tried = capture({.arguments = arguments, .folder = "/"}, kImportLimit);
  const auto words = split(trim(tried.ok() ? tried.output : tried.errors), '\n').back();
  outcome.details.push_back({tried.ok() ? good : bad, verbatim(clip(words, 300))});
  return tried.ok();
}

// Not every command knows --help, so only a traceback counts against it.
bool report_command(Outcome& outcome, const Environment& environment, const std::string& name) {
  auto program = find_program(name, command_folders(environment)).value_or(name);
  if (!program.is_absolute()) program = find_program(name).value_or(program);
  const auto tried = capture({.arguments = {program, "--help"}, .folder = "/"}, kImportLimit);
  const bool starts =
      program.has_parent_path() && !contains(tried.errors, "Traceback (most recent");
  outcome.details.push_back(
      {verbatim(name),
       starts ? tr("starts")
              : tr("does not start: {0}", clip(split(trim(tried.errors), '\n').back(), 300))});
  return starts;
}

// Whether the trials meet the fault that a cause stands for.
bool is_tried(const Cause& cause, const FixPlan& fix_plan, bool on_gpu) {
  if (cause.shown_by == ShownBy::Import) return true;
  if (cause.shown_by == ShownBy::Job) return false;
  return on_gpu || (cause.shown_by == ShownBy::Loader && !fix_plan.from_logs);
}

Outcome edits_alone(const FixPlan& fix_plan) {
  if (fix_plan.requirement_edits.empty()) {
    return {State::Applied, tr("the source is patched; run the job again to see whether it works")};
  }
  return {State::Applied,
          tr("the file is edited and passes `cuwhy check -r`; nothing is installed yet")};
}

}  // namespace

Strings faults_at(const std::string& environment, Target target, const Knowledge& knowledge) {
  target.environment = environment;
  target.python.clear();
  return mapped(diagnose(gather({.target = target}, knowledge), knowledge).causes, &Finding::id);
}

Outcome verify(const FixPlan& fix_plan, const std::string& python, const Strings& faults_before,
               const Knowledge& knowledge) {
  if (python.empty()) return edits_alone(fix_plan);
  const auto& repair = fix_plan.repair;
  const auto environment = find_environment(python);
  Strings remaining;
  Strings unrelated;
  for (const auto& id : faults_at(python, fix_plan.target, knowledge)) {
    // A log's missing tool and an absent torch share one id.
    const bool ours =
        has(repair.causes, id) && (id != "tool-not-installed"_cause || !fix_plan.from_logs);
    const bool lacks_torch =
        id == "tool-not-installed"_cause && environment.package("torch") == nullptr;
    (ours || !has(faults_before, id) ? remaining : unrelated)
        .push_back(lacks_torch ? id + " (torch)" : id);
  }
  Outcome outcome{State::Verified, tr("the repair is applied and verified")};
  outcome.details.push_back({verbatim("check"), remaining.empty()
                                                    ? tr("finds none of the repaired faults")
                                                    : tr("finds {0}", join(remaining, ", "))});
  if (!unrelated.empty()) {
    outcome.details.push_back(
        {tr("as before"), tr("{0}: see `cuwhy check`", join(unrelated, ", "))});
  }
  const auto& target = fix_plan.target;
  // A CPU build that was left as it is has no use for the GPU.
  const bool stays_on_cpu = fix_plan.input.cpu_only && repair.change.build == nullptr;
  const bool on_gpu = (target.gpu + target.driver + target.snapshot).empty() && !stays_on_cpu &&
                      environment.package("torch") != nullptr && shows_gpu(read_machine());
  bool works = remaining.empty();
  if (auto modules = modules_to_try(fix_plan, environment); !modules.empty()) {
    if (on_gpu) modules.emplace_back("cuda");
    const std::string script(python_scripts().at("trial/apply/try_imports.py"));
    works = report_trial(outcome, Strings{environment.executable, "-c", script} + modules,
                         tr("imported"), tr("import failed")) &&
            works;
  }
  if (!fix_plan.failed_step.command.empty() && has(repair.causes, "tool-not-installed"_cause))
    works = report_command(outcome, environment, fix_plan.failed_step.command) && works;
  for (const auto& tied : repair.installation.tied) {
    if (tied.rebuild.empty()) continue;
    works = false;
    outcome.details.push_back(
        {verbatim(tied.name), tr("must still be built again, as shown above")});
  }
  if (works && std::ranges::any_of(repair.causes, [&](auto& cause) {
        return !is_tried(*find_by_id(knowledge.causes, cause), fix_plan, on_gpu);
      })) {
    outcome.state = State::Applied;
    outcome.headline =
        tr("the repair is applied and passes `cuwhy check`, but what failed could not be tried "
           "here: run the job again to see whether it works");
  }
  if (works) return outcome;
  outcome.state = State::Unverified;
  outcome.headline = tr("the repair is applied, but the environment is not sound yet");
  return outcome;
}

}  // namespace cuwhy::inline trial_layer
