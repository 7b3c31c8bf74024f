#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "live/python/layout.h"
#include "platform/other_process.h"

namespace cuwhy::inline live_layer {

struct PythonFrame {
  std::string file;
  std::string function;
  int line = 0;
  std::map<std::string, std::string> locals = {};  // as PythonObjects::brief gives them

  bool operator==(const PythonFrame&) const = default;
};

// Innermost first.
using PythonStack = std::vector<PythonFrame>;

// Where a process keeps its interpreter.
struct PythonRuntime {
  PythonLayout layout;
  std::uint64_t interpreters = 0;  // the address of the pointer to the newest
};

struct StackRequest {
  bool all_threads = false;
  bool locals = false;
};

// The main thread's stack comes first. The process runs on meanwhile, so a torn read is tried again
// a few times. Nothing if none succeeds.
std::optional<std::vector<PythonStack>> read_stacks(const Memory& memory,
                                                    const PythonRuntime& runtime,
                                                    StackRequest request);

}  // namespace cuwhy::inline live_layer
