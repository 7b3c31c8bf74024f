#include "platform/overlay.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <deque>
#include <functional>
#include <set>

#include "base/error.h"
#include "platform/helper.h"
#include "platform/output_file.h"
#include "platform/posix/mounts.h"

namespace cuwhy::inline platform_layer {
namespace {

using namespace std::chrono_literals;

constexpr int kMostEntriesSearched = 2000;
constexpr std::size_t kMostOverlays = 500;

void require_done(bool done, const std::string& what) {
  if (!done) throw Error(tr("cannot {0}: {1}", what, std::strerror(errno)));
}

bool may_write_in(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }

Descriptor handle_of(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC));
}

// Unlike the path, this holds no comma or colon, and leads past what is mounted later.
std::string name_of_handle(const Descriptor& handle) {
  return "/proc/self/fd/" + std::to_string(handle.number());
}

// Gives the option that overlays need in it. Root needs no user namespace, and would lose its
// rights to others' files in one.
std::string enter_namespace() {
  const auto user = std::to_string(::geteuid());
  const auto group = std::to_string(::getegid());
  const bool privileged = ::unshare(CLONE_NEWNS) == 0;
  if (!privileged) {
    require_done(::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "make a user namespace");
    const auto set = [](const std::string& name, const std::string& text) {
      const Descriptor file(::open(("/proc/self/" + name).c_str(), O_WRONLY | O_CLOEXEC));
      require_done(file.is_open() && write_all(file.number(), text) == 0, "write " + name);
    };
    set("setgroups", "deny");
    set("uid_map", user + " " + user + " 1");
    set("gid_map", group + " " + group + " 1");
  }
  require_done(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0,
               "keep mounts private");
  return privileged ? "redirect_dir=on" : "userxattr";
}

// The stand-in belongs to the user, so its owner's rights are those that the user has.
void imitate_folder(const fs::path& real, const fs::path& stand_in) {
  struct stat status {};
  if (::stat(real.c_str(), &status) != 0) return;
  const bool owned_alike = ::chown(stand_in.c_str(), status.st_uid, status.st_gid) == 0;
  const bool read_only = !owned_alike && !may_write_in(real);
  ::chmod(stand_in.c_str(), (status.st_mode | S_IRWXU) & ~(read_only ? S_IWUSR : 0U));
}

// `place` is relative, and new.
bool mount_overlay(const fs::path& folder, const fs::path& place, const Paths& approaches,
                   const std::string& option) {
  const auto upper = place / "upper";
  fs::create_directories(upper);
  fs::create_directories(place / "work");
  Paths inner;
  for (const auto& approach : approaches) {
    if (!is_within(approach, folder) || approach == folder) continue;
    inner.push_back(approach.lexically_relative(folder));
    fs::create_directories(upper / inner.back());
  }
  for (const auto& path : inner) imitate_folder(folder / path, upper / path);
  imitate_folder(folder, upper);
  const auto lower = handle_of(folder);
  const auto options = "lowerdir=" + name_of_handle(lower) + ",upperdir=" + upper.string() +
                       ",workdir=" + (place / "work").string() + "," + option;
  return lower.is_open() && ::mount("cuwhy", folder.c_str(), "overlay", 0, options.c_str()) == 0;
}

// Shows `visit` what lies in `top`, nearest first, and enters the folders for which it says so.
void search_near(const fs::path& top,
                 const std::function<bool(const fs::path&, const struct stat&)>& visit) {
  int left = kMostEntriesSearched;
  for (std::deque folders{top}; !folders.empty(); folders.pop_front()) {
    std::error_code error;
    for (fs::directory_iterator entry(folders.front(), error), end; !error && entry != end;
         entry.increment(error)) {
      if (--left < 0) return;
      struct stat status {};
      if (::lstat(entry->path().c_str(), &status) != 0 || S_ISLNK(status.st_mode)) continue;
      if (visit(entry->path(), status) && S_ISDIR(status.st_mode)) folders.push_back(entry->path());
    }
  }
}

// A user namespace knows one user and one group, and the kernel copies up no file of another.
bool is_unmapped(const struct stat& status) {
  return status.st_uid != ::geteuid() || status.st_gid != ::getegid();
}

// As a lab's project folder does, whose files all belong to its group.
bool holds_unmapped_work(const fs::path& folder) {
  bool found = false;
  search_near(folder, [&](const fs::path& path, const struct stat& status) {
    const bool everybodys = (status.st_mode & S_IWOTH) != 0 && status.st_uid != ::geteuid();
    found = found || (is_unmapped(status) && !everybodys && may_write_in(path));
    return !found;
  });
  return found;
}

