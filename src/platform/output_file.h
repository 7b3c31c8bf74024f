#pragma once

#include <chrono>
#include <string>

#include "platform/descriptor.h"
#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// A plain file that holds anything is never opened: errno is then EEXIST.
enum class IfPresent { Refuse, UseIfEmpty };

// For its owner alone. Makes its folder too. It never waits for a reader. On failure it is not
// open, and errno says why.
Descriptor create_file(const fs::path& path, IfPresent if_present);
// Whether it is a name such as /dev/stdout or /dev/fd/3, whatever that leads to.
bool names_a_stream(const fs::path& path);

// All of it or none of it. The file keeps its mode, owner, group and links. Throws Error.
void replace_file(const fs::path& path, std::string_view bytes, unsigned mode_if_new = 0666);

// Throws Error unless its folder exists and replace_file can work there. It changes nothing.
void require_replaceable(const fs::path& path);

// A new one, by its canonical path. Throws Error.
fs::path make_private_folder(const fs::path& parent, const std::string& prefix);

// A private folder, removed with its content when this goes. Throws Error.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = fs::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Held until it is closed here and in every child started since, as the kernel does for a process
// that is killed. It is not open if others kept the lock for longer than `patience`. Throws Error.
Descriptor lock_file(const fs::path& path, std::chrono::milliseconds patience);

}  // namespace cuwhy::inline platform_layer
