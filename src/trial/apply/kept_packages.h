#pragma once

#include "base/messages.h"
#include "base/strings.h"
#include "inspect/environment/environment.h"

// The files of the packages that a repair replaces are set aside, since no index is sure to have
// the same ones: a wheel of one's own may bear the name and version of a public one.
namespace cuwhy::inline trial_layer {

// Why the package must not be replaced, if it must not.
std::optional<Text> why_irreplaceable(const Package& package, const Environment& environment);

// As hard links where the disk allows them. Throws if a file cannot be kept.
void keep_package(const Package& package, const fs::path& folder);
Strings kept_names(const fs::path& folder);
// Writes the files back to where they were. Throws if one cannot be written.
void put_back(const std::string& name, const fs::path& folder);

// One of its DLLs that a running program has loaded. An installer would leave the package in
// halves.
std::optional<fs::path> locked_file_of(const Package& package);

}  // namespace cuwhy::inline trial_layer
