#include "evidence/ask_releases.h"

#include "evidence/git_history.h"
#include "facts/named_facts.h"
#include "inspect/requirements/package_name.h"
#include "releases/inquiry.h"

namespace cuwhy::inline evidence_layer {
namespace {

using AbsentKind = AbsentName::Kind;

std::string pin_for(const Package& package, const Release* release) {
  return release != nullptr ? package.name + "==" + release->version.text : "";
}

// An old pin meets a new Python far more often than the other way round, so later releases come
// first.
void find_wheel(Facts& facts, PackageIndex& index) {
  const Package wanted{normalised_package_name(facts.value("install.failed.package")),
                       facts.value("install.failed.version"),
                       {},
                       {}};
  const auto inquiry = begin_inquiry(index, wanted);
  const auto& releases = inquiry.releases;
  const auto own = releases.begin() + static_cast<std::ptrdiff_t>(inquiry.installed);
  if (own->wheel_fits || own->file.address.empty()) return;
  if (!own->pythons.empty()) facts.derive("drift.python", own->pythons.rbegin()->str());
  const auto later = std::ranges::find(own, releases.end(), true, &Release::wheel_fits);
  const auto earlier =
      std::ranges::find(std::reverse_iterator(own), releases.rend(), true, &Release::wheel_fits);
  if (later == releases.end() && earlier == releases.rend()) return;
  const Release& nearest = later != releases.end() ? *later : *earlier;
  facts.derive("drift.pin", pin_for(wanted, &nearest));
  facts.derive("drift.has_wheel", "true");
}

const Package* usual_package(Facts facts, const Environment& environment, const Tables& tables) {
  add_missing_name_facts(facts, tables);
  const auto listed = facts.value("missing.package");
  return environment.package(normalised_package_name(listed.substr(0, listed.find('<'))));
}

class ReleaseAsker {
 public:
  ReleaseAsker(Incident& incident, InstalledCode& code, PackageIndex& index,
               const std::function<void(const Text&)>& on_progress)
      : incident_(&incident),
        code_(&code),
        index_(&index),
        on_progress_(&on_progress),
        site_(asking_site(incident.facts)) {}

  void ask(const AbsentName& absent, const Package* usual, const Tables& tables) {
    auto questions = code_->questions_about(absent);
    // The package that is known for a missing module is installed, and has dropped it.
    if (absent.kind == AbsentKind::Module && absent.owner.empty() && usual != nullptr)
      questions = {{usual, absent, {""}}};
    if (code_->met_own_code()) facts().derive("absent.own", "true");
    std::optional<Text> never;
    for (const auto& question : questions) {
      const auto own = question.put_to(code_->modules());
      // The installed release has it, so something else keeps it from the job.
      if (own == Presence::Has) return;
      (*on_progress_)(
          tr("looking for `{0}` in the releases of {1}", absent.name, question.package->name));
      const auto inquiry = search_for_name(*index_, question, own);
      if (inquiry.found.nearest) return report(question, inquiry, tables);
      if (inquiry.sure && inquiry.found.reads > 0 && !never)
        never = in_no_release(question, inquiry);
    }
    if (!questions.empty()) suggest(questions.front(), never);
  }

  // The authors may have mended the failing line since.
  void find_later_change(const fs::path& project) {
    if (!site_ || site_->code.empty()) return;
    auto& notes = incident_->gaps;
    if (site_->installed_path().empty()) {
      const auto commit = fetched_change_of(*site_, project);
      if (!commit.empty())
        notes.push_back(
            tr("a commit that is fetched but not merged changes the failing line, so try `git "
               "pull`: {0}",
               commit));
    } else if (const Package* package = code_->package_holding(code_->module_of(*site_))) {
      const auto change = search_for_change(*index_, *package, *site_, "", Side::Newer);
      if (!change.found.nearest) return;
      notes.push_back(tr("{0} {1} changes the failing line, so upgrading may help", package->name,
                         change.releases[*change.found.nearest].version.text));
    }
  }

 private:
  Facts& facts() { return incident_->facts; }

  static Text in_no_release(const Question& question, const Inquiry& inquiry) {
    return tr(
        "`{0}` is in none of the {1} releases of {2} that were read, from {3} to {4}, so this is "
        "no matter of versions",
        question.absent.name, std::to_string(inquiry.found.reads + 1), question.package->name,
        inquiry.releases.front().version.text, inquiry.releases.back().version.text);
  }

