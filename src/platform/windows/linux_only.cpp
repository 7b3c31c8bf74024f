// Windows has no overlay, and other processes are not read there. Commands that need the latter
// say so before they come here: see require_linux.
#include "base/error.h"
#include "platform/other_process.h"
#include "platform/overlay.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

OverlayPlan plan_overlay(const Paths& /*shared*/, const Paths& /*named*/) { return {}; }
// NOLINTNEXTLINE(performance-unnecessary-value-param): as Linux needs it
Paths enter_overlay(const OverlayPlan&, const fs::path&, Paths) {
  throw Error("Windows has no overlay");
}
void show_instead(const fs::path&, const fs::path&) { throw Error("Windows has no overlay"); }
void remove_layer(const fs::path&) {}

int own_pid() { return static_cast<int>(::GetCurrentProcessId()); }

bool ProcessMemory::read(std::uint64_t, std::size_t, void*) const { return false; }
std::optional<ProcessStatus> status_of_process(int) { return {}; }
ThreadCounters counters_of(int, int) { return {}; }
std::map<int, ThreadCounters> threads_of(int) { return {}; }
std::uint64_t bytes_moved_by(int) { return 0; }
std::pair<int, int> cores_of(int) { return {}; }
bool is_own_process(int) { return false; }
Strings command_of_process(int) { return {}; }
std::map<std::string, std::string> variables_of_process(int) { return {}; }
fs::path as_seen_by(int, const std::string& path) { return path; }
std::vector<MappedFile> files_mapped_by(int) { return {}; }
fs::path program_of_process(int) { return {}; }
std::string target_of_descriptor(int, int) { return {}; }
fs::path path_of_descriptor(int, int) { return {}; }
Wait wait_of_thread(int, int) { return {}; }
std::vector<Connection> quiet_connections_of(int) { return {}; }
std::optional<int> owner_of_socket(const std::string&) { return {}; }
std::optional<int> holder_of(const fs::path&, bool) { return {}; }
std::optional<int> holder_awaited_by(int) { return {}; }

}  // namespace cuwhy::inline platform_layer
