#pragma once

#include <map>
#include <unordered_map>

#include "live/python/runtime_finder.h"
#include "live/sighting.h"
#include "live/watching/activity.h"
#include "platform/process_tree.h"

namespace cuwhy::inline live_layer {

// What the watches of one job's processes share.
struct WatchTools {
  RuntimeFinder runtimes;
  std::unordered_map<std::string, Strings> sources;  // the lines of each file
};

// One process through one window of time.
class ProcessWatch {
 public:
  // `newborn` says that all it has done so far lies within the window.
  ProcessWatch(const ProcessInfo& info, ProcessRole role, bool newborn, WatchTools& tools);

  // `part` of the window, from 0.
  void sample(int part);
  // Nothing if it has ended.
  std::optional<SeenProcess> finish(double seconds);

  [[nodiscard]] const SeenProcess& seen() const { return seen_; }

 private:
  struct Counters {
    double cpu_seconds = 0;
    std::uint64_t bytes = 0;
    std::map<int, ThreadCounters> threads;
  };

  void read_mappings();
  [[nodiscard]] std::vector<PythonStack> stacks(StackRequest request) const;
  [[nodiscard]] Spot spot_now(const PythonStack& stack, bool asleep) const;
  [[nodiscard]] std::string source_of(const PythonFrame& frame) const;
  void count(Spot spot, bool asleep);
  void find_lock(const std::vector<PythonStack>& all);
  void read_waits(const std::map<int, std::uint64_t>& wakes);
  void find_server(const std::map<int, std::uint64_t>& wakes);
  std::map<int, std::uint64_t> count_threads(double seconds);

  SeenProcess seen_;
  WatchTools* tools_;
  std::optional<PythonRuntime> runtime_;
  Counters start_;
  std::uint64_t sleeps_ = 0;
  int last_stirred_ = -1;
};

}  // namespace cuwhy::inline live_layer
