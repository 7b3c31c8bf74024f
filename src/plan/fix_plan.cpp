#include "plan/fix_plan.h"

#include <set>

#include "base/digest.h"
#include "base/error.h"
#include "base/regex.h"
#include "facts/absent_name.h"
#include "inspect/requirements/reading.h"
#include "plan/local_setup.h"
#include "plan/missing_packages.h"
#include "plan/project_pins.h"
#include "plan/requirements_repair.h"
#include "platform/files.h"

namespace cuwhy::inline plan_layer {
namespace {

std::string key_of(const std::vector<FileEdit>& edits) {
  Strings parts;
  for (const auto& edit : edits) parts = parts + Strings{edit.file, edit.after};
  return digest(parts);
}

FixPlan start(const FixRequest& request) {
  check_flags(request);
  FixPlan fix_plan;
  fix_plan.target = request.target;
  const auto& file = request.target.requirements;
  fix_plan.project =
      !request.target.project.empty() || file.empty()
          ? files::tidy(request.target.project.empty() ? "." : request.target.project)
      : files::is_folder(file) ? files::tidy(file)
                               : files::tidy(file).parent_path();
  return fix_plan;
}

PlanInput plan_input_for(const FixPlan& fix_plan, const FixRequest& request, const Facts& facts,
                         const Tables& tables) {
  auto input = plan_input_of(facts, tables);
  const bool is_file = !request.target.requirements.empty();
  if (is_file || fix_plan.environment) input.home.folder = fix_plan.project / ".venv";
  if (fix_plan.environment && !is_file) {
    add_environment(input, *fix_plan.environment);
    // The job may be for a node with another GPU, but it runs from these files.
    if (request.target.snapshot.empty()) add_platform(input);
  }
  if (is_file && !facts.known("target.named")) add_platform(input);
  input.spent = request.spent;
  input.alongside = request.alongside;
  add_requested_sources(input, request, fix_plan.project);
  auto& installer = input.installer;
  // The commands are for the machine of the log, which need not have this one's mamba.
  if (fix_plan.from_logs && !fix_plan.environment) installer.conda_program = "conda";
  auto& home = input.home;
  if (installer.conda != facts.known("torch.conda") && fix_plan.environment && !is_file &&
      request.pypi_only) {
    home.needed_because = tr("pip should not replace what conda installed");
  }
  if (!request.new_environment.empty()) {
    home.folder = files::tidy(request.new_environment);
    home.named = true;
    home.needed_because = tr("`--new-env` asks for one");
  }
  return input;
}

std::optional<VersionJump> jump_of(const FixPlan& fix_plan) {
  const auto& here = fix_plan.input;
  const auto& plan = fix_plan.repair.installation.torch;
  if (!plan || !here.torch || plan->build->torch.series() == here.torch->series())
    return std::nullopt;
  VersionJump jump{here.torch, plan->build->torch};
  // A NumPy that is installed or pinned stays; with another Python, the last for it comes.
  if (plan->changes_python && (here.installed || !here.release_of("numpy"))) {
    jump.numpy_from = here.release_of("numpy");
    jump.numpy_to = plan->python <= version(3, 8)          ? version(1, 24)
                    : fix_plan.repair.installation.numpy_1 ? version(1, 26)
                                                           : version(2, 0);
  }
  return jump;
}

fs::path parser_of(const FixRequest& request, const Environment& environment) {
  return request.parser.empty() ? environment.executable : fs::path(request.parser);
}

void add_source_edits(FixPlan& fix_plan, const FixRequest& request, const Tables& tables) {
  const auto parser = fix_plan.environment ? fix_plan.environment : active_environment();
  if (!parser) return;
  if (const auto jump = jump_of(fix_plan); jump && fix_plan.patch.edits.empty()) {
    fix_plan.breaks_next =
        scan_project(parser_of(request, *parser), fix_plan.project, *jump, tables);
  }
  auto& edits = fix_plan.edits = fix_plan.requirement_edits;
  edits.insert(edits.end(), fix_plan.patch.edits.begin(), fix_plan.patch.edits.end());
  const auto& next = fix_plan.breaks_next.edits;
  // The working folder need not be the project, so its files are edited only when it is named.
  if (!request.target.project.empty()) {
    edits.insert(edits.end(), next.begin(), next.end());
  } else if (!next.empty()) {
    fix_plan.notes.push_back(
        tr("`--apply` patches the source only if you name the project, as in `--project .`"));
  }
}

void add_project_pins(FixPlan& fix_plan, const FixRequest& request, const Facts& facts,
                      const Tables& tables) {
  if (!fix_plan.answer.found_trouble()) return;
  fix_plan.declared = read_declarations(fix_plan.project);
  auto& input = fix_plan.input;
  const auto add = [&](const std::string& package, const std::vector<Pin>& pins) {
    for (const auto& pin : pins) {
      input.limits.push_back({package, pin.range, "", printable(pin.origin.text)});
      fix_plan.notes.push_back(
          tr("{0} asks for `{1}`", pin.origin.place(), printable(pin.origin.text)));
    }
  };
  input.missing = missing_packages(facts, fix_plan.declared, input, tables);
  if (request.date_missing && !input.missing.empty()) request.date_missing(input);
  for (const auto& package : input.missing) {
    add(package.name, package.pins);
    if (package.name.empty() && &package != input.missing.data())
      fix_plan.notes.push_back(
          tr("`{0}` is missing too; no package is known for it, so look in the project's README",
             package.module));
  }
  for (const auto& package :
       std::set{facts.value("drift.package"), package_in(facts.value("drift.pin")),
                package_in(facts.value("drift.caller.pin"))}) {
    if (!package.empty()) add(package, project_pins(fix_plan.declared, package, input));
  }
}

// A certain rename in the project's own line is smaller than any install. A name that has only
// moved is followed if no release can be had, or only with another torch.
SourceScan patch_for(const FixPlan& fix_plan, const FixRequest& request, Facts facts,
                     const Tables& tables) {
  const auto parser = fix_plan.environment ? fix_plan.environment : active_environment();
  if (!parser || !fix_plan.from_logs || fix_plan.answer.verdict != Verdict::Diagnosed) return {};
  const auto choice = choose_release(facts, fix_plan.input);
  const bool no_release = !choice || choice->pin == "torch";
  auto folder = fix_plan.project;
  // A lock file cannot hold a patch, so a library is patched only if it must stay at its release.
  if (const auto sites = call_sites(facts);
      request.date_missing && !sites.empty() && (no_release || !choice->note.empty())) {
    const auto inner = sites.front().installed_path();
    const auto top = inner.substr(0, inner.find('/'));
    if (const auto library = top.empty() || top == "torch" ? std::nullopt : parser->folder_of(top);
        library && files::is_below(*library, parser->prefix)) {
      folder = *library;
      facts.derive("failure.file", sites.front().path);
      facts.derive("failure.line", sites.front().line);
      facts.derive("failure.code", sites.front().code);
    }
  }
  auto patch = repair_failure(parser_of(request, *parser), folder, facts,
                              fix_plan.answer.causes.front().id, tables);
  if (patch.edits.empty() && facts.known("drift.home") && no_release)
    patch = follow_moved_name(parser_of(request, *parser), folder, facts);
  return has(fix_plan.input.spent, key_of(patch.edits)) ? SourceScan{} : patch;
}

FailedStep failed_step_of(const Facts& facts) {
  static const Regex statement(R"(^\s*(?:import [\w.]+|from \w[\w.]* import \w+(?: *, *\w+)*))");
  FailedStep failed_step;
  (facts.known("tool.command") ? failed_step.command : failed_step.module) =
      facts.value("missing.name");
  const auto code = facts.value("failure.code");
  if (const auto found = statement.search(code)) failed_step.statement = trim(found->front());
  return failed_step;
}

void plan(FixPlan& fix_plan, const FixRequest& request, const Facts& facts,
          const Knowledge& knowledge) {
  const auto& tables = knowledge.tables;
  auto& input = fix_plan.input = plan_input_for(fix_plan, request, facts, tables);
  auto causes = fix_plan.answer.causes;
  // A log has one cause, and the others are its rivals.
  if (fix_plan.from_logs && !causes.empty()) causes.resize(1);
  if (request.target.requirements.empty()) {
    add_project_pins(fix_plan, request, facts, tables);
    fix_plan.patch = patch_for(fix_plan, request, facts, tables);
    if (!fix_plan.patch.edits.empty() && causes.front().repair == RepairKind::Release)
      causes.clear();
    fix_plan.repair = plan_repair(causes, facts, input, tables);
    if (fix_plan.repair.choice.pin == "torch" && fix_plan.repair.change.build == nullptr) {
      // No torch that has the name suits this machine, so the next choice has its turn.
      auto without_torch = input;
      without_torch.spent.emplace_back("torch");
      if (auto other = plan_repair(causes, facts, without_torch, tables); !other.change.empty())
        fix_plan.repair = std::move(other);
    }
    fix_plan.failed_step = failed_step_of(facts);
  } else {
    repair_requirements(fix_plan, request, facts, knowledge);
  }
  fix_plan.edits = fix_plan.requirement_edits;
  add_source_edits(fix_plan, request, tables);
  const auto& repair = fix_plan.repair;
  if (repair.installation.steps.empty()) return;
  if (!request.alongside.empty())
    fix_plan.notes.push_back(
        tr("the command also names {0}, which this install would otherwise replace or break",
           list_of(request.alongside)));
  if (!repair.choice.note.empty()) fix_plan.notes.push_back(repair.choice.note);
  if (repair.installation.torch && !input.torch && !input.all_packages_known) {
    fix_plan.notes.push_back(
        tr("the log does not give your torch version, so a smaller change may do: add the output "
           "of `pip list` to it, or name the environment with `--env DIR`"));
  }
  if (input.custom_build && repair.installation.torch && !repair.installation.new_environment &&
      input.installed) {
    fix_plan.notes.push_back(
        tr("this replaces a torch that is no ordinary release, and no index could bring it back; "
           "`--new-env DIR` leaves it alone"));
  }
  if (request.offline) fix_plan.downloads = downloads_for(repair.change, input, tables);
  for (const auto* lock : {"uv.lock", "poetry.lock"}) {
    if (!files::present(fix_plan.project / lock)) continue;
    const std::string name = lock;
    fix_plan.notes.push_back(
        tr("{0} still names the old releases: change pyproject.toml and lock again, or the next "
           "sync brings them back",
           name));
  }
}

}  // namespace

void check_flags(const FixRequest& request) {
  static const Regex address(R"(^(?:https?|file)://[^\s"']+$)");
  if (!request.torch_mirror.empty() && !address.found_in(request.torch_mirror)) {
    throw Error(
        tr("--torch-mirror takes the address of a mirror of https://download.pytorch.org/whl, not "
           "`{0}`",
           request.torch_mirror));
  }
  for (const auto& folder : {request.target.project, request.wheel_folder}) {
    if (!folder.empty() && !files::is_folder(folder))
      throw Error(tr("`{0}` is not a folder", folder));
  }
}

void add_requested_sources(PlanInput& input, const FixRequest& request, const fs::path& project) {
  auto& installer = input.installer;
  installer.pypi_only = request.pypi_only;
  installer.conda = installer.conda && !request.pypi_only;
  installer.torch_mirror =
      request.torch_mirror.substr(0, request.torch_mirror.find_last_not_of('/') + 1);
  if (!request.wheel_folder.empty()) installer.wheel_folder = files::tidy(request.wheel_folder);
  add_user_settings(input, project);
}

std::optional<Environment> environment_of_log(const Facts& facts, const Target& target) {
  if (facts.known("python.executable")) return find_environment(facts.value("python.executable"));
  if (target.environment.empty()) return std::nullopt;
  auto named = find_environment(target.environment);
  const auto logged = facts.version("torch.version");
  const Package* torch = named.package("torch");
  const auto own = torch != nullptr ? Version::parse(torch->version) : std::nullopt;
  return !logged || (own && logged->covers(*own)) ? std::optional(std::move(named)) : std::nullopt;
}

std::string FixPlan::key() const {
  if (repair.installation.steps.empty()) return key_of(patch.edits);
  return repair.choice.pin.empty() ? join(repair.installation.commands(), "\n") : repair.choice.pin;
}

FixPlan plan_fix(const FixRequest& request, const Evidence& evidence, const Knowledge& knowledge) {
  auto fix_plan = start(request);
  const auto& target = fix_plan.target = evidence.target;
  fix_plan.from_logs = !evidence.inspection;
  fix_plan.answer = diagnose(evidence, knowledge, choose_torch);
  const auto& facts = fix_plan.answer.facts;
  if (fix_plan.from_logs) {
    fix_plan.environment = environment_of_log(facts, target);
  } else {
    fix_plan.environment =
        target.requirements.empty() ? find_environment(target.environment) : active_environment();
  }
  plan(fix_plan, request, facts, knowledge);
  fix_plan.answer =
      diagnose(evidence, knowledge, choose_torch, planned_fixes(fix_plan.repair, knowledge.tables));
  return fix_plan;
}

}  // namespace cuwhy::inline plan_layer
