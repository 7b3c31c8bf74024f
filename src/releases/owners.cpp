#include "releases/owners.h"

#include "inspect/environment/metadata.h"
#include "inspect/requirements/package_name.h"
#include "platform/files.h"

namespace cuwhy::inline releases_layer {
namespace {

constexpr std::size_t kMostFilesSearched = 30000;
constexpr std::size_t kMostQuestions = 3;

// As Python would search them: the script's folder comes first.
std::vector<fs::path> import_roots(const Environment& environment, const fs::path& project,
                                   const std::vector<CallSite>& sites) {
  std::vector<fs::path> roots;
  if (!sites.empty() && sites.back().installed_path().empty() &&
      files::present(project / sites.back().path))
    roots.push_back(files::tidy(project / sites.back().path).parent_path());
  roots.insert(roots.end(), environment.sites.begin(), environment.sites.end());
  if (!has(roots, project)) roots.push_back(project);
  return roots;
}

bool is_quoted_in(Modules& modules, const std::string& package, const std::string& key) {
  return std::ranges::any_of(modules.all_under(package), [&](auto& module) {
    return contains(replace_all(modules.text_of(module), "'", "\""), '"' + key + '"');
  });
}

}  // namespace

Presence Question::put_to(Modules& modules) const {
  using enum AbsentName::Kind;
  auto best = Presence::Lacks;
  for (const auto& path : places) {
    if (absent.kind == Module)
      return modules.has_module(path.empty() ? absent.name : path + "." + absent.name);
    if (absent.kind == Name) return modules.has_name(path, absent.name);
    if (absent.kind == Key)
      return is_quoted_in(modules, path, absent.name) ? Presence::Has : Presence::Lacks;
    const auto place = modules.locate(path);
    if (!place || place->name.empty()) continue;
    best = absent.kind == Member ? modules.has_member(*place, absent.name)
                                 : modules.takes_keyword(*place, absent.name);
    break;
  }
  return best;
}

std::string Question::key() const {
  return std::to_string(static_cast<int>(absent.kind)) + " " + join(places, " ") + " " +
         absent.name;
}

InstalledCode::InstalledCode(const Environment& environment, const fs::path& project,
                             std::vector<CallSite> sites)
    : environment_(&environment),
      sites_(std::move(sites)),
      roots_(import_roots(environment, project, sites_)),
      modules_(files_in_folders(roots_)) {}

std::string InstalledCode::module_of(const CallSite& site) const {
  auto path = site.installed_path();
  for (const auto& root : roots_) {
    const auto relative = files::tidy(roots_.back() / site.path).lexically_relative(root).string();
    if (path.empty() && !relative.starts_with("..")) path = relative;
  }
  const auto module = replace_all(parent_of(path), "/", ".");
  return module.ends_with(".__init__") ? parent_of(module) : module;
}

const Package* InstalledCode::package_holding(const std::string& module) const {
  const auto path = replace_all(module, ".", "/");
  const auto named = normalised_package_name(top_of(module));
  auto packages = mapped(environment_->packages, [](const Package& package) { return &package; });
  std::ranges::stable_partition(packages, [&](auto* package) { return package->name == named; });
  for (const Package* package : packages) {
    const auto holds = [&](std::string_view file) {
      return file.starts_with(path) && file.size() > path.size() &&
             contains("./", file.substr(path.size(), 1));
    };
    const bool listed = files::present(package->metadata / "RECORD")
                            ? !recorded_files(*package, holds).empty()
                            : package->name == named ||
                                  has(split(files::head(package->metadata / "top_level.txt"), '\n'),
                                      top_of(module));
    if (!listed) continue;
    // The index's package of that name may be someone else's. Conda's builds name their build
    // folder.
    const bool from_elsewhere =
        files::present(package->metadata / "direct_url.json") && installed_from_wheel(*package);
    return from_elsewhere ? nullptr : package;
  }
  return nullptr;
}

Strings InstalledCode::definers_of(const std::string& name, const std::string& top) {
  Strings found;
  for (const auto& module : modules_.all_under(top)) {
    if (contains(module, ".tests.") || ++files_searched_ > kMostFilesSearched) continue;
    const auto text = modules_.text_of(module);
    if (!contains(text, "class " + name) && !contains(text, "def " + name + "(")) continue;
    const Definition* definition = modules_.outline(module).find(name);
    if (definition != nullptr && definition->kind >= Definition::Kind::Function)
      found.push_back(module);
  }
  return found;
}

Strings InstalledCode::packages_in_sight() {
  Strings tops;
  const auto add = [&](const std::string& module) {
    if (!top_of(module).empty() && !has(tops, top_of(module))) tops.push_back(top_of(module));
  };
  for (const auto& site : sites_) add(module_of(site));
  for (const auto& site : sites_) {
    for (const auto& callee : callees_in(site.code)) {
      if (const Definition* used = modules_.outline(module_of(site)).find(top_of(callee)))
        add(used->module);
    }
  }
  for (const auto& site : sites_) {
    for (const auto& [name, definition] : modules_.outline(module_of(site)).definitions)
      add(definition.module);
  }
  return tops;
}

// What the lines outside the library call, the innermost first.
std::vector<Place> InstalledCode::callees_of_frames() {
  std::vector<Place> places;
  for (const auto& site : sites_) {
    for (const auto& callee : callees_in(site.code)) {
      const auto place = modules_.locate_from(module_of(site), callee);
      if (place && !place->name.empty() && top_of(place->module) != top_of(module_of(site)))
        places.push_back(*place);
    }
  }
  return places;
}

// The failing line tells best which of several is meant.
std::optional<Place> InstalledCode::definition_in_frames(const std::string& dotted) {
  const auto first = top_of(dotted);
  for (const auto& site : sites_) {
    auto written = callees_in(site.code);
    written.push_back(first);
    for (const auto& callee : written) {
      auto place = modules_.locate_from(module_of(site), callee);
      const Definition* found = place ? modules_.outline(place->module).find(place->name) : nullptr;
      if (found == nullptr) continue;
      if (place->name == first) return Place{place->module, dotted};
      const bool calls_class = found->kind == Definition::Kind::Class && callee != first;
      if (place->name.ends_with("." + dotted) || (calls_class && last_of(dotted) == "__init__"))
        return place;
    }
  }
  return std::nullopt;
}

// `dotted` is "Class", "Class.method" or "function", as an error names it.
std::vector<Place> InstalledCode::definitions_of(const std::string& dotted, bool is_class) {
  if (dotted.empty()) return callees_of_frames();
  const auto first = top_of(dotted);
  const auto rest = dotted.substr(first.size());
  if (const auto place = definition_in_frames(dotted)) return {*place};
  auto tops = packages_in_sight();
  // An object may come from a package that no frame names. A function's name is too common for
  // that.
  for (const auto& site :
       is_class || !rest.empty() ? environment_->sites : std::vector<fs::path>{}) {
    for (const auto& name : files::names_in(site)) {
      if (!contains(name, "-") && !has(tops, top_of(name))) tops.push_back(top_of(name));
    }
  }
  std::vector<Place> places;
  for (const auto& top : tops) {
    for (const auto& module : definers_of(first, top)) places.push_back({module, first + rest});
    if (!places.empty()) break;
  }
  return places;
}

std::string InstalledCode::public_path(const Place& place) {
  const auto first = top_of(place.name);
  std::string module;
  for (const auto& part : split(place.module, '.')) {
    module += (module.empty() ? "" : ".") + part;
    if (modules_.locate_from(module, first) == Place{place.module, first}) break;
  }
  return module + "." + place.name;
}

std::vector<Question> InstalledCode::questions_about(const AbsentName& absent) {
  using enum AbsentName::Kind;
  if (absent.kind != Member && absent.kind != Keyword) {
    const auto module = absent.kind != Key ? absent.owner
                        : sites_.empty()   ? ""
                                           : parent_of(module_of(sites_.front()));
    const Package* package = module.empty() ? nullptr : package_holding(module);
    return package != nullptr ? std::vector<Question>{{package, absent, {module}}}
                              : std::vector<Question>{};
  }
  std::vector<Question> questions;
  for (const auto& place : definitions_of(
           absent.kind == Member ? last_of(absent.owner) : absent.owner, absent.kind == Member)) {
    const auto type = top_of(place.name);
    met_own_code_ = met_own_code_ || package_holding(place.module) == nullptr;
    const Package* last = nullptr;
    for (const auto& ancestor : modules_.lineage({place.module, type})) {
      const Package* package = package_holding(ancestor.module);
      // Nearly every model is a torch.nn.Module, whose past the shipped history has.
      const bool too_common = ancestor.name != type && top_of(ancestor.module) == "torch";
      if (package == nullptr || package == last || too_common || questions.size() == kMostQuestions)
        continue;
      const Place member{ancestor.module, ancestor.name + place.name.substr(type.size())};
      questions.push_back(
          {package, absent, {public_path(member), member.module + "." + member.name}});
      last = package;
    }
  }
  return questions;
}

}  // namespace cuwhy::inline releases_layer
