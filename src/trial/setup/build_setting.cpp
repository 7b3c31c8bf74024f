#include "trial/setup/build_setting.h"

#include <thread>

#include "base/json_text.h"
#include "plan/steps.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {
namespace {

fs::path cuda_home_of(const Toolkit& toolkit) {
  return toolkit.source == Toolkit::Source::Pypi
             ? toolkit.home / "nvidia" / ("cu" + std::to_string(toolkit.cuda.major_part()))
             : toolkit.home;
}

std::map<std::string, std::string> toolkit_variables(const SetupPlan& plan) {
  if (!plan.toolkit || plan.toolkit->source == Toolkit::Source::Nowhere) return {};
  const auto& toolkit = *plan.toolkit;
  std::map<std::string, std::string> variables{{"CUDA_HOME", cuda_home_of(toolkit)},
                                               {"TORCH_CUDA_ARCH_LIST", toolkit.architectures}};
  if (toolkit.source == Toolkit::Source::Machine) return variables;
  const auto processor = host_identity().processor;
  const auto target =
      toolkit.home / "targets" / (processor == "aarch64" ? "sbsa-linux" : "x86_64-linux");
  // torch's headers include those of cuBLAS and its like, which its own wheels have brought.
  Paths headers{target / "include"};
  for (const auto& name : files::names_in(plan.site() / "nvidia"))
    headers.push_back(plan.site() / "nvidia" / name / "include");
  variables["CPLUS_INCLUDE_PATH"] =
      ahead_of_variable("CPLUS_INCLUDE_PATH", filtered(headers, files::is_folder));
  variables["LIBRARY_PATH"] = ahead_of_variable("LIBRARY_PATH", {cuda_home_of(toolkit) / "lib"});
  if (toolkit.own_compiler) {
    variables["CC"] = toolkit.home / "bin" / (processor + "-conda-linux-gnu-gcc");
    variables["CXX"] = toolkit.home / "bin" / (processor + "-conda-linux-gnu-g++");
  }
  return variables;
}

}  // namespace

Strings from_conda_forge(const PlanInput& here, const fs::path& prefix, const Strings& packages) {
  return Strings{
             here.installer.conda_program, "create",    "--yes",      "--quiet", "--prefix", prefix,
             "--override-channels",        "--channel", "conda-forge"} +
         packages;
}

void link_pypi_toolkit(const Toolkit& toolkit) {
  const auto libraries = cuda_home_of(toolkit) / "lib";
  std::error_code present;
  fs::create_symlink("libcudart.so." + std::to_string(toolkit.cuda.major_part()),
                     libraries / "libcudart.so", present);
}

Variables build_variables(const SetupPlan& plan) {
  Variables variables{{"PATH", ahead_of_variable("PATH", {scripts_in(plan.environment)})},
                      {"GIT_TERMINAL_PROMPT", "0"}};
  for (const auto& [name, value] : toolkit_variables(plan)) variables[name] = value;
  // On a login node, many a setup.py would otherwise build for the CPU alone.
  if (variables.contains("CUDA_HOME")) variables["FORCE_CUDA"] = "1";
  // Each nvcc may take several gigabytes, and the machine may be shared.
  if (shell_variable("MAX_JOBS").empty())
    variables["MAX_JOBS"] = std::to_string(std::clamp(std::thread::hardware_concurrency(), 1U, 4U));
  return variables;
}

void write_start_up_file(const SetupPlan& plan) {
  Strings lines;
  for (const auto& root : plan.project.imports.further_roots) lines.push_back(root);
  // A JSON object of strings is a Python literal too.
  if (const auto variables = toolkit_variables(plan);
      !variables.empty() && plan.project.imports.foreign.contains("torch.utils.cpp_extension"))
    lines.push_back("import os; os.environ.update(" + std::string(trim(json_text(variables, -1))) +
                    ")");
  if (!lines.empty()) replace_file(plan.site() / "cuwhy-setup.pth", join(lines, "\n") + "\n");
}

}  // namespace cuwhy::inline trial_layer
