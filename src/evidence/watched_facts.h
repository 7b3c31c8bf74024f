#pragma once

#include "evidence/record.h"

namespace cuwhy::inline evidence_layer {

// What the samples, the counters and the ending say. knowledge/faults/watched.toml has the facts.
void add_watched_facts(Facts& facts, const RunRecord& record);

}  // namespace cuwhy::inline evidence_layer
