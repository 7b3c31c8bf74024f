#include "base/error.h"
#include "inspect/environment/environment.h"
#include "platform/files.h"
#include "source/uses.h"

namespace cuwhy::inline source_layer {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20U;
constexpr std::size_t kMostBytes = std::size_t{32} << 20U;
constexpr std::size_t kMostEntries = 200'000;
constexpr std::array<std::string_view, 7> kCxxSuffixes{".c", ".cc",  ".cpp", ".cu",
                                                       ".h", ".cuh", ".hpp"};
constexpr std::array<std::string_view, 6> kForeignFolders{
    "site-packages", "dist-packages", "node_modules", "__pycache__", "wandb", "anaconda3"};

bool is_foreign(const fs::path& folder) {
  const auto name = folder.filename().string();
  const bool build_output = name == "build" && files::present(folder.parent_path() / "setup.py");
  return name.starts_with('.') || has(kForeignFolders, name) || build_output ||
         is_environment(folder);
}

// Gives the size of what it read.
std::size_t add_file(Project& project, const fs::path& file, const fs::path& root) {
  const auto suffix = file.extension().string();
  if (suffix != ".py" && !has(kCxxSuffixes, suffix)) return 0;
  const auto name = file.lexically_relative(root).string();
  auto bytes = files::head(file, kLargestFile + 1);
  const auto size = bytes.size();
  if (size > kLargestFile) {
    project.gaps.push_back(tr("{0} was not scanned: it is over 1 MiB", name));
  } else {
    (suffix == ".py" ? project.python : project.cxx).push_back({file, name, std::move(bytes)});
  }
  return size;
}

}  // namespace

Project read_project(const fs::path& folder) {
  if (!files::is_folder(folder)) throw Error(tr("`{0}` is not a folder", folder.string()));
  const auto root = files::tidy(folder);
  Project project;
  std::size_t entries = 0;
  std::size_t bytes = 0;
  // Breadth first, so that a data set deep in the project does not hide the code above it.
  std::vector<fs::path> folders{root};
  for (std::size_t next = 0; next < folders.size(); ++next) {
    for (const auto& name : files::names_in(folders[next])) {
      if (++entries > kMostEntries || bytes > kMostBytes) {
        project.gaps.push_back(
            tr("the scan stopped at 200,000 files or 32 MiB of source; name the folder that holds "
               "the code"));
        return project;
      }
      const auto path = folders[next] / name;
      std::error_code ignored;
      const auto status = fs::symlink_status(path, ignored);
      if (fs::is_directory(status) && !is_foreign(path)) folders.push_back(path);
      if (fs::is_regular_file(status)) bytes += add_file(project, path, root);
    }
  }
  return project;
}

}  // namespace cuwhy::inline source_layer
