#include "trial/setup/uv_engine.h"

#include <ranges>

#include "base/error.h"
#include "base/regex.h"
#include "inspect/requirements/reading.h"
#include "plan/steps.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/process.h"
#include "platform/shell_variables.h"
#include "trial/install/installer_run.h"

namespace cuwhy::inline trial_layer {
namespace {

fs::path own_uv_folder() { return own_folder(Keep::Data) / "uv"; }

// A wheel that holds nothing but a release's requirements. It is never installed.
void write_stand_in(const std::string& python, const fs::path& folder, const std::string& pin,
                    const std::string& requirements) {
  const auto name = package_in(pin);
  const auto release = pin.substr(name.size() + 2);
  const auto stem = replace_all(name, "-", "_") + "-" + replace_all(release, "-", "_");
  const auto metadata =
      "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + release + "\n" + requirements;
  const auto about = folder / (stem + ".dist-info");
  replace_file(about / "METADATA", metadata);
  capture(
      {{python, "-I", "-S", "-m", "zipfile", "-c", folder / (stem + "-py3-none-any.whl"), about}},
      std::chrono::minutes(1));
}

Resolution solution_in(const std::string& output) {
  static const Regex pin(R"((?m)^([a-z0-9][a-z0-9-]*)(?:==| )(@ \S+|[\w.!+-]+)(?:.*# via (.*))?)");
  Resolution solution{ReleaseMap{}, ""};
  for_each_match(pin, output, [&](const Regex::Groups& found) {
    const std::string name(found[1]);
    solution.releases->emplace(name, found[2]);
    solution.required_by[name] = filtered(
        split(replace_all(std::string(found[3]), ", ", ","), ','),
        [](auto& user) { return !user.starts_with("-c") && !user.starts_with("--override"); });
  });
  return solution;
}

}  // namespace

bool find_uv() {
  if (find_program("uv")) return true;
  // `pip install cuwhy[setup]` puts it beside cuwhy, which pipx keeps off PATH.
  for (const auto& folder : {own_program().parent_path(), own_uv_folder() / "bin"}) {
    if (!is_program(folder / "uv")) continue;
    set_variable("PATH", (shell_variable("PATH") + kListSeparator + folder.string()).c_str());
    return true;
  }
  return false;
}

void install_uv(const PlanInput& here) {
  auto installer = here.installer;
  installer.uv = false;
  for (const auto& [series, python] : here.home.pythons | std::views::reverse) {
    if (series < version(3, 8) ||
        !capture({{python, "-m", "pip", "--version"}}, std::chrono::minutes(1)).ok())
      continue;
    installer.python = python;
    const auto step = wheel_step(
        installer, {"--only-binary", ":all:", "--upgrade", "--target", own_uv_folder(), "uv>=0.8"});
    const auto run =
        run_installer({step.arguments, {{"PIP_REQUIRE_VIRTUALENV", "0"}, {"PIP_USER", "0"}}});
    if (run && find_uv()) return;
    throw Error(with_detail(tr("uv could not be installed"),
                            without_credentials(installers_reason(run.output))));
  }
  throw Error(
      tr("uv could not be installed, since no Python here has pip; see "
         "https://docs.astral.sh/uv/getting-started/installation/"));
}

void aim_uv(IndexSettings settings, const Strings& link_pages) {
  append(settings.link_pages, link_pages);
  for (const auto& [name, value] : variables_for_uv(settings))
    set_variable(name.c_str(), value.c_str());
}

Resolution UvResolver::resolve(const ResolverJob& job) {
  const auto& folder = scratch_.path();
  const auto stand_ins = folder / "stand-ins";
  fs::create_directories(stand_ins);
  for (const auto& [pin, requirements] : job.stand_ins) {
    if (written_.insert(pin).second) write_stand_in(any_python_, stand_ins, pin, requirements);
  }
  replace_file(folder / "wanted.txt", join(job.requirements, "\n") + "\n");
  replace_file(folder / "limits.txt", join(job.constraints, "\n") + "\n");
  // uv keeps the pins that it finds in its output file, wherever it can.
  replace_file(folder / "chosen.txt", join(job.preferences, "\n") + "\n");
  Strings arguments{"uv",
                    "pip",
                    "compile",
                    "wanted.txt",
                    "--constraint",
                    "limits.txt",
                    "--output-file",
                    "chosen.txt",
                    "--no-build",
                    "--no-python-downloads",
                    "--no-header",
                    "--annotation-style=line",
                    "--color",
                    "never",
                    "--python",
                    any_python_,
                    "--python-version",
                    python_.str(),
                    "--resolution",
                    job.lowest ? "lowest" : "highest"};
  if (!job.overrides.empty()) {
    replace_file(folder / "overrides.txt", join(job.overrides, "\n") + "\n");
    append(arguments, {"--override", "overrides.txt"});
  }
  if (no_index_) arguments.emplace_back("--no-index");
  const auto pages = shell_variable("UV_FIND_LINKS");
  const auto said =
      capture({arguments,
               {{"UV_FIND_LINKS", stand_ins.string() + (pages.empty() ? "" : "," + pages)},
                {"UV_NO_WRAP", "1"}},
               folder},
              std::chrono::minutes(30));
  if (said.ok()) return solution_in(replace_all(said.output, "\r", ""));
  const auto start = said.errors.find("No solution found");
  if (start == std::string::npos)
    throw Error(tr("uv cannot resolve the packages: {0}",
                   clip(without_credentials(installers_reason(said.errors)), 1500)));
  return {std::nullopt, said.errors.substr(start)};
}

}  // namespace cuwhy::inline trial_layer
