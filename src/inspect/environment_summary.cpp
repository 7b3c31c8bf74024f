#include "inspect/environment_summary.h"

#include <map>

#include "base/regex.h"
#include "inspect/environment/package_checks.h"
#include "inspect/survey.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// A snapshot is passed around, so it names only the public packages that bear on the GPU.
bool bears_on_gpu(std::string_view name) {
  static const Regex names(
      "^(?:torchvision|torchaudio|(?:pytorch-)?triton|numpy|xformers|flash-attn|deepspeed|apex|"
      "bitsandbytes|transformers|accelerate|vllm|(?:pytorch-)?lightning|"
      "nvidia-(?:cu|nccl|nvjit|nvshmem).*|cudatoolkit|cuda-version|pytorch-cuda|cudnn|nccl)$");
  return names.found_in(name);
}

std::vector<PackageRelease> packages_of(const Environment& environment) {
  std::map<std::string, std::string> versions;
  for (const auto& package : environment.conda_packages) {
    if (bears_on_gpu(package.name)) versions[package.name] = package.version;
  }
  for (const auto& package : environment.packages) {
    if (bears_on_gpu(package.name))
      versions[package.name] = imported_package(environment, package.name)->version;
  }
  return mapped(versions, [](const auto& each) { return PackageRelease{each.first, each.second}; });
}

}  // namespace

EnvironmentSummary summarise(const Environment& environment, const Tables& tables) {
  Inspection found;
  add_environment_facts(found, environment, tables);
  EnvironmentSummary summary;
  summary.prefix = environment.prefix;
  summary.python = environment.python.str();
  summary.torch = found.facts.value("torch.version");
  summary.cuda = found.facts.value("torch.cuda");
  summary.cpu_only = found.facts.known("torch.cpu_only");
  summary.custom_build = found.facts.known("torch.custom_build");
  if (found.facts.known("torch.archs"))
    summary.archs = split(found.facts.value("torch.archs"), ' ');
  summary.packages = packages_of(environment);
  for (const auto& library : found.libraries) {
    std::error_code unknown;
    const auto bytes = fs::file_size(library.path, unknown);
    summary.libraries.push_back(
        {library.name, files::real(library.path), library.reason, unknown ? Count() : bytes});
  }
  return summary;
}

void add_summary_facts(Inspection& inspection, const EnvironmentSummary& summary) {
  const auto build =
      "torch " + summary.torch + (summary.cuda.empty() ? "" : ", CUDA " + summary.cuda);
  const auto record = [&](const char* fact, const std::string& value, const std::string& proof) {
    if (!value.empty()) inspection.record(fact, value, summary.prefix, proof);
  };
  record("python.version"_fact, summary.python, "Python " + summary.python);
  record("torch.version"_fact, summary.torch, build);
  record("torch.cuda"_fact, summary.cuda, build);
  if (summary.cpu_only) record("torch.cpu_only"_fact, "true", build + ", cuda = None");
  if (summary.custom_build) record("torch.custom_build"_fact, "true", build);
  if (summary.archs.empty()) return;
  const auto archs = join(summary.archs, " ");
  record("torch.archs"_fact, archs, archs);
  record("torch.measured"_fact, "true", archs);
}

}  // namespace cuwhy::inline inspect_layer
