#include "platform/random_access.h"

#include <cstring>

#include "base/messages.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

class DiskFile final : public RandomAccess {
 public:
  explicit DiskFile(const fs::path& path) : path_(path), file_(open_to_read(path)) {
    if (!file_.is_open()) fail(std::strerror(errno));
    LARGE_INTEGER size{};
    const auto handle = handle_of(file_.number());
    if (::GetFileType(handle) != FILE_TYPE_DISK || !::GetFileSizeEx(handle, &size))
      fail("not a regular file");
    size_ = static_cast<std::uint64_t>(size.QuadPart);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

 private:
  void copy(std::uint64_t offset, std::size_t length, void* target) const override {
    for (std::size_t done = 0; done < length;) {
      OVERLAPPED place{};
      place.Offset = static_cast<DWORD>(offset + done);
      place.OffsetHigh = static_cast<DWORD>((offset + done) >> 32U);
      DWORD count = 0;
      const auto wanted = static_cast<DWORD>(std::min<std::size_t>(length - done, 1 << 30));
      if (!::ReadFile(handle_of(file_.number()), static_cast<char*>(target) + done, wanted, &count,
                      &place))
        fail(error_in_words());
      if (count == 0) throw CorruptFile(tr("the file shrank while it was being read"));
      done += count;
    }
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw Error(tr("cannot read {0}: {1}", path_, reason));
  }

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace

void RandomAccess::prefault(void* /*memory*/, std::size_t /*length*/) {}

std::unique_ptr<RandomAccess> open_random_access(const fs::path& path) {
  return std::make_unique<DiskFile>(path);
}

}  // namespace cuwhy::inline platform_layer
