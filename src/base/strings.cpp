#include "base/strings.h"

#include <algorithm>
#include <cctype>
#include <cmath>

namespace cuwhy::inline base_layer {
namespace {

// The length of the control sequence that `text` starts with, or 0.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return 1;
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) < 0xA0) return 2;
  const bool embedding = byte(1) == 0x80 && byte(2) >= 0xAA && byte(2) <= 0xAE;
  const bool isolate = byte(1) == 0x81 && byte(2) >= 0xA6 && byte(2) <= 0xA9;
  return byte(0) == 0xE2 && (embedding || isolate) ? 3 : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const auto begin = text.find_first_not_of(kBlanks);
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(kBlanks) - begin + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (true) {
    const auto end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  auto found = text.find(from);
  if (found == std::string::npos) return text;
  std::string result;
  std::size_t done = 0;
  for (; found != std::string::npos; found = text.find(from, done)) {
    result.append(text, done, found - done).append(to);
    done = found + from.size();
  }
  return result.append(text, done);
}

std::string top_of(const std::string& dotted) { return dotted.substr(0, dotted.find('.')); }

std::string parent_of(const std::string& dotted) {
  return contains(dotted, ".") ? dotted.substr(0, dotted.rfind('.')) : "";
}

std::string last_of(const std::string& dotted) { return dotted.substr(dotted.rfind('.') + 1); }

std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::count_if(utf8.begin(), utf8.end(), is_continuation_byte);
}

std::string clip(std::string_view utf8, std::size_t limit) {
  if (utf8.size() <= limit) return std::string(utf8);
  while (limit > 0 && is_continuation_byte(utf8[limit])) --limit;
  return std::string(utf8.substr(0, limit)) + "...";
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto control = control_length(text);
    result += control == 0 ? text.front() : ' ';
    text.remove_prefix(std::max<std::size_t>(control, 1));
  }
  return result;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_.+:/@=,-", {&c, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  return "'" + replace_all(printable(word), "'", "'\\''") + "'";
}

std::string duration_in_words(double seconds) {
  if (seconds < 120) return std::to_string(std::lround(std::max(seconds, 1.0))) + " s";
  if (seconds < 3 * 3600) return std::to_string(std::lround(seconds / 60)) + " min";
  return std::to_string(std::lround(seconds / 3600)) + " h";
}

}  // namespace cuwhy::inline base_layer
