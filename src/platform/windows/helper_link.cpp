#include "platform/helper_link.h"

#include <fcntl.h>

#include <cstdio>
#include <random>

#include "base/error.h"
#include "platform/host.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

// Only a named pipe carries both ways. It takes one client, and that is opened here at once.
std::pair<Descriptor, Descriptor> make_link() {
  const auto name = LR"(\\.\pipe\cuwhy-)" + std::to_wstring(::GetCurrentProcessId()) + L"-" +
                    std::to_wstring(std::random_device()());
  auto ours = descriptor_of(
      ::CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                         PIPE_REJECT_REMOTE_CLIENTS, 1, 1 << 20, 1 << 20, 0, nullptr));
  auto theirs = ours.is_open()
                    ? descriptor_of(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0,
                                                  nullptr, OPEN_EXISTING, 0, nullptr))
                    : Descriptor();
  if (!theirs.is_open()) throw Error(tr("cannot start a process: {0}", error_in_words()));
  return {std::move(ours), std::move(theirs)};
}

std::string name_for_child(const Descriptor& end) {
  return std::to_string(reinterpret_cast<std::intptr_t>(handle_of(end.number())));
}

Descriptor link_from_parent(const std::string& name) {
  return descriptor_of(reinterpret_cast<HANDLE>(std::stoll(name)));
}

void send_on_link(int end, std::string_view bytes) { write_all(end, bytes); }

// A pipe cannot be waited for with a time limit, only looked at.
std::optional<std::string> receive_on_link(int end,
                                           std::optional<std::chrono::milliseconds> patience) {
  const auto start = std::chrono::steady_clock::now();
  DWORD count = 0;
  while (patience && ::PeekNamedPipe(handle_of(end), nullptr, 0, nullptr, &count, nullptr) &&
         count == 0) {
    if (std::chrono::steady_clock::now() - start >= *patience) return std::nullopt;
    ::Sleep(1);
  }
  std::string bytes(1 << 16, '\0');
  bytes.resize(::ReadFile(handle_of(end), bytes.data(), 1 << 16, &count, nullptr) ? count : 0);
  return bytes;
}

std::string program_of_helpers() { return own_program(); }

// A driver that crashes is to open no window.
void become_helper(const std::string& /*name*/) {
  ::_set_fmode(_O_BINARY);
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
}

// Any other way to end would run the code of each loaded DLL.
void end_helper(int status) {
  ::TerminateProcess(::GetCurrentProcess(), status);
  std::_Exit(status);
}

std::string wait_status_in_words(int status) { return "exit status " + std::to_string(status); }

}  // namespace cuwhy::inline platform_layer
