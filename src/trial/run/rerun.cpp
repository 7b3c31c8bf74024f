#include "trial/run/rerun.h"

#include <atomic>

#include "base/error.h"
#include "base/scripts.h"
#include "platform/host.h"
#include "platform/shell_variables.h"
#include "trial/run/stall_watch.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr std::string_view kHookFolder = "trial/run/hook/";

Change without_trackers(Change change, const fs::path& scratch) {
  change.variables.insert({{"WANDB_MODE", "disabled"},
                           {"SWANLAB_MODE", "disabled"},
                           {"COMET_MODE", "DISABLED"},
                           {"COMET_AUTO_LOG_DISABLE", "1"},
                           {"NEPTUNE_MODE", "debug"},
                           {"CLEARML_OFFLINE_MODE", "1"},
                           {"MLFLOW_TRACKING_URI", "sqlite:///" + (scratch / "mlflow.db").string()},
                           {"DISABLE_MLFLOW_INTEGRATION", "TRUE"}});
  return change;
}

// src/trial/run/hook/sitecustomize.py reads these variables and files.
Command hooked_command(const Strings& words, const Change& change, const fs::path& scratch) {
  for (const auto& [name, text] : python_scripts()) {
    if (name.starts_with(kHookFolder))
      replace_file(scratch / name.substr(kHookFolder.size()), text);
  }
  std::string pinned;
  for (const auto& [name, value] : change.variables)
    pinned += name + (value ? "=" + *value : "") + "\n";
  replace_file(scratch / "pinned", pinned);

  Command command{change.wrapper, change.variables};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  Paths imports{scratch};
  append(imports, change.imports);
  command.variables["PYTHONPATH"] = ahead_of_variable("PYTHONPATH", imports);
  command.variables["PYTHONUNBUFFERED"] = "1";
  command.variables["CUWHY_HOOK"] = change.hook;
  return command;
}

// The log starts as a person's paste would, so that it tells by itself what was changed.
std::string prompt_line(const Strings& command, const Change& change) {
  Strings words{"$"};
  for (const auto& [name, value] : change.variables) {
    words.push_back(name + "=" + shell_quote(value.value_or("")));
  }
  for (const auto* part : {&change.wrapper, &command}) {
    for (const auto& word : *part) words.push_back(shell_quote(word));
  }
  return clip(first_line(join(words, " ")), 2000) + "\n";
}

// Ends a rerun that hangs.
class HangGuard {
 public:
  explicit HangGuard(double limit) {
    if (limit > 0) stalls_.emplace(record_, gpus_.emplace(), limit);
  }

  // Any thread may call this one.
  void heard_output() { heard_ = true; }

  bool hangs(double seconds, int root) {
    if (heard_.exchange(false)) last_output_ = seconds;
    if (stalls_) stalls_->tick(seconds, root, seconds - last_output_);
    return hung();
  }

  [[nodiscard]] bool hung() const { return stalls_ && stalls_->is_past_limit(); }
  [[nodiscard]] std::string last_line() const {
    return "\n" + line_of_ended_stall(record_.stall->seconds());
  }

 private:
  RunRecord record_;
  std::optional<GpuSampler> gpus_;
  std::optional<StallWatch> stalls_;
  std::atomic<bool> heard_ = false;
  double last_output_ = 0;
};

void add_first_nan(Facts& facts, std::map<std::string, std::string>& fields) {
  const auto call = fields["call"];
  const auto made = fields["pass"] == "backward"
                        ? tr("the gradient of `{0}` was the first {1}", call, fields["made"])
                        : tr("`{0}` made the first {1}", call, fields["made"]);
  const auto proof = fields["reason"] == "outside"
                         ? tr("`{0}` was given a NaN that torch had not made", call)
                         : made;
  facts.add("culprit.kind", {fields["kind"], observed("rerun", proof), Standing::Failure});
  for (const std::string name : {"call", "reason", "dtype", "step"})
    facts.add("culprit." + name, {fields[name]});
  for (const auto& input : split(fields["inputs"], '|')) {
    if (!input.empty()) facts.add("culprit.input"_fact, {input});
  }
}

