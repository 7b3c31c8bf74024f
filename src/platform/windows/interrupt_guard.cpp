#include "platform/interrupt_guard.h"

#include <atomic>
#include <csignal>

namespace cuwhy::inline platform_layer {

namespace {

std::atomic<bool> was_interrupted = false;

// The C library puts the default back before each call.
void note_interruption(int signal) {
  was_interrupted = true;
  std::signal(signal, note_interruption);
}

}  // namespace

InterruptGuard::InterruptGuard() {
  was_interrupted = false;
  for (const int signal : {SIGINT, SIGBREAK}) std::signal(signal, note_interruption);
}

InterruptGuard::~InterruptGuard() {
  for (const int signal : {SIGINT, SIGBREAK}) std::signal(signal, SIG_DFL);
}

bool InterruptGuard::interrupted() { return was_interrupted; }

}  // namespace cuwhy::inline platform_layer
