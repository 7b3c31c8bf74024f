#include "trial/run/kept_files.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "base/strings.h"
#include "platform/file_state.h"
#include "platform/files.h"

namespace cuwhy::inline trial_layer {
namespace {

// What was at a path before the rerun first touched it.
struct Original {
  fs::path path;
  FileState state;
  timespec modified;
  fs::path target;  // of a symbolic link
  fs::path kept_as;
};

std::vector<Original> originals_in(const fs::path& folder) {
  std::vector<Original> originals;
  std::ifstream journal(folder / "journal");
  std::array<std::string, 8> fields;
  const auto number = [&](std::size_t at) { return std::stoull(fields.at(at)); };
  while (std::ranges::all_of(
      fields, [&](std::string& field) { return std::getline(journal, field, '\0').good(); })) {
    // The job itself has written there, even if it is on a server.
    const fs::path path = std::filesystem::path(fields[0]);
    // On Windows a whole path would make the copy's too long.
    const auto kept_as =
        kOnWindows ? fs::path(std::to_string(originals.size()) + "-" + path.filename().string())
                   : path.relative_path();
    originals.push_back({path,
                         {static_cast<unsigned>(number(1)), number(2),
                          static_cast<unsigned>(number(3)), static_cast<unsigned>(number(4))},
                         {std::stoll(fields[5]), std::stol(fields[6])},
                         fields[7],
                         kept_as});
  }
  return originals;
}

bool have_same_bytes(const fs::path& one, const fs::path& other) {
  if (fs::file_size(one) != fs::file_size(other)) return false;
  std::ifstream first(one);
  std::ifstream second(other);
  std::string ours(1 << 20, '\0');
  auto theirs = ours;
  while (first && ours == theirs) {
    first.read(ours.data(), std::ssize(ours));
    second.read(theirs.data(), std::ssize(theirs));
  }
  return first.eof() && ours == theirs;
}

// A folder that holds anything else stays.
void remove_new(const Original& original) {
  std::error_code error;
  const auto parent = original.path.parent_path();
  if (fs::canonical(parent, error) == parent) fs::remove(original.path, error);
}

void put_back_folder(const Original& original) {
  if (state_of_file(original.path).is_folder()) return;
  fs::remove(original.path);
  fs::create_directories(original.path);
}

// It is the very same file again where a hard link could keep it, and is rewritten in place.
void put_back_file(const Original& original, const fs::path& folder) {
  const auto& path = original.path;
  const auto copy = folder / "files" / original.kept_as;
  const auto link = folder / "links" / original.kept_as;
  std::error_code ignored;
  if (const auto now = state_of_file(path);
      !now.is_file() ||
      (kOnWindows ? !files::same(path, link) : now.number != original.state.number)) {
    fs::remove(path);
    fs::create_directories(path.parent_path());
    fs::create_hard_link(link, path, ignored);
  }
  if (!fs::exists(path) || !have_same_bytes(copy, path)) {
    fs::permissions(path, fs::perms::owner_write, fs::perm_options::add, ignored);
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(path);
    if (fs::file_size(copy) > 0) file << std::ifstream(copy).rdbuf();
    file.close();
    if (fs::file_size(path) != fs::file_size(copy)) file.setstate(std::ios::badbit);
  }
  set_modified(path, original.modified);
}

}  // namespace

bool put_back_kept_files(const fs::path& folder) {
  const auto in_time = originals_in(folder);
  auto by_path = in_time;
  std::ranges::sort(by_path, {}, &Original::path);
  bool whole = true;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception&) {
      whole = false;
    }
  };
  std::for_each(by_path.rbegin(), by_path.rend(), [](const Original& original) {
    if (original.state.mode == 0) remove_new(original);
  });
  for (const auto& original : by_path) {
    if (original.state.is_folder()) attempt([&] { put_back_folder(original); });
  }
  // Of two names of one file, the first to be kept has the true content.
  std::for_each(in_time.rbegin(), in_time.rend(), [&](const Original& original) {
    if (original.state.is_file()) attempt([&] { put_back_file(original, folder); });
    if (original.state.is_link()) attempt([&] { restore_link(original.path, original.target); });
  });
  for (const auto& original : by_path) {
    if (original.state.mode != 0) restore_rights(original.path, original.state);
  }
  std::error_code ignored;
  // The journal goes first, so that half of the copies are never put back a second time.
  if (whole && (fs::remove(folder / "journal", ignored) || !ignored))
    fs::remove_all(folder, ignored);
  return whole;
}

}  // namespace cuwhy::inline trial_layer
