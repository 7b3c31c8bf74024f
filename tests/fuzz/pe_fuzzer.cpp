#include <cstdint>

#include "bytes_in_memory.h"
#include "inspect/binary/pe_file.h"

// Any bytes as a DLL.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace cuwhy;
  const std::string text(data, data + size);
  const BytesInMemory bytes(text);
  const PeFile pe(bytes);
  static_cast<void>(pe.exports("work") || pe.exports("#1"));
  for (const auto& import : pe.imports()) {
    for (const auto& symbol : import.symbols) static_cast<void>(pe.exports(symbol));
  }
  return 0;
} catch (const cuwhy::CorruptFile&) {
  return 0;
}
