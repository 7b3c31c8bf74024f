#include "live/python/line_table.h"

#include <algorithm>
#include <limits>

namespace cuwhy::inline live_layer {
namespace {

class TableBytes {
 public:
  explicit TableBytes(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  unsigned next() {
    if (rest_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return byte;
  }

  int next_signed() { return static_cast<std::int8_t>(next()); }

  // Six bits a byte, and the lowest bit is the sign.
  std::int64_t next_long() {
    std::uint64_t value = 0;
    unsigned byte = 64;
    for (unsigned shift = 0; (byte & 64U) != 0 && shift < 36; shift += 6) {
      byte = next();
      value |= std::uint64_t{byte & 63U} << shift;
    }
    const auto size = static_cast<std::int64_t>(value >> 1U);
    return (value & 1U) != 0 ? -size : size;
  }

  // Only the first byte of an entry has its top bit set.
  void skip_to_entry() {
    while (!rest_.empty() && (static_cast<unsigned char>(rest_.front()) & 128U) == 0) next();
  }

 private:
  std::string_view rest_;
};

// Before 3.10, pairs say how far on the next line begins.
std::int64_t by_starts(TableBytes table, std::int64_t line, std::int64_t offset) {
  while (!table.empty()) {
    offset -= table.next();
    if (offset < 0) break;
    line += table.next_signed();
  }
  return line;
}

// In 3.10, they say how long each line is.
std::int64_t by_lengths(TableBytes table, std::int64_t line, std::int64_t offset) {
  constexpr int kNoLine = -128;
  while (!table.empty()) {
    offset -= table.next();
    const int step = table.next_signed();
    if (step != kNoLine) line += step;
    if (offset < 0) return step == kNoLine ? 0 : line;
  }
  return 0;
}

std::int64_t by_locations(TableBytes table, std::int64_t line, std::int64_t offset) {
  enum Form { kOneLine = 10, kNoColumns = 13, kLong = 14, kNone = 15 };
  while (!table.empty()) {
    const unsigned first = table.next();
    const unsigned form = (first >> 3U) & 15U;
    if (form == kNoColumns || form == kLong) {
      line += table.next_long();
    } else if (form >= kOneLine && form != kNone) {
      line += form - kOneLine;
    }
    offset -= std::int64_t{2} * ((first & 7U) + 1);
    if (offset < 0) return form == kNone ? 0 : line;
    table.skip_to_entry();
  }
  return 0;
}

}  // namespace

int line_at(int minor, std::string_view table, int first_line, std::int64_t offset) {
  if (offset < 0) return first_line;
  const auto decode = minor < 10 ? by_starts : (minor == 10 ? by_lengths : by_locations);
  return static_cast<int>(std::clamp<std::int64_t>(decode(TableBytes(table), first_line, offset), 0,
                                                   std::numeric_limits<int>::max()));
}

}  // namespace cuwhy::inline live_layer
