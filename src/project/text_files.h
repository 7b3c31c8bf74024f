#pragma once
// A project's small text files, however they were saved.

#include "platform/encoding.h"
#include "platform/files.h"
#include "platform/path.h"

namespace cuwhy::inline project_layer {

// In UTF-8 with "\n" line ends. Empty if it cannot be read.
inline std::string text_of_file(const fs::path& file) try {
  constexpr std::size_t kLargestText = std::size_t{1} << 20U;
  return replace_all(decoded(files::head(file, kLargestText)), "\r\n", "\n");
} catch (const std::runtime_error&) {
  return "";
}

}  // namespace cuwhy::inline project_layer
