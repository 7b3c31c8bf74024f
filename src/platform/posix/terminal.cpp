#include "platform/terminal.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/strings.h"
#include "platform/descriptor.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline platform_layer {
void prepare_terminal() {}

bool is_terminal(int stream) { return ::isatty(stream) != 0; }

Language system_language() { return Language::English; }

std::string read_paste() {
  termios original{};
  tcgetattr(STDIN_FILENO, &original);
  termios unbuffered = original;
  // Ctrl-C arrives as a character too, so that the terminal is restored before it acts.
  unbuffered.c_lflag &= ~static_cast<tcflag_t>(ICANON | ISIG);
  unbuffered.c_cc[VMIN] = 1;
  unbuffered.c_cc[VTIME] = 0;
  tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);

  std::string paste;
  int key = std::getchar();
  // A Ctrl-D typed before the switch of modes arrives as NUL.
  for (; key > 0 && key != original.c_cc[VEOF] && key != original.c_cc[VINTR];
       key = std::getchar()) {
    paste += static_cast<char>(key);
  }
  tcsetattr(STDIN_FILENO, TCSANOW, &original);
  std::fputc('\n', stderr);
  if (key == original.c_cc[VINTR]) std::raise(SIGINT);
  return paste;
}

bool can_ask() {
  if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDERR_FILENO) == 0) return false;
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == ::getpgrp();
}

void drop_typed_input() { ::tcflush(STDIN_FILENO, TCIFLUSH); }

std::string typed_line(std::optional<std::chrono::seconds> patience) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  std::array<char, 256> line{};
  const bool typed =
      ::poll(&input, 1, patience ? static_cast<int>(patience->count() * 1000) : -1) > 0;
  if (!typed || ::read(STDIN_FILENO, line.data(), line.size() - 1) <= 0) {
    write_all(STDERR_FILENO, "\n");
  }
  return line.data();
}

}  // namespace cuwhy::inline platform_layer
