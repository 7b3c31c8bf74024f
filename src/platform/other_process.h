#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/strings.h"
#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// What the kernel tells of another process. Nothing here stops, signals or changes it. What it may
// not show, and a process that has ended, give empty answers.

// Bytes by address.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual bool read(std::uint64_t address, std::size_t length, void* target) const = 0;
};

class ProcessMemory : public Memory {
 public:
  explicit ProcessMemory(int pid) : pid_(pid) {}
  bool read(std::uint64_t address, std::size_t length, void* target) const override;

 private:
  int pid_;
};

struct ProcessStatus {
  bool forked = false;  // it has not called exec since
  double age = 0;
  double cpu_seconds = 0;  // with those of its children that have ended
};
std::optional<ProcessStatus> status_of_process(int pid);

struct ThreadCounters {
  char state = 0;  // as ps shows it; 0 if it has ended
  std::string name;
  double runnable_seconds = 0;  // on a core, or waiting for one
  std::uint64_t sleeps = 0;     // how often it has gone to sleep
};
ThreadCounters counters_of(int pid, int thread);
std::map<int, ThreadCounters> threads_of(int pid);

// Read and written by calls, whether to a disk or to a pipe.
std::uint64_t bytes_moved_by(int pid);
// How many its affinity and its cgroup's quota allow it, and the first of them.
std::pair<int, int> cores_of(int pid);
bool is_own_process(int pid);
int own_pid();

Strings command_of_process(int pid);
std::map<std::string, std::string> variables_of_process(int pid);
// A path as that process would open it, from its own folder and its own root.
fs::path as_seen_by(int pid, const std::string& path);

struct MappedFile {
  std::string path;
  std::uint64_t start = 0;  // of its first byte
  std::string identity;     // the same for the same file in any process
};
std::vector<MappedFile> files_mapped_by(int pid);
fs::path program_of_process(int pid);

// A path, or words such as "pipe:[12]". The second form gives a path that opens the same file.
std::string target_of_descriptor(int pid, int descriptor);
fs::path path_of_descriptor(int pid, int descriptor);
inline bool is_terminal_name(std::string_view target) {
  return target.starts_with("/dev/tty") || target.starts_with("/dev/pts/");
}

// What a sleeping thread waits for.
struct Wait {
  enum class For { Unknown, Timer, Thread, ThreadForEver, Reading, Writing, FileLock };
  For what = For::Unknown;
  int descriptor = -1;
};
// Where the kernel keeps a process's calls secret, this rests on the name of its own function.
Wait wait_of_thread(int pid, int thread);

struct Connection {
  int descriptor = -1;
  std::string address;  // of the far end, with its port
  bool connecting = false;
  std::string far_socket = {};  // if that end is on this machine, as target_of_descriptor names it
};
// Those by TCP that have nothing to read.
std::vector<Connection> quiet_connections_of(int pid);

std::optional<int> owner_of_socket(const std::string& socket);

// A process that has locked the file, or for a lock that is just a file, that has it open.
std::optional<int> holder_of(const fs::path& file, bool by_existing);
// The holder of the lock that the kernel keeps `pid` waiting for.
std::optional<int> holder_awaited_by(int pid);

}  // namespace cuwhy::inline platform_layer
