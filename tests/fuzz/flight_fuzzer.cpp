#include <cstdint>

#include "base/error.h"
#include "live/flight/dumps.h"

// Any bytes as the flight recorder's dumps of two ranks.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cuwhy;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  compare_flight_dumps({{"a", 0, parse_flight_dump(bytes.substr(0, size / 2))},
                        {"b", 1, parse_flight_dump(bytes.substr(size / 2))}});
  return 0;
} catch (const cuwhy::Error&) {
  return 0;
}
