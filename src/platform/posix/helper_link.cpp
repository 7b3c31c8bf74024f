#include "platform/helper_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/error.h"

namespace cuwhy::inline platform_layer {

std::pair<Descriptor, Descriptor> make_link() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error(tr("cannot start a process: {0}", std::strerror(errno)));
  // It must not have the number of a standard stream that was closed.
  const Descriptor second(ends[1]);
  return {Descriptor(ends[0]),
          Descriptor(::fcntl(second.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1))};
}

std::string name_for_child(const Descriptor& end) { return std::to_string(end.number()); }

Descriptor link_from_parent(const std::string& name) {
  Descriptor end(std::stoi(name));
  ::fcntl(end.number(), F_SETFD, FD_CLOEXEC);
  return end;
}

void send_on_link(int end, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = ::send(end, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::optional<std::string> receive_on_link(int end,
                                           std::optional<std::chrono::milliseconds> patience) {
  while (true) {
    pollfd waiting{end, POLLIN, 0};
    const int ready = ::poll(&waiting, 1, patience ? static_cast<int>(patience->count()) : -1);
    if (ready == 0) return std::nullopt;
    std::array<char, 4096> buffer{};
    const auto size = ready < 0 ? -1 : ::read(end, buffer.data(), buffer.size());
    if (size >= 0) return std::string(buffer.data(), size);
    if (errno != EINTR) return "";
  }
}

// Unlike the path, this still leads to the running program after an upgrade has replaced it.
std::string program_of_helpers() {
  return ::access("/proc/self/exe", F_OK) == 0 ? "/proc/self/exe" : program_invocation_name;
}

void become_helper(const std::string& name) { ::prctl(PR_SET_NAME, name.c_str()); }

void end_helper(int status) { ::_exit(status); }

std::string wait_status_in_words(int status) {
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace cuwhy::inline platform_layer
