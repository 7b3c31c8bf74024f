#pragma once

#include "knowledge/knowledge.h"

namespace cuwhy {

// The knowledge that was compiled into this program.
const Knowledge& built_in_knowledge();

}  // namespace cuwhy
