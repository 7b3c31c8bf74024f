#include "evidence/job_end.h"

#include <algorithm>

#include "base/regex.h"
#include "base/strings.h"
#include "live/assessment/assessment.h"

namespace cuwhy::inline evidence_layer {
namespace {

// torchrun gives its ranks 30 s to end, and they are busy as they do.
constexpr double kSecondsOfDying = 45;
constexpr double kLeastExplainedStall = 7;
constexpr double kLeastBareStall = 120;

std::string without_particulars(const std::string& message) {
  static const Regex particular(R"(0x[0-9a-fA-F]+|(?:/[\w.+-]+){2,}|\d+)");
  return particular.replace_all(message, "#");
}

// The signatures that the fatal error matched. How the process then ended counts only if nothing
// more is known, and that it failed never does: any two failures share that.
Strings errors_of(const Facts& facts) {
  Strings names;
  Strings endings;
  for (const auto& [name, values] : facts.by_name()) {
    const auto& fact = values.front();
    const bool vague = name == "launcher.failed"_fact || name == "generic.failure"_fact ||
                       name == "exit.failed"_fact || name == "exit.unstarted"_fact;
    if (fact.standing != Standing::Failure || fact.value != "true" || vague) continue;
    (name.starts_with("exit.") ? endings : names).push_back(name);
  }
  return names.empty() ? endings : names;
}

}  // namespace

bool shows_a_crash(const Incident& incident) {
  return incident.failure && std::ranges::any_of(incident.facts.by_name(), [](const auto& named) {
           const auto& [name, values] = named;
           return name == "failure.type"_fact ||
                  (name.starts_with("exit.") && values.front().standing == Standing::Failure);
         });
}

Text ending_in_words(const JobEnding& ending) {
  if (ending.signal == 0)
    return tr("the job ended with exit status {0}", std::to_string(ending.status));
  return tr("the job was killed by signal {0} ({1})", std::to_string(ending.signal),
            signal_name(ending.signal));
}

bool same_failure(const Incident& first, const Incident& second) {
  if (!first.failure || !second.failure) return false;
  const auto errors = errors_of(first.facts);
  const auto other_errors = errors_of(second.facts);
  if (!errors.empty() && !other_errors.empty() && !first.facts.known("failure.unrecognised") &&
      !second.facts.known("failure.unrecognised")) {
    // Releases add hints to a message, and each hint may match one more signature.
    return std::ranges::includes(errors, other_errors) ||
           std::ranges::includes(other_errors, errors);
  }
  return without_particulars(first.failure->origin.text) ==
         without_particulars(second.failure->origin.text);
}

const Stall* final_stall(const RunRecord& record) {
  const auto& [stall, ending] = std::tie(record.stall, record.ending);
  if (!stall || stall->ended_job) return stall ? &*stall : nullptr;
  const bool dying =
      ending && ending->interrupted_by != 0 && ending->seconds - stall->until < kSecondsOfDying;
  if ((stall->over && !dying) || record.oom_kills > 0U ||
      (ending && ending->status == 0 && ending->interrupted_by == 0)) {
    return nullptr;
  }
  const double least = assess(stall->sighting).hangs ? kLeastExplainedStall : kLeastBareStall;
  return stall->seconds() >= std::max(least, 2 * record.longest_earlier_stall) ? &*stall : nullptr;
}

std::string line_of_ended_stall(double seconds) {
  return "cuwhy: the job hangs, and was ended after " + duration_in_words(seconds) +
         " without progress\n";
}

}  // namespace cuwhy::inline evidence_layer
