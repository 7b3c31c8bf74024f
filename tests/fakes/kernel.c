// What tests/gpu/kernel.cu does on a GPU of capability 8.6, when compiled for ARCHITECTURE.
#include <stdlib.h>

#ifndef ARCHITECTURE
#define ARCHITECTURE 86
#endif

const char* launch(void) {
  if (ARCHITECTURE / 10 != 8) return "no kernel image is available for execution on the device";
  if (getenv("CUDA_LAUNCH_BLOCKING")) return "an illegal memory access was encountered";
  setenv("FAKE_OVERRUN", "1", 1);  // trial_gpu.py reports it at the next call
  return NULL;
}