  void report(const Question& question, const Inquiry& inquiry, const Tables& tables) {
    const auto& package = *question.package;
    const Release& nearest = inquiry.releases[*inquiry.found.nearest];
    const auto& beside = inquiry.releases[*inquiry.found.beside].version.text;
    const auto& release = nearest.version.text;
    const bool newer = inquiry.is_newer();
    const Release* chosen = release_to_install(inquiry);
    const auto proof = tr("the files of {0} {1} have `{2}`, and those of {3} do not", package.name,
                          release, question.absent.name, beside);
    auto absent = question.absent;
    if (absent.kind == AbsentKind::Keyword && (absent.owner.empty() || absent.owner == "__init__"))
      absent.owner = last_of(question.places.front());
    add_drift(facts(), absent,
              {package.name, release, newer ? "" : beside, newer ? release : "",
               pin_for(package, chosen), observed("index", proof)},
              tables);
    if (chosen != nullptr && chosen->wheel_fits) facts().derive("drift.has_wheel", "true");
    if (chosen == nullptr && !nearest.pythons.empty())
      facts().derive("drift.python", nearest.pythons.rbegin()->str());
    if (!newer) find_home(question);
    if (const auto meant = newer || facts().known("drift.home") ? "" : near_spelling(question);
        !meant.empty() && question.absent.kind == AbsentKind::Name) {
      facts().derive("drift.home", question.absent.owner);
      facts().derive("drift.renamed", meant);
    }
    const Package* caller = site_ && !site_->installed_path().empty()
                                ? code_->package_holding(code_->module_of(*site_))
                                : nullptr;
    if (caller == nullptr || caller == &package) return;
    (*on_progress_)(
        tr("looking for a release of {0} that does without `{1}`", caller->name, absent.name));
    const auto change =
        search_for_change(*index_, *caller, *site_, absent.name, newer ? Side::Older : Side::Newer);
    if (const auto pin = pin_for(*caller, release_to_install(change)); !pin.empty())
      facts().derive("drift.caller.pin", pin);
  }

  // Where the installed release keeps it, if there is no doubt.
  void find_home(const Question& question) {
    if (question.absent.kind != AbsentKind::Name) return;
    auto modules = code_->definers_of(question.absent.name, question.absent.owner);
    if (modules.empty())
      modules = code_->definers_of(question.absent.name, top_of(question.absent.owner));
    if (modules.size() == 1)
      facts().derive("drift.home",
                     parent_of(code_->public_path({modules.front(), question.absent.name})));
  }

  Strings neighbours_of(const Question& question) {
    auto& modules = code_->modules();
    const auto place = modules.locate(question.places.front());
    Strings names;
    if (!place) return names;
    const auto& outline = modules.outline(place->module);
    if (question.absent.kind == AbsentKind::Keyword) {
      const Definition* function = outline.find(place->name + ".__init__");
      if (function == nullptr) function = outline.find(place->name);
      return function != nullptr ? function->keywords : names;
    }
    for (const auto& each : modules.lineage(*place)) {
      for (const auto& [name, definition] : modules.outline(each.module).definitions) {
        if (parent_of(name) == each.name) names.push_back(last_of(name));
      }
    }
    for (const auto& module : place->name.empty() ? modules.all_under(place->module) : Strings{}) {
      if (parent_of(module) == place->module) names.push_back(last_of(module));
    }
    return names;
  }

  std::string near_spelling(const Question& question) {
    const auto names = neighbours_of(question);
    const auto meant = std::ranges::find_if(
        names, [&](auto& name) { return is_slip_for(question.absent.name, name); });
    return meant != names.end() ? *meant : "";
  }

  void suggest(const Question& question, const std::optional<Text>& never) {
    const auto& typed = question.absent.name;
    if (const auto meant = near_spelling(question); !meant.empty()) {
      facts().derive("api.misspelt", meant);
      facts().derive("api.typed", typed);
    }
    if (!never) return;
    facts().derive("drift.never", "true");
    incident_->gaps.push_back(*never);
    find_home(question);
    if (facts().known("drift.home"))
      incident_->gaps.push_back(
          tr("`{0}` is in the module `{1}`", typed, facts().value("drift.home")));
  }

  Incident* incident_;
  InstalledCode* code_;
  PackageIndex* index_;
  const std::function<void(const Text&)>* on_progress_;
  std::optional<CallSite> site_;
};

}  // namespace

void ask_releases(Incident& incident, const Environment& environment, const fs::path& project,
                  PackageIndex& index, const Tables& tables,
                  const std::function<void(const Text&)>& on_progress) try {
  const auto& facts = incident.facts;
  if (facts.known("install.failed.version")) return find_wheel(incident.facts, index);
  const auto absent = absent_name_of(facts);
  InstalledCode code(environment, project, call_sites(facts));
  ReleaseAsker asker(incident, code, index, on_progress);
  if (absent && (absent->kind != AbsentKind::Key || facts.known("absent.model")))
    asker.ask(*absent, usual_package(facts, environment, tables), tables);
  if (facts.known("failure.unrecognised") && !facts.known("api.misspelt"))
    asker.find_later_change(project);
  incident.facts.derive("index.read", std::to_string(index.bytes_fetched()));
  incident.facts.derive("index.opened", std::to_string(index.bytes_opened()));
} catch (const IndexUnreachable& error) {
  incident.gaps.push_back(error.text());
}

}  // namespace cuwhy::inline evidence_layer
