#include "platform/supervisor.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "platform/helper.h"
#include "platform/helper_link.h"
#include "platform/host.h"
#include "platform/terminal.h"
#include "platform/windows/child.h"

namespace cuwhy::inline platform_layer {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::atomic<int> interruption = 0;

// A job in the foreground shares the console, and has had its own Ctrl-C.
BOOL WINAPI note_console_event(DWORD event) {
  interruption = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT ? SIGINT : SIGTERM;
  return TRUE;
}

// Runs a command when its channel closes or speaks, and so also after cuwhy was killed.
void run_afterwards(const HelperArguments& arguments, Channel& parent) {
  // The job's processes are ending meanwhile.
  if (!parent.receive()) std::this_thread::sleep_for(1s);
  capture({arguments[0]}, 24h);
}
const HelperFunction kAfterwards("job-keeper", run_afterwards);

void carry_input(const HelperArguments& /*none*/, Channel& /*none*/) {
  for (auto bytes = receive_on_link(0, {}); !bytes->empty(); bytes = receive_on_link(0, {}))
    write_all(1, *bytes);
}
const HelperFunction kCarrier("job-relay", carry_input);

bool lead_to_one_place() {
  BY_HANDLE_FILE_INFORMATION output{};
  BY_HANDLE_FILE_INFORMATION errors{};
  if (handle_of(1) == handle_of(2) || (is_terminal(1) && is_terminal(2))) return true;
  return ::GetFileType(handle_of(1)) == FILE_TYPE_DISK &&
         ::GetFileInformationByHandle(handle_of(1), &output) &&
         ::GetFileInformationByHandle(handle_of(2), &errors) &&
         std::memcmp(&output, &errors, sizeof output) == 0;
}

// Carries a job's output to cuwhy's own streams. Those that lead to one place share a pipe.
class PipeRelay {
 public:
  explicit PipeRelay(const Supervision& plan) : plan_(&plan) {
    const bool apart = plan.mode == JobMode::Foreground && !lead_to_one_place();
    routes_.emplace_back(plan.mode == JobMode::Installer ? 2 : 1, make_pipe());
    if (apart) routes_.emplace_back(2, make_pipe());
  }

  [[nodiscard]] int output_for_job() const { return routes_.front().second.writer.number(); }
  [[nodiscard]] int errors_for_job() const { return routes_.back().second.writer.number(); }

  void start() {
    for (auto& route : routes_) route.second.writer.close();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!carry()) std::this_thread::sleep_for(10ms);
      }
      // What is left running may write for ever.
      for (int round = 0; round < 64 && carry(); ++round) continue;
    });
  }

  int finish() {
    thread_ = {};
    return write_error_;
  }

  void carry_on_alone() const {
    for (const auto& [stream, pipe] : routes_)
      start_process(
          {kCarrier.command({})},
          {.streams = {pipe.reader.number(), stream, Launch::kNowhere}, .outlives_parent = true});
  }

 private:
  bool carry() {
    bool any = false;
    for (auto& [stream, pipe] : routes_) {
      const auto bytes = receive_on_link(pipe.reader.number(), 0ms).value_or("");
      if (bytes.empty()) continue;
      any = true;
      const int error = plan_->mode == JobMode::Background ? 0 : write_all(stream, bytes);
      if (plan_->on_output) plan_->on_output(stream, bytes);
      if (error == EPIPE) pipe.reader.close();
      if (error != 0 && error != EPIPE) write_error_ = error;
    }
    return any;
  }

  const Supervision* plan_;
  std::vector<std::pair<int, Pipe>> routes_;
  int write_error_ = 0;
  std::jthread thread_;
};

// Into a pipe, Python holds its output back, and writes the old code page, which lacks most
// letters.
Command as_on_a_console(const Supervision& plan) {
  auto command = plan.command;
  if (plan.mode == JobMode::Foreground && !is_terminal(1) && !is_terminal(2)) return command;
  command.variables.try_emplace("PYTHONUNBUFFERED", "1");
  command.variables.try_emplace("PYTHONIOENCODING",
                                variable_if_set("PYTHONIOENCODING").value_or("utf-8"));
  return command;
}

bool all_end_within(const Child& job, Clock::duration patience) {
  const auto deadline = Clock::now() + patience;
  while (job.running() > 0 && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
  return job.running() == 0;
}

JobEnding follow(const Child& job, const Supervision& plan) {
  const auto started = Clock::now();
  const bool background = plan.mode == JobMode::Background;
  JobEnding ending;
  do {
    ending.seconds = std::chrono::duration<double>(Clock::now() - started).count();
    if (ending.stopped) continue;
    ending.stopped = (plan.on_tick &&
                      !plan.on_tick(ending.seconds, static_cast<int>(::GetCurrentProcessId()))) ||
                     (background && interruption != 0);
    if (ending.stopped) job.kill_all();
  } while (!job.ends_within(100ms));
  ending.seconds = std::chrono::duration<double>(Clock::now() - started).count();
  ending.status = job.status();
  // Helpers such as a loader's workers tidy up and leave by themselves.
  if (all_end_within(job, 1s)) return ending;
  if (!background && ending.status == 0) {
    ending.left_running = job.running();
    job.spare_all();
  } else {
    job.kill_all();
    all_end_within(job, 30s);
  }
  return ending;
}

}  // namespace

JobEnding supervise(const Supervision& supervision) {
  std::fflush(nullptr);
  const bool background = supervision.mode == JobMode::Background;
  std::optional<Helper> keeper;
  if (!supervision.afterwards.empty())
    keeper.emplace(kAfterwards, HelperArguments{supervision.afterwards},
                   Launch{.outlives_parent = true});
  PipeRelay relay(supervision);
  const Child job(as_on_a_console(supervision),
                  {.streams = {background ? Launch::kNowhere : 0, relay.output_for_job(),
                               relay.errors_for_job()},
                   .own_session = background});
  interruption = 0;
  ::SetConsoleCtrlHandler(note_console_event, TRUE);
  relay.start();
  auto ending = follow(job, supervision);
  ending.write_error = relay.finish();
  if (ending.left_running > 0) relay.carry_on_alone();
  if (keeper) {
    keeper->send("");
    keeper->receive();
  }
  ::SetConsoleCtrlHandler(note_console_event, FALSE);
  ending.interrupted_by = interruption;
  if (supervision.mode == JobMode::Installer && ending.interrupted_by != 0) std::raise(SIGINT);
  return ending;
}

void die_by(int /*signal*/) { std::exit(static_cast<int>(STATUS_CONTROL_C_EXIT)); }

void prepare_to_supervise() {}

}  // namespace cuwhy::inline platform_layer
