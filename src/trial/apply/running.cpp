#include "trial/apply/running.h"

#include <nlohmann/json.hpp>

#include "base/regex.h"
#include "inspect/environment/environment.h"
#include "inspect/environment/installed.h"
#include "plan/tied_packages.h"
#include "platform/files.h"
#include "platform/interrupt_guard.h"
#include "platform/output_file.h"
#include "trial/apply/setup_mark.h"

namespace cuwhy::inline trial_layer {
namespace {

bool pip_has_dry_run(const Installer& installer) {
  const auto environment = find_environment(installer.python);
  const Package* pip = environment.package("pip");
  return pip == nullptr || Version::parse(pip->version) >= version(22, 2);
}

Command command_for(const InstallStep& step, bool system_python) {
  Command command{step.arguments};
  if (step.kind == InstallStep::Kind::Conda) command.arguments.emplace_back("-y");
  if (system_python) {
    // As variables, which an installer from before PEP 668 ignores.
    command.variables = {{"PIP_BREAK_SYSTEM_PACKAGES", "1"}, {"UV_BREAK_SYSTEM_PACKAGES", "1"}};
  }
  return command;
}

PlannedWheels planned_by_pip(const fs::path& report) {
  constexpr std::size_t kLargestReport = std::size_t{1} << 28U;
  const auto json = nlohmann::json::parse(files::head(report, kLargestReport), nullptr, false);
  PlannedWheels planned;
  if (!json.contains("install")) return planned;
  for (const auto& entry : json["install"]) {
    const auto metadata = entry.value("metadata", nlohmann::json::object());
    planned[normalised_package_name(metadata.value("name", ""))] = metadata.value("version", "");
  }
  return planned;
}

// uv says it only in words. The dry run that the user watched has filled its cache.
std::optional<PlannedWheels> planned_by_uv(InstallStep step, bool system_python) {
  static const Regex added(R"(^ \+ ([\w.-]+)(?:==(\S+))?)");
  step.arguments.emplace_back("--color=never");
  const auto said = capture(command_for(step, system_python), std::chrono::minutes(30));
  if (!said.ok()) return std::nullopt;
  PlannedWheels planned;
  for (const auto& line : split(said.errors, '\n')) {
    if (const auto found = added.search(line))
      planned[normalised_package_name((*found)[1])] = (*found)[2];
  }
  return planned;
}

// A download ignores what is installed, so it also fetches a torch that the install would leave.
PlannedWheels planned_by_download(const fs::path& folder, const Strings& words) {
  PlannedWheels planned;
  for (const auto& file : files::names_in(folder)) {
    const auto parts = split(file, '-');
    const auto name = normalised_package_name(parts.front());
    const bool named =
        std::ranges::any_of(words, [&](auto& word) { return package_in(word) == name; });
    if (named || (name != "torch" && !follows_torch(name)))
      planned[name] = file.ends_with(".whl") && parts.size() > 1 ? parts[1] : "";
  }
  return planned;
}

}  // namespace

InstallerRun run_step(const InstallStep& step, bool system_python) {
  if (InterruptGuard::interrupted()) return {{.status = 1}, ""};
  return run_installer(command_for(step, system_python));
}

std::optional<PlannedWheels> resolve_from_wheels(InstallStep step, const Installer& installer,
                                                 bool system_python) {
  step.arguments = step.arguments + Strings{"--only-binary", ":all:", "--dry-run"};
  if (step.kind == InstallStep::Kind::Uv) return planned_by_uv(step, system_python);
  if (!pip_has_dry_run(installer)) return PlannedWheels{};
  const ScratchFolder folder;
  const auto report = folder.path() / "report.json";
  step.arguments = step.arguments + Strings{"--report", report};
  const bool resolved = capture(command_for(step, system_python), std::chrono::minutes(30)).ok();
  return resolved ? std::optional(planned_by_pip(report)) : std::nullopt;
}

DryRun dry_run(InstallStep step, const Installer& installer, bool system_python) {
  auto& words = step.arguments;
  const ScratchFolder folder;
  const auto report = folder.path() / "report.json";
  const bool by_pip = step.kind == InstallStep::Kind::Pip;
  const bool by_download = by_pip && !pip_has_dry_run(installer);
  if (by_download) {
    // An older pip resolves as it downloads, and its cache keeps the files for the install.
    std::replace(words.begin(), words.end(), std::string("install"), std::string("download"));
    std::erase(words, "--force-reinstall");
    words = words + Strings{"-d", folder.path()};
  } else {
    words = words + (by_pip ? Strings{"--dry-run", "--report", report} : Strings{"--dry-run"});
  }
  auto run = run_step(step, system_python);
  if (!run) return {std::nullopt, std::move(run.output)};
  if (by_pip)
    return {by_download ? planned_by_download(folder.path(), words) : planned_by_pip(report), ""};
  return {step.kind == InstallStep::Kind::Uv ? planned_by_uv(step, system_python) : PlannedWheels{},
          ""};
}

bool holds(const fs::path& file, const std::string& bytes) {
  return files::present(file) && files::head(file, bytes.size() + 1) == bytes;
}

void remove_environment(const fs::path& folder) {
  if (is_environment(folder) || mark_of(folder) || files::names_in(folder).empty()) {
    fs::remove_all(folder);
  }
}

}  // namespace cuwhy::inline trial_layer
