#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/messages.h"
#include "base/strings.h"
#include "facts/inspection.h"

// What was observed of a machine, with no judgement in it, so that a later release can judge an old
// snapshot afresh. Empty means unknown. docs/machines.md lists the words that each string may hold.
namespace cuwhy::inline inspect_layer {

using Count = std::optional<std::uint64_t>;

// How a series of calls into the driver ended.
struct CallOutcome {
  std::string result = {};
  std::string call = {};
  int status = 0;
  std::string message = {};

  [[nodiscard]] bool ok() const { return result == "ok"; }
  [[nodiscard]] bool failed_with(int code) const { return result == "failed" && status == code; }
};

struct GpuProcess {
  Count pid;
  std::string name;
  Count memory_bytes;
};

struct MachineGpu {
  Count index;    // as nvidia-smi counts
  Count ordinal;  // as the job's CUDA counts
  std::string name;
  std::string uuid;
  std::string address;
  std::string capability;
  bool visible = true;
  Count memory_bytes;
  Count used_bytes;
  bool numa = false;  // its memory is a NUMA node, which the operating system manages
  std::vector<GpuProcess> processes;
  Count kernel_percent;  // of the last moment, in which a kernel ran; only a GpuSampler asks
  Count memory_percent;  // and in which its memory was read or written
  std::string compute_mode;
  bool mig = false;
  Count mig_instances;
  Count ecc_errors;  // uncorrected, since the driver was loaded
  bool remap_pending = false;
  bool remap_failed = false;
  Strings slowdowns;
  Count celsius;
  std::string fabric;
  CallOutcome query;   // of NVML's questions
  CallOutcome launch;  // of the test kernel
};

struct DriverLibrary {
  std::string path;  // with links followed
  std::string version;
  CallOutcome start;
};

struct PciDevice {
  std::string address;
  std::string id;  // vendor and device, as in 10de:2204
  std::string kind;
  std::string driver;
};

struct KernelLine {
  std::string text;
  Count age_seconds;
};

struct Disk {
  std::string path;
  Count bytes;
  Count free_bytes;
  Count free_files;
};

// Empty where there is no limit.
struct Limits {
  Count open_files;
  Count processes;
  Count locked_bytes;
  Count address_bytes;
};

struct PackageRelease {
  std::string name;
  std::string version;
};

// The file that the loader picks for one of the CUDA libraries.
struct ChosenLibrary {
  std::string name;
  std::string path;  // with links followed
  std::string reason;
  Count bytes;
};

// Enough of a Python environment to compare it with another, and to judge its torch for a GPU.
struct EnvironmentSummary {
  std::string prefix;
  std::string python;
  std::string torch;
  std::string cuda;  // that torch was built for
  bool cpu_only = false;
  bool custom_build = false;
  Strings archs;
  std::vector<PackageRelease> packages;
  std::vector<ChosenLibrary> libraries;
};

struct Machine {
  std::string file;  // the snapshot that this was loaded from; not itself saved
  std::string host;
  std::string time;
  std::string os;
  std::string kernel;
  std::string processor;
  std::string container;
  bool wsl = false;
  std::string slurm;
  std::string slurm_node;
  std::optional<std::string> visible_devices;  // CUDA_VISIBLE_DEVICES

  std::string kernel_module;  // its version
  DriverLibrary nvml;         // version: the driver's
  DriverLibrary cuda;         // version: the newest CUDA that it runs
  std::vector<MachineGpu> gpus;
  std::optional<std::vector<PciDevice>> pci;
  std::string control_node;  // /dev/nvidiactl
  std::string memory_node;   // /dev/nvidia-uvm
  std::string fabric_manager;
  std::optional<std::vector<KernelLine>> kernel_log;

  Disk shared_memory;
  std::vector<Disk> disks;
  Limits limits;
  bool infiniband = false;

  std::optional<EnvironmentSummary> environment;  // only `snapshot` fills it in
};

// Forks, so no other thread may be running. A driver that hangs or crashes is part of the result.
Machine read_machine();

std::string snapshot_json(const Machine& machine);
// Both throw Error for what is not a snapshot, or is one of a later format.
Machine parse_snapshot(std::string_view text, const Wording& name = tr("the output"));
Machine load_snapshot(const std::string& path);

// A GPU or a driver that the facts name already stands in for the machine's own.
void add_machine_facts(Inspection& inspection, const Machine& machine);

}  // namespace cuwhy::inline inspect_layer