// One line for each field: its name, a tab, and its value.
Facts read_culprit(const fs::path& file, const JobLog& log, bool failed) {
  std::map<std::string, std::string> fields;
  for (const auto& line : split(files::head(file), '\n')) {
    const auto tab = line.find('\t');
    if (tab != std::string::npos)
      fields[line.substr(0, tab)] = clip(trim(line.substr(tab + 1)), 1000);
  }
  Facts facts;
  if (fields["kind"].empty()) return facts;
  for (const std::string name : {"file", "line", "code", "function", "rank"}) {
    if (!fields[name].empty()) facts.add("failure." + name, {fields[name]});
  }
  if (fields["kind"] == "first-nan") {
    add_first_nan(facts, fields);
    return facts;
  }
  const auto proof = "`" + fields["call"] + "` got " + fields["value"] + ", and takes " +
                     fields["low"] + " to " + fields["high"];
  facts.add("culprit.kind", {fields["kind"], {"rerun", 0, proof}, Standing::Failure});
  for (const std::string name : {"value", "low", "high", "size", "call"}) {
    facts.add("culprit." + name, {fields[name]});
  }
  if (!failed || !log.ends_with_words(fields["message"])) facts.add("culprit.caught", {"true"});
  return facts;
}

}  // namespace

Rerun rerun(const Strings& command, const Change& change, const Protection& protection,
            const RerunBounds& bounds, const fs::path& log_path, LogReader& reader) {
  const ScratchFolder scratch;
  // Under this name, the hook's frames in a traceback are not taken for the user's code.
  const auto hooks = scratch.path() / "site-packages";
  const CommandSecrets secrets(command);
  JobLog log(log_path.empty() ? scratch.path() / "rerun.log" : log_path, IfPresent::Refuse,
             secrets);
  log.add(1, prompt_line(secrets.command(), change));
  const auto hooked = hooked_command(command, without_trackers(change, scratch.path()), hooks);
  auto shared = change.shared;
  shared.push_back(scratch.path());
  const ScratchLayer layer(protection, hooks, shared);
  Rerun result;
  bool well_past = false;
  auto milestones = bounds.well_past;
  HangGuard guard(bounds.stall_limit);
  result.ending =
      supervise({.command = layer.around(hooked),
                 .on_output =
                     [&](int stream, std::string_view bytes) {
                       guard.heard_output();
                       log.add(stream, bytes);
                     },
                 .on_tick =
                     [&](double seconds, int root) {
                       const auto lines = log.progress();
                       for (auto& milestone : milestones) {
                         // One that printed much at the start and then hung is not past anything.
                         if (seconds < milestone.seconds)
                           milestone.lines = std::max(milestone.lines, lines);
                         well_past = well_past || lines > milestone.lines;
                       }
                       return !well_past && seconds < bounds.limit && !guard.hangs(seconds, root);
                     },
                 .afterwards = layer.discarding()});
  if (guard.hung()) log.add(1, guard.last_line());
  log.finish(result.ending);
  layer.finish();
  result.lines = log.progress();
  result.incident = log.read(reader);
  const auto& failure = result.incident.failure;
  result.passed =
      (result.ending.status == 0 && !shows_a_crash(result.incident)) || (well_past && !failure);
  if (!result.passed && failure && layer.explains(failure->origin.text)) {
    throw Error(
        tr("the overlay that protects your files got in the job's way ({0}); CUWHY_OVERLAY=off "
           "does without it",
           failure->origin.text));
  }
  result.hooked = fs::exists(hooks / "hooked");
  result.patched = fs::exists(hooks / "patched");
  result.overridden = fs::exists(hooks / "overridden");
  result.culprit = read_culprit(hooks / "culprit", log, !result.passed);
  if (!log_path.empty() && log.is_plain_file()) result.log = log.path().string();
  return result;
}

}  // namespace cuwhy::inline trial_layer
