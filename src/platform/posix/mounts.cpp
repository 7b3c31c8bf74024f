#include "platform/posix/mounts.h"

#include <unistd.h>

#include <array>
#include <fstream>
#include <map>
#include <set>

#include "base/strings.h"
#include "platform/files.h"

namespace cuwhy::inline platform_layer {
namespace {

constexpr std::array<std::string_view, 12> kHoldsNoFiles{
    "autofs", "binfmt_misc", "bpf",  "cgroup", "cgroup2",    "devpts",
    "mqueue", "hugetlbfs",   "nsfs", "proc",   "rpc_pipefs", "sysfs"};

// The kernel writes a space as \040.
std::string without_octal_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 3 >= text.size()) {
      plain += text[at];
      continue;
    }
    plain += static_cast<char>(std::stoi(std::string(text.substr(at + 1, 3)), nullptr, 8));
    at += 3;
  }
  return plain;
}

// Each mount point, and whether a job's files may be written there. See proc_pid_mountinfo(5).
std::map<fs::path, bool> mount_points() {
  std::map<fs::path, bool> points;
  std::ifstream table("/proc/self/mountinfo");
  for (std::string line; std::getline(table, line);) {
    const auto fields = split(line, ' ');
    const fs::path point = without_octal_escapes(fields.at(4));
    const auto type = split(line.substr(line.find(" - ") + 3), ' ').front();
    const bool systems = is_within_any(point, {"/proc", "/sys", "/dev"}) ||
                         (type == "tmpfs" && is_within(point, "/run"));
    points[point] = fields.at(5).starts_with("rw") && !systems && !has(kHoldsNoFiles, type);
  }
  return points;
}

void add_tree(const fs::path& folder, const std::map<fs::path, bool>& points,
              WritableTrees& trees) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(folder, error)) || ::access(folder.c_str(), X_OK) != 0)
    return;
  const auto next = points.upper_bound(folder);
  if (next == points.end() || !is_within(next->first, folder)) {
    trees.whole.push_back(folder);
    return;
  }
  trees.split.push_back(folder);
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!points.contains(entry->path())) add_tree(entry->path(), points, trees);
  }
}

}  // namespace

WritableTrees writable_trees() {
  const auto points = mount_points();
  WritableTrees trees;
  for (const auto& [point, writable] : points) {
    if (writable) add_tree(point, points, trees);
  }
  return trees;
}

Paths bound_sockets() {
  std::set<fs::path> sockets;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    const auto at = line.find(" /");
    if (at == std::string::npos) continue;
    std::error_code error;
    const auto path = fs::canonical(line.substr(at + 1), error);
    if (!error && fs::is_socket(path, error)) sockets.insert(path);
  }
  return {sockets.begin(), sockets.end()};
}

}  // namespace cuwhy::inline platform_layer
