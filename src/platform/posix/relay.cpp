#include "platform/posix/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "platform/files.h"
#include "platform/helper.h"

namespace cuwhy::inline platform_layer {
namespace {

bool outputs_are_one() {
  struct stat out {};
  struct stat err {};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 &&
         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

// It is nobody's controlling terminal: input, Ctrl-C and job control stay with the real one.
std::optional<Pipe> pseudo_terminal_like(int stream) {
  termios modes{};
  if (::tcgetattr(stream, &modes) != 0) return std::nullopt;
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Descriptor master(::open("/dev/ptmx", kFlags));
  if (!master.is_open() || ::unlockpt(master.number()) != 0) return std::nullopt;
  Descriptor slave(::open(::ptsname(master.number()), kFlags));
  modes.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real terminal turns \n into \r\n
  if (::tcsetattr(slave.number(), TCSANOW, &modes) != 0) return std::nullopt;
  return Pipe{std::move(master), std::move(slave)};
}

// Copies its input to its output. A terminal that was closed, or a full disk, ends only the output.
void carry_output(const HelperArguments& /*none*/, Channel& /*parent*/) {
  // Whoever waits for the end of another pipe must not wait for this process.
  for (const auto& name : files::names_in("/proc/self/fd")) {
    if (std::stoi(name) > STDERR_FILENO) ::close(std::stoi(name));
  }
  sigset_t most;
  sigfillset(&most);
  sigdelset(&most, SIGTERM);
  ::sigprocmask(SIG_SETMASK, &most, nullptr);
  std::array<char, 1 << 16> buffer{};
  for (int error = 0; error != EPIPE;) {
    const auto size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size <= 0) break;
    error = write_all(STDOUT_FILENO, {buffer.data(), static_cast<std::size_t>(size)});
  }
}
const HelperFunction kCarrier("job-output", carry_output);

}  // namespace

Relay::Relay(JobMode mode) : pass_on_(mode != JobMode::Background) {
  add_route(mode == JobMode::Installer ? STDERR_FILENO : STDOUT_FILENO);
  if (mode == JobMode::Foreground && !outputs_are_one()) add_route(STDERR_FILENO);
  copy_window_size();
}

int Relay::finish() {
  finish_.writer.close();
  if (thread_.joinable()) thread_.join();
  return write_error_;
}

void Relay::carry_on_alone() {
  for (auto& route : routes_) {
    if (!route.ends.reader.is_open()) continue;
    start_process({kCarrier.command({})},
                  {.streams = {route.ends.reader.number(), route.stream, Launch::kNowhere},
                   .outlives_parent = true,
                   .blocks_signals = true});
  }
}

void Relay::add_route(int stream) {
  auto terminal = pass_on_ ? pseudo_terminal_like(stream) : std::nullopt;
  routes_.push_back({stream, terminal.has_value(), terminal ? std::move(*terminal) : make_pipe()});
}

void Relay::start(Listener listener) {
  for (auto& route : routes_) route.ends.writer.close();
  thread_ = std::thread([this, listener = std::move(listener)] { pump(listener); });
}

bool Relay::copy_window_size() {
  const std::scoped_lock lock(closing_);
  bool copied = false;
  for (const auto& route : routes_) {
    winsize size{};
    if (route.terminal && ::ioctl(route.stream, TIOCGWINSZ, &size) == 0) {
      copied |= ::ioctl(route.ends.reader.number(), TIOCSWINSZ, &size) == 0;
    }
  }
  return copied;
}

// The job's next write then fails as it would have without cuwhy.
void Relay::drop(Route& route) {
  const std::scoped_lock lock(closing_);
  route.ends.reader.close();
}

void Relay::carry(Route& route, const Listener& listener) {
  const auto size = ::read(route.ends.reader.number(), buffer_.data(), buffer_.size());
  if (size < 0 && errno == EINTR) return;
  if (size <= 0) return drop(route);
  const std::string_view bytes(buffer_.data(), static_cast<std::size_t>(size));
  const int error = pass_on_ ? write_all(route.stream, bytes) : 0;
  if (listener) listener(route.stream, bytes);
  if (error == EPIPE || (error == EIO && route.terminal)) return drop(route);
  if (error != 0) write_error_ = error;
}

void Relay::pump(const Listener& listener) {
  // More than a pipe or a terminal holds, so only a detached process that keeps writing is cut off.
  int rounds_after_finish = 256;
  while (rounds_after_finish > 0) {
    std::array<pollfd, 3> events{{{-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}}};
    for (std::size_t i = 0; i < routes_.size(); ++i) {
      events.at(i).fd = routes_[i].ends.reader.number();
    }
    events[2].fd = finish_.reader.number();
    if (::poll(events.data(), events.size(), -1) < 0) continue;
    for (std::size_t i = 0; i < routes_.size(); ++i) {
      if (events.at(i).revents != 0) carry(routes_[i], listener);
    }
    if (events[2].revents == 0) continue;
    // What was written just before the finish may have come after its route was looked at.
    rounds_after_finish = ::poll(events.data(), 2, 0) == 0 ? 0 : rounds_after_finish - 1;
  }
}

}  // namespace cuwhy::inline platform_layer
