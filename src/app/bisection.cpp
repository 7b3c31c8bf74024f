#include "app/bisection.h"

#include "app/built_in.h"
#include "base/error.h"
#include "platform/host.h"
#include "platform/shell_variables.h"
#include "trial/bisect/conclusion.h"

namespace cuwhy::inline app_layer {
namespace {

// A bare `python` must be that of the environment that --env names.
void activate(const bisect::Plan& plan) {
  if (!plan.request.machine.target.environment.empty()) {
    set_variable("PATH", ahead_of_variable("PATH", command_folders(plan.environment)).c_str());
  }
  const auto& program = plan.request.command.front();
  if (!find_program(program)) throw Error(tr("`{0}` is not a program that can be run", program));
}

std::vector<Log> unchanged_log(const bisect::Journal& journal, const LogReader::Listener& on_log) {
  if (!journal.baseline) return {};
  LogReader reader(built_in_knowledge());
  reader.set_listener(on_log);
  try {
    return reader.read_all({journal.baseline->log});
  } catch (const Error&) {
    return {};  // the job failed without a word
  }
}

}  // namespace

Bisection bisect_job(const bisect::Request& request, const BisectDialogue& dialogue) {
  const auto& knowledge = built_in_knowledge();
  const auto plan = bisect::plan_for(request, knowledge);
  activate(plan);
  bisect::Journal journal(plan);
  if (!dialogue.may_start(plan, journal)) throw Error(tr("nothing was downloaded or run"));
  const auto findings = search(plan, journal, knowledge, dialogue.on_progress);
  return {plan, findings, answer_to(evidence_of(plan, findings, knowledge.tables)),
          unchanged_log(journal, dialogue.on_log)};
}

}  // namespace cuwhy::inline app_layer
