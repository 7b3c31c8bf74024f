#include "platform/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "platform/posix/keeper.h"
#include "platform/posix/relay.h"
#include "platform/process_tree.h"

namespace cuwhy::inline platform_layer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array kInterruptions{SIGINT, SIGQUIT, SIGTERM, SIGHUP};
constexpr std::array kPassedOn{SIGUSR1, SIGUSR2,  SIGALRM, SIGXCPU,
                               SIGURG,  SIGWINCH, SIGTSTP, SIGCONT};
constexpr int kTickMilliseconds = 100;

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// Takes the signal's default action now, though it is blocked.
void take_default_action(int signal) {
  const auto one = only(signal);
  sigset_t before;
  ::pthread_sigmask(SIG_UNBLOCK, &one, &before);
  std::raise(signal);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// Is sent the job's id, and then each signal to pass on. One that went to the whole process group,
// as Ctrl-C does, has reached the job already, and only another member of the group can tell so.
void forward_signals(const HelperArguments& /*none*/, Channel& parent) {
  const pid_t job = std::stoi(parent.receive().value());
  while (const auto request = parent.receive()) {
    const int signal = std::stoi(*request);
    const auto same = only(signal);
    const timespec moment{0, 30'000'000};
    const bool sent_to_group = ::sigtimedwait(&same, nullptr, &moment) == signal;
    // A second SIGCONT is harmless, and undoes a stop that was passed on late.
    if (!sent_to_group || signal == SIGCONT || ::getpgid(job) != ::getpgrp()) ::kill(job, signal);
  }
}
const HelperFunction kSignalForwarder("job-signals", forward_signals);

// While it lasts, signals wait to be read.
class HeldSignals {
 public:
  explicit HeldSignals(bool foreground) {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : kInterruptions) sigaddset(&held, signal);
    for (const int signal : kPassedOn) {
      if (foreground) sigaddset(&held, signal);
    }
    ::pthread_sigmask(SIG_BLOCK, &held, &before_);
    queue_ = Descriptor(::signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  // 0 if none is waiting.
  [[nodiscard]] int take() const {
    signalfd_siginfo info{};
    return ::read(queue_.number(), &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
  }
  [[nodiscard]] int descriptor() const { return queue_.number(); }

 private:
  sigset_t before_{};
  Descriptor queue_;
};

class Supervisor {
 public:
  Supervisor(const Supervision& supervision, Relay& relay)
      : plan_(&supervision),
        relay_(&relay),
        signals_(supervision.mode != JobMode::Background),
        keeper_(start_keeper(supervision, relay.output_for_job(), relay.errors_for_job())) {
    if (supervision.mode != JobMode::Background)
      forwarder_.emplace(kSignalForwarder, HelperArguments{},
                         Launch{.own_session = false, .blocks_signals = true});
  }

  JobEnding run() {
    const auto job = keeper_.receive();
    if (!job) throw Error(tr("cannot start a process"));
    if (forwarder_) forwarder_->send(*job);
    relay_->start(plan_->on_output);
    auto news = tick();
    while (!news && !keeper_.closed()) news = tick();
    ending_.seconds = seconds();
    const int status = news ? std::stoi(*news) : SIGKILL;
    ending_.status = shell_status(status);
    ending_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    forwarder_.reset();
    ending_.left_running = std::stoi(keeper_.receive().value_or("0"));
    ::waitpid(keeper_.id(), nullptr, 0);
    take_signals();
    return ending_;
  }

 private:
  // Gives the job's wait status, if it has ended.
  std::optional<std::string> tick() {
    if (plan_->on_tick && !ending_.stopped && !plan_->on_tick(seconds(), keeper_.id())) stop();
    std::array<pollfd, 2> events{
        {{keeper_.descriptor(), POLLIN, 0}, {signals_.descriptor(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), kTickMilliseconds);
    take_signals();
    return keeper_.receive(std::chrono::milliseconds(0));
  }

  void stop() {
    ending_.stopped = true;
    ::shutdown(keeper_.descriptor(), SHUT_WR);  // it finds the channel closed, and can still send
  }

  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - started_).count();
  }

  // The terminal's own SIGWINCH may have reached them before the new size did.
  void announce_window_size() const {
    for (const auto& process : descendants_of(keeper_.id(), all_processes())) {
      if (::getpgid(process.pid) == ::getpgrp()) ::kill(process.pid, SIGWINCH);
    }
  }

  void take_signals() {
    while (int signal = signals_.take()) {
      if (has(kInterruptions, signal) && !is_ignored(signal)) {
        ending_.interrupted_by = signal;
        if (plan_->mode == JobMode::Background) stop();
        if (plan_->mode == JobMode::Installer) signal = SIGINT;
      }
      if (!forwarder_) continue;
      const bool resized = (signal == SIGWINCH || signal == SIGCONT) && relay_->copy_window_size();
      if (resized && signal == SIGWINCH) {
        announce_window_size();
      } else {
        forwarder_->send(std::to_string(signal));
      }
      if (signal == SIGTSTP) take_default_action(signal);
    }
  }

  const Supervision* plan_;
  Relay* relay_;
  HeldSignals signals_;
  Clock::time_point started_ = Clock::now();
  Helper keeper_;
  std::optional<Helper> forwarder_;  // none in the background, or once the job has ended
  JobEnding ending_;
};

}  // namespace

JobEnding supervise(const Supervision& supervision) {
  std::fflush(nullptr);
  // It outlasts the held signals, so that a reader who never reads cannot make cuwhy unkillable.
  Relay relay(supervision.mode);
  auto ending = Supervisor(supervision, relay).run();
  ending.write_error = relay.finish();
  if (ending.left_running > 0) relay.carry_on_alone();
  if (supervision.mode == JobMode::Installer && ending.interrupted_by != 0)
    std::raise(ending.interrupted_by);
  return ending;
}

void die_by(int signal) {
  std::fflush(nullptr);
  ::prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  take_default_action(signal);
  ::_exit(128 + signal);
}

void prepare_to_supervise() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  // Unlike an ignored signal, a handled one has its default action again after exec.
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2}) {
    if (!is_ignored(signal)) std::signal(signal, [](int) {});
  }
}

}  // namespace cuwhy::inline platform_layer
