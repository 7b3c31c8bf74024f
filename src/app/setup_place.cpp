#include "app/setup_place.h"

#include "base/digest.h"
#include "base/error.h"
#include "platform/files.h"
#include "trial/run/command_secrets.h"

namespace cuwhy::inline app_layer {
namespace {

std::string in_users_shell(const SetupPlan& plan, const Strings& words) {
  return shell_line(words, plan.input.installer.shell);
}

}  // namespace

bool is_taken(const fs::path& folder) {
  return files::present(folder) && !mark_of(folder) &&
         (!files::is_folder(folder) || !files::names_in(folder).empty());
}

fs::path place_for_environment(const FixRequest& request) {
  for (const auto& name : request.new_environment.empty() ? Strings{".venv", ".venv-cuwhy"}
                                                          : Strings{request.new_environment}) {
    // On a cluster it is often a link to another disk. The link is the user's, and stays.
    const auto folder = files::tidy(name);
    if (!is_taken(name))
      return fs::is_symlink(folder) ? files::tidy(folder.parent_path() / fs::read_symlink(folder))
                                    : folder;
  }
  throw Error(tr("{0} exists already; name another folder with `--new-env DIR`",
                 request.new_environment.empty() ? ".venv-cuwhy" : request.new_environment));
}

std::string digest_of_pins() {
  Strings lines;
  for (const auto& part : read_declarations(".").parts) {
    for (const auto& pin : part.pins) lines.push_back(pin.name + pin.range.str() + pin.url);
  }
  return digest(lines);
}

std::string target_in_words(const SetupPlan& plan) {
  auto words = mapped(plan.input.gpus, [](auto& gpu) { return "sm_" + packed(gpu); });
  if (plan.input.python) words.push_back("Python " + plan.input.python->series().str());
  if (plan.newest) words.emplace_back("--newest");
  return join(words, ", ");
}

std::string place_of(const SetupPlan& plan) {
  const auto inside = plan.environment.lexically_relative(files::tidy(".")).string();
  return inside.starts_with("..") ? plan.environment.string() : inside;
}

Detail way_back(const SetupPlan& plan) {
  return {tr("to go back"), verbatim(in_users_shell(
                                plan, {"cuwhy", "fix", "--undo", "--project", files::tidy(".")}))};
}

Outcome already_made(const SetupPlan& plan, const SetupMark& mark, const Strings& command) {
  // On a login node, a later run may name no GPU.
  if (const auto target = target_in_words(plan); !target.empty() && target != mark.target) {
    return {Outcome::State::Unchanged,
            tr("{0} was set up for something else, and is left as it is; name another folder "
               "with `--new-env DIR`",
               place_of(plan)),
            {{tr("it has"), verbatim(mark.summary)}, way_back(plan)}};
  }
  const auto job =
      command.empty() ? Strings{"python", "train.py"} : CommandSecrets(command).command();
  Outcome outcome{
      Outcome::State::Unverified,
      {},
      {{tr("it has"), verbatim(mark.summary)},
       {tr("to try a job"),
        verbatim(in_users_shell(
            plan, Strings{"cuwhy", "fix", "--apply", "--env", plan.environment, "--"} + job))},
       way_back(plan)}};
  if (!mark.pins.empty() && mark.pins != digest_of_pins()) {
    outcome.headline =
        tr("the project's requirements have changed since {0} was set up; nothing was changed, "
           "so undo it and set it up again",
           place_of(plan));
  } else if (!command.empty() && mark.command != digest(CommandSecrets(command).command())) {
    outcome.headline =
        tr("{0} is set up already, though this command was not tried in it; nothing was changed",
           place_of(plan));
  } else if (!mark.works) {
    outcome.headline =
        tr("{0} is set up already, though the job did not run to its end then; nothing was changed",
           place_of(plan));
  } else {
    outcome.state = Outcome::State::Verified;
    outcome.headline = tr("{0} is set up already; nothing was changed", place_of(plan));
  }
  return outcome;
}

}  // namespace cuwhy::inline app_layer
