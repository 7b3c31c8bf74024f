#include "platform/posix/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>
#include <thread>

#include "platform/process_tree.h"

namespace cuwhy::inline platform_layer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A file can be read again from its start; a pipe or a terminal cannot.
Descriptor input_for_background() {
  struct stat input {};
  const bool file = ::fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
  return Descriptor(file ? ::open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC) : Launch::kNowhere);
}

int start_job(const Command& command, JobMode mode, Descriptor output, Descriptor errors) {
  for (const auto* stream : {&output, &errors}) ::fcntl(stream->number(), F_SETFD, FD_CLOEXEC);
  const bool background = mode == JobMode::Background;
  const auto input = background ? input_for_background() : Descriptor();
  return start_process(command, {.streams = {background ? input.number() : STDIN_FILENO,
                                             output.number(), errors.number()},
                                 .own_session = background});
}

// Nothing if the channel closes first.
std::optional<int> wait_for(pid_t job, const Channel& parent) {
  sigset_t children;
  sigemptyset(&children);
  sigaddset(&children, SIGCHLD);
  std::array<pollfd, 2> events{
      {{parent.descriptor(), POLLIN, 0}, {::signalfd(-1, &children, SFD_CLOEXEC), POLLIN, 0}}};
  while (events[0].revents == 0) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == job) return status;
    }
    ::poll(events.data(), events.size(), -1);
    const timespec now{};
    ::sigtimedwait(&children, nullptr, &now);
  }
  return std::nullopt;
}

std::vector<ProcessInfo> leftovers() {
  pid_t reaped = 1;
  while (reaped > 0) reaped = ::waitpid(-1, nullptr, WNOHANG);
  if (reaped < 0) return {};
  return descendants_of(::getpid(), all_processes());
}

// Sends `signal`, which may be 0, to each. True if all are gone within `patience`.
bool end_leftovers(int signal, Clock::duration patience) {
  const auto deadline = Clock::now() + patience;
  std::set<int> told;
  for (auto nap = 1ms; Clock::now() < deadline; nap = std::min(nap * 2, 100ms)) {
    const auto left = leftovers();
    if (left.empty()) return true;
    for (const auto& process : left) {
      if (told.insert(process.pid).second) ::kill(process.pid, signal);
    }
    std::this_thread::sleep_for(nap);
  }
  return false;
}

void keep(const HelperArguments& arguments, Channel& parent) {
  const auto number = [&](std::size_t place) { return std::stoi(arguments[0].at(place)); };
  const auto mode = static_cast<JobMode>(number(0));
  const auto& afterwards = arguments[1];
  std::signal(SIGCHLD, SIG_DFL);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t job =
      start_job(command_in(arguments), mode, Descriptor(number(1)), Descriptor(number(2)));
  ::setsid();  // only now, since a job in the foreground stays in cuwhy's group
  parent.send(std::to_string(job));

  const auto status = wait_for(job, parent);
  parent.send(std::to_string(status.value_or(SIGKILL)));
  if (!status && mode == JobMode::Installer) end_leftovers(SIGINT, 30s);
  const bool spared = mode != JobMode::Background && status == 0;
  // Helpers such as Python's resource tracker tidy up and leave by themselves.
  if (spared) {
    end_leftovers(0, 1s);
  } else if (!status || !(end_leftovers(0, 2s) || end_leftovers(SIGTERM, 2s))) {
    end_leftovers(SIGKILL, 30s);
  }
  if (!afterwards.empty())
    ::waitpid(start_process({afterwards}, {.blocks_signals = true}), nullptr, 0);
  parent.send(std::to_string(spared ? leftovers().size() : 0));
}

const HelperFunction kKeeper("job-keeper", keep);

}  // namespace

Helper start_keeper(const Supervision& supervision, int output, int errors) {
  // They may be one descriptor, and the keeper closes each.
  const Descriptor second(::fcntl(errors, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const Strings numbers{std::to_string(static_cast<int>(supervision.mode)), std::to_string(output),
                        std::to_string(second.number())};
  return {kKeeper,
          with_command({numbers, supervision.afterwards}, supervision.command),
          {.streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
           .inherited = {output, second.number()},
           .own_session = false,
           .outlives_parent = true,
           .blocks_signals = true}};
}

}  // namespace cuwhy::inline platform_layer
