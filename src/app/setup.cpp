#include "app/setup.h"

#include "app/built_in.h"
#include "app/setup_place.h"
#include "base/digest.h"
#include "base/error.h"
#include "inspect/environment/interpreter.h"
#include "inspect/requirements/reading.h"
#include "plan/setup/carrying.h"
#include "plan/setup/late_needs.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/interrupt_guard.h"
#include "platform/shell_variables.h"
#include "trial/run/command_secrets.h"
#include "trial/setup/keepsakes.h"
#include "trial/setup/make_environment.h"
#include "trial/setup/uv_engine.h"

namespace cuwhy::inline app_layer {
namespace {

using SetupState = Outcome::State;

class Setup {
 public:
  Setup(LoopRequest request, bool newest, const SetupDialogue& dialogue)
      : request_{request.fix, request.command, newest},
        job_(std::move(request)),
        dialogue_(&dialogue) {}

  SetupResult run() {
    read_target(plan_, request_, *tables_);
    plan_.environment = place_for_environment(request_.fix);
    const auto earlier = mark_of(plan_.environment);
    if (earlier && earlier->finished)
      return {std::nullopt, already_made(plan_, *earlier, request_.command), std::nullopt};
    const auto python = any_python().value_or("");
    if (python.empty())
      throw Error(tr("`setup` needs some Python 3 on this machine, to read the index with"));
    plan_.project = read_for_setup(files::tidy("."), request_.command, python);
    if (plan_.project.entries.empty() &&
        needs_of(plan_.project, plan_.input, *tables_).packages.empty() &&
        plan_.project.parts.empty())
      throw Error(
          tr("`{0}` has no Python script and no list of packages; name the project's folder",
             plan_.project.folder.string()));
    if (request_.fix.offline && request_.fix.wheel_folder.empty())
      return {std::nullopt,
              {SetupState::Unverified,
               tr("nothing was changed; without the internet, the packages must be carried here"),
               steps_to_carry(plan_, request_.command.empty()
                                         ? Strings{}
                                         : CommandSecrets(request_.command).command())},
              std::nullopt};

    const auto settings = users_index_settings(python, request_.fix.wheel_folder);
    aim_uv(settings, {});
    index_.emplace(settings);
    resumes_ = earlier.has_value();
    if (auto refusal = agree_on_plan()) {
      if (!prepared_.empty())
        refusal->details.push_back({tr("but for"), join(prepared_, tr("; "))});
      return {plan_, *refusal, std::nullopt};
    }
    for (const auto& [name, why] : plan_.closure.value_or(Closure{}).left_out)
      rows_.push_back({tr("not installed"), tr("{0}: {1}", name, why)});
    return carry_out();
  }

 private:
  void draft() {
    dialogue_->loop.on_progress(tr("reading the project and the index"));
    auto fresh = plan_;
    fresh.link_pages.clear();
    fresh.built_against_torch.clear();
    fresh.tied_releases.clear();
    fresh.closure.reset();
    fresh.toolkit.reset();
    draft_setup(fresh, request_, *index_, *tables_);
    plan_ = std::move(fresh);
    for (const std::string name : {"cuwhy.lock.txt", "cuwhy.diff", "cuwhy.packages.diff"}) {
      if (files::present(name))
        plan_.notes.push_back(tr("{0} may be replaced; an undo brings it back", name));
    }
    if (resumes_)
      plan_.notes.push_back(tr(
          "an earlier setup of {0} did not finish, so that folder is made anew", place_of(plan_)));
  }

  std::optional<Outcome> prepare() {
    const bool has_uv = find_uv();
    const bool fetches =
        !plan_.project.submodules.empty() && !request_.fix.offline && files::present(".git");
    std::vector<Text> steps;
    if (!has_uv)
      steps.push_back(
          tr("install uv, which resolves the packages, into {0}", own_folder(Keep::Data).string()));
    if (fetches)
      steps.push_back(tr("fetch the git submodules {0}", list_of(plan_.project.submodules)));
    if (steps.empty()) return std::nullopt;
    if (auto refusal = dialogue_->may_prepare(plan_, steps)) return refusal;
    prepared_ = steps;
    if (!has_uv) install_uv(plan_.input);
    if (!fetches) return std::nullopt;
    if (auto failure = fetch_submodules(plan_.project)) rows_.push_back(*failure);
    plan_.project =
        read_for_setup(plan_.project.folder, request_.command, index_->settings().python);
    draft();
    return std::nullopt;
  }

  Resolver resolver() {
    return [this](const ResolverJob& job) {
      constexpr int kQuietRounds = 10;
      if (++rounds_ % kQuietRounds == 0)
        dialogue_->loop.on_progress(tr("still resolving: round {0}", std::to_string(rounds_)));
      return uv_->resolve(job);
    };
  }

