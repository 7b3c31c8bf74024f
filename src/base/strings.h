#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cuwhy::inline base_layer {

using Strings = std::vector<std::string>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_continuation_byte(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

// The first item whose member equals `value`, or null.
template <class Item, class Member>
const Item* find_by(const std::vector<Item>& items, Member Item::*member, const auto& value) {
  const auto found = std::ranges::find(items, value, member);
  return found == items.end() ? nullptr : &*found;
}

// What `make`, a function or a member, gives for each item.
template <class Range, class Make>
auto mapped(const Range& items, Make make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> made;
  made.reserve(std::size(items));
  for (const auto& item : items) made.push_back(std::invoke(make, item));
  return made;
}

template <class Item>
std::vector<Item> filtered(std::vector<Item> items, auto keep) {
  std::erase_if(items, std::not_fn(keep));
  return items;
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string_view first_line(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// "a" in "a.b.c", "a.b" in it, and "c".
std::string top_of(const std::string& dotted);
std::string parent_of(const std::string& dotted);
std::string last_of(const std::string& dotted);

std::size_t count_characters(std::string_view utf8);
// At most `limit` bytes of whole characters, with "..." if any were left out.
std::string clip(std::string_view utf8, std::size_t limit);
// Without the control characters and direction overrides by which text could drive a terminal.
std::string printable(std::string_view text);
// One word of a POSIX shell, whatever it holds.
std::string shell_quote(std::string_view word);

// "45 s", "12 min", "4 h"
std::string duration_in_words(double seconds);

}  // namespace cuwhy::inline base_layer
