// How venv, conda and the embeddable package lay out a Python on Windows.
#pragma once

#include <map>

#include "inspect/environment/environment.h"

namespace cuwhy::inline inspect_layer {

// Never on Linux, where such an environment would be judged against the wrong system.
bool is_windows_layout(const fs::path& prefix);

// Throws Error if its version cannot be told.
Environment read_windows_environment(const fs::path& prefix);

// The folder of the python.exe that really runs. That of a venv only starts it.
fs::path home_of_python(const fs::path& prefix);

// Where `pip install --user` puts things.
fs::path windows_user_base();

// What a portable bundle such as ComfyUI's has in or beside the working folder.
std::optional<fs::path> portable_python();

// By series: those on PATH, and those that python.org's installer, uv or cuwhy has installed.
std::map<Version, std::string> windows_pythons();

}  // namespace cuwhy::inline inspect_layer
