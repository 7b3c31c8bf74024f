#include "inspect/nearest_file.h"

#include <deque>
#include <numeric>

#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

using Path = fs::path;

constexpr std::size_t kMostNamesInAFolder = 2'000;
constexpr std::size_t kMostNamesInAll = 10'000;
constexpr std::size_t kLongestFileName = 255;
constexpr int kMostLevelsUp = 3;
constexpr int kMostLevelsDown = 4;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const auto changed = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({changed, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// Smaller is nearer; empty for a name that has nothing to do with the wanted one.
std::optional<std::size_t> name_distance(const Path& wanted, const Path& found) {
  const auto a = lower(wanted.stem().string());
  const auto b = lower(found.stem().string());
  const bool same_kind = lower(wanted.extension().string()) == lower(found.extension().string());
  if (a == b) return same_kind ? 0 : 1;
  if (!same_kind || a.size() > kLongestFileName) return std::nullopt;
  const auto distance = edit_distance(a, b);
  if (distance * 2 > std::max(a.size(), b.size())) return std::nullopt;
  return distance + 1;
}

// The deepest folder of the path that exists, and the rest of the path.
std::pair<Path, Path> split_at_gap(const Path& path) {
  Path folder = path.parent_path();
  while (folder.has_relative_path() && !files::is_folder(folder)) folder = folder.parent_path();
  return {folder, path.lexically_relative(folder)};
}

class FileSearch {
 public:
  // Follows `rest` from `folder`, taking the nearest name for each part that is not there.
  std::optional<Path> by_spelling(Path folder, const Path& rest) {
    for (const auto& part : rest) {
      if (files::present(folder / part)) {
        folder /= part;
        continue;
      }
      std::optional<std::pair<std::size_t, std::string>> best;
      for (const auto& name : names_in(folder)) {
        const auto distance = name_distance(part, name);
        if (distance && (!best || *distance < best->first)) best = {*distance, name};
      }
      if (!best) return std::nullopt;
      folder /= best->second;
    }
    return folder;
  }

  // The shallowest entry of that name below `top`.
  std::optional<Path> by_name(const Path& top, const std::string& wanted) {
    std::deque<std::pair<Path, int>> folders{{top, 0}};
    for (; !folders.empty() && left_ > 0; folders.pop_front()) {
      const auto [folder, depth] = folders.front();
      if (files::present(folder / wanted)) return folder / wanted;
      if (depth == kMostLevelsDown) continue;
      for (const auto& name : names_in(folder)) {
        const bool foreign = name.starts_with('.') || name == "site-packages";
        if (!foreign && files::is_folder(folder / name))
          folders.emplace_back(folder / name, depth + 1);
      }
    }
    return std::nullopt;
  }

 private:
  // A data set's folder may hold millions.
  Strings names_in(const Path& folder) {
    Strings names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end;
         !error && entry != end && left_ > 0 && names.size() < kMostNamesInAFolder;
         entry.increment(error)) {
      names.push_back(entry->path().filename().string());
      --left_;
    }
    std::ranges::sort(names);
    return names;
  }

  std::size_t left_ = kMostNamesInAll;
};

// The log does not say where the job was started. Likeliest first: here, if the script is below,
// then the script's folder and those above it.
std::vector<Path> starting_folders(const Path& script) {
  std::vector<Path> folders;
  const auto here = files::tidy(".");
  if (here.has_relative_path() && script.string().starts_with(here.string() + "/"))
    folders.push_back(here);
  auto folder = script.parent_path();
  for (int up = 0; up <= kMostLevelsUp && folder.has_relative_path(); ++up) {
    folders.push_back(folder);
    folder = folder.parent_path();
  }
  return folders;
}

}  // namespace

Facts look_for_missing(const std::string& path, const std::string& script) {
  Facts facts;
  const Path wanted = replace_all(path, "\\", "/");
  std::vector<Path> starts;
  if (!script.empty() && files::present(script)) starts = starting_folders(files::tidy(script));
  // With no traceback, only the path's own folder can show that this is the job's machine.
  const bool folder_is_here = script.empty() && wanted.is_absolute() &&
                              wanted.parent_path().has_relative_path() &&
                              files::is_folder(wanted.parent_path());
  if (starts.empty() && !folder_is_here) return facts;

  if (wanted.is_relative()) {
    const auto base = std::ranges::find_if(
        starts, [&](const Path& start) { return files::present(start / path); });
    if (base != starts.end()) {
      facts.derive("file.base", base->string());
      return facts;
    }
  }
  const auto full = files::tidy(wanted.is_absolute() ? wanted : starts.front() / wanted);
  if (files::present(full)) {
    if (contains(path, "\\")) facts.derive("file.nearest", full.string());
    return facts;
  }
  const auto [folder, rest] = split_at_gap(full);
  if (rest.empty()) return facts;
  facts.derive("file.folder", folder.string());
  facts.derive("file.lacking", rest.begin()->string());

  FileSearch search;
  auto nearest = search.by_spelling(folder, rest);
  // The very name in another folder is nearer than another name in this one.
  if (!starts.empty() &&
      !(nearest && lower(nearest->filename().string()) == lower(full.filename().string()))) {
    if (auto moved = search.by_name(starts.front(), full.filename().string())) nearest = moved;
  }
  if (nearest) facts.derive("file.nearest", nearest->string());
  return facts;
}

}  // namespace cuwhy::inline inspect_layer
