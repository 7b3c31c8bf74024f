#include <cstdint>
#include <cstring>

#include "live/python/line_table.h"
#include "live/python/stacks.h"

namespace {

// Every address leads somewhere into the bytes, so that pointers are followed far, and in circles.
class FoldedMemory : public cuwhy::Memory {
 public:
  explicit FoldedMemory(std::string_view bytes) : bytes_(bytes) {}

  bool read(std::uint64_t address, std::size_t length, void* target) const override {
    for (std::size_t done = 0; done < length;)
      done += bytes_.copy(static_cast<char*>(target) + done, length - done,
                          (address + done) % bytes_.size());
    return true;
  }

 private:
  std::string_view bytes_;
};

}  // namespace

// Any bytes as the memory of a Python, whose release the first one chooses.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuwhy;
  if (size < 64) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto& layout = python_layouts()[data[0] % python_layouts().size()];
  read_stacks(FoldedMemory(bytes), {layout, 8}, {.all_threads = true, .locals = true});
  line_at(layout.minor, bytes, 1, static_cast<std::int64_t>(size) * data[1]);
  return 0;
}
