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

}  // namespace

path::path(std::string_view utf8)
    : Native((names_a_strange_server(utf8) ? L"." : L"") + widened(utf8)) {}

std::string path::string() const { return with_slashes(narrowed(Native::native())); }

}  // namespace cuwhy::fs
