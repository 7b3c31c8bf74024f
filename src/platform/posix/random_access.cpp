#include "platform/random_access.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/messages.h"
#include "platform/descriptor.h"

namespace cuwhy::inline platform_layer {
namespace {

class DiskFile final : public RandomAccess {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the open.
  explicit DiskFile(const fs::path& path)
      : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_.is_open()) fail(std::strerror(errno));
    struct stat status {};
    if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode)) fail("not a regular file");
    size_ = static_cast<std::uint64_t>(status.st_size);
    posix_fadvise(file_.number(), 0, 0, POSIX_FADV_RANDOM);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

 private:
  void copy(std::uint64_t offset, std::size_t length, void* target) const override {
    for (std::size_t done = 0; done < length;) {
      const auto count = pread(file_.number(), static_cast<char*>(target) + done, length - done,
                               static_cast<off_t>(offset + done));
      if (count == 0) throw CorruptFile(tr("the file shrank while it was being read"));
      if (count < 0 && errno != EINTR) fail(std::strerror(errno));
      if (count > 0) done += static_cast<std::size_t>(count);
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

// Faulting in a table of megabytes page by page takes longer than reading it. These are hints,
// which an older kernel refuses.
void RandomAccess::prefault(void* memory, std::size_t length) {
  constexpr std::size_t kSmallestWorthIt = std::size_t{64} * 1024;
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older headers lack
  if (length < kSmallestWorthIt) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, length) == nullptr) return;
  madvise(memory, length / page * page, MADV_HUGEPAGE);
  madvise(memory, length / page * page, kPopulateWrite);
}

std::unique_ptr<RandomAccess> open_random_access(const fs::path& path) {
  return std::make_unique<DiskFile>(path);
}

}  // namespace cuwhy::inline platform_layer
