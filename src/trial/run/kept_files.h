#pragma once
#include "platform/path.h"

namespace cuwhy::inline trial_layer {

// Puts back what hook/cuwhy_keep.py kept in `folder`, removes what it noted as new, and then
// removes `folder`. If anything cannot be put back, the folder stays, and the result is false.
bool put_back_kept_files(const fs::path& folder);

}  // namespace cuwhy::inline trial_layer
