// What must be known of a file in order to put it back as it was.
#pragma once

#include <cstdint>
#include <ctime>

#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// As Python's os.lstat gives it. On Windows the number, the user and the group are 0.
struct FileState {
  unsigned mode = 0;  // 0 if there is nothing
  std::uint64_t number = 0;
  unsigned user = 0;
  unsigned group = 0;

  [[nodiscard]] unsigned kind() const { return mode & 0170000U; }
  [[nodiscard]] bool is_folder() const { return kind() == 0040000U; }
  [[nodiscard]] bool is_file() const { return kind() == 0100000U; }
  [[nodiscard]] bool is_link() const { return kind() == 0120000U; }
};

FileState state_of_file(const fs::path& path);
void set_modified(const fs::path& file, timespec time);
// Only its owner may do this, and nobody else can have changed them.
void restore_rights(const fs::path& path, const FileState& old);

// Makes `path` a symbolic link to `target` again. Throws.
void restore_link(const fs::path& path, const fs::path& target);

// Tells this file system's root from that of a container.
std::string identity_of_root();

// Whether a running program keeps it from being replaced, as Windows does for a loaded DLL.
bool is_locked(const fs::path& file);

// Where in `folder` the copy of a file is kept, and back. On Windows, which limits a path to 260
// characters, a copy has a short name and its original's path in a file beside it.
fs::path place_for_copy(const fs::path& folder, const fs::path& original);
std::vector<std::pair<fs::path, fs::path>> copies_and_originals(const fs::path& folder);

}  // namespace cuwhy::inline platform_layer
