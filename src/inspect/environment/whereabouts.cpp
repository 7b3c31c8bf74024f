#include "inspect/environment/whereabouts.h"

#include <set>

#include "base/regex.h"
#include "facts/absent_name.h"
#include "inspect/environment/environment.h"
#include "inspect/environment/project_folders.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

void note_place(Facts& facts, const std::string& name, const fs::path& value, const fs::path& file,
                const Text& proof) {
  facts.add(name, {value.string(), observed(file.string(), proof)});
}

bool find_own_module(Facts& facts, const std::string& module, const std::vector<fs::path>& folders,
                     bool well_known) {
  for (const auto& folder : folders) {
    const bool is_package = files::present(folder / module / "__init__.py");
    const auto root =
        folder.filename() == "src" || folder.filename() == "python" ? folder.parent_path() : folder;
    const bool installable = is_installable(folder) || is_installable(root);
    // loggers/wandb.py is about that package, and is no copy of it.
    if (well_known && !(is_package && installable)) continue;
    const bool holds_code = std::ranges::any_of(files::names_in(folder / module),
                                                [](auto& name) { return name.ends_with(".py"); });
    if (!holds_code && !files::present(folder / (module + ".py"))) continue;
    const auto proof = tr("the project's own `{0}`", module);
    if (installable)
      note_place(facts, "module.project"_fact, is_installable(folder) ? folder : root,
                 folder / module, proof);
    note_place(facts, "module.folder"_fact, folder, folder / module, proof);
    return true;
  }
  return false;
}

// setup.py names the extensions that it builds, and it or pyproject.toml the commands.
bool find_maker(Facts& facts, const std::string& name, bool is_command,
                const std::vector<fs::path>& folders) {
  for (const auto& folder : folders) {
    for (const auto* file : {"setup.py", "pyproject.toml", "setup.cfg"}) {
      const auto text = replace_all(replace_all(files::head(folder / file), "'", "\""), " ", "");
      const bool makes =
          is_command
              ? contains(text, "scripts") &&
                    (contains(text, "\"" + name + "=") || contains(text, "\n" + name + "="))
              : contains(text, "Extension(") && (contains(text, "\"" + last_of(name) + "\"") ||
                                                 contains(text, "." + last_of(name) + "\""));
      if (!makes) continue;
      note_place(facts, is_command ? "module.project"_fact : "module.unbuilt"_fact, folder,
                 folder / file, tr("it makes `{0}`", name));
      return true;
    }
  }
  return false;
}

bool find_empty_submodule(Facts& facts, const std::string& module, const fs::path& project,
                          bool well_known) {
  const auto plain = [](std::string_view name) { return replace_all(lower(name), "-", "_"); };
  for (const auto& path : empty_submodules(project)) {
    if (well_known && !contains(plain(path), plain(top_of(module)))) continue;
    note_place(facts, "module.submodule"_fact, project, project / ".gitmodules",
               tr("the submodule {0} is empty", path));
  }
  return facts.known("module.submodule");
}

void find_other_environment(Facts& facts, const std::string& module, const fs::path& project) {
  constexpr std::size_t kMostEnvironments = 40;
  std::vector<fs::path> prefixes;
  for (const auto& name : files::names_in(project)) prefixes.push_back(project / name);
  std::erase_if(prefixes, [](auto& prefix) { return !is_environment(prefix); });
  for (const auto& line :
       split(files::head(home_folder().string() + "/.conda/environments.txt"), '\n')) {
    if (!line.empty() && prefixes.size() < kMostEnvironments) prefixes.emplace_back(trim(line));
  }
  for (const auto& prefix : prefixes) {
    for (const auto& python : kOnWindows ? Strings{"python"} : files::names_in(prefix / "lib")) {
      const auto site = site_in(prefix, python);
      if (!python.starts_with("python") ||
          !(files::is_folder(site / module) || files::present(site / (module + ".py"))))
        continue;
      if (files::same(prefix, prefix_of_program(facts.value("python.executable")))) continue;
      return note_place(facts, "module.elsewhere"_fact,
                        program_at(prefix / "python").value_or(python_in(prefix)), site / module,
                        tr("another environment has `{0}`", module));
    }
  }
}

}  // namespace

std::optional<fs::path> project_of(const Facts& logged, const std::string& named) {
  if (!logged.known("failure.file"))
    return named.empty() ? std::nullopt : std::optional(files::tidy(named));
  const auto file =
      files::tidy(fs::path(named.empty() ? "." : named) / logged.value("failure.file"));
  if (!files::present(file) || !contains(files::head(file, 1 << 20), logged.value("failure.code")))
    return std::nullopt;
  const auto home = files::tidy(home_folder().string() + "/");
  if (auto given = files::tidy(named + "/");
      !named.empty() && given != home && file.string().starts_with((given / "").string()))
    return given;
  for (auto folder = file.parent_path(); folder != home && folder != folder.root_path();
       folder = folder.parent_path()) {
    if (files::present(folder / ".git") || is_installable(folder)) return folder;
  }
  return file.parent_path();
}

void add_whereabouts(Facts& facts, const fs::path& project, bool well_known) {
  const bool is_command = facts.known("tool.command");
  const auto name =
      facts.value(facts.known("absent.module") ? "absent.module"_fact : "missing.name"_fact);
  if (name.empty()) return;
  const auto folders = code_folders(project);
  if (is_command) {
    find_maker(facts, name, true, folders);
    return;
  }
  const bool is_top = !contains(name, ".");
  const bool found = (is_top && find_own_module(facts, name, folders, well_known)) ||
                     (!well_known && find_maker(facts, name, false, folders)) ||
                     find_empty_submodule(facts, name, project, well_known);
  if (!found && is_top) find_other_environment(facts, name, project);
}

}  // namespace cuwhy::inline inspect_layer
