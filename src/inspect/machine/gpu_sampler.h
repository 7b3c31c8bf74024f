#pragma once

#include "inspect/machine/machine.h"
#include "platform/helper.h"

namespace cuwhy::inline inspect_layer {

// Reads each GPU's memory, load and processes from NVML, which stays open in a helper of its own.
class GpuSampler {
 public:
  GpuSampler();
  // In the order of the job's CUDA. Empty if there is no driver, or it does not answer in time.
  // An answer that comes too late is given to the next call.
  std::vector<MachineGpu> read(std::chrono::milliseconds patience);

 private:
  Helper sampler_;
  bool asked_ = false;
};

}  // namespace cuwhy::inline inspect_layer
