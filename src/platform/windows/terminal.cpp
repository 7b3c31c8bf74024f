#include "platform/terminal.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

namespace {

constexpr wchar_t kCtrlC = 3;
constexpr wchar_t kCtrlD = 4;
constexpr wchar_t kCtrlZ = 26;

UINT users_code_page = 0;

// The console outlasts cuwhy, and the user's other programs write in its own code page.
void restore_code_page() { ::SetConsoleOutputCP(users_code_page); }

BOOL WINAPI restore_before_ending(DWORD /*event*/) {
  restore_code_page();
  return FALSE;
}

std::wstring read_console() {
  std::wstring typed(4096, L'\0');
  DWORD length = 0;
  ::ReadConsoleW(handle_of(0), typed.data(), 4096, &length, nullptr);
  typed.resize(length);
  return typed;
}

// The mouse and a change of focus also end a wait for the console.
bool key_comes_within(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (std::chrono::steady_clock::now() < deadline) {
    INPUT_RECORD event{};
    DWORD count = 0;
    ::WaitForSingleObject(handle_of(0), 200);
    if (!::PeekConsoleInputW(handle_of(0), &event, 1, &count)) return false;
    if (count > 0 && event.EventType == KEY_EVENT && event.Event.KeyEvent.bKeyDown) return true;
    if (count > 0) ::ReadConsoleInputW(handle_of(0), &event, 1, &count);
  }
  return false;
}

}  // namespace

void prepare_terminal() {
  ::_set_fmode(_O_BINARY);
  for (const int stream : {0, 1, 2}) {
    if (handle_of(stream) != nullptr) ::_setmode(stream, _O_BINARY);
    DWORD mode = 0;
    if (stream != 0 && ::GetConsoleMode(handle_of(stream), &mode))
      ::SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  if (!is_terminal(1) && !is_terminal(2)) return;
  users_code_page = ::GetConsoleOutputCP();
  ::SetConsoleOutputCP(CP_UTF8);
  std::atexit(restore_code_page);
  ::SetConsoleCtrlHandler(restore_before_ending, TRUE);
}

bool is_terminal(int stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle_of(stream), &mode) != 0;
}

Language system_language() {
  return PRIMARYLANGID(::GetUserDefaultUILanguage()) == LANG_CHINESE ? Language::Chinese
                                                                     : Language::English;
}

std::string read_paste() {
  DWORD original = 0;
  ::GetConsoleMode(handle_of(0), &original);
  ::SetConsoleMode(handle_of(0),
                   original & ~(ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT | ENABLE_PROCESSED_INPUT));
  std::wstring paste;
  wchar_t last = 0;
  while (last == 0) {
    auto typed = read_console();
    if (typed.empty()) break;
    if (const auto end = typed.find_first_of({kCtrlC, kCtrlD, kCtrlZ}); end != std::wstring::npos) {
      last = typed[end];
      typed.resize(end);
    }
    std::ranges::replace(typed, L'\r', L'\n');
    write_all(2, narrowed(typed));
    paste += typed;
  }
  ::SetConsoleMode(handle_of(0), original);
  write_all(2, "\n");
  if (last == kCtrlC) std::exit(static_cast<int>(STATUS_CONTROL_C_EXIT));
  return narrowed(paste);
}

bool can_ask() { return is_terminal(0) && is_terminal(2); }

void drop_typed_input() { ::FlushConsoleInputBuffer(handle_of(0)); }

std::string typed_line(std::optional<std::chrono::seconds> patience) {
  const auto line = !patience || key_comes_within(*patience) ? read_console() : L"";
  if (line.empty()) write_all(2, "\n");
  return narrowed(line);
}

}  // namespace cuwhy::inline platform_layer
