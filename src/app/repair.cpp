#include "app/repair.h"

#include <ranges>

#include "app/built_in.h"
#include "base/error.h"
#include "evidence/ask_releases.h"
#include "evidence/other_imports.h"
#include "facts/named_facts.h"
#include "inspect/environment/whereabouts.h"
#include "inspect/requirements/reading.h"
#include "plan/missing_packages.h"
#include "plan/wheelless_pins.h"
#include "platform/files.h"
#include "trial/apply/apply.h"
#include "trial/apply/neighbours.h"
#include "trial/apply/setup_mark.h"
#include "trial/apply/undo.h"

namespace cuwhy::inline app_layer {

void look_further(Evidence& evidence, const FixRequest& request, const Progress& progress) {
  if (evidence.inspection && !request.target.requirements.empty())
    return add_wheelless_pins(*evidence.inspection, request, built_in_knowledge().tables);
  auto& facts = evidence.incident.facts;
  const auto environment =
      evidence.incident.failure ? environment_of_log(facts, evidence.target) : std::nullopt;
  if (!environment) return;
  const auto project = project_of(facts, request.target.project).value_or(files::tidy("."));
  add_failed_release(facts);
  add_other_missing_imports(facts, *environment, project);
  const auto missing =
      missing_packages(facts, read_declarations(project), {}, built_in_knowledge().tables);
  if (facts.known("missing.name") && !missing.front().pins.empty())
    facts.add("missing.declared", {"true", missing.front().pins.front().origin});
  if (request.offline) return;
  PackageIndex index(index_settings(*environment, project, request.wheel_folder));
  ask_releases(evidence.incident, *environment, project, index, built_in_knowledge().tables,
               progress);
}

FixPlan fix_plan_for(FixRequest request, const Evidence& evidence) {
  const auto& knowledge = built_in_knowledge();
  std::optional<FixPlan> unresolved;
  while (true) {
    auto fix_plan = plan_fix(request, evidence, knowledge);
    const auto& repair = fix_plan.repair;
    if (!fix_plan.can_be_applied() && unresolved) return *unresolved;
    // To resolve a folder or a repository, an installer runs its setup.py.
    const bool runs_code = std::ranges::any_of(
        repair.change.added, [](auto& word) { return word == "-e" || contains(word, "@"); });
    const bool adds_beside_torch = fix_plan.input.torch && fix_plan.from_logs &&
                                   !fix_plan.input.missing.empty() && repair.change.retied.empty();
    if ((repair.choice.pin.empty() && !adds_beside_torch) || repair.installation.steps.empty() ||
        repair.installation.torch || repair.installation.new_environment || !fix_plan.environment ||
        runs_code || request.offline) {
      return fix_plan;
    }
    const auto words = words_for_neighbours(fix_plan);
    if (!words && repair.choice.pin.empty()) return fix_plan;
    auto settled = request;
    settled.alongside = words ? *words : words_to_hold(fix_plan);
    auto plan = settled.alongside.empty() ? fix_plan : plan_fix(settled, evidence, knowledge);
    if (words) return plan;
    // Sources may be built only with leave, so the dry run of --apply must decide.
    plan.notes.push_back(
        tr("the installer could not resolve this from wheels alone, so it may have to build from "
           "source"));
    if (repair.choice.pin == fix_plan.answer.facts.value("drift.pin") &&
        !fix_plan.answer.facts.known("drift.has_wheel"))
      return plan;
    request.spent.push_back(fix_plan.key());
    if (!unresolved) unresolved = std::move(plan);
  }
}

std::optional<FixPlan> fix_plan_after(const Outcome& failed, const FixRequest& request,
                                      const Progress& progress) {
  if (trim(failed.installer_output).empty() || failed.state == Outcome::State::Interrupted)
    return std::nullopt;
  auto target = request.target;
  target.requirements.clear();
  auto evidence =
      evidence_for({.target = target,
                    .text = [&] { return without_credentials(failed.installer_output); },
                    .from_active_environment = true});
  look_further(evidence, request, progress);
  auto fix_plan = fix_plan_for(request, evidence);
  return fix_plan.answer.causes.empty() ? std::nullopt : std::optional(std::move(fix_plan));
}

Outcome carry_out(const FixRequest& request, const FixPlan& fix_plan, bool may_change_system,
                  const Consent<FixPlan>& consent) {
  auto refusal = refusal_of(fix_plan, may_change_system);
  if (!refusal) refusal = consent(fix_plan);
  auto outcome = refusal ? *refusal : apply(fix_plan, built_in_knowledge());
  if (const auto next = fix_plan_after(outcome, request, [](auto&) {})) {
    const auto& cause = next->answer.causes.front();
    outcome.details.push_back({next->answer.verdict == Verdict::Diagnosed
                                   ? tr("cause")
                                   : tr("likeliest cause, not settled"),
                               cause.summary});
    for (const auto& fix : cause.fixes | std::views::take(1)) {
      outcome.details.push_back({tr("fix"), fix.summary});
      for (const auto& command : fix.commands) outcome.details.push_back({{}, verbatim(command)});
    }
  }
  return outcome;
}

Outcome undo_latest(const FixRequest& request, const Consent<std::vector<UndoRecord>>& consent) {
  const auto& target = request.target;
  const auto named =
      target.environment.empty() ? "" : find_environment(target.environment).prefix.string();
  const bool for_files = !target.project.empty() || !target.requirements.empty();
  const auto active = for_files ? std::nullopt : active_environment();
  const auto beside_file = fs::path(target.requirements).parent_path() / ".";
  const auto record = latest_record(named, active ? active->prefix : "",
                                    target.project.empty() ? beside_file.string() : target.project);
  if (!record)
    throw Error(
        tr("there is no repair to undo here; name its place with --env DIR or --project DIR"));
  auto records = record->series.empty() ? std::vector{*record} : records_of_series(record->series);
  if (mark_of(records.back().created)) records = {fold_setup(record->series)};
  if (const auto refusal = consent(records)) return *refusal;
  Outcome whole;
  for (const auto& each : records) {
    auto outcome = undo(each);
    outcome.details.insert(outcome.details.begin(), whole.details.begin(), whole.details.end());
    whole = std::move(outcome);
    if (whole.state != Outcome::State::Undone) break;
  }
  return whole;
}

}  // namespace cuwhy::inline app_layer
