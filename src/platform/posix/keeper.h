#pragma once

#include "platform/helper.h"
#include "platform/supervisor.h"

namespace cuwhy::inline platform_layer {

// The job's parent. It adopts the job's orphans, and kills them all when its channel closes, as it
// does for a cuwhy that was killed. It sends three numbers: the job's id, its wait status, and how
// many processes are left running.
Helper start_keeper(const Supervision& supervision, int output, int errors);

}  // namespace cuwhy::inline platform_layer
