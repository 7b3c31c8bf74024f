#pragma once
// The pins that stand in a project's Python code.

#include "inspect/requirements/requirements_file.h"
#include "platform/path.h"

namespace cuwhy::inline project_layer {

// `install_requires` and `python_requires` of setup.py and setup.cfg, where they are literal.
std::vector<Pin> pins_in_setup_files(const fs::path& project);

// From `assert timm.__version__ == "0.3.2"` in the scripts at the top of the project.
std::vector<Pin> asserted_versions(const fs::path& project);

}  // namespace cuwhy::inline project_layer
