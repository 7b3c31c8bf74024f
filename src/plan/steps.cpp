#include "plan/steps.h"

namespace cuwhy::inline plan_layer {
namespace {

Strings wheel_tool(const Installer& installer, const std::string& verb) {
  if (installer.python.empty())
    return installer.uv ? Strings{"uv", "pip", verb} : Strings{"pip", verb};
  if (installer.uv) return {"uv", "pip", verb, "--python", installer.python};
  return {installer.python, "-m", "pip", verb};
}

InstallStep::Kind wheel_kind(const Installer& installer) {
  return installer.uv ? InstallStep::Kind::Uv : InstallStep::Kind::Pip;
}

}  // namespace

std::string package_in(const std::string& pin) {
  return pin.substr(0, pin.find_first_of("=<>!~[ @"));
}

std::string variant_of(const TorchBuild& build) { return "cu" + packed(build.cuda); }

std::string torch_index(const Installer& installer, const std::string& variant) {
  const auto& mirror = installer.torch_mirror;
  return (mirror.empty() ? "https://download.pytorch.org/whl" : mirror) + "/" + variant;
}

Strings index_options(const Installer& installer, const Version& torch, const std::string& variant,
                      bool alone) {
  const auto index = torch_index(installer, variant);
  const bool mirrored = !installer.torch_mirror.empty();
  if (!mirrored && torch < version(1, 11))
    return {"-f", torch_index(installer, "torch_stable.html")};
  if (!mirrored && torch >= version(2, 0) && alone && !installer.pypi_mirror) {
    return {"--index-url", index};
  }
  Strings options{"--extra-index-url", index};
  // Some mirrors copy the index, and others only list its files.
  if (mirrored) options = options + Strings{"-f", index};
  // Otherwise uv takes NumPy and its like from torch's index alone, which has few releases of them.
  if (installer.uv) options = options + Strings{"--index-strategy", "unsafe-best-match"};
  return options;
}

InstallStep wheel_step(const Installer& installer, const Strings& words, const Strings& sources) {
  const auto& folder = installer.wheel_folder;
  return {wheel_kind(installer),
          wheel_tool(installer, "install") + words +
              (folder.empty() ? sources : Strings{"--no-index", "-f", folder})};
}

Strings wishes_in(const InstallStep& step) {
  const auto& words = step.arguments;
  return {std::ranges::find(words, "install") + 1, words.end()};
}

InstallStep wheel_removal(const Installer& installer, const Strings& packages) {
  return {wheel_kind(installer), wheel_tool(installer, "uninstall") +
                                     (installer.uv ? Strings{} : Strings{"-y"}) + packages};
}

InstallStep conda_step(const Installer& installer, const std::string& verb, const Strings& words) {
  return {InstallStep::Kind::Conda,
          Strings{installer.conda_program, verb} +
              (installer.prefix.empty() ? Strings{} : Strings{"-p", installer.prefix}) + words};
}

std::string activation_line(const std::string& folder, Shell shell) {
  if (is_of_windows(shell)) {
    const auto script =
        folder + (shell == Shell::Cmd ? "/Scripts/activate.bat" : "/Scripts/Activate.ps1");
    return (shell == Shell::Cmd ? "" : "& ") + quoted_for(shell, replace_all(script, "/", "\\"));
  }
  const auto* const csh = shell == Shell::Csh ? ".csh" : "";
  return shell_line({"source", folder + (kOnWindows ? "/Scripts" : "/bin") + "/activate" +
                                   (shell == Shell::Fish ? ".fish" : csh)},
                    shell);
}

NewEnvironment new_environment(const PlanInput& input, const std::string& suffix,
                               const Version& python) {
  const auto& home = input.home;
  NewEnvironment made{.installer = input.installer};
  auto& installer = made.installer;
  auto& arguments = made.creation.arguments;
  made.creation.kind = InstallStep::Kind::Create;
  const auto conda = installer.conda_program;
  if (home.folder.empty()) {
    installer.python = installer.prefix = "";
    if (installer.uv) {
      arguments = {"uv", "venv", "--python", python.str(), suffix};
      made.activation = activation_line(suffix, installer.shell);
    } else {
      arguments = {conda, "create", "-n", suffix, "python=" + python.str()};
      made.activation = conda + " activate " + suffix;
    }
    return made;
  }
  made.folder = installer.prefix = home.named ? home.folder : home.folder + "-" + suffix;
  installer.python = made.folder + (input.windows ? "/Scripts/python.exe" : "/bin/python");
  made.activation = activation_line(made.folder, installer.shell);
  const auto at_hand = home.pythons.find(python);
  const bool found = at_hand != home.pythons.end();
  if (!installer.conda && !installer.uv && found) {
    arguments = {at_hand->second, "-m", "venv", made.folder};
  } else if (!installer.conda && (installer.uv || (home.with_uv && !home.with_conda))) {
    installer.uv = true;
    arguments = {"uv", "venv", "--python", found ? at_hand->second : python.str(), made.folder};
  } else {
    arguments = {conda, "create", "-y", "-p", made.folder, "python=" + python.str(), "pip"};
    if (input.windows) installer.python = made.folder + "/python.exe";
    made.activation =
        shell_line({conda.substr(conda.rfind('/') + 1), "activate", made.folder}, installer.shell);
  }
  return made;
}

std::string shell_line(const Strings& arguments, Shell shell) {
  return shell_line({}, arguments, shell);
}

std::string shell_line(const Strings& variables, const Strings& arguments, Shell shell) {
  Strings words;
  if (shell == Shell::Csh && !variables.empty()) words.emplace_back("env");
  for (const auto& variable : variables) {
    const auto name = variable.substr(0, variable.find('=') + 1);
    const auto value = variable.substr(name.size());
    const auto* const then = shell == Shell::Cmd ? " &&" : ";";
    words.push_back(is_of_windows(shell)
                        ? windows_assignment(shell, name.substr(0, name.size() - 1), value) + then
                        : name + quoted_for(shell, value));
  }
  if (!arguments.empty())
    words.push_back(as_command(
        shell, join(mapped(arguments, [&](auto& word) { return quoted_for(shell, word); }), " ")));
  return (shell == Shell::Notebook ? "!" : "") + join(words, " ");
}

}  // namespace cuwhy::inline plan_layer
