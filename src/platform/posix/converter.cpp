#include "platform/converter.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>

namespace cuwhy::inline platform_layer {

namespace {

class Iconv final : public Converter {
 public:
  explicit Iconv(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {}
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() override {
    if (usable()) iconv_close(handle_);
  }

  [[nodiscard]] bool usable() const { return reinterpret_cast<std::intptr_t>(handle_) != -1; }
  [[nodiscard]] bool met_invalid_bytes() const { return met_invalid_bytes_; }

  std::string_view convert(std::string_view piece) override {
    input_ += piece;
    output_.resize(input_.size() * 4);
    char* in = input_.data();
    char* out = output_.data();
    std::size_t in_left = input_.size();
    std::size_t out_left = output_.size();
    while (iconv(handle_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
      met_invalid_bytes_ = true;
      ++in;
      --in_left;
    }
    input_.erase(0, input_.size() - in_left);
    return {output_.data(), out};
  }

 private:
  iconv_t handle_;
  std::string input_;
  std::string output_;
  bool met_invalid_bytes_ = false;
};

}  // namespace

std::unique_ptr<Converter> converter_from(const std::string& encoding) {
  auto converter = std::make_unique<Iconv>(encoding);
  return converter->usable() ? std::move(converter) : nullptr;
}

bool is_utf8(std::string_view sample) {
  Iconv converter("UTF-8");
  converter.convert(sample);
  return !converter.met_invalid_bytes();
}

}  // namespace cuwhy::inline platform_layer
