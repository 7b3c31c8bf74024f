#pragma once

#include "cluster/job.h"
#include "live/sighting.h"

namespace cuwhy::inline cluster_layer {

// Watches a running job on all its nodes at once, each through a short step of the job's own.
// A node that does not answer leaves a note in the job. Nothing if none does.
std::optional<Sighting> watch_nodes(Job& job, double seconds);

}  // namespace cuwhy::inline cluster_layer
