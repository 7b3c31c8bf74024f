#include "platform/file_state.h"

#include <fstream>

#include "base/digest.h"
#include "base/error.h"
#include "platform/files.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

constexpr const char* kOriginalEnding = ".path";
constexpr std::int64_t kSecondsFrom1601To1970 = 11'644'473'600;

}  // namespace

FileState state_of_file(const fs::path& path) {
  const DWORD marks = ::GetFileAttributesW(system_name(path).c_str());
  if (marks == INVALID_FILE_ATTRIBUTES) return {};
  return {(marks & FILE_ATTRIBUTE_DIRECTORY) != 0 ? 0040000U : 0100000U};
}

void set_modified(const fs::path& file, timespec time) {
  const std::uint64_t ticks =
      (time.tv_sec + kSecondsFrom1601To1970) * 10'000'000 + time.tv_nsec / 100;
  const FILETIME written{static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32U)};
  const auto handle = owned(::CreateFileW(system_name(file).c_str(), FILE_WRITE_ATTRIBUTES,
                                          FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  ::SetFileTime(handle.get(), nullptr, nullptr, &written);
}

// Of a mode, Windows has only whether a file can be written.
void restore_rights(const fs::path& path, const FileState& old) {
  std::error_code ignored;
  if (old.is_file()) fs::permissions(path, static_cast<fs::perms>(old.mode & 0777U), ignored);
}

std::string identity_of_root() { return ""; }

bool is_locked(const fs::path& file) {
  const auto handle = ::CreateFileW(system_name(file).c_str(), GENERIC_WRITE,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, 0, nullptr);
  return !owned(handle) && ::GetLastError() == ERROR_SHARING_VIOLATION;
}

fs::path place_for_copy(const fs::path& folder, const fs::path& original) {
  const auto copy = folder / digest({original.string()});
  fs::create_directories(folder);
  std::ofstream note;
  note.exceptions(std::ios::failbit | std::ios::badbit);
  note.open(copy.string() + kOriginalEnding);
  note << original.string() << std::flush;
  return copy;
}

std::vector<std::pair<fs::path, fs::path>> copies_and_originals(const fs::path& folder) {
  std::vector<std::pair<fs::path, fs::path>> found;
  for (const auto& name : files::names_in(folder)) {
    if (!name.ends_with(kOriginalEnding))
      found.emplace_back(folder / name, files::head(folder / (name + kOriginalEnding)));
  }
  return found;
}

void restore_link(const fs::path& path, const fs::path& target) {
  const bool to_folder = files::is_folder(path.parent_path() / target);
  // Made beside it first, since only Developer Mode allows one.
  const auto draft = path.parent_path() / ".cuwhy-link";
  if (!::CreateSymbolicLinkW(system_name(draft).c_str(),
                             widened(replace_all(target, "/", "\\")).c_str(),
                             SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE |
                                 (to_folder ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0))) {
    throw Error(error_in_words());
  }
  if (to_folder) ::RemoveDirectoryW(system_name(path).c_str());
  fs::rename(draft, path);
}

}  // namespace cuwhy::inline platform_layer
