#include "platform/shell_variables.h"

#include "base/error.h"
#include "base/strings.h"
#include "platform/files.h"
#include "platform/host.h"

namespace cuwhy::inline platform_layer {

std::string shell_variable(const char* name) { return variable_if_set(name).value_or(""); }

std::vector<fs::path> folders_in_variable(const char* name) {
  std::vector<fs::path> folders;
  for (const auto& entry : split(shell_variable(name), kListSeparator)) {
    if (!entry.empty()) folders.emplace_back(entry);
  }
  return folders;
}

std::string ahead_of_variable(const char* name, const Paths& folders) {
  auto entries = strings_of(folders);
  if (const auto own = shell_variable(name); !own.empty()) entries.push_back(own);
  return join(entries, {&kListSeparator, 1});
}

fs::path home_folder() { return shell_variable(kOnWindows ? "USERPROFILE" : "HOME"); }

fs::path own_folder(Keep kind) {
  constexpr std::array<std::pair<const char*, const char*>, 3> kPlaces{
      {{"XDG_CACHE_HOME", ".cache"},
       {"XDG_STATE_HOME", ".local/state"},
       {"XDG_DATA_HOME", ".local/share"}}};
  const auto [variable, below_home] = kPlaces.at(static_cast<std::size_t>(kind));
  if (const auto base = shell_variable(variable); !base.empty()) return files::tidy(base) / "cuwhy";
  if (const auto local = shell_variable("LOCALAPPDATA"); kOnWindows && !local.empty())
    return files::tidy(local) / "cuwhy" / last_of(fs::path(below_home).filename());
  if (home_folder().empty()) throw Error(tr("set HOME or {0}", variable));
  return files::tidy(home_folder() / below_home) / "cuwhy";
}

std::optional<fs::path> find_program(const std::string& command, const Paths& folders) {
  if (files::has_folder(command)) return program_at(command);
  for (const auto& folder : folders) {
    if (auto program = program_at(folder / command)) return program;
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline platform_layer
