#include "inspect/machine/probe.h"

namespace cuwhy::inline inspect_layer {
namespace {

constexpr unsigned kMostGpus = 64;
constexpr unsigned kMostMigSlots = 64;
constexpr unsigned kMostProcesses = 1024;  // as many as a snapshot may list
constexpr std::size_t kProcessesKept = 16;

CallOutcome nvml_outcome_of(const Probe& probe) {
  auto outcome = probe.outcome();
  const auto describe = reinterpret_cast<const char* (*)(int)>(probe.symbol(nvml::kErrorText));
  const char* text = outcome.status > 0 && describe != nullptr ? describe(outcome.status) : nullptr;
  if (text != nullptr) outcome.message = text;
  return outcome;
}

std::string word_for(unsigned value, const Strings& words) {
  return value < words.size() ? words[value] : "";
}

void ask_identity(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  std::array<char, 128> text{};
  if (probe(nvml::kName, device, text.data(), text.size() - 1)) gpu.name = text.data();
  if (probe(nvml::kUuid, device, text.data(), text.size() - 1)) gpu.uuid = text.data();
  nvml::Pci pci{};
  if (probe(nvml::kPci, device, &pci))
    gpu.address = pci_address({pci.address.data(), pci.address.size()});
  int major = 0;
  int minor = 0;
  if (probe(nvml::kCapability, device, &major, &minor))
    gpu.capability = version(major, minor).str();
}

template <class Process>
bool ask_processes(Probe& probe, DriverFunction<nvml::Device, unsigned*, Process*> function,
                   nvml::Device device, MachineGpu& gpu) {
  std::vector<Process> found(kMostProcesses);
  unsigned count = kMostProcesses;
  if (!probe(function, device, &count, found.data())) return false;
  for (unsigned i = 0; i < std::min(count, kMostProcesses); ++i) {
    const bool measured = found[i].memory != ~nvml::Number{0};
    gpu.processes.push_back({found[i].pid, "", measured ? Count(found[i].memory) : Count()});
  }
  return true;
}

void ask_use(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  nvml::Memory memory{};
  if (probe(nvml::kMemory, device, &memory)) {
    gpu.memory_bytes = memory.total;
    gpu.used_bytes = memory.used;
  } else if (const auto failure = nvml_outcome_of(probe);
             failure.failed_with(nvml::kGpuIsLost) || failure.failed_with(nvml::kResetRequired)) {
    gpu.query = failure;
  }
  unsigned node = 0;
  gpu.numa = probe(nvml::kNumaNode, device, &node);
  if (!ask_processes(probe, nvml::kProcesses, device, gpu))
    ask_processes(probe, nvml::kOldProcesses, device, gpu);
  int mode = 0;
  if (probe(nvml::kComputeMode, device, &mode))
    gpu.compute_mode = word_for(mode, {"default", "exclusive", "prohibited", "exclusive"});
}

void ask_load(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  nvml::Load load{};
  if (!probe(nvml::kLoad, device, &load)) return;
  gpu.kernel_percent = load.kernels;
  gpu.memory_percent = load.memory;
}

void ask_mig(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  unsigned enabled = 0;
  unsigned after_reset = 0;
  gpu.mig = probe(nvml::kMigMode, device, &enabled, &after_reset) && enabled != 0;
  unsigned slots = 0;
  if (!gpu.mig || !probe(nvml::kMigSlots, device, &slots)) return;
  std::uint64_t instances = 0;
  for (unsigned slot = 0; slot < std::min(slots, kMostMigSlots); ++slot) {
    nvml::Device instance = nullptr;
    if (probe(nvml::kMigInstance, device, slot, &instance)) ++instances;
  }
  gpu.mig_instances = instances;
}

void ask_memory_health(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  nvml::Number errors = 0;
  if (probe(nvml::kEccErrors, device, nvml::kUncorrected, nvml::kSinceDriverLoad, &errors))
    gpu.ecc_errors = errors;
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (probe(nvml::kRemappedRows, device, &corrected, &uncorrected, &pending, &failed)) {
    gpu.remap_pending = pending != 0;
    gpu.remap_failed = failed != 0;
  } else if (int retiring = 0; probe(nvml::kRetirementPending, device, &retiring)) {
    gpu.remap_pending = retiring != 0;  // before Ampere, bad pages are retired instead
  }
}

void ask_clocks(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  nvml::Number reasons = 0;
  if (probe(nvml::kClockReasons, device, &reasons) ||
      probe(nvml::kOldClockReasons, device, &reasons)) {
    for (const auto& [bit, word] : {std::pair{0x04U, "power-cap"},
                                    {0x08U, "hardware"},
                                    {0x20U, "thermal"},
                                    {0x40U, "hardware-thermal"},
                                    {0x80U, "power-brake"}}) {
      if ((reasons & bit) != 0) gpu.slowdowns.emplace_back(word);
    }
  }
  unsigned celsius = 0;
  if (probe(nvml::kTemperature, device, nvml::kDieSensor, &celsius)) gpu.celsius = celsius;
}

void ask_fabric(Probe& probe, nvml::Device device, MachineGpu& gpu) {
  nvml::Fabric fabric{};
  if (!probe(nvml::kFabric, device, &fabric)) return;
  gpu.fabric = word_for(fabric.state, {"", "not-started", "in-progress", "completed"});
  if (gpu.fabric == "completed" && fabric.status != 0) gpu.fabric = "failed";
}

MachineGpu ask_gpu(Probe& probe, unsigned index,
                   std::initializer_list<void (*)(Probe&, nvml::Device, MachineGpu&)> questions) {
  MachineGpu gpu;
  gpu.index = index;
  nvml::Device device = nullptr;
  probe(nvml::kDevice, index, &device);
  gpu.query = nvml_outcome_of(probe);
  if (!gpu.query.ok()) return gpu;
  for (const auto ask : questions) ask(probe, device, gpu);
  return gpu;
}

}  // namespace

void ask_nvml(Probe& probe, Machine& machine) {
  std::array<char, 96> release{};
  unsigned count = 0;
  if (probe(nvml::kInit)) {
    if (probe(nvml::kDriverVersion, release.data(), release.size() - 1))
      machine.nvml.version = release.data();
    probe(nvml::kDeviceCount, &count);
  }
  machine.nvml.start = nvml_outcome_of(probe);
  if (!machine.nvml.start.ok()) return;
  for (unsigned index = 0; index < std::min(count, kMostGpus); ++index) {
    probe.publish(machine);
    auto& gpu = machine.gpus.emplace_back(ask_gpu(
        probe, index, {ask_identity, ask_use, ask_mig, ask_memory_health, ask_clocks, ask_fabric}));
    std::ranges::stable_sort(gpu.processes, std::greater(), &GpuProcess::memory_bytes);
    gpu.processes.resize(std::min(gpu.processes.size(), kProcessesKept));
  }
}

std::vector<MachineGpu> ask_nvml_use(Probe& probe) {
  unsigned count = 0;
  probe(nvml::kDeviceCount, &count);
  std::vector<MachineGpu> gpus(std::min(count, kMostGpus));
  for (unsigned i = 0; i < gpus.size(); ++i)
    gpus[i] = ask_gpu(probe, i, {ask_identity, ask_use, ask_load});
  return gpus;
}

}  // namespace cuwhy::inline inspect_layer
