#include "base/json_keys.h"
#include "inspect/machine/machine.h"
#include "platform/encoding.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Raise this only for a change that an older reader would misread; adding a key is not one. Saved
// snapshots must open for ever, so no key below may be renamed, retyped or given a new meaning.
constexpr int kFormat = 1;
constexpr std::size_t kLargestFile = std::size_t{1} << 20U;
constexpr std::size_t kLongestList = 1024;

// Stops once it is past the limit. The file may be a pipe: --machine <(ssh node cuwhy snapshot).
std::string read_text(const std::string& path) try {
  const auto stream = as_utf8(open_input(path));
  std::string text;
  for (auto piece = stream->next(); !piece.empty(); piece = stream->next()) {
    text += piece;
    if (text.size() > kLargestFile) break;
  }
  return text;
} catch (const Error& error) {
  throw Error(tr("cannot read the snapshot {0}: {1}", path, reason_of(error)));
}

}  // namespace

void keys(auto& key, CallOutcome& outcome) {
  key("result", outcome.result);
  key("call", outcome.call);
  key("status", outcome.status);
  key("message", outcome.message);
}

void keys(auto& key, GpuProcess& process) {
  key("pid", process.pid);
  key("name", process.name);
  key("memory_bytes", process.memory_bytes);
}

void keys(auto& key, MachineGpu& gpu) {
  key("index", gpu.index);
  key("ordinal", gpu.ordinal);
  key("name", gpu.name);
  key("uuid", gpu.uuid);
  key("address", gpu.address);
  key("capability", gpu.capability);
  key("visible", gpu.visible);
  key("memory_bytes", gpu.memory_bytes);
  key("used_bytes", gpu.used_bytes);
  key("numa", gpu.numa);
  key("processes", gpu.processes);
  if (gpu.kernel_percent || !std::is_same_v<decltype(key), JsonWriter&>) {
    key.optional("kernel_percent", gpu.kernel_percent);
    key.optional("memory_percent", gpu.memory_percent);
  }
  key("compute_mode", gpu.compute_mode);
  key("mig", gpu.mig);
  key("mig_instances", gpu.mig_instances);
  key("ecc_errors", gpu.ecc_errors);
  key("remap_pending", gpu.remap_pending);
  key("remap_failed", gpu.remap_failed);
  key("slowdowns", gpu.slowdowns);
  key("celsius", gpu.celsius);
  key("fabric", gpu.fabric);
  key("query", gpu.query);
  key("launch", gpu.launch);
}

void keys(auto& key, DriverLibrary& library) {
  key("path", library.path);
  key("version", library.version);
  key("start", library.start);
}

void keys(auto& key, PciDevice& device) {
  key("address", device.address);
  key("id", device.id);
  key("kind", device.kind);
  key("driver", device.driver);
}

void keys(auto& key, KernelLine& line) {
  key("text", line.text);
  key("age_seconds", line.age_seconds);
}

void keys(auto& key, Disk& disk) {
  key("path", disk.path);
  key("bytes", disk.bytes);
  key("free_bytes", disk.free_bytes);
  key("free_files", disk.free_files);
}

void keys(auto& key, Limits& limits) {
  key("open_files", limits.open_files);
  key("processes", limits.processes);
  key("locked_bytes", limits.locked_bytes);
  key("address_bytes", limits.address_bytes);
}

void keys(auto& key, PackageRelease& package) {
  key("name", package.name);
  key("version", package.version);
}

void keys(auto& key, ChosenLibrary& library) {
  key("name", library.name);
  key("path", library.path);
  key("reason", library.reason);
  key("bytes", library.bytes);
}

void keys(auto& key, EnvironmentSummary& environment) {
  key("prefix", environment.prefix);
  key("python", environment.python);
  key("torch", environment.torch);
  key("cuda", environment.cuda);
  key("cpu_only", environment.cpu_only);
  key("custom_build", environment.custom_build);
  key("archs", environment.archs);
  key("packages", environment.packages);
  key("libraries", environment.libraries);
}

void keys(auto& key, Machine& machine) {
  key("host", machine.host);
  key("time", machine.time);
  key("os", machine.os);
  key("kernel", machine.kernel);
  key("processor", machine.processor);
  key("container", machine.container);
  key("wsl", machine.wsl);
  key("slurm", machine.slurm);
  key("slurm_node", machine.slurm_node);
  key("cuda_visible_devices", machine.visible_devices);
  key("kernel_module", machine.kernel_module);
  key("nvml", machine.nvml);
  key("cuda", machine.cuda);
  key("gpus", machine.gpus);
  key("pci", machine.pci);
  key("control_node", machine.control_node);
  key("memory_node", machine.memory_node);
  key("fabric_manager", machine.fabric_manager);
  key("kernel_log", machine.kernel_log);
  key("shared_memory", machine.shared_memory);
  key("disks", machine.disks);
  key("limits", machine.limits);
  key("infiniband", machine.infiniband);
  key("environment", machine.environment);
}

std::string snapshot_json(const Machine& machine) { return json_text(saved_as(kFormat, machine)); }

Machine parse_snapshot(std::string_view text, const Wording& name) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (trim(text).empty()) throw Error(tr("{0} is empty", name));
  if (json.is_discarded() && contains(text, "\"format\":"))
    throw Error(tr("{0} is a damaged snapshot: it is cut short, or has other text in it", name));
  const bool numbered = json.contains("format") && json["format"].is_number_unsigned();
  const auto format = numbered ? json["format"].get<std::uint64_t>() : 0;
  if (format > kFormat) {
    throw Error(tr("{0} is a snapshot of format {1}, and this cuwhy reads {2}; upgrade cuwhy", name,
                   std::to_string(format), std::to_string(kFormat)));
  }
  if (format == 0 || !json.contains("host"))
    throw Error(tr("{0} is not a snapshot; make one with `cuwhy snapshot > FILE`", name));
  Machine machine;
  try {
    JsonReader{.json = &json, .all_optional = true, .longest_list = kLongestList}.read(machine);
  } catch (const Error& error) {
    throw Error(tr("{0} is a damaged snapshot: {1}", name, error.text()));
  }
  return machine;
}

Machine load_snapshot(const std::string& path) {
  const auto text = read_text(path);
  if (text.size() > kLargestFile)
    throw Error(tr("{0} is not a snapshot: it is larger than 1 MiB", path));
  auto machine = parse_snapshot(text, path);
  machine.file = path;
  return machine;
}

}  // namespace cuwhy::inline inspect_layer
