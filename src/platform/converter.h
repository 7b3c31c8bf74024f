#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace cuwhy::inline platform_layer {

// Turns text of one encoding into UTF-8.
class Converter {
 public:
  virtual ~Converter() = default;
  // A character that straddles two pieces waits for the second. An empty piece is the end.
  virtual std::string_view convert(std::string_view piece) = 0;
};

// By uchardet's name for it. Null if the system does not know that encoding.
std::unique_ptr<Converter> converter_from(const std::string& encoding);

// The sample may end within a character.
bool is_utf8(std::string_view sample);

}  // namespace cuwhy::inline platform_layer
