#include "trial/bisect/suspects.h"

#include "base/regex.h"
#include "evidence/git_history.h"
#include "inspect/environment/metadata.h"
#include "inspect/requirements/package_name.h"
#include "trial/bisect/plan.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr std::size_t kMostSuspects = 4;

// The one with the most Python files.
std::string main_module_of(const Package& package) {
  std::map<std::string, int> counts;
  for (const auto& file : recorded_files(package, [](auto path) { return path.ends_with(".py"); }))
    ++counts[file.path.substr(0, file.path.find_first_of("/."))];
  const auto most = std::ranges::max_element(counts, {}, [](auto& entry) { return entry.second; });
  return most != counts.end() ? most->first : replace_all(package.name, "-", "_");
}

// The last release of each earlier series, and then of each later one, further and further off.
void add_far_guesses(Suspect& suspect) {
  const auto& releases = suspect.releases;
  const auto series = [&](std::size_t at) { return releases[at].version.numbers().series(); };
  std::vector<std::size_t> older;
  for (auto at = suspect.installed; at > 0; --at) {
    if (series(at - 1) != series(at)) older.push_back(at - 1);
  }
  suspect.guesses.push_back(releases.size() - 1);
  // The last before a major release is the likeliest of all.
  for (const auto at : older) {
    if (series(at).major_part() != series(at + 1).major_part() &&
        series(at).major_part() + 2 >= series(suspect.installed).major_part())
      suspect.guesses.push_back(at);
  }
  for (std::size_t step = 1; step <= older.size(); step *= 3)
    suspect.guesses.push_back(older[step - 1]);
  suspect.guesses.push_back(0);
  suspect.guesses.push_back((suspect.installed + releases.size()) / 2);
}

Suspect suspect_for(const Package& package, const std::string& day, PackageIndex& index) {
  const auto all = begin_inquiry(index, package);
  Suspect suspect{package.name, main_module_of(package), {}, 0, {}};
  for (std::size_t at = 0; at < all.releases.size(); ++at) {
    if (at == all.installed) suspect.installed = suspect.releases.size();
    if (at == all.installed || all.releases[at].installable)
      suspect.releases.push_back(all.releases[at]);
  }
  const auto& releases = suspect.releases;
  if (!day.empty() && !releases.front().file.date.empty()) {
    // If all that suit this Python are later, the oldest is the nearest to that day.
    std::size_t then = 0;
    for (std::size_t at = 0; at < releases.size(); ++at) {
      if (!releases[at].file.date.empty() && releases[at].file.date <= day) then = at;
    }
    suspect.guesses.push_back(then);
  }
  add_far_guesses(suspect);
  std::set<std::size_t> seen{suspect.installed};
  std::erase_if(suspect.guesses, [&](std::size_t at) { return !seen.insert(at).second; });
  return suspect;
}

// Of the frames outside the package, the nearest one that leads into it, or else the innermost.
const Package* caller_of(const Package* package, const std::vector<const Package*>& frames) {
  const auto own = std::ranges::find(frames, package);
  const auto caller = std::find_if(own == frames.end() ? frames.begin() : own, frames.end(),
                                   [&](auto* other) { return other != package; });
  return caller == frames.end() ? nullptr : *caller;
}

}  // namespace

bool may_be_a_matter_of_releases(const Answer& answer) {
  static const Regex own_trouble(
      "(?:^OS|^IO|File|Directory|Permission|Connection|Timeout|Memory|ZeroDivision|^Name|Unbound|"
      "Syntax|Indentation|Keyboard|Exit)");
  const auto& facts = answer.facts;
  if (facts.known("drift.never") || facts.known("api.misspelt") || facts.known("missing") ||
      facts.known("absent.own"))
    return false;
  if (facts.known("drift.python")) return false;
  // A package that opens a system's library by itself often brings it along in a later wheel.
  if (answer.verdict == Verdict::Diagnosed &&
      answer.causes.front().id == "system-library-missing"_cause)
    return facts.value("failure.type") == "OSError";
  if (answer.verdict == Verdict::Diagnosed)
    return answer.causes.front().repair == RepairKind::Release;
  return facts.known("failure.frame") && !own_trouble.found_in(facts.value("failure.type")) &&
         (facts.known("failure.unrecognised") ||
          std::ranges::count(answer.causes, RepairKind::Release, &Finding::repair) > 0);
}

std::vector<Suspect> suspects_of(const Facts& failure, const Strings& named,
                                 const Environment& environment, const fs::path& project,
                                 PackageIndex& index) {
  const auto sites = call_sites(failure);
  InstalledCode code(environment, project, sites);
  const auto frames = mapped(sites, [&](const CallSite& site) {
    return site.installed_path().empty() ? nullptr : code.package_holding(code.module_of(site));
  });
  std::vector<const Package*> packages;
  for (const auto& name : named) {
    packages.push_back(environment.package(normalised_package_name(name)));
    if (packages.back() == nullptr)
      throw Error(tr("`{0}` is not installed in {1}", name, environment.prefix.string()));
  }
  // torch's own parts cannot be changed, but what the failing one of them requires can.
  if (named.empty() && !frames.empty() && frames.front() != nullptr &&
      frames.front()->name != "torch" && bisect::belongs_to_torch(frames.front()->name)) {
    for (const auto& pin : dependencies_of(*frames.front(), platform_of(environment))) {
      const Package* package = environment.package(pin.name);
      if (package != nullptr && !bisect::belongs_to_torch(pin.name) &&
          packages.size() < kMostSuspects / 2)
        packages.push_back(package);
    }
  }
  for (const auto& module : named.empty() ? code.packages_in_sight() : Strings{}) {
    const Package* package = code.package_holding(module);
    if (package != nullptr && !bisect::belongs_to_torch(package->name) && !has(packages, package) &&
        packages.size() < kMostSuspects)
      packages.push_back(package);
  }
  std::vector<Suspect> suspects;
  for (const Package* package : packages) {
    const Package* caller = caller_of(package, frames);
    const auto callers =
        caller != nullptr ? std::optional(begin_inquiry(index, *caller)) : std::nullopt;
    suspects.push_back(suspect_for(
        *package, callers ? callers->releases[callers->installed].file.date : day_of_code(project),
        index));
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.guesses.empty(); });
  return suspects;
}

}  // namespace cuwhy::inline trial_layer
