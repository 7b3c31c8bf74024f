#include "platform/converter.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/strings.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

class CodePage final : public Converter {
 public:
  explicit CodePage(UINT page) : page_(page) {}

  // In none of these encodings is a byte below '0' a part of a longer character.
  std::string_view convert(std::string_view piece) override {
    input_ += piece;
    const auto last =
        std::find_if(input_.rbegin(), input_.rend(), [](unsigned char c) { return c < '0'; });
    const int whole = static_cast<int>(
        piece.empty() || last == input_.rend() ? input_.size() : input_.rend() - last);
    std::wstring text(whole, L'\0');
    text.resize(::MultiByteToWideChar(page_, 0, input_.data(), whole, text.data(), whole));
    input_.erase(0, whole);
    return output_ = narrowed(text);
  }

 private:
  UINT page_;
  std::string input_;
  std::string output_;
};

// uchardet names it only after a byte order mark.
class Utf16 final : public Converter {
 public:
  std::string_view convert(std::string_view piece) override {
    input_ += piece;
    if (!swapped_ && input_.size() >= 2) {
      swapped_ = input_.starts_with("\xFE");
      input_.erase(0, 2);
    }
    std::wstring text(input_.size() / 2, L'\0');
    std::memcpy(text.data(), input_.data(), 2 * text.size());
    for (auto& unit : text) unit = *swapped_ ? static_cast<wchar_t>(unit << 8U | unit >> 8U) : unit;
    if (!text.empty() && IS_HIGH_SURROGATE(text.back())) text.pop_back();
    input_.erase(0, 2 * text.size());
    return output_ = narrowed(text);
  }

 private:
  std::optional<bool> swapped_;
  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Converter> converter_from(const std::string& encoding) {
  // Chinese Windows writes GBK, the part of GB18030 that it always has.
  static const std::map<std::string, UINT> pages{
      {"GB18030", 936}, {"BIG5", 950}, {"SHIFT_JIS", 932}, {"EUC-JP", 20932},
      {"EUC-KR", 949},  {"UHC", 949},  {"KOI8-R", 20866},  {"TIS-620", 874}};
  if (encoding == "UTF-16") return std::make_unique<Utf16>();
  const auto digits = encoding.substr(encoding.find_last_not_of("0123456789") + 1);
  const UINT page = pages.contains(encoding) ? pages.at(encoding)
                                             : std::strtoul(digits.c_str(), nullptr, 10) +
                                                   (encoding.starts_with("ISO-8859-") ? 28590 : 0);
  return page > 400 && ::IsValidCodePage(page) ? std::make_unique<CodePage>(page) : nullptr;
}

bool is_utf8(std::string_view sample) {
  for (int cut = 0; cut < 3 && !sample.empty() && is_continuation_byte(sample.back()); ++cut)
    sample.remove_suffix(1);
  if (!sample.empty() && static_cast<unsigned char>(sample.back()) >= 0xC2) sample.remove_suffix(1);
  return sample.empty() || ::MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, sample.data(),
                                                 static_cast<int>(sample.size()), nullptr, 0) > 0;
}

}  // namespace cuwhy::inline platform_layer
