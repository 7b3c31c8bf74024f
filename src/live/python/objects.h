#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "live/python/layout.h"
#include "platform/other_process.h"

namespace cuwhy::inline live_layer {

// The memory changed while it was read, or never held what was looked for.
struct TornRead : std::exception {};

// Python's objects in another process, at one moment. Nothing there is trusted: every method throws
// TornRead for what cannot be, and so does the one that would pass the limit on bytes.
class PythonObjects {
 public:
  PythonObjects(const Memory& memory, const PythonLayout& layout)
      : memory_(&memory), layout_(&layout) {}

  template <class Number = std::uint64_t>
  Number field(std::uint64_t object, std::int64_t offset) {
    Number number{};
    const auto raw = bytes(object + static_cast<std::uint64_t>(offset), sizeof number);
    std::memcpy(&number, raw.data(), sizeof number);
    return number;
  }

  // From 3.14, the low bits of a reference in a frame are marks.
  std::uint64_t reference(std::uint64_t object, std::int64_t offset) {
    return field(object, offset) & ~std::uint64_t{3};
  }

  const std::string& type_of(std::uint64_t object);
  std::string text_of(std::uint64_t object);  // of a str, as UTF-8
  std::string bytes_of(std::uint64_t object);
  std::vector<std::uint64_t> items_of(std::uint64_t tuple, std::size_t most);
  // A str, an int of one digit, or else the name of its type in angle brackets.
  std::string brief(std::uint64_t object);

 private:
  static constexpr std::size_t kPage = 4096;

  std::string bytes(std::uint64_t address, std::size_t length);

  const Memory* memory_;
  const PythonLayout* layout_;
  std::unordered_map<std::uint64_t, std::array<char, kPage>> pages_;
  std::unordered_map<std::uint64_t, std::string> types_;
  std::size_t spent_ = 0;
};

}  // namespace cuwhy::inline live_layer
