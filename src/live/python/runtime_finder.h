#pragma once

#include <map>
#include <optional>

#include "live/python/stacks.h"

namespace cuwhy::inline live_layer {

// Finds the interpreter of a process, by the symbols that CPython exports to its extensions. Those
// remain in a stripped program.
class RuntimeFinder {
 public:
  struct Found {
    bool is_python = false;
    bool refused = false;  // the kernel keeps its memory secret
    std::optional<PythonRuntime> runtime = {};
  };

  Found find(int pid, const std::vector<MappedFile>& files);

  // What one file says. Addresses are from its first byte.
  struct Exports {
    const PythonLayout* layout = nullptr;  // null for a release that is not in the table
    std::uint64_t runtime = 0;
    std::uint64_t zeroed = 0;  // Python 3.6 has no runtime, and keeps its interpreter in here
    std::uint64_t zeroed_end = 0;
  };

 private:
  std::map<std::string, std::optional<Exports>> by_file_;
};

}  // namespace cuwhy::inline live_layer
