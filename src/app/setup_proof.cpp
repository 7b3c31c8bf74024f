#include "app/setup_proof.h"

#include "base/scripts.h"
#include "facts/absent_name.h"
#include "platform/files.h"
#include "platform/output_file.h"
#include "platform/process.h"

namespace cuwhy::inline app_layer {
namespace {

// Long enough for most jobs to have loaded their data and taken a step.
constexpr double kSecondsToStart = 120;

// Those of the job, between the lines that cuwhy adds to a log.
std::string last_words_in(const std::string& log) {
  constexpr std::size_t kShortLog = std::size_t{1} << 20U;
  const auto text = files::head(log, kShortLog);
  const auto lines = filtered(split(text, '\n'), [](auto& line) {
    return !trim(line).empty() && !line.starts_with("cuwhy: the job");
  });
  return lines.size() > 1 && text.size() < kShortLog ? clip(lines.back(), 200) : "";
}

class Prover {
 public:
  Prover(const SetupPlan& plan, const LoopRequest& request, const LoopDialogue& dialogue)
      : plan_(&plan), request_(&request), dialogue_(&dialogue) {}

  Proof run() {
    const bool imports = try_imports();
    const bool kernel = proof_.stop || try_kernel();
    proof_.works = imports && kernel;
    if (proof_.stop || request_->command.empty() || lacks_a_module()) return std::move(proof_);
    // The job has the last word, since its imports may depend on its arguments.
    const auto before = proof_.rows.size();
    proof_.works = try_job() && kernel;
    if (!imports && entry_is_commands()) {
      const auto earlier = proof_.rows.begin() + static_cast<long>(before);
      proof_.rows.erase(
          std::remove_if(proof_.rows.begin(), earlier,
                         [&](auto& row) { return kernel && row.label == tr("left"); }),
          earlier);
    }
    return std::move(proof_);
  }

 private:
  [[nodiscard]] std::string name_of_entry(const fs::path& script) const {
    return script.lexically_relative(plan_->project.folder);
  }

  // A command that names no script of the project's, such as `make`, is tried whatever the others
  // do.
  [[nodiscard]] bool entry_is_commands() const { return plan_->project.entries.size() == 1; }

  // The job would then only fail in the same way, and have the same repairs tried again.
  [[nodiscard]] bool lacks_a_module() const {
    if (!proof_.last || proof_.last->works || !entry_is_commands()) return false;
    const auto& facts = proof_.last->fix_plan.answer.facts;
    const auto sites = call_sites(facts);
    return facts.known("missing.name") ||
           (!sites.empty() && !sites.front().installed_path().empty());
  }

  bool loop(const LoopRequest& request) {
    auto& result = proof_.last.emplace(repair_until_it_runs(request, *dialogue_));
    append(proof_.rows, result.changes);
    const auto state = result.outcome ? result.outcome->state : Outcome::State::Unverified;
    if (state != Outcome::State::Verified && state != Outcome::State::Unverified)
      proof_.stop = result.outcome;
    return result.works;
  }

  // What stopped the last trial.
  Text obstacle() {
    const auto& result = *proof_.last;
    const auto& answer = result.fix_plan.answer;
    const auto cause = answer.causes.empty() ? "" : answer.causes.front().id;
    proof_.waits_for_user = true;
    if (answer.facts.known("file.missing") && answer.verdict != Verdict::Diagnosed)
      return tr("it stops at {0}, which does not exist", answer.facts.value("file.missing"));
    if (!plan_->gpu_is_here &&
        has(Strings{"no-nvidia-gpu"_cause, "driver-missing"_cause, "gpu-not-exposed"_cause}, cause))
      return tr("it stops where it needs the GPU, which is not on this machine");
    proof_.waits_for_user = cause == "model-download-failed"_cause;
    const auto& run = result.last_run;
    if (run.ending.stopped && result.outcome) return result.outcome->headline;
    const auto& failure = run.incident.failure;
    if (failure && !failure->origin.text.starts_with("cuwhy: "))
      return verbatim(clip(failure->origin.text, 200));
    return with_detail(tr("it exited with status {0}", std::to_string(run.ending.status)),
                       last_words_in(run.log));
  }

