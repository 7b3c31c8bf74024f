#pragma once
// The compilers that torch would build an extension with. None is run.

#include <optional>

#include "base/version.h"
#include "platform/path.h"

namespace cuwhy::inline inspect_layer {

struct Compilers {
  fs::path cuda_home;
  std::optional<Version> nvcc;
  std::optional<Version> gcc;
};

Compilers compilers_at_hand();

}  // namespace cuwhy::inline inspect_layer
