#include <map>

#include "inspect/machine/findings.h"
#include "inspect/machine/kernel_log.h"

namespace cuwhy::inline inspect_layer {
namespace {

Text machine_row(const Machine& machine) {
  Text row = verbatim(machine.host);
  if (!machine.file.empty()) add_item(row, tr("as of {0}", machine.time));
  if (machine.wsl) add_item(row, verbatim("WSL"));
  if (!machine.container.empty()) add_item(row, tr("{0} container", machine.container));
  if (machine.slurm == "job") add_item(row, tr("Slurm job"));
  if (machine.slurm == "login" && machine.gpus.empty()) add_item(row, tr("Slurm login node"));
  return row;
}

Text state_of(const MachineGpu& gpu) {
  Text state = verbatim(gpu.name);
  if (const auto capability = Version::parse(gpu.capability))
    state = state + verbatim(" (sm_" + packed(*capability) + ")");
  if (gpu.query.result == "failed") add_item(state, verbatim(words_for(gpu.query)));
  if (gpu.memory_bytes) add_item(state, verbatim(size_in_words(*gpu.memory_bytes)));
  // An idle card shows a little in use, for the driver itself.
  if (const auto held = held_bytes(gpu);
      held && (!gpu.processes.empty() || *held > gpu.memory_bytes.value_or(0) / 20)) {
    add_item(state, tr("{0} in use", size_in_words(*held)));
  }
  // Windows lists every program that draws, and the memory of none.
  if (!gpu.processes.empty() && gpu.processes.front().pid && gpu.processes.front().memory_bytes) {
    const auto& first = gpu.processes.front();
    const std::string holder(trim(first.name + " " + std::to_string(first.pid.value_or(0))));
    state = tr("{0} (most by process {1})", state, holder);
  }
  if (gpu.mig) add_item(state, verbatim("MIG"));
  if (gpu.compute_mode == "exclusive") add_item(state, tr("exclusive mode"));
  if (has(gpu.slowdowns, "thermal")) add_item(state, tr("slowed by heat"));
  if (!gpu.fabric.empty() && gpu.fabric != "completed")
    add_item(state, tr("fabric {0}", gpu.fabric));
  if (gpu.launch.ok()) add_item(state, tr("ran a test kernel"));
  return state;
}

// Worth a row where CUDA's order is not that of nvidia-smi.
void add_order_row(Inspection& inspection, const Machine& machine) {
  std::map<std::uint64_t, std::uint64_t> indices;
  for (const auto& gpu : machine.gpus) {
    if (gpu.ordinal && gpu.index) indices[*gpu.ordinal] = *gpu.index;
  }
  const auto by_index = [](const auto& a, const auto& b) { return a.second < b.second; };
  if (std::is_sorted(indices.begin(), indices.end(), by_index)) return;
  Text row;
  for (const auto& [ordinal, index] : indices)
    add_item(row, tr("{0} is GPU {1}", "cuda:" + std::to_string(ordinal), std::to_string(index)));
  inspection.overview.push_back({tr("CUDA's order"), row});
}

// GPUs in the same state share a row.
void add_gpu_rows(Inspection& inspection, const Machine& machine) {
  std::vector<std::pair<Strings, Text>> groups;
  for (const auto* gpu : visible_gpus(machine)) {
    auto state = state_of(*gpu);
    if (groups.empty() || groups.back().second != state) groups.emplace_back(Strings{}, state);
    if (gpu->index) groups.back().first.push_back(std::to_string(*gpu->index));
  }
  for (const auto& [indices, state] : groups) {
    inspection.overview.push_back(
        {indices.empty() ? tr("GPU") : tr("GPU {0}", join(indices, ",")), state});
  }
  if (groups.empty() && !shows_gpu(machine))
    inspection.overview.push_back({tr("GPU"), tr("none found")});
  if (machine.visible_devices && !machine.gpus.empty()) {
    const auto setting = "CUDA_VISIBLE_DEVICES=" + shell_quote(*machine.visible_devices);
    const auto shown = std::to_string(visible_gpus(machine).size());
    const auto all = std::to_string(machine.gpus.size());
    inspection.overview.push_back({tr("visible"), tr("{0} of {1}, by {2}", shown, all, setting)});
  }
}

Text driver_row(const Machine& machine) {
  Text row = verbatim(machine.nvml.version.empty() ? machine.kernel_module : machine.nvml.version);
  if (!machine.cuda.start.ok()) return row;
  if (!machine.cuda.version.empty()) add_item(row, tr("for CUDA {0}", machine.cuda.version));
  if (contains(machine.cuda.path, "/compat/")) add_item(row, tr("through {0}", machine.cuda.path));
  return row;
}

Text kernel_log_row(const Machine& machine) {
  if (!machine.kernel_log) return tr("not readable; `sudo dmesg` shows any Xid");
  Strings names;
  for (const auto& line : *machine.kernel_log) {
    const auto event = parse_kernel_event(line.text);
    if (event && !has(names, event->name)) names.push_back(event->name);
  }
  return names.empty() ? tr("no Xid") : verbatim(join(names, ", "));
}

}  // namespace

void add_machine_overview(Inspection& inspection, const Machine& machine) {
  auto& rows = inspection.overview;
  if (auto row = machine_row(machine); !row.empty()) rows.push_back({tr("machine"), row});
  add_gpu_rows(inspection, machine);
  add_order_row(inspection, machine);
  if (!shows_gpu(machine)) return;
  if (auto row = driver_row(machine); !row.empty()) rows.push_back({tr("driver"), row});
  if (!machine.kernel_module.empty()) rows.push_back({tr("kernel log"), kernel_log_row(machine)});
}

}  // namespace cuwhy::inline inspect_layer
