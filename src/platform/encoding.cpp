#include "platform/encoding.h"

#include <uchardet/uchardet.h>

#include <optional>
#include <utility>

#include "platform/converter.h"

namespace cuwhy::inline platform_layer {
namespace {

std::string name_encoding(std::string_view sample) {
  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

class Utf8Stream final : public ByteStream {
 public:
  explicit Utf8Stream(std::unique_ptr<ByteStream> bytes) : bytes_(std::move(bytes)) {}

  std::string_view next() override {
    while (true) {
      auto piece = bytes_->next();
      if (!std::exchange(started_, true) && !is_utf8(piece)) {
        converter_ = converter_from(name_encoding(piece));
      }
      if (!converter_) return piece;
      const auto text = converter_->convert(piece);
      if (!text.empty() || piece.empty()) return text;
    }
  }

 private:
  std::unique_ptr<ByteStream> bytes_;
  std::unique_ptr<Converter> converter_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> bytes) {
  return std::make_unique<Utf8Stream>(std::move(bytes));
}

}  // namespace cuwhy::inline platform_layer
