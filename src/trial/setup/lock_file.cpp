#include "trial/setup/lock_file.h"

#include "inspect/environment/metadata.h"
#include "inspect/requirements/reading.h"
#include "plan/steps.h"
#include "plan/tied_packages.h"
#include "platform/files.h"
#include "platform/host.h"
#include "trial/apply/undo_record.h"
#include "trial/setup/make_environment.h"

namespace cuwhy::inline trial_layer {
namespace {

std::string comment_of(const Strings& words) { return "#   " + shell_line(words, own_shell()); }

// Otherwise an installer would refuse the list, or add to it.
bool is_consistent(const Environment& environment, const Strings& pins) {
  const auto platform = platform_of(environment);
  return std::ranges::all_of(pins, [&](const std::string& line) {
    return std::ranges::all_of(
        dependencies_of(*environment.package(package_in(line)), platform), [&](const Pin& pin) {
          const Package* there = environment.package(pin.name);
          const auto release =
              there != nullptr ? PackageVersion::parse(there->version) : std::nullopt;
          return release && pin.range.allows(*release);
        });
  });
}

}  // namespace

std::string lock_text(const SetupPlan& plan, const Strings& last_steps) {
  const auto environment = find_environment(plan.environment);
  Strings pins;
  Strings later;
  const Strings built{"pip", "install", "--no-build-isolation"};
  for (const auto& package : packages_of(environment)) {
    if (!files::same(package.site, plan.site())) continue;
    const auto source = without_credentials(package.source);
    const auto line = line_of(package.name, source.empty() ? package.version : "@ " + source);
    const bool is_part = source.starts_with("file:") && !source.ends_with(".whl");
    const bool needs_torch = std::ranges::any_of(
        plan.built_against_torch, [&](auto& word) { return package_in(word) == package.name; });
    // pip builds each package alone, before it has installed any.
    if (needs_torch) later.push_back(comment_of(built + Strings{"--no-deps", line}));
    if (!needs_torch && !is_part) pins.push_back(line);
  }
  for (const auto& part : plan.project.parts) {
    const auto words = words_for_part(part, plan.project.folder);
    later.push_back(part.way != OwnPart::Way::InPlace
                        ? comment_of(built + words)
                        : comment_of({"cd", part.folder.lexically_relative(plan.project.folder)}) +
                              " && python " + join(words, " "));
  }
  const auto roots = mapped(plan.project.imports.further_roots, [&](auto& root) {
    return root.lexically_relative(plan.project.folder).string();
  });
  if (!roots.empty()) later.push_back(comment_of({"export", "PYTHONPATH=" + join(roots, ":")}));
  for (const auto& step : last_steps) later.push_back("#   " + step);
  std::ranges::sort(pins);

  Strings lines{"# Written by `cuwhy setup`. To make the environment again, with Python " +
                    plan.stack.python.str() + ":",
                comment_of(Strings{"pip", "install", "-r", kLockName} +
                           (!is_consistent(environment, pins) ? Strings{"--no-deps"} : Strings{}))};
  append(lines, later);
  if (!plan.closure->from_source.empty())
    lines.emplace_back(
        "# If an old package fails to build, install the setuptools and wheel below first, and add "
        "--no-build-isolation.");
  for (const auto& page : plan.link_pages)
    lines.push_back("--find-links " + without_credentials(page));
  return join(lines + pins, "\n") + "\n";
}

}  // namespace cuwhy::inline trial_layer
