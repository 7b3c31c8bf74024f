#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// A file is truncated, or contradicts its own format. The message does not name the file.
class CorruptFile : public Error {
 public:
  using Error::Error;
};

// Bytes read by offset. Reading past the end throws CorruptFile before anything is allocated.
class RandomAccess {
 public:
  virtual ~RandomAccess() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  [[nodiscard]] bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }

  [[nodiscard]] std::string bytes(std::uint64_t offset, std::uint64_t length) const {
    require(offset, length, 1);
    std::string result;
    allocate(result, length);
    copy(offset, length, result.data());
    return result;
  }

  template <class Record>
  [[nodiscard]] std::vector<Record> records(std::uint64_t offset, std::uint64_t count) const {
    static_assert(std::is_trivially_copyable_v<Record>);
    require(offset, count, sizeof(Record));
    std::vector<Record> result;
    allocate(result, count);
    if (count != 0) copy(offset, count * sizeof(Record), result.data());
    return result;
  }

  template <class Record>
  [[nodiscard]] Record record(std::uint64_t offset) const {
    return records<Record>(offset, 1).front();
  }

 private:
  // The range is known to lie within size().
  virtual void copy(std::uint64_t offset, std::size_t length, void* target) const = 0;
  void require(std::uint64_t offset, std::uint64_t count, std::uint64_t width) const;

  static void allocate(auto& buffer, std::size_t count) {
    buffer.reserve(count);
    prefault(buffer.data(), count * sizeof *buffer.data());
    buffer.resize(count);
  }
  static void prefault(void* memory, std::size_t length);
};

// Uses pread: mapping a library would fetch many times more of it from a cold or remote disk.
// Throws Error unless the path is a readable regular file.
std::unique_ptr<RandomAccess> open_random_access(const fs::path& path);

}  // namespace cuwhy::inline platform_layer
