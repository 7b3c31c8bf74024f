#include "platform/zip_members.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "base/messages.h"

namespace cuwhy::inline platform_layer {
namespace {

constexpr std::size_t kBlockSize = 64 << 10;
constexpr std::size_t kBlocksKept = 256;
constexpr std::size_t kMostPasses = 8;
constexpr std::int64_t kLargestMember = std::int64_t{16} << 30;

// One way through the archive, from its first member to its last.
class Cursor {
 public:
  explicit Cursor(const std::string& path) {
    archive_read_support_format_zip_seekable(reader_.get());
    check(archive_read_open_filename(reader_.get(), path.c_str(), kBlockSize));
  }

  // Moves on to the member of that number, counted from 1. Null past the last.
  archive_entry* advance_to(std::size_t number) {
    archive_entry* entry = nullptr;
    for (; number_ < number; ++number_) {
      if (check(archive_read_next_header(reader_.get(), &entry)) == ARCHIVE_EOF) return nullptr;
    }
    return entry;
  }

  std::string read(std::size_t length) {
    std::string bytes(length, '\0');
    for (std::size_t done = 0; done < length;) {
      const auto count = archive_read_data(reader_.get(), &bytes[done], length - done);
      if (count <= 0) fail();
      done += static_cast<std::size_t>(count);
    }
    return bytes;
  }

 private:
  int check(int status) {
    if (status < ARCHIVE_WARN) fail();
    return status;
  }

  [[noreturn]] void fail() {
    const char* reason = archive_error_string(reader_.get());
    if (reason == nullptr) throw Error(tr("the archive is damaged or cut short"));
    throw Error(tr("the archive is damaged or cut short ({0})", reason));
  }

  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  std::size_t number_ = 0;
};

// Pass N over any member uses cursor N. No cursor goes back, so many members take linear time.
class Cursors {
 public:
  explicit Cursors(std::string path) : path_(std::move(path)) {}

  Cursor& operator[](std::size_t pass) {
    if (pass >= kMostPasses) throw CorruptFile(tr("its headers are scattered; unpack it first"));
    if (pass == cursors_.size()) cursors_.emplace_back(path_);
    return cursors_[pass];
  }

 private:
  std::string path_;
  std::deque<Cursor> cursors_;
};

class Member final : public RandomAccess {
 public:
  Member(Cursors& cursors, std::size_t number, std::uint64_t size)
      : cursors_(&cursors), number_(number), size_(size) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }

 private:
  void copy(std::uint64_t offset, std::size_t length, void* target) const override {
    for (std::size_t done = 0; done < length;) {
      const auto at = offset + done;
      done += block(at / kBlockSize)
                  .copy(static_cast<char*>(target) + done, length - done, at % kBlockSize);
    }
  }

  const std::string& block(std::uint64_t index) const {
    if (index == 0 && !head_.empty()) return head_;
    if (index < unpacked_ - recent_.size()) {
      (*cursors_)[++pass_].advance_to(number_);
      recent_.clear();
      unpacked_ = 0;
    }
    for (; unpacked_ <= index; ++unpacked_) {
      const auto left = size_ - unpacked_ * kBlockSize;
      if (recent_.size() == kBlocksKept) recent_.pop_front();
      recent_.push_back((*cursors_)[pass_].read(std::min<std::uint64_t>(left, kBlockSize)));
      if (unpacked_ == 0) head_ = recent_.back();
    }
    return recent_[index - (unpacked_ - recent_.size())];
  }

  Cursors* cursors_;
  std::size_t number_;
  std::uint64_t size_;
  mutable std::size_t pass_ = 0;
  mutable std::uint64_t unpacked_ = 0;  // blocks, in this pass
  mutable std::string head_;
  mutable std::deque<std::string> recent_;
};

}  // namespace

bool is_zip(const RandomAccess& file) { return file.holds(0, 4) && file.bytes(0, 4) == "PK\3\4"; }

void for_each_zip_member(
    const std::string& path,
    const std::function<void(const std::string& name, const RandomAccess& member)>& visit) {
  Cursors cursors(path);
  for (std::size_t number = 1; archive_entry* entry = cursors[0].advance_to(number); ++number) {
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const auto size = archive_entry_size(entry);
    if (size < 0 || size > kLargestMember) throw Error(tr("it holds a file of more than 16 GiB"));
    const char* name = archive_entry_pathname(entry);
    visit(name != nullptr ? name : "member " + std::to_string(number),
          Member(cursors, number, static_cast<std::uint64_t>(size)));
  }
}

}  // namespace cuwhy::inline platform_layer
