#pragma once

#include "facts/incident.h"
#include "knowledge/tables.h"
#include "releases/index/package_index.h"

namespace cuwhy::inline evidence_layer {

// Adds the `drift.*` facts: which releases have the name that the job did not find, and which
// releases of its user do without. An index that cannot be read leaves a note.
void ask_releases(Incident& incident, const Environment& environment, const fs::path& project,
                  PackageIndex& index, const Tables& tables,
                  const std::function<void(const Text&)>& on_progress);

}  // namespace cuwhy::inline evidence_layer
