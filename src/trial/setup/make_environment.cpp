#include "trial/setup/make_environment.h"

#include "base/regex.h"
#include "inspect/requirements/reading.h"
#include "plan/project_pins.h"
#include "plan/steps.h"
#include "plan/tied_packages.h"
#include "platform/files.h"
#include "platform/interrupt_guard.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"
#include "trial/setup/build_setting.h"

namespace cuwhy::inline trial_layer {
namespace {

InstallerRun run_unless_interrupted(const Command& command) {
  return InterruptGuard::interrupted() ? InstallerRun{{.status = 1}, ""} : run_installer(command);
}

class Installs {
 public:
  explicit Installs(const SetupPlan& plan) : plan_(&plan), installer_(plan.input.installer) {
    installer_.python = python_in(plan.environment);
  }

  // From a folder of its own, so that the project's uv.toml has no say.
  InstallerRun uv(const Strings& words, const Variables& variables = {}) {
    return run_unless_interrupted(
        {wheel_step(installer_, words).arguments, variables, scratch_.path()});
  }

  std::string list(const std::string& name, const Strings& lines) {
    replace_file(scratch_.path() / name, join(lines, "\n") + "\n");
    return name;
  }

  Strings pins(bool from_source) const {
    Strings lines;
    for (const auto& [name, release] : plan_->closure->releases) {
      if (has(plan_->closure->from_source, name) == from_source)
        lines.push_back(line_of(name, release));
    }
    return lines;
  }

  // Old packages expect the environment's own setuptools and NumPy; later ones name their tools.
  InstallerRun build(const Strings& words, const Variables& variables, bool against_torch) {
    // uv's cache does not know which torch a wheel was built for.
    auto run = uv(words + Strings{"--no-build-isolation"} +
                      (against_torch ? Strings{"--no-cache"} : Strings{}),
                  variables);
    if (run || contains(run.output, "Git operation failed")) return run;
    // The pip of their time runs setup.py as a script, which some of them rely on.
    auto by_pip = installer_;
    by_pip.uv = false;
    const auto step = wheel_step(by_pip, words + Strings{"--no-build-isolation", "--no-cache-dir"});
    if (!against_torch || has(words, "-e"))
      run = run_unless_interrupted({step.arguments, variables, scratch_.path()});
    if (run || against_torch) return run;
    const auto isolated = uv(words, variables);
    return isolated || contains(run.output, "No module named pip") ? isolated : run;
  }

  void note(const std::string& what, const InstallerRun& run) {
    if (!run)
      failures.push_back({tr("not installed"),
                          with_detail(tr("{0} could not be installed", what),
                                      clip(without_credentials(reason_in(run.output)), 300))});
  }

  std::vector<Detail> failures;

 private:
  // A build's own last error tells more than uv's word that it failed.
  static std::string reason_in(const std::string& output) {
    static const Regex error(R"((?m)^.*(?:\w+Error|fatal(?: error)?|: error): .*$)");
    std::string last;
    for_each_match(error, output, [&](const Regex::Groups& found) {
      if (last.empty() || !contains(last, "error: ")) last = trim(found[0]);
    });
    return last.empty() ? installers_reason(output) : last;
  }

