#include "trial/install/trial_environment.h"

#include <nlohmann/json.hpp>

#include "base/regex.h"
#include "inspect/environment/installed.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr std::size_t kLargestModule = std::size_t{16} << 20U;

void write(const fs::path& file, const std::string& text, unsigned mode = 0666) {
  fs::create_directories(file.parent_path());
  replace_file(file, text, mode);
}

// pip hands a long or spaced path of an interpreter to the shell, on the second line.
bool is_script_of(const fs::path& bin, const fs::path& file) {
  const auto head = files::head(file, 512);
  const auto python = (bin / "python").string();
  return head.starts_with("#!" + python) ||
         (head.starts_with("#!/bin/sh\n'''exec' ") && contains(head, python));
}

}  // namespace

// uv does not read pip's configuration, and a mirror may be the only index within reach.
bool trials_use_uv(const Installer& users) {
  const bool only_pip_has_mirror =
      users.pypi_mirror && !users.uv &&
      (shell_variable("UV_DEFAULT_INDEX") + shell_variable("UV_INDEX_URL")).empty();
  return find_program("uv") && !only_pip_has_mirror;
}

TrialEnvironment::TrialEnvironment(const Environment& own, Installer installer, fs::path workshop)
    : own_(&own),
      installer_(std::move(installer)),
      workshop_(std::move(workshop)),
      prefix_(workshop_ / "environment") {
  installer_.uv = trials_use_uv(installer_);
  installer_.conda = false;
  installer_.python = python_in(prefix_);
}

TrialEnvironment::~TrialEnvironment() { files::discard(prefix_); }

Command TrialEnvironment::installer_command(Strings arguments) const {
  // On the command line, so that it overrides pip's files too.
  if (!installer_.uv && has(arguments, "install"))
    arguments = arguments + Strings{"--target=", "--prefix=" + prefix_.string(), "--no-compile"};
  Command command{std::move(arguments),
                  {{kOnWindows ? "TMP" : "TMPDIR", workshop_ / "temporary"},
                   {"PYTHONPATH", prefix_ / "tools"},
                   {"PYTHONDONTWRITEBYTECODE", "1"},
                   {"PIP_USER", "0"},
                   {"PIP_NO_INPUT", "1"},
                   {"NO_COLOR", "1"}}};
  // These would send the install elsewhere, or hold a package where it is.
  for (const auto* name : {"PIP_ROOT", "PIP_PYTHON", "PIP_CONSTRAINT", "UV_SYSTEM_PYTHON",
                           "UV_CONSTRAINT", "UV_OVERRIDE", "UV_TORCH_BACKEND"}) {
    command.variables[name] = std::nullopt;
  }
  for (const auto* name : {"UV_CACHE_DIR", "PIP_CACHE_DIR"}) {
    if (shell_variable(name).empty()) command.variables[name] = workshop_ / "downloads";
  }
  return command;
}

Strings TrialEnvironment::creation() const {
  if (installer_.uv) return {"uv", "venv", "--no-project", "--python", own_->executable, prefix_};
  return Strings{own_->executable, "-m", "venv", prefix_} +
         (own_->folder_of("pip") ? Strings{"--without-pip"} : Strings{});
}

// Debian's Python cannot seed pip, and what an old Python seeds cannot read today's wheels.
void TrialEnvironment::lend_pip() const {
  fs::create_directories(prefix_ / "tools");
  // On Windows only an administrator may make a link.
  const auto lend = [](const fs::path& from, const fs::path& to) {
    kOnWindows ? fs::copy(from, to, fs::copy_options::recursive) : fs::create_symlink(from, to);
  };
  if (const auto pip = own_->folder_of("pip")) lend(*pip, prefix_ / "tools/pip");
  for (const auto* name : {"pip.conf", "pip.ini"}) {
    if (files::present(own_->prefix / name)) lend(own_->prefix / name, prefix_ / name);
  }
}

// Records of the user's packages that own no files. The installer then leaves each at its version
// unless a new one needs another, just as it will when the user moves.
Paths TrialEnvironment::add_stand_ins(const Strings& replaced) const {
  static const Regex plain(
      R"(^[a-z0-9][a-z0-9-]* \d+(\.\d+)*((a|b|rc|\.post|\.dev)\d+)*(\+\w+(\.\w+)*)?$)");
  const auto seeded = packages_in(site_);
  Paths made;
  for (const auto& package : own_->packages) {
    if (own_->package(package.name) != &package || has(replaced, package.name) ||
        !plain.found_in(package.name + " " + package.version) ||
        std::ranges::count(seeded, package.name, &Package::name) > 0) {
      continue;
    }
    const auto record = replace_all(package.name, "-", "_") + "-" + package.version + ".dist-info";
    write(site_ / record / "METADATA",
          "Metadata-Version: 2.1\nName: " + package.name + "\nVersion: " + package.version + "\n");
    write(site_ / record / "RECORD", record + "/METADATA,,\n" + record + "/RECORD,,\n");
    made.push_back(site_ / record);
  }
  return made;
}

