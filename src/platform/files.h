#pragma once

#include <string>
#include <string_view>

#include "base/strings.h"
#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// Whether `path` is `folder` or lies below it. Both are canonical.
bool is_within(const fs::path& path, const fs::path& folder);
bool is_within_any(const fs::path& path, const Paths& folders);

}  // namespace cuwhy::inline platform_layer

// Looks at an installation's files. One that cannot be read counts as absent or empty.
namespace cuwhy::inline platform_layer::files {

bool present(const fs::path& path);
bool is_folder(const fs::path& path);
bool same(const fs::path& a, const fs::path& b);
bool is_among(const fs::path& path, const std::vector<fs::path>& others);
// By their names alone, which must be tidy.
inline bool is_below(const fs::path& path, const fs::path& folder) {
  return !folder.empty() && path.string().starts_with(folder.string() + "/");
}

// Whether a word of a command names a file by its folder, and is not looked up on PATH.
inline bool has_folder(std::string_view word) {
  return contains(word, "/") || (kOnWindows && contains(word, "\\"));
}

// Absolute, with no "." or ".." and no separator at the end. Links are kept.
fs::path tidy(const fs::path& path);
// With every link followed.
fs::path real(const fs::path& path);

Strings names_in(const fs::path& folder);  // sorted
// The first `limit` bytes of a regular file.
std::string head(const fs::path& file, std::size_t limit = std::size_t{64} * 1024);
// As in 2021-11-30, in UTC. Empty if there is no such file.
std::string day_written(const fs::path& file);

// Removes a file or a folder. What cannot be removed is left.
void discard(const fs::path& path);
// What follows `key` and `separator` on the first line that begins with them, in any case.
std::string setting(std::string_view text, std::string_view key, char separator);

}  // namespace cuwhy::inline platform_layer::files
