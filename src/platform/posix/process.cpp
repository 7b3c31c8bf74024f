#include "platform/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "base/error.h"

namespace cuwhy::inline platform_layer {
namespace {

using namespace std::chrono_literals;

// Unlike a pipe, a nameless file never fills up, so neither side can block the other.
class Spool {
 public:
  explicit Spool(std::string_view text = {}) {
    if (!file_ || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw Error(tr("cannot write a temporary file: {0}", std::strerror(errno)));
    }
    fcntl(descriptor(), F_SETFD, FD_CLOEXEC);
  }

  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }

  [[nodiscard]] std::string text() const {
    std::string text;
    std::array<char, 65536> buffer{};
    while (true) {
      const auto size =
          pread(descriptor(), buffer.data(), buffer.size(), static_cast<off_t>(text.size()));
      if (size <= 0) return text;
      text.append(buffer.data(), static_cast<std::size_t>(size));
    }
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{std::tmpfile(), std::fclose};
};

// Leaves the child a zombie, so that its group's number is not given to another.
bool ends_within(pid_t child, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (auto nap = 20us; std::chrono::steady_clock::now() < deadline;
       nap = std::min(nap * 2, 2000us)) {
    siginfo_t info{};
    if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0) {
      return true;
    }
    std::this_thread::sleep_for(nap);
  }
  return false;
}

}  // namespace

void exec_program(const Command& command) {
  for (const auto& [name, value] : command.variables) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  auto arguments =
      mapped(command.arguments, [](auto& word) { return const_cast<char*>(word.c_str()); });
  arguments.push_back(nullptr);
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) {
    execvp(arguments.front(), arguments.data());
  }
  const int reason = errno;
  std::fprintf(stderr, "cuwhy: cannot start %s: %s\n", printable(command.arguments.front()).c_str(),
               std::strerror(reason));
  _exit(reason == ENOENT ? 127 : 126);
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int start_process(const Command& command, const Launch& launch) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error(tr("cannot start a process: {0}", std::strerror(errno)));
  if (child > 0) return child;
  if (launch.own_session) setsid();
  if (!launch.outlives_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
  }
  sigset_t blocked;
  launch.blocks_signals ? sigfillset(&blocked) : sigemptyset(&blocked);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int source = launch.streams.at(stream);
    dup2(source == Launch::kNowhere ? open("/dev/null", O_RDWR | O_CLOEXEC) : source, stream);
  }
  for (const int descriptor : launch.inherited) fcntl(descriptor, F_SETFD, 0);
  exec_program(command);
}

// A process that sleeps inside a driver dies only when the driver lets go, so the wait is bounded.
std::optional<int> end_process(int child) {
  kill(-child, SIGKILL);
  kill(child, SIGKILL);  // it may have no group of its own
  int status = 0;
  if (!ends_within(child, 3s) || waitpid(child, &status, 0) != child) return std::nullopt;
  return status;
}

Captured capture(const Command& command, std::chrono::seconds limit, std::string_view input) {
  const Spool in(input);
  const Spool out;
  const Spool err;
  const int child = start_process(command, {{in.descriptor(), out.descriptor(), err.descriptor()}});
  const bool ended = ends_within(child, limit);
  return {shell_status(end_process(child).value_or(SIGKILL)), !ended, out.text(), err.text()};
}

}  // namespace cuwhy::inline platform_layer