void TrialEnvironment::connect_to_users_environment() const {
  std::string sites;
  for (const auto& site : own_->sites) {
    if (!site.filename().string().ends_with("-packages")) continue;
    // Unlike a bare path, this follows the site's own .pth files, on which editable installs rest.
    sites +=
        "import site; site.addsitedir(" + nlohmann::json(site.string()).dump(-1, ' ', true) + ")\n";
  }
  write(site_ / "zz_cuwhy.pth", sites);

  // There, a command of the user's environment finds these packages first by PYTHONPATH.
  if (kOnWindows) return;
  const auto bin = own_->prefix / "bin";
  for (const auto& name : files::names_in(bin)) {
    if (files::present(prefix_ / "bin" / name) || !is_script_of(bin, bin / name)) continue;
    write(prefix_ / "bin" / name,
          "#!/bin/sh\nexec " + shell_quote((prefix_ / "bin/python").string()) + " " +
              shell_quote((bin / name).string()) + " \"$@\"\n",
          0777);
  }
  // Two ways in: a script that activates the user's environment keeps PYTHONPATH, and one that
  // sets PYTHONPATH keeps PATH.
  write(prefix_ / "enter", "export VIRTUAL_ENV=" + shell_quote(prefix_.string()) +
                               "\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\nexport PYTHONPATH=" +
                               shell_quote(site_.string()) + "\":$PYTHONPATH\"\nexec \"$@\"\n");
}

void TrialEnvironment::mark_imports(const std::string& module) {
  // version.py is often read before a package's libraries are, and so even if the import crashes.
  for (const auto* ending : {"/version.py", "/__init__.py", ".py"}) {
    const auto file = site_ / (module + ending);
    if (!files::present(file)) continue;
    // It may be a link into the installer's cache.
    const auto source = files::head(file, kLargestModule);
    fs::remove(file);
    write(file, source + "\n__import__('io').open(__file__ + '.imported', 'w').close()\n");
    marks_.emplace_back(file.string() + ".imported");
  }
}

InstallerRun TrialEnvironment::install(const TrialPackages& packages, const ShowLine& show) {
  files::discard(workshop_ / "temporary");
  fs::create_directories(workshop_ / "temporary");
  auto run = run_installer(installer_command(creation()), show);
  if (!run) return run;
  site_ = site_in(prefix_, files::names_in(prefix_ / "lib").at(0));
  if (!installer_.uv) lend_pip();

  const auto stand_ins = add_stand_ins(packages.replaced);
  for (const auto& step : packages.steps) {
    run = run_installer(installer_command(step.arguments), show);
    if (!run) return run;
  }
  for (const auto& record : stand_ins) {
    // A package that was installed again at its version has taken the record's place.
    if (!files::present(record / "WHEEL")) files::discard(record);
  }
  connect_to_users_environment();
  mark_imports(packages.module);
  return run;
}

std::vector<Package> TrialEnvironment::packages() const { return packages_in(site_); }

Strings TrialEnvironment::command(Strings words) const {
  for (auto& word : words) {
    const fs::path path = word;
    const auto inside = scripts_in(prefix_) / path.filename();
    if (path.has_parent_path() && is_program(inside) &&
        files::is_among(path.parent_path(), command_folders(*own_))) {
      word = inside;
    }
  }
  return words;
}

Change TrialEnvironment::change() const {
  // Code that is compiled at run time would otherwise be shared with the user's torch.
  Change change{{{"TORCH_EXTENSIONS_DIR", prefix_ / "extensions"},
                 {"TORCHINDUCTOR_CACHE_DIR", prefix_ / "inductor"},
                 {"TRITON_CACHE_DIR", prefix_ / "triton"}},
                "",
                {"/bin/sh", prefix_ / "enter"},
                {prefix_}};
  if (!kOnWindows) return change;
  change.wrapper.clear();
  change.variables.insert(
      {{"VIRTUAL_ENV", prefix_}, {"PATH", ahead_of_variable("PATH", {scripts_in(prefix_)})}});
  change.imports = {site_};
  return change;
}

bool TrialEnvironment::take_import_mark() {
  bool marked = false;
  for (const auto& mark : marks_) marked = fs::remove(mark) || marked;
  return marked;
}

}  // namespace cuwhy::inline trial_layer