  bool try_imports() {
    auto scripts = plan_->project.entries;
    if (scripts.empty())
      proof_.rows.push_back(
          {tr("not tried"),
           tr("no script was found to start; name one, as in `cuwhy setup -- python train.py`")});
    const ScratchFolder scratch;
    // In a folder of this name, its frames in a traceback are not taken for the user's code.
    const auto program = scratch.path() / "site-packages/cuwhy_imports.py";
    replace_file(program, python_scripts().at("trial/setup/entry_imports.py"));
    auto request = *request_;
    // Python's compiled files then last, which saves seconds at every later start.
    request.shared = {plan_->environment};
    std::optional<LoopResult> first_failure;
    std::vector<Detail> failed;
    while (!scripts.empty()) {
      const auto names = mapped(scripts, [&](auto& script) { return name_of_entry(script); });
      request.command = Strings{"python", program} + names;
      request.trial_name = tr("the imports of {0}", list_of(names));
      if (loop(request)) {
        proof_.rows.push_back({tr("imports"), tr("all succeed in {0}", list_of(names))});
        break;
      }
      if (proof_.stop) return false;
      const auto sites = call_sites(proof_.last->last_run.incident.facts);
      auto culprit = std::ranges::find_if(scripts, [&](auto& script) {
        return std::ranges::any_of(sites,
                                   [&](auto& site) { return files::same(site.path, script); });
      });
      if (culprit == scripts.end()) culprit = scripts.begin();
      failed.push_back({tr("left"), tr("{0} does not finish its imports: {1}",
                                       name_of_entry(*culprit), obstacle())});
      if (!first_failure) first_failure = proof_.last;
      scripts.erase(culprit);
    }
    append(proof_.rows, failed);
    if (first_failure) proof_.last = first_failure;
    proof_.waits_for_user = proof_.waits_for_user && failed.size() == 1;
    return failed.empty() && !plan_->project.entries.empty();
  }

  bool try_kernel() {
    if (!plan_->has_torch()) return true;
    if (!plan_->gpu_is_here) {
      proof_.rows.push_back(
          {tr("not tried"), tr("no kernel was run, since the GPU is not on this machine")});
      return true;
    }
    const std::string script(python_scripts().at("trial/apply/try_imports.py"));
    const auto tried =
        capture({.arguments = {python_in(plan_->environment), "-c", script, "torch", "cuda"},
                 .folder = "/"},
                std::chrono::minutes(10));
    const auto words =
        clip(split(trim(tried.ok() ? tried.output : tried.errors), '\n').back(), 300);
    proof_.rows.push_back(
        tried.ok()
            ? Detail{tr("GPU"), verbatim(words)}
            : Detail{tr("left"),
                     tr("a kernel failed on the GPU ({0}); `cuwhy check` tells why", words)});
    return tried.ok();
  }

  bool try_job() {
    auto request = *request_;
    request.enough_seconds = kSecondsToStart;
    const bool works = loop(request);
    if (proof_.stop) return false;
    const auto& run = proof_.last->last_run;
    proof_.rows.push_back(works ? Detail{tr("job"), how_it_ran(run)}
                                : Detail{tr("left"), obstacle()});
    if (!works && !run.log.empty()) proof_.rows.push_back({tr("last log"), verbatim(run.log)});
    return works;
  }

  const SetupPlan* plan_;
  const LoopRequest* request_;
  const LoopDialogue* dialogue_;
  Proof proof_;
};

}  // namespace

Proof prove(const SetupPlan& plan, const LoopRequest& request, const LoopDialogue& dialogue) {
  return Prover(plan, request, dialogue).run();
}

}  // namespace cuwhy::inline app_layer
