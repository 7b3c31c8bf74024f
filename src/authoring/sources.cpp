#include "authoring/sources.h"

#include <set>
#include <utility>

#include "authoring/literals.h"
#include "base/regex.h"
#include "diagnose/conditions.h"
#include "platform/files.h"

namespace cuwhy::inline authoring_layer {
namespace {

bool outranks_itself(const Knowledge& knowledge, const Cause& start) {
  std::set<std::string> reached;
  Strings open = start.outranks;
  while (!open.empty()) {
    const Cause* cause = find_by_id(knowledge.causes, open.back());
    open.pop_back();
    if (cause == nullptr || !reached.insert(cause->id).second) continue;
    open.insert(open.end(), cause->outranks.begin(), cause->outranks.end());
  }
  return reached.contains(start.id);
}

}  // namespace

Slice Sources::store(std::string_view bytes) {
  const Slice slice{static_cast<std::uint32_t>(bulk->size()),
                    static_cast<std::uint32_t>(bytes.size())};
  knowledge.set_bulk(bulk->append(bytes));
  return slice;
}

void check_references(Sources& sources) {
  const auto& knowledge = sources.knowledge;
  auto& facts = sources.facts;
  for (const auto& remedy : knowledge.remedies) facts.try_emplace("tried." + remedy.id);

  for (const auto& [to, name, place] : sources.references) {
    const std::array known{facts.contains(name), find_by_id(knowledge.causes, name) != nullptr,
                           find_by_id(knowledge.steps, name) != nullptr,
                           find_by_id(knowledge.remedies, name) != nullptr,
                           facts.contains(name) && facts.at(name).subject != SubjectKind::None};
    constexpr std::array kProblems{"unknown fact", "unknown cause", "unknown step",
                                   "unknown remedy", "no `of` gives a subject to"};
    const auto kind = static_cast<std::size_t>(to);
    if (!known.at(kind))
      sources.problems.push_back(place + ": " + kProblems.at(kind) + " `" + name + "`");
  }
  for (const auto& [place, condition] : std::exchange(sources.conditions, {})) {
    const auto own = facts.find(condition.fact);
    const auto other = condition.operand_is_fact ? facts.find(condition.operand) : own;
    if (own == facts.end() || other == facts.end() ||
        suits(condition, own->second.type, other->second.type))
      continue;
    sources.problems.push_back(place + ": " + in_backticks(condition) +
                               " makes no sense for a fact of type " +
                               name_of(own->second.type, kFactTypeNames));
  }
  for (const auto& cause : knowledge.causes) {
    if (outranks_itself(knowledge, cause)) {
      sources.problems.push_back(cause.id + ".toml: `outranks` leads back to this cause");
    }
    if (find_by_id(knowledge.causes, cause.id) != &cause) {
      sources.problems.push_back(cause.id + ".toml: two families have this cause");
    }
  }
}

void check_names_in_code(Sources& sources, const fs::path& folder) {
  static const Regex marked(R"re("([\w.-]+)"_(fact|cause)\b)re");
  static const Regex in_call(
      R"re([.>](?:add|all|derive|find|forget|known|record|value|version)\(\s*"([a-z]\w*(?:\.\w+)+)"\s*[,)])re");
  sources.references.clear();
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".cpp" && entry.path().extension() != ".h") continue;
    const auto code = files::head(entry.path(), entry.file_size());
    for (const Regex* form : {&marked, &in_call}) {
      for_each_match(*form, code, [&](const Regex::Groups& groups) {
        const bool is_cause = groups.size() > 2 && groups[2] == "cause";
        sources.references.push_back({is_cause ? Reference::To::Cause : Reference::To::Fact,
                                      std::string(groups[1]), entry.path().string()});
      });
    }
  }
  check_references(sources);
}

Sources load_sources(const fs::path& folder) {
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".toml") files.insert(entry.path());
  }
  Sources sources;
  if (auto lists = files.extract(folder / "lists.toml")) load_toml_file(sources, lists.value());
  for (const auto& file : files) load_toml_file(sources, file);
  load_tables(sources, folder / "tables");
  load_sorted_tables(sources, folder);
  check_references(sources);
  build_index(sources);
  return sources;
}

}  // namespace cuwhy::inline authoring_layer
