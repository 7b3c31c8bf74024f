#include "app/setup.h"

#include "base/error.h"
#include "cli/repairing.h"
#include "cli/reporting.h"
#include "platform/files.h"
#include "platform/supervisor.h"
#include "render/setup_report.h"

namespace cuwhy::inline cli_layer {
namespace {

struct SetupOptions : FixOptions {
  std::string folder;
  bool newest = false;
};

// The job runs in the project's folder, and the user's paths are meant from where they stand.
void enter_project(SetupOptions& options) {
  auto& request = options.fix;
  const auto folder = files::tidy(options.folder.empty() ? "." : options.folder);
  if (!files::is_folder(folder)) throw Error(tr("`{0}` is not a folder", options.folder));
  for (auto* path : {&request.new_environment, &request.wheel_folder, &request.target.snapshot,
                     &options.report}) {
    if (!path->empty()) *path = files::tidy(*path);
  }
  for (auto& word : options.command) {
    if (files::has_folder(word) && files::present(word) && !files::present(folder / word))
      word = files::tidy(word);
  }
  fs::current_path(folder);
  const auto& words = options.command;
  if (words.size() > 1 && words[1].ends_with(".py") && !files::present(words[1]))
    throw Error(tr("the project has no script `{0}`", words[1]));
}

int setup(SetupOptions options, const OutputOptions& output) {
  if (!options.fix.target.environment.empty())
    throw Error(
        tr("`setup` makes a new environment: name its folder with `--new-env DIR`, or repair an "
           "old one with `cuwhy fix`"));
  check_rerun_limit(options.rerun_limit);
  enter_project(options);
  if (options.undo) {
    options.fix.target.project = ".";
    return take_back(options, output);
  }
  auto file =
      open_report(options.report, files_named_by(options.command), options.fix.target, output);
  prepare_to_supervise();
  const auto language = output.style.language;
  const auto show_and_ask = [&](const SetupPlan& plan, const std::vector<Text>& first_steps) {
    auto page = options.yes && !first_steps.empty() ? Document(output.style)
                                                    : setup_plan_document(plan, output.style);
    for (const auto& step : first_steps) page.say(tr("first"), step);
    if (!output.json) print(as_text(page));
    if (output.json && !options.yes) tell(as_text(page));
    return ask(options, language);
  };
  const auto result = set_up(options, options.newest,
                             {loop_dialogue(options, output, file), show_and_ask,
                              [&](const SetupPlan& plan) { return show_and_ask(plan, {}); }});

  const auto& [plan, outcome, trouble] = result;
  const Answer* answer = trouble ? &trouble->fix_plan.answer : nullptr;
  const auto diagnosis = [&](Style style) {
    return result.trouble && result.trouble->fix_plan.answer.found_trouble()
               ? fix_plan_document(result.trouble->fix_plan, false, style)
               : Document(style);
  };
  if (!output.json && trouble && outcome.state == Outcome::State::Unverified)
    print("\n" + as_text(diagnosis(output.style)));
  const int status = conclude(outcome, setup_as_json(plan, outcome, answer, language), output,
                              setup_outcome_document);

  const Answer no_answer;
  const auto document = [&](Style style) {
    auto page = result.plan ? setup_plan_document(*result.plan, style) : Document(style);
    page.append(diagnosis(style));
    page.append(setup_outcome_document(result.outcome, style));
    return page;
  };
  const auto json = [&](Language in) {
    return setup_as_json(result.plan, result.outcome, answer, in);
  };
  write_report(file, {.command = "setup", .answer = answer != nullptr ? answer : &no_answer},
               {document, json}, output);
  // A job that waits for its data has not been seen to work.
  return outcome.state == Outcome::State::Applied ? kFaultFound : status;
}

}  // namespace

Subcommand setup_command() {
  auto options = std::make_shared<SetupOptions>();
  return {"setup",
          tr("Make a new environment in which a cloned project runs on this GPU, and try `-- "
             "COMMAND` in it"),
          with_target_flags(
              options->fix.target,
              with_repair_flags(
                  *options,
                  {{"folder,--project", &options->folder,
                    tr("The project's folder (default: this one)")},
                   {"--new-env", &options->fix.new_environment,
                    tr("The folder of the new environment (default: .venv in the project)")},
                   {"--newest", &options->newest,
                    tr("Take today's releases, and patch the project for them")},
                   {"--undo", &options->undo, tr("Take back the last setup of this project")}})),
          [options](const OutputOptions& output) { return setup(*options, output); },
          &options->command};
}

}  // namespace cuwhy::inline cli_layer
