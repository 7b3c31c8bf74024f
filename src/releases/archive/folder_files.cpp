#include "platform/files.h"
#include "releases/archive/package_files.h"

namespace cuwhy::inline releases_layer {
namespace {

class FolderFiles final : public PackageFiles {
 public:
  explicit FolderFiles(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  Strings names_in(const std::string& folder) override {
    Strings names;
    for (const auto& root : folders_)
      std::ranges::move(files::names_in(root / folder), std::back_inserter(names));
    return names;
  }

  std::string read(const std::string& path) override {
    for (const auto& root : folders_) {
      if (files::present(root / path)) return files::head(root / path, kLargestSource);
    }
    return "";
  }

 private:
  std::vector<fs::path> folders_;
};

}  // namespace

std::unique_ptr<PackageFiles> files_in_folders(std::vector<fs::path> folders) {
  return std::make_unique<FolderFiles>(std::move(folders));
}

}  // namespace cuwhy::inline releases_layer
