#include "platform/files.h"

#include <array>
#include <chrono>
#include <ctime>
#include <fstream>

namespace cuwhy::inline platform_layer::files {

bool present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool same(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool is_among(const fs::path& path, const std::vector<fs::path>& others) {
  return std::ranges::any_of(others, [&](const fs::path& other) { return same(path, other); });
}

fs::path tidy(const fs::path& path) {
  std::error_code ignored;
  const fs::path normal = fs::absolute(path, ignored).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

fs::path real(const fs::path& path) {
  std::error_code error;
  const fs::path followed = fs::canonical(path, error);
  return error ? path : followed;
}

Strings names_in(const fs::path& folder) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(fs::path(*entry).filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string head(const fs::path& file, std::size_t limit) {
  // file_size fails on a pipe or a device, where reading could wait for ever.
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  std::string bytes(std::min<std::uintmax_t>(size, limit), '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(static_cast<std::size_t>(stream.gcount()));
  return bytes;
}

std::string day_written(const fs::path& file) {
  std::error_code error;
  const auto written = fs::last_write_time(file, error);
  if (error) return "";
  const auto time = std::chrono::system_clock::to_time_t(
      std::chrono::time_point_cast<std::chrono::seconds>(std::chrono::file_clock::to_sys(written)));
  const std::tm* parts = std::gmtime(&time);
  if (parts == nullptr) return "";
  std::array<char, 16> day{};
  return {day.data(), std::strftime(day.data(), day.size(), "%Y-%m-%d", parts)};
}

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::string setting(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const auto at = line.find(separator);
    if (at != std::string_view::npos && lower(trim(line.substr(0, at))) == key)
      return std::string(trim(line.substr(at + 1)));
  }
  return "";
}

}  // namespace cuwhy::inline platform_layer::files

namespace cuwhy::inline platform_layer {

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

bool is_within_any(const fs::path& path, const Paths& folders) {
  return std::ranges::any_of(folders, [&](auto& folder) { return is_within(path, folder); });
}

}  // namespace cuwhy::inline platform_layer
