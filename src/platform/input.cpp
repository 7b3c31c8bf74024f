#include "platform/input.h"

#include <archive.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "platform/descriptor.h"

namespace cuwhy::inline platform_layer {
namespace {

constexpr std::size_t kReadSize = 64 << 10;

class File {
 public:
  explicit File(const std::string& path)
      : file_(path == "-" ? Descriptor(dup(STDIN_FILENO)) : open_to_read(path)) {
    if (file_.is_open()) return;
    throw Error(errno == ENOENT ? tr("No such file or directory") : verbatim(std::strerror(errno)));
  }

  // Fills the buffer even from a slow pipe, so that the first piece shows the encoding.
  la_ssize_t read(archive* reader, const void** piece) {
    std::size_t filled = 0;
    while (!ended_ && filled < buffer_.size()) {
      const auto count = ::read(file_.number(), &buffer_[filled], buffer_.size() - filled);
      if (count < 0 && errno != EINTR) {
        archive_set_error(reader, errno, "%s", std::strerror(errno));
        return -1;
      }
      ended_ = count == 0;
      filled += std::max<ssize_t>(count, 0);
    }
    *piece = buffer_.data();
    return static_cast<la_ssize_t>(filled);
  }

 private:
  Descriptor file_;
  bool ended_ = false;
  std::string buffer_ = std::string(kReadSize, '\0');
};

class InputStream final : public ByteStream {
 public:
  explicit InputStream(const std::string& path) : file_(path) {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_filter_xz(reader_.get());
    archive_read_support_filter_bzip2(reader_.get());
    archive_read_support_format_empty(reader_.get());
    archive_read_support_format_raw(reader_.get());
    const auto read = [](archive* reader, void* file, const void** piece) {
      return static_cast<File*>(file)->read(reader, piece);
    };
    check(archive_read_open(reader_.get(), &file_, nullptr, read, nullptr));
    archive_entry* entry = nullptr;
    check(archive_read_next_header(reader_.get(), &entry));
  }

  std::string_view next() override {
    const void* piece = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    if (!ended_) check(archive_read_data_block(reader_.get(), &piece, &size, &offset));
    return ended_ ? std::string_view{} : std::string_view{static_cast<const char*>(piece), size};
  }

 private:
  void check(int status) {
    ended_ = status == ARCHIVE_EOF;
    if (status >= ARCHIVE_WARN) return;
    const char* reason = archive_error_string(reader_.get());
    throw Error(reason != nullptr ? verbatim(reason)
                                  : tr("its compressed data is damaged or cut short"));
  }

  File file_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  bool ended_ = false;
};

class MemoryStream final : public ByteStream {
 public:
  explicit MemoryStream(std::string bytes) : bytes_(std::move(bytes)) {}

  std::string_view next() override {
    const auto piece = std::string_view(bytes_).substr(done_, kReadSize);
    done_ += piece.size();
    return piece;
  }

 private:
  std::string bytes_;
  std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> open_input(const std::string& path) {
  return std::make_unique<InputStream>(path);
}

std::unique_ptr<ByteStream> stream_of(std::string bytes) {
  return std::make_unique<MemoryStream>(std::move(bytes));
}

std::vector<fs::path> files_below(const fs::path& folder, std::size_t limit) {
  std::vector<std::pair<fs::file_time_type, fs::path>> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code vanished;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(vanished)) {
      found.emplace_back(entry->last_write_time(vanished), entry->path());
    }
    if (found.size() > limit) {
      throw Error(tr("it holds more than {0} files; name those to read", std::to_string(limit)));
    }
  }
  if (error) throw Error(error.message());
  std::ranges::sort(found);
  return mapped(found, [](const auto& entry) { return entry.second; });
}

}  // namespace cuwhy::inline platform_layer
