#pragma once

#include "inspect/environment/environment.h"
#include "inspect/requirements/package_name.h"

// Lists what is installed from the names of metadata files, which is far cheaper than reading them.
namespace cuwhy::inline inspect_layer {

std::vector<Package> packages_in(const fs::path& site);
std::vector<CondaPackage> conda_packages_in(const fs::path& prefix);

}  // namespace cuwhy::inline inspect_layer
