#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "live/python/stacks.h"
#include "log/nan_watch.h"

namespace cuwhy::inline live_layer {

// What was seen of a running job in a few seconds, with no judgement in it.

// What a process is doing, by its Python stack and its system call.
enum class Activity {
  Unknown,
  Code,
  Tensors,
  Backward,
  Device,  // it asks the GPU for a result
  Collective,
  Rendezvous,
  Loader,
  Lock,
  Network,
  Input,
  Debugger,
  Output,  // nobody reads what it writes
  Children,
  Threads,
  Sleep,
  Saving,
  Starting,
  Compiling,
};
constexpr std::array<std::string_view, 19> kActivityNames{
    "unknown", "code",  "tensors", "backward", "device",   "collective", "rendezvous",
    "loader",  "lock",  "network", "input",    "debugger", "output",     "children",
    "threads", "sleep", "saving",  "starting", "compiling"};

// The name of any collective that DDP's wrapper runs before the model.
constexpr std::string_view kWrappersForward = "DistributedDataParallel.forward";

// One place at which a process was found, and how often.
struct Spot {
  Activity activity = Activity::Unknown;
  std::string call = {};  // the collective
  // The innermost frame of the user's own, or the innermost of all if there is none.
  std::string file = {};
  int line = 0;
  std::string code = {};
  std::vector<int> route = {};  // the lines of the user's frames, outermost first
  bool loading = false;         // somewhere below a DataLoader's `next`
  int samples = 0;
  int asleep = 0;
};

enum class ProcessRole { Plain, Worker, Launcher, Outsider };
constexpr std::array<std::string_view, 4> kProcessRoleNames{"plain", "worker", "launcher",
                                                            "outsider"};

enum class StackAccess { NoPython, Read, Refused, UnknownRelease };
constexpr std::array<std::string_view, 4> kStackAccessNames{"no-python", "read", "refused",
                                                            "unknown-release"};

struct AwaitedLock {
  std::string path;
  bool by_existing = false;  // the file itself is the lock, so it outlives a holder that was killed
  std::optional<int> holder = {};
};

struct AwaitedServer {
  std::string address;
  bool connecting = false;
  bool at_work = false;  // it is a process of this machine, and computes
};

// The window is cut in this many parts, to tell steps that go on from a change that came once.
constexpr int kWindowParts = 3;

struct SeenProcess {
  std::string host;
  int pid = 0;
  int parent = 0;
  std::string name;
  ProcessRole role = ProcessRole::Plain;
  bool forked = false;
  double age = 0;
  std::optional<int> rank;
  int world = 0;        // 0 if it is not known
  int local_world = 0;  // the same
  std::string meeting;  // where the ranks meet, as host:port

  StackAccess access = StackAccess::NoPython;
  std::vector<Spot> spots;  // the commonest first
  PythonStack stack;        // of its main thread, at the end

  // These count samples of its main thread.
  int samples = 0;
  int running = 0;
  int stopped = 0;
  int traced = 0;
  int moves = 0;          // in which the stack was not that of the sample before
  int stirred_parts = 0;  // in which it moved or woke

  std::uint64_t wakes = 0;      // of the thread that waits
  std::uint64_t all_wakes = 0;  // of all its threads
  bool waits_for_ever = false;  // for a lock or a thread, with no time limit
  bool all_wait_for_ever = false;
  bool at_terminal = false;  // it waits to read from one
  double cpu = 0;            // cores' worth
  double bytes_per_second = 0;
  int cores = 0;  // that it may use
  int first_core = 0;
  int busy_threads = 0;
  double runnable_threads = 0;  // on average

  std::string torch;  // the path of one of its libraries, if it is loaded
  bool cuda_build = false;
  bool uses_gpu = false;
  bool gpus_hidden = false;  // by its CUDA_VISIBLE_DEVICES
  bool ptx_compiler = false;
  std::string idle_gpu;  // the name of one on its host
  // The most that its GPU showed.
  std::optional<int> gpu_kernel_percent;
  std::optional<int> gpu_memory_percent;

  std::optional<AwaitedLock> lock;
  std::optional<AwaitedServer> server;
};

struct Sighting {
  double seconds = 0;
  std::vector<SeenProcess> processes;  // parents first
  // From the job's output, where that goes to a file.
  std::optional<double> silence;
  std::optional<FirstNan> nan;
  std::string output;

  // Adds the processes that another look at the same job found.
  void merge(const Sighting& other);
};

// One line, for a node to send. Throws Error for what is not one.
std::string sighting_as_json(const Sighting& sighting);
Sighting parse_sighting(std::string_view text);

}  // namespace cuwhy::inline live_layer
