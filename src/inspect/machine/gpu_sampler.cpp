#include "inspect/machine/gpu_sampler.h"

#include <numeric>

#include "inspect/machine/findings.h"
#include "inspect/machine/probe.h"
#include "platform/host.h"

namespace cuwhy::inline inspect_layer {
namespace {

// The places of the GPUs that the job sees, in its order. CUDA is started only if NVML cannot tell.
std::vector<std::size_t> order_of(Machine machine) {
  if (!numbered_alike(machine.gpus)) {
    Probe probe(cuda::kLibrary, nullptr);
    return mapped(ask_cuda_order(probe, machine), [](auto& device) { return device.second; });
  }
  if (const auto list = variable_if_set("CUDA_VISIBLE_DEVICES"))
    return selected_gpus(*list, machine.gpus);
  std::vector<std::size_t> places(machine.gpus.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

// Answers each message with the machine's GPUs.
void sample_gpus(const HelperArguments& /*none*/, Channel& parent) {
  Probe probe(nvml::kLibrary, nullptr);
  if (!probe(nvml::kInit)) return;
  std::optional<std::vector<std::size_t>> order;
  while (parent.receive()) {
    Machine machine;
    machine.gpus = ask_nvml_use(probe);
    if (!order) order = order_of(machine);
    for (auto& gpu : machine.gpus) {
      const auto place = std::find(order->begin(), order->end(), gpu.index);
      gpu.visible = place != order->end();
      gpu.ordinal = place - order->begin();
      gpu.used_bytes = held_bytes(gpu);
      std::erase_if(gpu.processes, [](const auto& process) { return !process.memory_bytes; });
    }
    std::ranges::stable_sort(machine.gpus, {}, &MachineGpu::ordinal);
    parent.send(snapshot_json(machine));
  }
}
const HelperFunction kSampler("job-sampler", sample_gpus);

}  // namespace

// A scheduler signals every process of a job, and the last sample is taken after that.
GpuSampler::GpuSampler() : sampler_(kSampler, {}, {.blocks_signals = true}) {}

std::vector<MachineGpu> GpuSampler::read(std::chrono::milliseconds patience) {
  if (!std::exchange(asked_, true)) sampler_.send("?");
  const auto answer = sampler_.receive(patience);
  if (!answer) return {};
  asked_ = false;
  auto gpus = parse_snapshot(*answer).gpus;
  std::erase_if(gpus, [](const MachineGpu& gpu) { return !gpu.memory_bytes; });
  return gpus;
}

}  // namespace cuwhy::inline inspect_layer
