#include "platform/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "platform/files.h"

namespace cuwhy::inline platform_layer {

namespace {

// Whether `draft` can take the place of the file with nothing but its content changed.
bool can_stand_in(int draft, const fs::path& target, const struct stat& old) {
  return old.st_nlink == 1 &&
         ::getxattr(target.c_str(), "system.posix_acl_access", nullptr, 0) < 0 &&
         ::fchown(draft, old.st_uid, old.st_gid) == 0 && ::fchmod(draft, old.st_mode) == 0;
}

// The whole draft is on disk by now, and stays there if this fails half-way.
void overwrite(const fs::path& target, std::string_view bytes, const fs::path& draft) {
  const Descriptor file(::open(target.c_str(), O_WRONLY | O_CLOEXEC));
  int error = file.is_open() ? write_all(file.number(), bytes) : errno;
  if (error == 0 && (::ftruncate(file.number(), static_cast<off_t>(bytes.size())) != 0 ||
                     ::fsync(file.number()) != 0)) {
    error = errno;
  }
  const bool damaged = error != 0 && file.is_open();
  if (!damaged) ::unlink(draft.c_str());
  if (error == 0) return;
  if (!damaged) throw Error(tr("cannot write {0}: {1}", target.string(), std::strerror(error)));
  throw Error(tr("cannot write {0}: {1}; its new content is in {2}", target.string(),
                 std::strerror(error), draft.string()));
}

}  // namespace

Descriptor create_file(const fs::path& path, IfPresent if_present) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK;
  Descriptor file(
      ::open(path.c_str(), flags | (if_present == IfPresent::Refuse ? O_EXCL : 0), 0600));
  struct stat status {};
  if (!file.is_open() || ::fstat(file.number(), &status) != 0) return file;
  if (!S_ISREG(status.st_mode) || names_a_stream(path)) return file;
  // The lock tells of a run that has printed nothing yet.
  const bool in_use = ::flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (in_use || status.st_size > 0) {
    file.close();
    errno = EEXIST;
  } else {
    ::fchmod(file.number(), 0600);
  }
  return file;
}

bool names_a_stream(const fs::path& path) {
  return path.parent_path() == "/dev" || path.parent_path() == "/dev/fd" ||
         path.string().starts_with("/proc/");
}

void replace_file(const fs::path& path, std::string_view bytes, unsigned mode_if_new) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const auto target = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored) : path;
  const auto draft =
      target.parent_path() / ("." + target.filename().string() + "." + std::to_string(::getpid()));
  ::unlink(draft.c_str());
  struct stat old {};
  const bool present = ::stat(target.c_str(), &old) == 0;
  const Descriptor file(
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, present ? 0600 : mode_if_new));
  int error = file.is_open() ? write_all(file.number(), bytes) : errno;
  if (error == 0 && ::fsync(file.number()) != 0) error = errno;
  if (error == 0 && present && !can_stand_in(file.number(), target, old)) {
    return overwrite(target, bytes, draft);
  }
  if (error == 0 && ::rename(draft.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  ::unlink(draft.c_str());
  throw Error(tr("cannot write {0}: {1}", path.string(), std::strerror(error)));
}

void require_replaceable(const fs::path& path) {
  const auto refuse = [&](const char* why) {
    throw Error(tr("cannot write {0}: {1}", path.string(), why));
  };
  std::error_code ignored;
  if (fs::exists(path, ignored)) {
    if (!fs::is_regular_file(path, ignored)) refuse("it is not a plain file");
    if (::access(path.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  }
  // Only a real attempt tells of a read-only mount, or of a server's rules.
  auto trial =
      (fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored) : path).string() +
      ".XXXXXX";
  const Descriptor file(::mkstemp(trial.data()));
  if (!file.is_open()) refuse(std::strerror(errno));
  ::unlink(trial.c_str());
}

fs::path make_private_folder(const fs::path& parent, const std::string& prefix) {
  auto name = (parent / (prefix + "XXXXXX")).string();
  if (::mkdtemp(name.data()) == nullptr) {
    throw Error(tr("cannot make a temporary folder: {0}", std::strerror(errno)));
  }
  return fs::canonical(name);
}

Descriptor lock_file(const fs::path& path, std::chrono::milliseconds patience) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT, 0600));
  if (!file.is_open())
    throw Error(tr("cannot write {0}: {1}", path.string(), std::strerror(errno)));
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // Any other error is that of a cluster's file system that has no locks.
  while (::flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (std::chrono::steady_clock::now() >= deadline) return Descriptor();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return file;
}

}  // namespace cuwhy::inline platform_layer
