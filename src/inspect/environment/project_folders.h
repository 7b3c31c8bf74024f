#pragma once
// Where a project's own code may lie.

#include <vector>

#include "platform/path.h"

namespace cuwhy::inline inspect_layer {

// Nearest the top first, without hidden folders, environments and build output.
std::vector<fs::path> code_folders(const fs::path& project);

// Whether pip can install the folder.
bool is_installable(const fs::path& folder);

// The git submodules that have not been fetched, as .gitmodules names them.
std::vector<std::string> empty_submodules(const fs::path& project);

}  // namespace cuwhy::inline inspect_layer
