#include "platform/random_access.h"

#include "base/messages.h"

namespace cuwhy::inline platform_layer {

void RandomAccess::require(std::uint64_t offset, std::uint64_t count, std::uint64_t width) const {
  if (offset > size() || count > (size() - offset) / width) {
    throw CorruptFile(tr("it refers to data past its end, at {0} bytes", std::to_string(size())));
  }
}

}  // namespace cuwhy::inline platform_layer
