// On Windows the standard library's path holds UTF-16 and backslashes. This one stands in for it,
// and reads and writes text as on Linux, so that the other layers need not know.
#pragma once

#ifdef _WIN32

#include <filesystem>
#include <string>

namespace cuwhy::fs {

class path : public std::filesystem::path {
  using Native = std::filesystem::path;

 public:
  path() = default;
  path(std::string_view utf8);
  path(const std::string& utf8) : path(std::string_view(utf8)) {}
  path(const char* utf8) : path(std::string_view(utf8)) {}
  path(const Native& other) : Native(other) {}
  path(const std::filesystem::directory_entry& entry) : Native(entry.path()) {}

  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::string native() const { return string(); }
  operator std::string() const { return string(); }

  [[nodiscard]] path filename() const { return Native::filename(); }
  [[nodiscard]] path stem() const { return Native::stem(); }
  [[nodiscard]] path extension() const { return Native::extension(); }
  [[nodiscard]] path parent_path() const { return Native::parent_path(); }
  [[nodiscard]] path relative_path() const { return Native::relative_path(); }
  // The library knows nothing of a path such as //server/share.
  [[nodiscard]] bool is_on_server() const { return string().starts_with("//"); }
  [[nodiscard]] bool is_absolute() const { return Native::is_absolute() || is_on_server(); }
  [[nodiscard]] bool is_relative() const { return !is_absolute(); }
  [[nodiscard]] path lexically_normal() const;
  [[nodiscard]] path lexically_relative(const path& base) const {
    return Native::lexically_relative(base);
  }

  template <class Part>
  path operator/(const Part& part) const {
    return Native(*this) /= path(part);
  }
};

// The library's own would give its own kind of path, and follow no link either.
path absolute(const path& of);
inline path absolute(const path& of, std::error_code& error) {
  error.clear();
  return absolute(of);
}
path weakly_canonical(const path& of, auto&... error) { return absolute(of, error...); }
path canonical(const path& of);
path canonical(const path& of, std::error_code& error);
path current_path(auto&&... argument) {
  if constexpr (std::is_void_v<decltype(std::filesystem::current_path(argument...))>) {
    std::filesystem::current_path(argument...);
    return std::filesystem::current_path();
  } else {
    return std::filesystem::current_path(argument...);
  }
}
inline path temp_directory_path() { return std::filesystem::temp_directory_path(); }

// Unlike the library's, it removes a junction and not what that leads to, and read-only files too.
void remove_all(const path& tree, std::error_code& error);
void remove_all(const path& tree);

// It waits a moment for a virus scanner that has a new file open.
void rename(const path& from, const path& to);

}  // namespace cuwhy::fs

#endif
