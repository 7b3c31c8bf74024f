#pragma once

#include <filesystem>
#include <string>

#include "platform/descriptor.h"

namespace cuwhy {

enum class IfPresent { Replace, Refuse };

// Makes its folder too. It never waits for a reader. On failure it is not open, and errno says why.
Descriptor create_file(const std::filesystem::path& path, IfPresent if_present);

// All of it or none of it. The file keeps its mode, owner, group and links. Throws Error.
void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  unsigned mode_if_new = 0666);

// Throws Error unless its folder exists and replace_file can work there. It changes nothing.
void require_replaceable(const std::filesystem::path& path);

// A private folder, removed with its content when this goes. Throws Error.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace cuwhy
