#pragma once

#include "platform/input.h"

namespace cuwhy::inline platform_layer {

// UTF-8 passes through untouched. uchardet names any other encoding and the system converts it.
std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> bytes);

inline std::string decoded(std::string bytes) {
  const auto stream = as_utf8(stream_of(std::move(bytes)));
  std::string text;
  for (auto piece = stream->next(); !piece.empty(); piece = stream->next()) text += piece;
  return text;
}

}  // namespace cuwhy::inline platform_layer
