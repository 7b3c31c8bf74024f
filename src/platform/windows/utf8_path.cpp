#include "platform/utf8_path.h"

#include "base/strings.h"
#include "platform/host.h"
#include "platform/windows/system.h"

namespace cuwhy::fs {
namespace {

std::string with_slashes(std::string_view text) {
  return replace_all(std::string(text), "\\", "/");
}

// Windows logs in to any server whose file it is asked about, and a log may name any. So a server
// counts only if the command line, the working folder or a variable names it.
bool names_a_strange_server(std::string_view text) {
  static const auto known = lower(with_slashes(
      narrowed(::GetCommandLineW()) +
      narrowed(fetched([](auto* name, DWORD size) { return ::GetCurrentDirectoryW(size, name); })) +
      join(own_account().variables, " ")));
  const auto start = lower(with_slashes(text.substr(0, MAX_PATH)));
  if (!start.starts_with("//") && !start.starts_with("/?\?/")) return false;
  const auto server = start.substr(0, start.find('/', 2) + 1);
  return server.size() < 5 || !contains(known, server);
}

constexpr int kTriesToRename = 50;

std::error_code last_error() {
  return {static_cast<int>(::GetLastError()), std::system_category()};
}

// It goes on past what cannot be removed.
void remove_tree(const std::wstring& name, std::error_code& error) {
  const DWORD marks = ::GetFileAttributesW(name.c_str());
  if (marks == INVALID_FILE_ATTRIBUTES) return;
  const bool is_folder = (marks & FILE_ATTRIBUTE_DIRECTORY) != 0;
  if (is_folder && (marks & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    const auto below = [&](const std::wstring& own) {
      return system_name(std::filesystem::path(name + L"\\" + own));
    };
    WIN32_FIND_DATAW entry{};
    const HANDLE search = ::FindFirstFileW(below(L"*").c_str(), &entry);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = ::FindNextFileW(search, &entry)) {
      if (const std::wstring own = entry.cFileName; own != L"." && own != L"..")
        remove_tree(below(own), error);
    }
    ::FindClose(search);
  }
  if ((marks & FILE_ATTRIBUTE_READONLY) != 0)
    ::SetFileAttributesW(name.c_str(), marks & ~FILE_ATTRIBUTE_READONLY);
  if (!(is_folder ? ::RemoveDirectoryW(name.c_str()) : ::DeleteFileW(name.c_str())) && !error)
    error = last_error();
}

}  // namespace

path::path(std::string_view utf8) {
  if (utf8.size() > 5 && utf8[5] == ':' && with_slashes(utf8.substr(0, 4)) == "//?/")
    utf8.remove_prefix(4);
  assign((names_a_strange_server(utf8) ? L"." : L"") + widened(utf8));
}

path path::lexically_normal() const {
  const auto normal = Native::lexically_normal();
  const bool lost_its_start = is_on_server() && !path(normal).is_on_server();
  return lost_its_start ? Native(L"\\" + normal.native()) : normal;
}

std::string path::string() const { return with_slashes(narrowed(Native::native())); }

path absolute(const path& of) {
  return std::filesystem::path(fetched(
      [&](auto* text, DWORD size) { return ::GetFullPathNameW(of.c_str(), size, text, nullptr); }));
}

path canonical(const path& of, std::error_code& error) {
  auto whole = absolute(of, error);
  if (::GetFileAttributesW(system_name(whole).c_str()) != INVALID_FILE_ATTRIBUTES) return whole;
  error = last_error();
  return {};
}

path canonical(const path& of) {
  std::error_code error;
  auto whole = canonical(of, error);
  if (error) throw filesystem_error("cannot find", of, error);
  return whole;
}

void remove_all(const path& tree, std::error_code& error) {
  error.clear();
  if (!tree.empty()) remove_tree(system_name(tree), error);
}

void remove_all(const path& tree) {
  std::error_code error;
  remove_all(tree, error);
  if (error) throw filesystem_error("cannot remove", tree, error);
}

void rename(const path& from, const path& to) {
  for (int tries = 1; !::MoveFileExW(system_name(from).c_str(), system_name(to).c_str(),
                                     MOVEFILE_REPLACE_EXISTING);
       ++tries) {
    if (tries == kTriesToRename) throw filesystem_error("cannot rename", from, to, last_error());
    ::Sleep(100);
  }
}

}  // namespace cuwhy::fs
