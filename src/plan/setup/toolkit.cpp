#include "plan/setup/toolkit.h"

#include "inspect/environment/compilers.h"
#include "plan/tied_packages.h"

namespace cuwhy::inline plan_layer {
namespace {

bool takes_compiler(const Version& cuda, const std::optional<Version>& gcc, const Tables& tables) {
  const CudaRelease* release = find_cuda(tables, cuda);
  return gcc && (release == nullptr || gcc->major_part() <= release->max_gcc.major_part());
}

// torch refuses another major version, and only warns of another minor one.
bool serves_build(const Version& nvcc, const TorchBuild& build, const PlanInput& here,
                  const Tables& tables) {
  return nvcc.major_part() == build.cuda.major_part() &&
         std::ranges::all_of(here.gpus, [&](auto& gpu) {
           const Architecture* architecture = find_architecture(tables, gpu);
           return nvcc >= build.cuda ||
                  (architecture != nullptr && nvcc >= architecture->first_cuda);
         });
}

}  // namespace

Toolkit toolkit_for(const TorchBuild& build, const fs::path& environment, const PlanInput& here,
                    const Tables& tables) {
  using Source = Toolkit::Source;
  const auto found = compilers_at_hand();
  const auto cuda = build.cuda.str();
  const bool has_compiler = takes_compiler(build.cuda, found.gcc, tables);
  Toolkit toolkit{Source::Nowhere, build.cuda, environment / "cuda"};
  if (found.nvcc && serves_build(*found.nvcc, build, here, tables) &&
      (here.windows || takes_compiler(*found.nvcc, found.gcc, tables))) {
    toolkit = {Source::Machine, *found.nvcc, found.cuda_home};
  } else if (here.windows) {
    // There nvcc needs Visual Studio, which no package brings.
    toolkit.source = Source::Nowhere;
  } else if (build.cuda >= version(13, 0) && has_compiler) {
    // Before CUDA 13, PyPI's nvcc wheel has only the assembler.
    toolkit.source = Source::Pypi;
    toolkit.packages = {"cuda-toolkit[nvcc,cccl,cudart]==" + cuda + ".*"};
  } else if (build.cuda >= version(12, 0) && here.home.with_conda &&
             here.installer.wheel_folder.empty()) {
    toolkit.source = Source::CondaForge;
    toolkit.own_compiler = !has_compiler;
    toolkit.packages = {"cuda-version=" + cuda, "cuda-nvcc-tools", "cuda-nvcc-impl",
                        "cuda-cudart-dev", "cuda-cccl"};
    const CudaRelease* release = find_cuda(tables, build.cuda);
    if (!has_compiler)
      toolkit.packages.push_back(
          release == nullptr ? "gxx" : "gxx=" + std::to_string(release->max_gcc.major_part()));
  }
  toolkit.architectures = architecture_list(build, here, tables);
  if (toolkit.architectures.empty()) {
    toolkit.architectures =
        join(mapped(filtered(build.sass, [](auto& code) { return code >= version(7, 5); }),
                    &Version::str),
             ";");
  }
  return toolkit;
}

}  // namespace cuwhy::inline plan_layer
