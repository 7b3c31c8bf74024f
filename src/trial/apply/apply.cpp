#include "trial/apply/apply.h"

#include <set>

#include "base/error.h"
#include "platform/encoding.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/interrupt_guard.h"
#include "platform/output_file.h"
#include "trial/apply/kept_packages.h"
#include "trial/apply/running.h"
#include "trial/apply/undo_record.h"
#include "trial/apply/verify.h"

namespace cuwhy::inline trial_layer {
namespace {

using State = Outcome::State;

Outcome unchanged(const Text& why) {
  return {State::Unchanged, tr("{0}; nothing was changed", why)};
}

bool installs(const FixPlan& fix_plan) {
  return fix_plan.target.requirements.empty() && !fix_plan.repair.installation.steps.empty();
}

bool is_system(const FixPlan& fix_plan) {
  return fix_plan.environment && fix_plan.environment->kind == Environment::Kind::System &&
         !fix_plan.repair.installation.new_environment;
}

// With its NVIDIA libraries, torch 2.4.1 unpacks to 5 GB from 2.8 GB of wheels; 1.13.1 to 3 GB.
std::optional<Text> lack_of_space(const FixPlan& fix_plan) {
  const auto& [change, installation] =
      std::tie(fix_plan.repair.change, fix_plan.repair.installation);
  constexpr std::uint64_t kMegabyte = 1000 * 1000;
  std::uint64_t unpacked = 400 * kMegabyte;
  if (change.build != nullptr &&
      (change.goal != InstallGoal::Companions || installation.new_environment)) {
    unpacked = (change.build->torch >= version(2, 0) ? 6000 : 4000) * kMegabyte;
  }
  const fs::path home = installation.new_environment
                            ? fs::path(installation.new_environment->folder).parent_path()
                            : fix_plan.environment->prefix;
  std::vector<std::pair<fs::path, std::uint64_t>> needs{{home, unpacked}};
  if (!installation.installer.uv) needs.emplace_back(fs::temp_directory_path(), unpacked / 2);
  std::map<std::uint64_t, std::uint64_t> by_device;
  for (const auto& [folder, bytes] : needs) {
    const auto space = disk_space(folder);
    if (!space) continue;
    by_device[space->device] += bytes;
    if (by_device[space->device] <= space->free_bytes) continue;
    const auto needed = std::to_string(by_device[space->device] / kMegabyte);
    const auto free = std::to_string(space->free_bytes / kMegabyte);
    return tr(
        "the install needs about {0} MB on the disk of {1}, which has {2} MB free; free some, or "
        "move `TMPDIR` or use `--new-env DIR`",
        needed, folder.string(), free);
  }
  return std::nullopt;
}

std::optional<Text> stale_edit(const FixPlan& fix_plan) {
  for (const auto& edit : fix_plan.edits) {
    if (holds(edit.file, edit.before)) continue;
    const auto name = edit.file.string();
    return tr("{0} has changed since the plan was made", name);
  }
  return std::nullopt;
}

Outcome unresolved(const InstallStep& step, const DryRun& run) {
  if (InterruptGuard::interrupted()) return unchanged(tr("interrupted in the dry run"));
  Text why = tr("the installer's dry run failed, as its words above show");
  const bool needs_torch_index =
      std::any_of(step.arguments.begin(), step.arguments.end(),
                  [](auto& word) { return word == "-f" || word.ends_with("index-url"); });
  auto outcome = unchanged(why);
  if (needs_torch_index && !has(step.arguments, "--no-index")) {
    outcome.headline =
        tr("{0}. If torch's index cannot be reached from here, plan from PyPI alone with "
           "`--pypi-only`, or name a mirror with `--torch-mirror URL`",
           outcome.headline);
  } else {
    outcome.installer_output = run.output;
  }
  return outcome;
}

// All the pins of an edited requirements file, where the Python at hand is the one it is for.
std::optional<Outcome> try_requirements(const FixPlan& fix_plan, std::vector<Detail>& details) {
  const auto& installation = fix_plan.repair.installation;
  const auto& name = fix_plan.target.requirements;
  const bool only_main = fix_plan.requirement_edits.size() == 1 &&
                         files::same(fix_plan.requirement_edits.front().file, name);
  if (!fix_plan.environment || installation.new_environment || installation.installer.conda ||
      installation.steps.empty()) {
    details.push_back(
        {tr("not tried"),
         tr("no installer has resolved the file, since its environment is not at hand")});
    return std::nullopt;
  }
  auto installer = installation.installer;
  installer.python = fix_plan.environment->executable;
  installer.uv = !fix_plan.environment->folder_of("pip");
  auto step = wheel_step(installer, wishes_in(installation.steps.front()));
  if (installer.uv)
    step.arguments = step.arguments + Strings{"--index-strategy", "unsafe-best-match"};
  // Beside the original, so that its includes are found.
  const auto copy =
      files::tidy(name).parent_path() / (".cuwhy-" + fs::path(name).filename().string());
  if (only_main && fix_plan.is_pip_file) {
    // uv refuses a comment in a local encoding, such as GBK.
    replace_file(copy, decoded(fix_plan.requirement_edits.front().after));
    step.arguments = step.arguments + Strings{"-r", copy};
  }
  const auto run = dry_run(step, installer, is_system(fix_plan));
  if (only_main && fix_plan.is_pip_file) fs::remove(copy);
  return run.planned ? std::nullopt : std::optional(unresolved(step, run));
}

// `names` are those that the repair would install.
std::optional<Outcome> refusal_to_replace(const FixPlan& fix_plan, const Strings& names) {
  if (fix_plan.repair.installation.new_environment) return std::nullopt;
  const auto& environment = *fix_plan.environment;
  for (const auto& name : names) {
    const Package* package = environment.package(name);
    if (const auto locked = package != nullptr ? locked_file_of(*package) : std::nullopt) {
      return unchanged(
          tr("a running program has loaded `{0}`, so Windows will not let it be replaced. Close "
             "every Python and notebook of this environment, and try again",
             locked->string()));
    }
    const auto why = package != nullptr ? why_irreplaceable(*package, environment) : std::nullopt;
    if (!why) continue;
    return unchanged(
        tr("{0}, so it could not be brought back. Add `--new-env DIR` to make a repaired "
           "environment beside this one",
           *why));
  }
  return std::nullopt;
}

// Those that its commands name, short of one that is only held at its present release.
Strings named_wheels(const FixPlan& fix_plan) {
  const auto& repair = fix_plan.repair;
  Strings names;
  for (const auto& step : repair.installation.steps) {
    if (step.kind == InstallStep::Kind::Conda) continue;
    for (const auto& word : wishes_in(step)) names.push_back(package_in(word));
  }
  if (repair.change.build == nullptr || repair.change.goal == InstallGoal::Companions)
    std::erase(names, "torch");
  return names;
}

std::optional<Outcome> try_install(const FixPlan& fix_plan, UndoRecord& record) {
  const auto& installation = fix_plan.repair.installation;
  if (const auto& made = installation.new_environment; made && !run_step(made->creation, false)) {
    return unchanged(tr("the new environment could not be made"));
  }
  for (const auto& step : installation.steps) {
    auto run = dry_run(step, installation.installer, is_system(fix_plan));
    if (!run.planned) return unresolved(step, run);
    run.planned->merge(record.planned);
    record.planned = std::move(*run.planned);
  }
  Strings names;
  for (const auto& [name, release] : record.planned) names.push_back(name);
  return refusal_to_replace(fix_plan, names);
}

// Inside the environment, where hard links cost nothing and the files go when it does.
std::optional<Outcome> keep_replaced(const FixPlan& fix_plan, UndoRecord& record) try {
  const auto& environment = *fix_plan.environment;
  const auto folder = is_system(fix_plan)
                          ? record.file.parent_path() / (record.file.stem().string() + ".kept")
                          : environment.prefix / ".cuwhy-undo" / record.file.stem();
  record.kept = folder;
  save(record);
  std::set<std::string> seen;
  for (const auto& package : environment.packages) {
    if (record.planned.contains(package.name) && seen.insert(package.name).second &&
        may_read_and_write(package.site)) {
      keep_package(package, folder);
    }
  }
  return std::nullopt;
} catch (const fs::filesystem_error& error) {
  return unchanged(tr(
      "the present packages could not be kept for an undo ({0}); `--new-env DIR` leaves them alone",
      reason_of(error)));
}

// Where the builds that are installed now can be had again.
Strings sources_of_present(const PlanInput& here, const Tables& tables) {
  const auto& installer = here.installer;
  if (!installer.wheel_folder.empty()) return {"--no-index", "-f", installer.wheel_folder};
  Strings sources;
  for (const auto* name : {"torch", "torchvision", "torchaudio"}) {
    const auto number = here.uses(name) ? here.packages.at(name) : "";
    if (!here.torch || !contains(number, "+")) continue;
    const auto options =
        index_options(installer, *here.torch, number.substr(number.find('+') + 1), false);
    if (!has(sources, options.at(1))) sources = sources + options;
  }
  const TorchBuild* build = choose_build(InstallGoal::Companions, here, tables);
  if (build == nullptr || !here.python) return sources;
  for (const auto& tied : tied_packages(*build, here.python->series(), here, tables)) {
    if (tied.address.ends_with(".html")) sources = sources + Strings{"-f", tied.address};
  }
  return sources;
}

UndoRecord record_for(const FixPlan& fix_plan, const Tables& tables) {
  UndoRecord record;
  record.state = "started";
  record.project = fix_plan.project;
  for (const auto& edit : fix_plan.edits)
    record.files.push_back({files::tidy(edit.file), edit.before, edit.after});
  if (fix_plan.environment && fix_plan.target.requirements.empty())
    record.environment = fix_plan.environment->prefix;
  if (!installs(fix_plan)) return record;
  record.installer = fix_plan.input.installer;
  if (const auto& made = fix_plan.repair.installation.new_environment) {
    record.created = made->folder;
  } else {
    record.before = packages_of(*fix_plan.environment);
    record.sources = sources_of_present(fix_plan.input, tables);
  }
  return record;
}

// What went wrong, if anything. Files come last, since they are written for the new packages.
std::optional<Text> carry_out(const FixPlan& fix_plan, Strings& written, std::string& output) try {
  const auto& installation = fix_plan.repair.installation;
  for (const auto& step : installs(fix_plan) ? installation.steps : std::vector<InstallStep>{}) {
    auto run = run_step(step, is_system(fix_plan));
    if (run) continue;
    output = std::move(run.output);
    return InterruptGuard::interrupted() ? tr("the install was interrupted")
                                         : tr("the installer failed");
  }
  if (auto stale = stale_edit(fix_plan)) return stale;
  for (const auto& edit : fix_plan.edits) {
    if (fix_plan.environment &&
        files::is_below(edit.file, fix_plan.environment->prefix / (kOnWindows ? "Lib" : "lib"))) {
      // uv links an installed file to its cache, and through that to other environments.
      replace_file(edit.file.string() + ".new", edit.after);
      fs::rename(edit.file.string() + ".new", edit.file);
    } else {
      replace_file(edit.file, edit.after);
    }
    written.push_back(edit.file);
  }
  return std::nullopt;
} catch (const std::exception& error) {
  return reason_of(error);
}

std::vector<Detail> state_left(const UndoRecord& record, const Strings& written, Shell shell) {
  std::vector<Detail> details;
  if (record.after) {
    const auto change = describe_change(record.before, *record.after);
    details.push_back({tr("packages"), change.empty() ? tr("no version has changed") : change});
  }
  if (!record.created.empty()) details.push_back({tr("new environment"), verbatim(record.created)});
  if (const auto names = kept_names(record.kept); !names.empty()) {
    details.push_back(
        {tr("kept"), tr("the earlier {0}, in {1}; delete that folder to free the space",
                        list_of(names), record.kept)});
  }
  if (!record.files.empty()) {
    details.push_back(
        {tr("edited"), written.empty() ? tr("no file") : verbatim(join(written, ", "))});
  }
  const auto scope = record.environment.empty() ? Strings{"--project", record.project}
                                                : Strings{"--env", record.environment};
  details.push_back(
      {tr("to go back"), verbatim(shell_line(Strings{"cuwhy", "fix", "--undo"} + scope, shell))});
  return details;
}

}  // namespace

std::optional<Outcome> refusal_of(const FixPlan& fix_plan, bool may_change_system) {
  if (!installs(fix_plan)) return std::nullopt;
  if (!fix_plan.environment) {
    return unchanged(tr("the environment of this log is not at hand; name it with `--env DIR`"));
  }
  const auto prefix = fix_plan.environment->prefix.string();
  if (is_system(fix_plan) && !may_change_system) {
    return unchanged(
        tr("{0} is no virtual environment: add `--system` to change it, as on Colab or in a "
           "container, or `--new-env DIR` to leave it alone",
           prefix));
  }
  if (const auto& made = fix_plan.repair.installation.new_environment;
      made && files::present(made->folder)) {
    return unchanged(
        tr("{0} exists already; name another folder with `--new-env DIR`", made->folder));
  }
  if (auto refusal = refusal_to_replace(fix_plan, named_wheels(fix_plan))) return refusal;
  const auto lack = lack_of_space(fix_plan);
  return lack ? std::optional(unchanged(*lack)) : std::nullopt;
}

Outcome apply(const FixPlan& fix_plan, const Knowledge& knowledge, const std::string& series) {
  if (const auto stale = stale_edit(fix_plan)) return unchanged(*stale);
  const InterruptGuard guard;
  auto record = record_for(fix_plan, knowledge.tables);
  record.series = series;
  const auto faults_before = installs(fix_plan) && series.empty()
                                 ? faults_at(record.environment, fix_plan.target, knowledge)
                                 : Strings{};
  save(record);

  std::vector<Detail> caveats;
  auto refused = installs(fix_plan) ? try_install(fix_plan, record) : std::nullopt;
  if (!refused && installs(fix_plan) && record.created.empty())
    refused = keep_replaced(fix_plan, record);
  if (!fix_plan.requirement_edits.empty()) refused = try_requirements(fix_plan, caveats);
  if (refused) {
    if (!record.created.empty()) remove_environment(record.created);
    discard(record);
    return *refused;
  }

  Strings written;
  std::string output;
  const auto trouble = carry_out(fix_plan, written, output);
  const auto failure = InterruptGuard::interrupted() ? State::Interrupted : State::Failed;
  if (installs(fix_plan) && record.created.empty()) {
    record.after = packages_of(find_environment(record.installer.python));
  }
  for (const auto& [stamp, path] : stamps_in(record.created)) record.made.push_back(stamp);
  record.state = trouble ? name_of(failure, kOutcomeNames) : "applied";
  save(record);
  if (!series.empty())
    return {trouble ? failure : State::Applied, trouble.value_or(Text{}), {}, output};

  auto outcome =
      trouble ? Outcome{failure, tr("{0}, and left things as follows", *trouble), {}, output}
              : verify(fix_plan,
                       installs(fix_plan) ? fix_plan.repair.installation.installer.python : "",
                       faults_before, knowledge);
  for (const auto& more : {caveats, state_left(record, written, fix_plan.input.installer.shell)}) {
    outcome.details.insert(outcome.details.end(), more.begin(), more.end());
  }
  return outcome;
}

}  // namespace cuwhy::inline trial_layer