  std::optional<Outcome> agree_on_plan() {
    request_.may_fetch_python =
        request_.fix.wheel_folder.empty() &&
        (plan_.input.home.with_conda || shell_variable("UV_PYTHON_DOWNLOADS") != "never");
    draft();
    if (auto refusal = prepare()) return refusal;
    while (true) {
      dialogue_->loop.on_progress(
          tr("resolving the packages for Python {0}", plan_.stack.python.str()));
      aim_uv(index_->settings(), plan_.link_pages);
      uv_.emplace(
          plan_.interpreter().empty() ? index_->settings().python.string() : plan_.interpreter(),
          plan_.stack.python, !request_.fix.wheel_folder.empty());
      complete_setup(plan_, *index_, resolver(), *tables_);
      if (auto refusal = dialogue_->may_start(plan_)) return refusal;
      if (!plan_.interpreter().empty()) return std::nullopt;
      const InterruptGuard guard;
      if (fetch_python(plan_.stack.python, plan_.input))
        plan_.input.home.pythons.merge(pythons_at_hand());
      if (!plan_.interpreter().empty()) return std::nullopt;
      if (InterruptGuard::interrupted())
        return Outcome{SetupState::Unchanged, tr("nothing was changed")};
      dialogue_->loop.on_progress(
          tr("Python {0} cannot be had, so the plan is made again for those on this machine",
             plan_.stack.python.str()));
      request_.may_fetch_python = false;
      draft();
    }
  }

  [[nodiscard]] SetupResult cut_short(SetupState state, const Text& why,
                                      const std::string& output = "") const {
    Outcome outcome{state, why, rows_};
    if (const auto reason = installers_reason(output); !reason.empty())
      outcome.details.push_back({tr("reason"), verbatim(clip(without_credentials(reason), 600))});
    append(outcome.details,
           {{tr("to go on"), tr("run the same command again; what was downloaded is kept")},
            way_back(plan_)});
    return {plan_, outcome, std::nullopt};
  }

  std::optional<SetupResult> install(const SetupMark& mark) {
    const InterruptGuard guard;
    const auto wheels = install_wheels(plan_);
    // An extension's sources may need the patches too.
    if (wheels) patch_project(plan_, mark);
    if (wheels)
      watching_the_project(plan_, mark, [&] { append(rows_, install_from_sources(plan_)); });
    if (InterruptGuard::interrupted())
      return cut_short(SetupState::Interrupted, tr("the install was interrupted"));
    return wheels ? std::nullopt
                  : std::optional(
                        cut_short(SetupState::Failed, tr("the installer failed"), wheels.output));
  }

  SetupResult carry_out() {
    const auto locks = own_folder(Keep::Cache) / "setup";
    fs::create_directories(locks);
    const auto lock = lock_file(locks / digest({plan_.environment}), std::chrono::seconds(2));
    const auto earlier = mark_of(plan_.environment);
    if (!lock.is_open() || (earlier && earlier->finished) || is_taken(plan_.environment))
      throw Error(tr("another program is at work on {0}; nothing was changed", place_of(plan_)));
    auto mark = begin_setup(plan_, target_in_words(plan_), earlier);
    try {
      if (auto ended = install(mark)) return *ended;
      auto proof = prove_it(mark);
      append(rows_, proof.rows);
      if (proof.stop && proof.stop->state == SetupState::Interrupted)
        return cut_short(proof.stop->state, proof.stop->headline);
      mark.works = proof.works;
      mark.pins = digest_of_pins();
      mark.command = digest(CommandSecrets(request_.command).command());
      const InterruptGuard guard;
      rows_.push_back({tr("saved"), list_of(finish_setup(plan_, mark))});
      return conclusion(std::move(proof));
    } catch (const std::exception& error) {
      return cut_short(SetupState::Failed, reason_of(error));
    }
  }

  Proof prove_it(const SetupMark& mark) {
    job_.apply = true;
    job_.series = mark.series;
    auto& fix = job_.fix;
    fix.new_environment.clear();
    fix.target.environment = plan_.environment;
    fix.target.python.clear();
    fix.target.project = plan_.project.folder;
    fix.pypi_only = fix.pypi_only || !plan_.stack.notes.empty();
    fix.date_missing = [this](PlanInput& repair) {
      try {
        date_missing(repair, plan_, *index_, resolver(), *tables_);
      } catch (const Error& error) {
        dialogue_->loop.on_progress(error.text());
      }
    };
    dialogue_->loop.on_progress(protection_in_words(protection_for({"python"})));
    return prove(plan_, job_, dialogue_->loop);
  }

  SetupResult conclusion(Proof proof) {
    Outcome outcome{SetupState::Verified,
                    request_.command.empty()
                        ? tr("{0} is made, and the project's imports work in it", place_of(plan_))
                        : tr("{0} is made, and the job runs in it", place_of(plan_)),
                    rows_};
    if (!proof.works) {
      outcome.state = proof.waits_for_user ? SetupState::Applied : SetupState::Unverified;
      outcome.headline =
          proof.waits_for_user
              ? tr("{0} is made, and the job starts; what is left is yours to supply",
                   place_of(plan_))
              : tr("{0} is made, but not everything runs in it", place_of(plan_));
    }
    if (proof.stop) outcome.details.push_back({tr("stopped"), proof.stop->headline});
    outcome.details.push_back(
        {tr("next step"),
         verbatim(activation_line(plan_.environment, plan_.input.installer.shell))});
    outcome.details.push_back(way_back(plan_));
    return {plan_, outcome, proof.works ? std::nullopt : std::move(proof.last)};
  }

  const Tables* tables_ = &built_in_knowledge().tables;
  SetupRequest request_;
  LoopRequest job_;
  const SetupDialogue* dialogue_;
  SetupPlan plan_;
  std::optional<PackageIndex> index_;
  std::optional<UvResolver> uv_;
  std::vector<Text> prepared_;
  std::vector<Detail> rows_;
  bool resumes_ = false;
  int rounds_ = 0;
};

}  // namespace

SetupResult set_up(LoopRequest request, bool newest, const SetupDialogue& dialogue) {
  return Setup(std::move(request), newest, dialogue).run();
}

}  // namespace cuwhy::inline app_layer
