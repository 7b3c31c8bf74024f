#include "evidence/other_imports.h"

#include "base/error.h"
#include "base/scripts.h"
#include "facts/absent_name.h"
#include "platform/files.h"
#include "platform/process.h"
#include "project/imports.h"

namespace cuwhy::inline evidence_layer {

void add_other_missing_imports(Facts& facts, const Environment& environment,
                               const fs::path& project) {
  const auto sites = call_sites(facts);
  const auto entry = std::find_if(sites.rbegin(), sites.rend(), [&](const CallSite& site) {
    return site.installed_path().empty() && !contains(site.path, "runpy") &&
           files::present(project / site.path);
  });
  if (!facts.known("missing.name") || facts.known("tool.command") || entry == sites.rend()) return;
  Imports imports;
  add_imports(imports, files::tidy(project / entry->path), project);
  auto names = imports.top_names();
  names.erase(facts.value("missing.name"));
  try {
    for (const auto& name : absent_modules({environment.executable}, names))
      facts.add("missing.also", {name});
  } catch (const Error&) {
    return;  // the next run of the job shows them one by one
  }
}

std::set<std::string> absent_modules(Strings python, const std::set<std::string>& names) {
  append(python, {"-c", std::string(python_scripts().at("evidence/find_modules.py"))});
  const auto said = capture({.arguments = python, .folder = "/"}, std::chrono::minutes(1),
                            join({names.begin(), names.end()}, "\n"));
  if (!said.ok()) {
    throw Error(
        tr("`{0}` could not list its modules: {1}", python.front(), clip(trim(said.errors), 300)));
  }
  std::set<std::string> absent;
  for (const auto& name : split(replace_all(said.output, "\r", ""), '\n')) {
    if (names.contains(name)) absent.insert(name);
  }
  return absent;
}

}  // namespace cuwhy::inline evidence_layer
