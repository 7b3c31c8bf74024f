#pragma once

#include <filesystem>
#include <string>
#include <vector>

#ifdef _WIN32
#include "platform/utf8_path.h"
#endif

// On every system, the text of an `fs::path` is UTF-8, with "/" between its parts.
namespace cuwhy::fs {
using namespace std::filesystem;
}

namespace cuwhy::inline platform_layer {

#ifdef _WIN32
constexpr bool kOnWindows = true;
#else
constexpr bool kOnWindows = false;
#endif

// Between the folders of a list such as PATH.
constexpr char kListSeparator = kOnWindows ? ';' : ':';

using Paths = std::vector<fs::path>;

inline Paths paths_of(const std::vector<std::string>& names) {
  return {names.begin(), names.end()};
}

inline std::vector<std::string> strings_of(const Paths& paths) {
  return {paths.begin(), paths.end()};
}

}  // namespace cuwhy::inline platform_layer