  const SetupPlan* plan_;
  Installer installer_;
  ScratchFolder scratch_;
};

// A repository with no revision named is taken as it was on that day. One that cannot be asked is
// left to the installer, which says why.
std::string address_as_of(const std::string& address, const std::string& day) {
  static const Regex unpinned(R"(^git\+(https://[^@#]+)(#.*)?$)");
  const auto parts = unpinned.search(address);
  if (!parts || day.empty()) return address;
  const ScratchFolder copy;
  const std::string repository((*parts)[1]);
  if (!run_unless_interrupted(
          {{"git", "clone", "--quiet", "--bare", "--filter=tree:0", repository, copy.path()},
           {{"GIT_TERMINAL_PROMPT", "0"}}}))
    return address;
  const auto said = capture({{"git", "-C", copy.path(), "rev-list", "-1", "--first-parent",
                              "--before=" + day + "T23:59:59Z", "HEAD"}},
                            std::chrono::minutes(1));
  const std::string commit(trim(said.output));
  return commit.empty() ? address : "git+" + repository + "@" + commit + std::string((*parts)[2]);
}

void fetch_toolkit(const SetupPlan& plan, Installs& installs) {
  const auto& toolkit = *plan.toolkit;
  if (toolkit.source == Toolkit::Source::Pypi) {
    installs.note("nvcc", installs.uv(Strings{"--target", toolkit.home} + toolkit.packages));
    link_pypi_toolkit(toolkit);
  } else if (toolkit.source == Toolkit::Source::CondaForge) {
    installs.note("nvcc", run_unless_interrupted(
                              {from_conda_forge(plan.input, toolkit.home, toolkit.packages)}));
  }
}

void install_parts(const SetupPlan& plan, Installs& installs, const Variables& variables) {
  for (const auto& part : plan.project.parts) {
    const auto name = "`" + part.folder.lexically_relative(plan.project.folder).string() + "`";
    if (part.way == OwnPart::Way::InPlace) {
      // Cython names the module after the package that holds it, and expects that folder below.
      if (files::present(part.folder / "__init__.py"))
        fs::create_directories(part.folder / part.folder.filename());
      installs.note(name, run_unless_interrupted(
                              {Strings{python_in(plan.environment)} + words_for_part(part, ""),
                               variables, part.folder}));
    } else {
      installs.note(name, installs.build(words_for_part(part, ""), variables, part.against_torch));
    }
  }
}

}  // namespace

bool fetch_python(const Version& python, const PlanInput& here) {
  const auto home = own_folder(Keep::Data) / "python" / python.str();
  if (here.home.with_conda &&
      run_unless_interrupted({from_conda_forge(here, home, {"python=" + python.str()})}))
    return true;
  files::discard(home);
  // The variable keeps uv from putting that Python on the user's PATH.
  return shell_variable("UV_PYTHON_DOWNLOADS") != "never" &&
         run_unless_interrupted(
             {{"uv", "python", "install", python.str()}, {{"UV_PYTHON_INSTALL_BIN", "0"}}});
}

std::optional<Detail> fetch_submodules(const ProjectReading& project) {
  const auto run = run_unless_interrupted({{"git", "submodule", "update", "--init", "--recursive"},
                                           {{"GIT_TERMINAL_PROMPT", "0"}},
                                           project.folder});
  if (run) return std::nullopt;
  return Detail{tr("not installed"),
                tr("git could not fetch the submodules {0}", list_of(project.submodules))};
}

InstallerRun install_wheels(const SetupPlan& plan) {
  auto made = run_unless_interrupted({{"uv", "venv", "--allow-existing", "--no-project", "--python",
                                       plan.interpreter(), plan.environment},
                                      {},
                                      plan.environment});
  if (!made) return made;
  Installs installs(plan);
  return installs.uv(
      {"--no-deps", "--no-build", "-r", installs.list("wheels.txt", installs.pins(false))});
}

std::vector<Detail> install_from_sources(const SetupPlan& plan) {
  Installs installs(plan);
  if (plan.toolkit) fetch_toolkit(plan, installs);
  const auto variables = build_variables(plan);
  write_start_up_file(plan);

  auto plain = filtered(installs.pins(true),
                        [&](auto& pin) { return !has(plan.built_against_torch, package_in(pin)); });
  // Together they are built side by side. If one fails, each gets its own chance.
  if (plain.size() > 1 &&
      installs.uv(Strings{"--no-deps", "--no-build-isolation"} + plain, variables))
    plain.clear();
  for (const auto& pin : plain)
    installs.note(pin, installs.build({"--no-deps", pin}, variables, false));

  // What these require is known only now, and must not move what is there.
  const auto limits =
      installs.list("limits.txt", installs.pins(false) + installs.pins(true) + plan.wanted.limits);
  for (const auto& pin : plan.needs.addresses) {
    const auto address = address_as_of(pin.url, plan.wanted.era.day);
    const bool named = contains(pin.url, "egg=") || contains(pin.origin.text, " @");
    const auto word = named ? pin.name + " @ " + address : address;
    installs.note(without_credentials(pin.url), installs.build({"--constraint", limits, word},
                                                               variables, follows_torch(pin.name)));
  }
  for (const auto& word : plan.built_against_torch) {
    const auto& releases = plan.closure->releases;
    const auto words = releases.contains(word)
                           ? Strings{"--no-deps", line_of(word, releases.at(word))}
                           : Strings{"--constraint", limits, word};
    installs.note(package_in(word), installs.build(words, variables, true));
  }
  install_parts(plan, installs, variables);
  return std::move(installs.failures);
}

Strings words_for_part(const OwnPart& part, const fs::path& project) {
  if (part.way == OwnPart::Way::InPlace) return {"setup.py", "build_ext", "--inplace"};
  const std::string folder =
      project.empty() ? part.folder : fs::path(".") / part.folder.lexically_relative(project);
  return part.way == OwnPart::Way::Editable ? Strings{"--no-deps", "-e", folder}
                                            : Strings{"--no-deps", folder};
}

}  // namespace cuwhy::inline trial_layer
