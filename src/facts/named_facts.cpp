#include "facts/named_facts.h"

#include "facts/absent_name.h"

namespace cuwhy::inline facts_layer {
namespace {

bool listed(const std::vector<Version>& list, const std::optional<Version>& value) {
  return value && admits(list, *value);
}

void add_regression_facts(Facts& facts, const Tables& tables) {
  const auto cuda = facts.version("build.cuda");
  for (const auto& row : tables.regressions) {
    const bool seen = std::ranges::any_of(row.symptoms, [&](const auto& name) {
      return facts.known(name) && facts.find(name)->standing != Standing::Context;
    });
    if (!seen || !listed(row.torch, facts.version("torch.version")) ||
        (!row.cuda.empty() && cuda && !listed(row.cuda, cuda)) ||
        (!row.capabilities.empty() && !listed(row.capabilities, facts.version("gpu.cc")))) {
      continue;
    }
    facts.derive("regression.known", "true", {"torch.version"_fact});
    facts.add("regression.trigger", {.value = row.trigger.en, .chinese = row.trigger.zh});
    facts.derive("regression.source", row.source);
    if (row.good.length > 0) facts.derive("regression.good", row.good.str());
    return;
  }
}

// Paths and distributions show the system without naming it.
void add_system_name(Facts& facts) {
  if (facts.known("os.name")) return facts.derive("os.name", lower(facts.value("os.name")));
  for (const std::string name : {"windows", "macos", "linux"}) {
    if (facts.known("os." + name)) return facts.derive("os.name", name, {"os." + name});
  }
}

}  // namespace

void add_missing_name_facts(Facts& facts, const Tables& tables) {
  const auto name = lower(facts.value("missing.name"));
  const auto top_level = top_of(name);
  for (const auto& row : facts.known("tool.command")
                             ? std::vector<Strings>{}
                             : tables.modules.rows(facts.value("missing.name"))) {
    facts.derive("missing.kind", "pip");
    facts.derive("missing.package", split(row.at(1), ',').front());
    facts.derive("missing.packages", row[1]);
  }
  for (const auto& row : tables.packages) {
    const auto key = lower(row.name);
    if (key != name && key != top_level) continue;
    facts.derive("missing.kind", row.kind);
    facts.forget("missing.package");
    if (!row.package.empty()) facts.derive("missing.package", row.package);
    if (key == name) return;
  }
}

void add_named_facts(Facts& facts, const Tables& tables) {
  add_system_name(facts);
  add_stack_facts(facts, tables);
  add_memory_facts(facts);
  add_regression_facts(facts, tables);
  add_missing_name_facts(facts, tables);
  add_drift_from_history(facts, tables);
  add_misspelling(facts, tables);
  add_checkpoint_key_facts(facts);
  add_failed_release(facts);
  add_missing_path(facts);
}

Shell shell_of(const Facts& facts) {
  const auto system = facts.value("os.name");
  if (system.empty() ? !facts.known("shell") : system != "windows") return Shell::Posix;
  if (facts.value("shell") == "sh") return Shell::Posix;
  return facts.value("shell") == "cmd" ? Shell::Cmd : Shell::PowerShell;
}

}  // namespace cuwhy::inline facts_layer
