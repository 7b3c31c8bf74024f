#pragma once

#include <memory>

#include "base/strings.h"
#include "platform/path.h"
#include "platform/random_access.h"

namespace cuwhy::inline releases_layer {

// The files of a package, by their paths below site-packages.
class PackageFiles {
 public:
  virtual ~PackageFiles() = default;
  // The names directly in a folder, or at the top for "".
  virtual Strings names_in(const std::string& folder) = 0;
  // Empty if there is no such file. Throws Error if it is damaged, or cannot be had.
  virtual std::string read(const std::string& path) = 0;
};

// A larger source file counts as empty.
constexpr std::size_t kLargestSource = std::size_t{8} << 20U;

// Of the folders that have a name, the first counts.
std::unique_ptr<PackageFiles> files_in_folders(std::vector<fs::path> folders);
// Reads the wheel's directory, and later only the files that are asked for. Throws CorruptFile.
std::unique_ptr<PackageFiles> files_in_wheel(std::unique_ptr<RandomAccess> wheel);
// A .tar.gz or .zip of sources, whose packages lie at its top or in src/. Throws CorruptFile.
std::unique_ptr<PackageFiles> files_in_sdist(const std::string& bytes);

}  // namespace cuwhy::inline releases_layer
