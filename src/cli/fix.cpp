#include "app/repair_loop.h"
#include "base/error.h"
#include "cli/repairing.h"
#include "cli/reporting.h"
#include "platform/terminal.h"
#include "render/fix_report.h"

namespace cuwhy::inline cli_layer {
namespace {

Evidence evidence_to_repair(const FixOptions& options, ReportFile& file) {
  const auto& target = options.fix.target;
  if (!options.logs.empty() && !target.requirements.empty())
    throw Error(tr("fix takes logs or -r FILE, not both"));
  return evidence_for({.target = target,
                       .logs = options.logs,
                       .tried = options.tried,
                       .from_active_environment = true,
                       .on_log = file.listener()});
}

void report_on(const FixPlan& fix_plan, const std::optional<Outcome>& outcome,
               const Evidence& evidence, ReportFile& file, const OutputOptions& output) {
  Report report{.command = "fix",
                .answer = &fix_plan.answer,
                .hosts = evidence.hosts,
                .installed = versions_in(fix_plan.input)};
  if (fix_plan.from_logs) report.logs = &evidence.logs;
  const auto document = [&](Style style) {
    auto page = fix_plan_document(fix_plan, false, style);
    if (outcome) page.append(outcome_document(*outcome, style));
    return page;
  };
  const auto json = [&](Language language) {
    return fix_plan_as_json(fix_plan, outcome, language);
  };
  write_report(file, std::move(report), {document, json}, output);
}

int fix_job(const FixOptions& options, const OutputOptions& output) {
  if (options.undo || !options.logs.empty() || !options.fix.target.requirements.empty())
    throw Error(tr("a command after -- does not go with logs, -r or --undo"));
  check_rerun_limit(options.rerun_limit);
  const auto language = output.style.language;
  if (options.apply && !options.yes && !input_is_terminal())
    throw Error(tr("there is no terminal to ask at: add `--yes`; nothing was changed"));
  auto file =
      open_report(options.report, files_named_by(options.command), options.fix.target, output);
  prepare_to_supervise();
  const auto result = repair_until_it_runs(options, loop_dialogue(options, output, file));
  const auto& [evidence, fix_plan, outcome] =
      std::tie(result.evidence, result.fix_plan, result.outcome);
  const bool gave_up = !outcome || outcome->state == Outcome::State::Unverified;
  if (!output.json && gave_up && fix_plan.answer.found_trouble())
    print("\n" + as_text(fix_plan_document(fix_plan, !options.apply, output.style)) +
          reasons_for(fix_plan.answer, output));
  const auto json = fix_plan_as_json(fix_plan, outcome, language);
  if (!outcome && output.json) print(json);
  const int status = outcome ? conclude(*outcome, json, output) : kFaultFound;
  report_on(fix_plan, outcome, evidence, file, output);
  return status;
}

int fix(FixOptions options, const OutputOptions& output) {
  if (!options.command.empty()) return fix_job(options, output);
  find_requirements_file(options.fix.target, output);
  if (options.undo && !options.report.empty()) throw Error(tr("--report does not go with --undo"));
  if (options.undo) return take_back(options, output);
  const auto language = output.style.language;
  auto file = open_report(options.report, options.logs, options.fix.target, output);
  auto evidence = evidence_to_repair(options, file);
  look_further(evidence, options.fix, progress_for(output));
  const auto fix_plan = fix_plan_for(options.fix, evidence);
  const auto text = as_text(fix_plan_document(fix_plan, !options.apply, output.style));
  if (!output.json) print(text + reasons_for(fix_plan.answer, output));
  if (!options.apply || !fix_plan.can_be_applied()) {
    if (output.json) print(fix_plan_as_json(fix_plan, std::nullopt, language));
    if (!output.json && !file.wanted()) print(offer_of_report(fix_plan.answer, "", output.style));
    report_on(fix_plan, std::nullopt, evidence, file, output);
    if (!fix_plan.answer.found_trouble()) return kNothingWrong;
    if (options.apply) {
      tell(tr("\ncuwhy cannot carry out a repair of this; nothing was changed\n").in(language));
    }
    return kFaultFound;
  }
  if (output.json && !options.yes) tell(text);
  const auto outcome = carry_out(options.fix, fix_plan, options.may_change_system,
                                 [&](auto&) { return ask(options, language); });
  const int status = conclude(outcome, fix_plan_as_json(fix_plan, outcome, language), output);
  report_on(fix_plan, outcome, evidence, file, output);
  return status;
}

}  // namespace

Subcommand fix_command() {
  auto options = std::make_shared<FixOptions>();
  auto& request = options->fix;
  return {
      "fix",
      tr("Plan the smallest repair, and with --apply carry it out; with `-- COMMAND`, until that "
         "job runs"),
      with_target_flags(
          request.target,
          with_repair_flags(
              *options,
              {{"logs", &options->logs,
                tr("Logs to repair the failure of; without any, what `check` finds is repaired")},
               requirements_flag(request.target),
               {"--project", &request.target.project,
                tr("The project's folder, whose source is scanned and patched")},
               {"--apply", &options->apply, tr("Carry out the plan, then verify it")},
               {.names = "--undo",
                .value = &options->undo,
                .help = tr("Restore what the last --apply changed"),
                .excludes = "--apply"},
               {"--system", &options->may_change_system,
                tr("Allow a change to a system Python, as on Colab or in a container")},
               {"--new-env", &request.new_environment,
                tr("Make a repaired environment in this folder, and leave the old one")}})),
      [options](const OutputOptions& output) { return fix(*options, output); }, &options->command};
}

}  // namespace cuwhy::inline cli_layer
