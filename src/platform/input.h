#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// Bytes that arrive piece by piece. Each piece lasts until the next call; an empty one is the end.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  virtual std::string_view next() = 0;
};

// A file, or standard input for "-", with gzip, zstd, xz or bzip2 compression undone.
std::unique_ptr<ByteStream> open_input(const std::string& path);

std::unique_ptr<ByteStream> stream_of(std::string bytes);

// The regular files below a folder, hidden ones left out, oldest first.
std::vector<fs::path> files_below(const fs::path& folder, std::size_t limit);

}  // namespace cuwhy::inline platform_layer
