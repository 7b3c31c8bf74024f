#pragma once

#include "facts/facts.h"
#include "inspect/environment/environment.h"

namespace cuwhy::inline inspect_layer {

// The folder of the project that failed, if it is on this machine. `named` may be empty.
std::optional<fs::path> project_of(const Facts& logged, const std::string& named);

// The `module.*` facts: where a missing module or command is, if it is not simply missing.
// `well_known` says that a public package has a module of that name.
void add_whereabouts(Facts& facts, const fs::path& project, bool well_known);

}  // namespace cuwhy::inline inspect_layer
