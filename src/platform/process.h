#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "base/strings.h"
#include "platform/path.h"

// Starting other programs. No shell is involved, so an argument is never more than text.
namespace cuwhy::inline platform_layer {

struct Command {
  Strings arguments;
  // Changes to this process's variables. No value removes one.
  std::map<std::string, std::optional<std::string>> variables = {};
  fs::path folder = {};
};

// How a child stands to this process. Unless told otherwise, it is out of the way and goes with it.
struct Launch {
  static constexpr int kNowhere = -1;
  std::array<int, 3> streams{kNowhere, kNowhere, kNowhere};  // its input, output and errors
  std::vector<int> inherited = {};  // more descriptors that stay open in it, under their numbers
  bool own_session = true;          // out of the reach of the terminal and of cuwhy's group
  bool outlives_parent = false;
  bool blocks_signals = false;
};

// The one way to start a child. Gives its id. If the program cannot start, the child says why and
// exits with 127 or 126. Throws Error if there can be no child.
int start_process(const Command& command, const Launch& launch);
// Kills the child and its group. Gives its wait status, unless it is stuck in the kernel.
std::optional<int> end_process(int child);
// Makes this process that program.
[[noreturn]] void exec_program(const Command& command);
// What a shell makes of a wait status.
int shell_status(int wait_status);

struct Captured {
  int status = 0;  // as a shell gives it: 128 + N for signal N, and 127 if it could not start
  bool timed_out = false;
  std::string output;
  std::string errors;

  [[nodiscard]] bool ok() const { return status == 0; }
};

// Feeds it `input` and waits. Whatever it started is gone on return.
Captured capture(const Command& command, std::chrono::seconds limit, std::string_view input = {});

}  // namespace cuwhy::inline platform_layer
