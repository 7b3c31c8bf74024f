#include "platform/interrupt_guard.h"

#include <array>
#include <atomic>
#include <csignal>

namespace cuwhy::inline platform_layer {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<bool> was_interrupted = false;

}  // namespace

InterruptGuard::InterruptGuard() {
  was_interrupted = false;
  for (const int signal : kSignals) {
    const auto before = std::signal(signal, [](int) { was_interrupted = true; });
    if (signal == SIGHUP && before == SIG_IGN) std::signal(signal, SIG_IGN);  // under nohup
  }
}

InterruptGuard::~InterruptGuard() {
  for (const int signal : kSignals) std::signal(signal, SIG_DFL);
}

bool InterruptGuard::interrupted() { return was_interrupted; }

}  // namespace cuwhy::inline platform_layer
