#include "inspect/machine/machine.h"

#include <charconv>
#include <set>

#include "base/regex.h"
#include "inspect/machine/kernel_log.h"
#include "inspect/machine/probe.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {
namespace {

fs::path machine_root() {
  const auto root = shell_variable("CUWHY_MACHINE_ROOT");
  return root.empty() ? "/" : root;
}

std::string value_in(const fs::path& file) { return std::string(trim(read_kernel_file(file))); }

// Nothing for "unlimited" and "max".
Count leading_number(std::string_view text) {
  text = trim(text);
  std::uint64_t number = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc{} ? Count(number) : Count();
}

std::string container_kind(const fs::path& root) {
  if (files::present(root / ".singularity.d")) return "apptainer";
  if (files::present(root / "run/secrets/kubernetes.io")) return "kubernetes";
  if (files::present(root / "run/.containerenv")) return "podman";
  if (files::present(root / ".dockerenv")) return "docker";
  const auto groups = read_kernel_file(root / "proc/1/cgroup");
  if (contains(groups, "kubepods") || variable_if_set("KUBERNETES_SERVICE_HOST"))
    return "kubernetes";
  if (contains(groups, "/docker/")) return "docker";
  if (variable_if_set("ENROOT_PID")) return "enroot";
  const auto named = value_in(root / "run/systemd/container");
  return named == "wsl" ? "" : named;
}

// The shell of `salloc` has a job's id, but is still on the login node.
std::string slurm_role() {
  if (variable_if_set("SLURMD_NODENAME")) return "job";
  return find_program("sbatch") ? "login" : "";
}

void read_identity(Machine& machine, const fs::path& root) {
  const auto identity = host_identity();
  machine.host = identity.name;
  machine.os = identity.system;
  machine.processor = identity.processor;
  machine.time = time_now();
  machine.kernel = kOnWindows ? identity.release : value_in(root / "proc/sys/kernel/osrelease");
  machine.wsl = contains(lower(machine.kernel), "microsoft");
  if (!kOnWindows) machine.container = container_kind(root);
  machine.slurm = slurm_role();
  machine.slurm_node = shell_variable("SLURMD_NODENAME");
  machine.visible_devices = variable_if_set("CUDA_VISIBLE_DEVICES");
}

std::string module_version(const fs::path& root) {
  const auto banner = read_kernel_file(root / "proc/driver/nvidia/version");
  if (banner.empty()) return value_in(root / "sys/module/nvidia/version");
  // The open module's banner differs from the closed one's, but both set the version off by blanks.
  static const Regex release(R"( (\d+\.\d+(?:\.\d+)?)(?: |$))");
  return release.captured(first_line(banner));
}

// Display controllers of any vendor, and NVIDIA's bridges, which are NVSwitches.
std::optional<std::vector<PciDevice>> read_pci(const fs::path& root) {
  const auto folder = root / "sys/bus/pci/devices";
  const auto addresses = files::names_in(folder);
  if (addresses.empty()) return std::nullopt;
  std::vector<PciDevice> devices;
  for (const auto& address : addresses) {
    const auto kind = value_in(folder / address / "class");
    const bool display = kind.starts_with("0x03");
    if (!display && !kind.starts_with("0x0680")) continue;
    const auto id =
        value_in(folder / address / "vendor") + ":" + value_in(folder / address / "device");
    if (!display && !id.starts_with("0x10de")) continue;
    std::error_code unbound;
    devices.push_back({address, replace_all(id, "0x", ""), display ? "gpu" : "nvswitch",
                       fs::read_symlink(folder / address / "driver", unbound).filename().string()});
  }
  return devices;
}

std::string node_state(const fs::path& node) {
  if (!files::present(node)) return "absent";
  return may_read_and_write(node) ? "ok" : "denied";
}

// A container sees neither the host's processes nor the ids that the driver knows them by.
void read_processes(Machine& machine, const fs::path& root) {
  if (!machine.container.empty() || machine.wsl) return;
  for (auto& gpu : machine.gpus) {
    for (auto& process : gpu.processes) {
      if (process.pid)
        process.name = value_in(root / "proc" / std::to_string(*process.pid) / "comm");
    }
  }
  // With hidepid, other users' processes are hidden, the first among them.
  if (!machine.cuda.start.failed_with(cuda::kSystemNotReady) ||
      value_in(root / "proc/1/comm").empty()) {
    return;
  }
  machine.fabric_manager = "stopped";
  for (const auto& id : files::names_in(root / "proc")) {
    if (is_digit(id.front()) &&
        value_in(root / "proc" / id / "comm").starts_with("nv-fabricmanage"))
      machine.fabric_manager = "running";
  }
}

void read_disks(Machine& machine, const fs::path& root) {
  if (const auto space = kOnWindows ? std::nullopt : disk_space(root / "dev/shm"))
    machine.shared_memory = {"/dev/shm", space->bytes, space->free_bytes, space->free_files};
  const auto temporary = shell_variable(kOnWindows ? "TEMP" : "TMPDIR");
  std::error_code removed;
  std::set<std::uint64_t> seen;
  for (const auto& folder : {fs::current_path(removed).string(), home_folder().string(),
                             temporary.empty() ? "/tmp" : temporary}) {
    const auto space = disk_space(folder);
    if (space && seen.insert(space->device).second)
      machine.disks.push_back({folder, space->bytes, space->free_bytes, space->free_files});
  }
}

Limits read_limits(const fs::path& root) {
  const auto table = read_kernel_file(root / "proc/self/limits");
  const auto soft_limit = [&](std::string_view row) {
    const auto at = table.find(row);
    return at == std::string::npos ? Count() : leading_number(table.substr(at + row.size()));
  };
  Limits limits{soft_limit("Max open files"), soft_limit("Max processes"),
                soft_limit("Max locked memory"), soft_limit("Max address space")};
  // In a container these are its own, under the second and the first cgroup layout.
  for (const char* file : {"sys/fs/cgroup/pids.max", "sys/fs/cgroup/pids/pids.max"}) {
    const auto most = leading_number(read_kernel_file(root / file));
    if (most && (!limits.processes || most < limits.processes)) limits.processes = most;
  }
  return limits;
}

void read_kernel_state(Machine& machine, const fs::path& root) {
  machine.kernel_module = module_version(root);
  machine.pci = read_pci(root);
  machine.control_node = node_state(root / "dev/nvidiactl");
  machine.memory_node = node_state(root / "dev/nvidia-uvm");
  if (!machine.kernel_module.empty()) machine.kernel_log = read_driver_lines(root);
  read_processes(machine, root);
  machine.limits = read_limits(root);
  machine.infiniband = files::present(root / "dev/infiniband");
}

}  // namespace

Machine read_machine() {
  const auto root = machine_root();
  Machine machine;
  read_identity(machine, root);
  ask_driver(machine);
  // Only now, since the first call into the driver can load its modules and create its nodes.
  if (!kOnWindows) read_kernel_state(machine, root);
  read_disks(machine, root);
  // A machine must be judged as its snapshot would be, in which bytes that are not UTF-8 are
  // mended.
  return parse_snapshot(snapshot_json(machine));
}

}  // namespace cuwhy::inline inspect_layer
