#pragma once
// The nvcc with which extensions are built for the planned torch.

#include "plan/plan_input.h"

namespace cuwhy::inline plan_layer {

struct Toolkit {
  enum class Source { Machine, CondaForge, Pypi, Nowhere };
  Source source = Source::Nowhere;
  Version cuda;
  fs::path home;
  Strings packages = {};      // to install, from that source
  bool own_compiler = false;  // the machine's g++ is absent, or too new for this nvcc
  std::string architectures = {};
};

// One that has to be fetched goes into the environment, so that it is removed with it.
Toolkit toolkit_for(const TorchBuild& build, const fs::path& environment, const PlanInput& here,
                    const Tables& tables);

}  // namespace cuwhy::inline plan_layer
