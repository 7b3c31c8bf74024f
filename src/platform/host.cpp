#include "platform/host.h"

#include <array>
#include <ctime>

#include "base/error.h"

namespace cuwhy::inline platform_layer {

std::string time_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", std::gmtime(&now));
  return text.data();
}

void require_linux(const std::string& feature) {
  if (kOnWindows) throw Error(tr("{0} works only on Linux", feature));
}

}  // namespace cuwhy::inline platform_layer
