#include "live/python/objects.h"

#include <algorithm>

namespace cuwhy::inline live_layer {
namespace {

constexpr std::size_t kMostPages = 8192;
constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr std::uint64_t kLongestText = 4096;
constexpr std::uint64_t kLongestBytes = std::uint64_t{4} << 20U;
constexpr std::size_t kLongestTypeName = 64;

void append_character(std::string& text, std::uint32_t character) {
  // Python keeps a byte of a path that it cannot decode as one of these surrogates.
  if (character < 0x80 || (character >= 0xDC80 && character <= 0xDCFF)) {
    text += static_cast<char>(character & 0xFFU);
    return;
  }
  const unsigned more = character < 0x800 ? 1 : (character < 0x10000 ? 2 : 3);
  text += static_cast<char>((0xFF80U >> more) | (character >> (6 * more)));
  for (unsigned i = more; i-- > 0;)
    text += static_cast<char>(0x80U | ((character >> (6 * i)) & 63U));
}

}  // namespace

std::string PythonObjects::bytes(std::uint64_t address, std::size_t length) {
  spent_ += length;
  if (spent_ > kMostBytes) throw TornRead();
  std::string result;
  while (result.size() < length) {
    const auto inside = address % kPage;
    const auto [page, fresh] = pages_.try_emplace(address - inside);
    if (fresh &&
        (pages_.size() > kMostPages || !memory_->read(page->first, kPage, page->second.data()))) {
      pages_.erase(page);
      throw TornRead();
    }
    const auto part = std::min<std::size_t>(length - result.size(), kPage - inside);
    result.append(page->second.data() + inside, part);
    address += part;
  }
  return result;
}

const std::string& PythonObjects::type_of(std::uint64_t object) {
  const auto type = field(object, layout_->object_type);
  if (const auto known = types_.find(type); known != types_.end()) return known->second;
  const auto start = field(type, layout_->type_name);
  std::string name;
  while (const char letter = field<char>(start, std::ssize(name))) {
    if (name.size() == kLongestTypeName) break;
    name += letter;
  }
  return types_[type] = name;
}

std::string PythonObjects::text_of(std::uint64_t object) {
  const auto length = field(object, layout_->text_length);
  const auto state = field<std::uint32_t>(object, layout_->text_state);
  const auto bits = [&](int first, unsigned mask) {
    return (state >> static_cast<unsigned>(first)) & mask;
  };
  const unsigned width = bits(layout_->text_kind_bit, 7);
  if (length > kLongestText || bits(layout_->text_compact_bit, 1) == 0 ||
      (width != 1 && width != 2 && width != 4)) {
    throw TornRead();
  }
  if (bits(layout_->text_ascii_bit, 1) != 0)
    return bytes(object + layout_->text_ascii_data, length);
  const auto raw = bytes(object + layout_->text_wide_data, length * width);
  std::string text;
  for (std::size_t at = 0; at < raw.size(); at += width) {
    std::uint32_t character = 0;
    std::memcpy(&character, &raw[at], width);
    append_character(text, character);
  }
  return text;
}

std::string PythonObjects::bytes_of(std::uint64_t object) {
  const auto size = field(object, layout_->object_size);
  if (size > kLongestBytes) throw TornRead();
  return bytes(object + layout_->bytes_data, size);
}

std::vector<std::uint64_t> PythonObjects::items_of(std::uint64_t tuple, std::size_t most) {
  std::vector<std::uint64_t> items(
      std::min<std::uint64_t>(field(tuple, layout_->object_size), most));
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = field(tuple + 8 * i, layout_->tuple_items);
  return items;
}

std::string PythonObjects::brief(std::uint64_t object) {
  const auto& type = type_of(object);
  if (type == "str") return text_of(object);
  if (type != "int") return "<" + type + ">";
  // Before 3.12 the size has the sign. Since then it is the tag's low bits: 0 is +, 1 is 0, 2 is -.
  auto size = field<std::int64_t>(object, layout_->object_size);
  if (layout_->long_tag >= 0) {
    const auto tag = field(object, layout_->long_tag);
    size = static_cast<std::int64_t>(tag >> 3U) * (1 - static_cast<std::int64_t>(tag & 3U));
  }
  if (size < -1 || size > 1) return "<int>";
  return std::to_string(size * field<std::uint32_t>(object, layout_->long_digits));
}

}  // namespace cuwhy::inline live_layer
