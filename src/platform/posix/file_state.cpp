#include "platform/file_state.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <tuple>

namespace cuwhy::inline platform_layer {

FileState state_of_file(const fs::path& path) {
  struct stat status {};
  ::lstat(path.c_str(), &status);
  return {status.st_mode, status.st_ino, status.st_uid, status.st_gid};
}

void set_modified(const fs::path& file, timespec time) {
  const std::array times{timespec{0, UTIME_OMIT}, time};
  ::utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

void restore_rights(const fs::path& path, const FileState& old) {
  const auto now = state_of_file(path);
  if (now.kind() != old.kind()) return;
  if (now.user != old.user || now.group != old.group)
    std::ignore = ::lchown(path.c_str(), old.user, old.group);
  if (!old.is_link() && now.mode != old.mode) ::chmod(path.c_str(), old.mode);
}

std::string identity_of_root() {
  struct stat root {};
  ::stat("/", &root);
  return std::to_string(root.st_dev) + " " + std::to_string(root.st_ino);
}

bool is_locked(const fs::path& /*file*/) { return false; }

fs::path place_for_copy(const fs::path& folder, const fs::path& original) {
  return folder / original.relative_path();
}

std::vector<std::pair<fs::path, fs::path>> copies_and_originals(const fs::path& folder) {
  std::vector<std::pair<fs::path, fs::path>> found;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!fs::is_directory(entry.symlink_status()))
      found.emplace_back(entry.path(), "/" / entry.path().lexically_relative(folder));
  }
  return found;
}

void restore_link(const fs::path& path, const fs::path& target) {
  std::error_code error;
  if (fs::read_symlink(path, error) == target) return;
  fs::remove(path);
  fs::create_symlink(target, path);
}

}  // namespace cuwhy::inline platform_layer
