#pragma once

#include "facts/absent_name.h"
#include "platform/path.h"

namespace cuwhy::inline evidence_layer {

// The day, as in 2021-11-30, of the last commit that touches the project's Python files. The very
// last commit often edits only the README, years later. Empty if it is no clone.
std::string day_of_code(const fs::path& project);

// A commit that is fetched but not merged, and that changes the line: its short id and subject.
std::string fetched_change_of(const CallSite& site, const fs::path& project);

}  // namespace cuwhy::inline evidence_layer
