#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>

#include "platform/files.h"
#include "platform/other_process.h"
#include "platform/posix/proc_files.h"

namespace cuwhy::inline platform_layer {
namespace {

using For = Wait::For;

Wait wait_by_kernel_function(const std::string& name) {
  if (contains(name, "futex")) return {For::Thread};
  if (contains(name, "nanosleep")) return {For::Timer};
  if (contains(name, "tty_read")) return {For::Reading, 0};
  if (contains(name, "pipe_write")) return {For::Writing};
  if (contains(name, "sk_wait_data") || contains(name, "wait_for_connect")) return {For::Reading};
  if (contains(name, "lock_inode_wait") || contains(name, "setlk")) return {For::FileLock};
  return {};
}

Wait wait_in_poll(int pid, std::uint64_t list, std::uint64_t count) {
  if (count == 0) return {For::Timer};
  pollfd only{};
  if (count > 1 || !ProcessMemory(pid).read(list, sizeof only, &only)) return {};
  return {For::Reading, only.fd};
}

// The call's number, and then its arguments.
Wait wait_in_call(int pid, const std::vector<std::uint64_t>& call) {
  const auto descriptor = static_cast<int>(call[1]);
  switch (call[0]) {
    case SYS_futex:
      return {call[4] == 0 ? For::ThreadForEver : For::Thread};
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return {For::Timer};
    case SYS_read:
    case SYS_recvfrom:
    case SYS_connect:
      return {For::Reading, descriptor};
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
      return {For::Writing, descriptor};
    case SYS_flock:
    case SYS_fcntl:
      return {For::FileLock, descriptor};
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return wait_in_poll(pid, call[1], call[2]);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      // The first argument is one more than the highest descriptor.
      return call[1] == 0 ? Wait{For::Timer} : (call[1] == 1 ? Wait{For::Reading, 0} : Wait{});
    default:
      return {};
  }
}

// /proc/net/tcp writes an address as words of 32 bits, each in the host's order.
std::string address_in_words(const std::string& hex) {
  const auto colon = hex.find(':');
  std::array<std::uint32_t, 4> parts{};
  for (std::size_t i = 0; i < parts.size() && 8 * i < colon; ++i)
    parts.at(i) = static_cast<std::uint32_t>(number_in_text(hex.substr(8 * i, 8), 16));
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool old = colon == 8;
  ::inet_ntop(old ? AF_INET : AF_INET6, parts.data(), text.data(), text.size());
  const std::string host = text.data();
  return (old ? host : "[" + host + "]") + ":" +
         std::to_string(number_in_text(hex.substr(colon + 1), 16));
}

std::vector<int> descriptors_of(int pid) {
  return mapped(files::names_in(proc_path(pid, "fd")), [](auto& name) { return std::stoi(name); });
}

struct KernelLock {
  std::string number;
  bool awaited = false;
  int pid = 0;
  std::uint64_t inode = 0;
};

// As in "1: FLOCK ADVISORY WRITE 52 fe:01:913 0 EOF", with "->" after the number for a waiter.
std::vector<KernelLock> kernel_locks() {
  std::vector<KernelLock> locks;
  for (const auto& line : split(read_kernel_file("/proc/locks", std::size_t{8} << 20U), '\n')) {
    auto words = words_of(line);
    const bool awaited = std::erase(words, "->") > 0;
    if (words.size() < 6) continue;
    locks.push_back({words[0], awaited, static_cast<int>(number_in_text(words[4])),
                     number_in_text(words[5].substr(words[5].rfind(':') + 1))});
  }
  return locks;
}

}  // namespace

Wait wait_of_thread(int pid, int thread) {
  const auto words = words_of(thread_file(pid, thread, "syscall"));
  if (words.size() < 7) return wait_by_kernel_function(thread_file(pid, thread, "wchan"));
  return wait_in_call(pid, mapped(words, [](auto& word) { return number_in_text(word, 0); }));
}

std::vector<Connection> quiet_connections_of(int pid) {
  std::map<std::string, int> sockets;
  for (const int descriptor : descriptors_of(pid))
    sockets[target_of_descriptor(pid, descriptor)] = descriptor;
  std::vector<Connection> found;
  // number, near end, far end, state, queues, timer, retries, user, probes, inode
  const auto rows =
      mapped(split(proc_file(pid, "net/tcp") + proc_file(pid, "net/tcp6"), '\n'), words_of);
  std::map<std::string, std::string> by_ends;
  for (const auto& words : rows) {
    if (words.size() >= 10) by_ends[words[1] + words[2]] = "socket:[" + words[9] + "]";
  }
  for (const auto& words : rows) {
    const auto own = words.size() < 10 ? sockets.end() : sockets.find("socket:[" + words[9] + "]");
    if (own == sockets.end() || !words[4].ends_with(":00000000")) continue;
    const bool connecting = words[3] == "02";
    if (connecting || words[3] == "01")
      found.push_back(
          {own->second, address_in_words(words[2]), connecting, by_ends[words[2] + words[1]]});
  }
  return found;
}

std::optional<int> holder_of(const fs::path& file, bool by_existing) {
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return std::nullopt;
  // A lock outlives the process that took it if a child has inherited it, so /proc/locks is second.
  for (const auto& name : files::names_in("/proc")) {
    if (!is_digit(name.front())) continue;
    const int pid = std::stoi(name);
    for (const int descriptor : descriptors_of(pid)) {
      if (fs::path(target_of_descriptor(pid, descriptor)).filename() == file.filename() &&
          files::same(path_of_descriptor(pid, descriptor), file) &&
          (by_existing ||
           contains(proc_file(pid, "fdinfo/" + std::to_string(descriptor)), "lock:")))
        return pid;
    }
  }
  for (const auto& lock : kernel_locks()) {
    if (!lock.awaited && lock.inode == status.st_ino && lock.pid > 0) return lock.pid;
  }
  return std::nullopt;
}

std::optional<int> holder_awaited_by(int pid) {
  const auto locks = kernel_locks();
  for (const auto& waiter : locks) {
    const auto* held = find_by(locks, &KernelLock::number, waiter.number);
    if (waiter.awaited && waiter.pid == pid && held->pid > 0) return held->pid;
  }
  return std::nullopt;
}

std::optional<int> owner_of_socket(const std::string& socket) {
  for (const auto& name : socket.empty() ? Strings{} : files::names_in("/proc")) {
    const int pid = is_digit(name.front()) ? std::stoi(name) : 0;
    if (std::ranges::any_of(descriptors_of(pid),
                            [&](int one) { return target_of_descriptor(pid, one) == socket; }))
      return pid;
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline platform_layer