Paths approaches_to(Paths wanted, const Paths& trees) {
  for (const auto& tree : trees) {
    search_near(tree, [&](const fs::path& path, const struct stat& status) {
      const bool writable = S_ISDIR(status.st_mode) && may_write_in(path);
      if (writable) wanted.push_back(is_unmapped(status) ? path : path.parent_path());
      return is_unmapped(status);
    });
  }
  std::set<fs::path> approaches;
  for (auto path : wanted) {
    while (approaches.insert(path).second) path = path.parent_path();
  }
  return {approaches.begin(), approaches.end()};
}

// Each message is a letter for a list of the plan, and a path. An empty one ends them.
void try_overlays(const HelperArguments& arguments, Channel& parent) {
  const fs::path layer = arguments[0][0];
  const auto shared = paths_of(arguments[1]);
  const auto named = paths_of(arguments[2]);
  auto [trees, split] = writable_trees();
  std::erase_if(trees, [&](auto& tree) { return is_within_any(tree, shared) || tree == layer; });
  const auto here = fs::current_path();
  std::ranges::stable_partition(
      trees, [&](const fs::path& tree) { return is_within(here, tree) || may_write_in(tree); });
  const bool limited = ::unshare(CLONE_NEWNS) != 0;
  const bool unfit_here = limited && holds_unmapped_work(here);
  const auto approaches = limited ? approaches_to(named, trees) : Paths{};
  for (const auto& path : approaches) parent.send("a" + path.string());
  for (const auto& path : split) {
    if (may_write_in(path) && !is_within_any(path, shared)) parent.send("u" + path.string());
  }
  const auto option = enter_namespace();
  fs::current_path(layer);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const bool covered = i < kMostOverlays && !(unfit_here && is_within(here, trees[i])) &&
                         mount_overlay(trees[i], std::to_string(i), {}, option);
    parent.send((covered ? "c" : "u") + trees[i].string());
  }
  parent.send("");
}
const HelperFunction kOverlayTrial("overlay-trial", try_overlays);

OverlayPlan plan_with_store(const fs::path& store, const Paths& shared, const Paths& named) {
  const ScratchFolder layer(store);
  // Without attributes the mount succeeds, and a folder that is made anew then fails.
  if (::setxattr(layer.path().c_str(), "user.cuwhy", "", 0, 0) != 0) return {};
  Helper trial(kOverlayTrial, {{layer.path()}, strings_of(shared), strings_of(named)});
  OverlayPlan plan{store, {}, {}, {}};
  std::optional<std::string> message;
  // A server that does not answer may hold the helper for ever.
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (std::chrono::steady_clock::now() < deadline && (message = trial.receive(20s)) &&
         !message->empty()) {
    const char letter = message->front();
    auto& list = letter == 'c' ? plan.covered : (letter == 'u' ? plan.uncovered : plan.approaches);
    list.emplace_back(message->substr(1));
  }
  trial.end();
  remove_layer(layer.path());
  return message && message->empty() && !plan.covered.empty() ? plan : OverlayPlan{};
}

}  // namespace

OverlayPlan plan_overlay(const Paths& shared, const Paths& named) {
  std::error_code ignored;
  // Not every file system can take an overlay's writes: NFS cannot, nor tmpfs before Linux 6.6.
  for (const auto& store : {fs::temp_directory_path(ignored), fs::path("/var/tmp")}) {
    if (!may_write_in(store)) continue;
    auto plan = plan_with_store(fs::canonical(store), shared, named);
    if (!plan.store.empty()) return plan;
  }
  return {};
}

Paths enter_overlay(const OverlayPlan& plan, const fs::path& layer, Paths shared) {
  const auto here = fs::current_path();
  const auto option = enter_namespace();
  // Seen through an overlay, a socket has nobody listening.
  std::ranges::move(bound_sockets(), std::back_inserter(shared));
  std::vector<std::pair<fs::path, Descriptor>> openings;
  for (const auto& path : shared) {
    if (is_within_any(path, plan.covered)) openings.emplace_back(path, handle_of(path));
  }
  fs::current_path(layer);
  Paths covered;
  for (const auto& folder : plan.covered) {
    if (!fs::exists(folder)) continue;
    require_done(mount_overlay(folder, std::to_string(covered.size()), plan.approaches, option),
                 "lay an overlay on " + folder.string());
    covered.push_back(folder);
  }
  for (const auto& [path, real] : openings) {
    // A socket may have gone meanwhile.
    const bool shown = ::mount(name_of_handle(real).c_str(), path.c_str(), "", MS_BIND, "") == 0;
    require_done(shown || errno == ENOENT, "share " + path.string());
  }
  fs::current_path(here);
  return covered;
}

void show_instead(const fs::path& file, const fs::path& other) {
  require_done(::mount(file.c_str(), other.c_str(), "", MS_BIND, "") == 0,
               "mount " + other.string());
}

void remove_layer(const fs::path& layer) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(layer, error), end; !error && entry != end;
       entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) ::chmod(entry->path().c_str(), S_IRWXU);
  }
  fs::remove_all(layer, error);
}

}  // namespace cuwhy::inline platform_layer
