#pragma once

#include <set>

#include "facts/facts.h"
#include "inspect/environment/environment.h"

namespace cuwhy::inline evidence_layer {

// Adds `missing.also`: the other modules that the failing script is sure to import, itself or
// through the project's files, and that the environment lacks.
void add_other_missing_imports(Facts& facts, const Environment& environment,
                               const fs::path& project);

// The top-level modules that an interpreter, with its flags, cannot find. None is imported.
// Throws Error if the interpreter fails.
std::set<std::string> absent_modules(Strings python, const std::set<std::string>& names);

}  // namespace cuwhy::inline evidence_layer
