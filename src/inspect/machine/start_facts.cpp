#include "inspect/machine/driver_api.h"
#include "inspect/machine/findings.h"

namespace cuwhy::inline inspect_layer {
namespace {

constexpr std::uint64_t kAmpleAddressSpace = std::uint64_t{1} << 40U;

// Each check records its fact and returns true if it accounts for CUDA's not starting.
class StartDiagnosis {
 public:
  StartDiagnosis(Inspection& inspection, const Machine& machine)
      : out_(inspection), machine_(machine), start_(machine.cuda.start) {}

  void run() {
    if (hangs()) return;
    if (start_.ok()) return nvml_alone_fails();
    if (start_.result == "skipped") {
      out_.gaps.push_back(tr("the driver answered too slowly for CUDA to be tested"));
      return;
    }
    if (!has(Strings{"absent", "failed", "crashed"}, start_.result)) return;
    const bool stub = is_stub();
    if (has_no_gpu() || stub || refuses_library() || has_no_module() || has_no_library() ||
        waits_for_fabric() || hidden_by_variable() || hidden_by_system() || has_no_instance() ||
        is_wrong_library() || lacks_address_space() || lost_its_gpu()) {
      return;
    }
    const bool mps = start_.status >= cuda::kFirstMpsError && start_.status <= cuda::kLastMpsError;
    if (start_.failed_with(cuda::kNoDevice)) {
      blame_cuda("machine.no_device"_fact);
    } else {
      blame_cuda(mps ? "machine.mps_fails"_fact : "machine.cuda_fails"_fact);
      if (machine_.memory_node == "absent" && !machine_.wsl)
        found("machine.no_uvm_node"_fact, "/dev/nvidia-uvm", tr("does not exist"));
    }
  }

 private:
  bool found(const char* fact, const std::string& source, const Wording& proof,
             const std::string& value = "true") {
    out_.record(fact, value, source, proof);
    return true;
  }

  bool blame(const char* fact, const DriverLibrary& library, const char* name) {
    const auto& start = library.start;
    return found(
        fact, library.path.empty() ? name : library.path,
        start.result == "absent" ? tr("the loader cannot find it") : verbatim(words_for(start)),
        start.call);
  }
  bool blame_cuda(const char* fact) {
    return blame(fact, machine_.cuda, machine_.os == "windows" ? "nvcuda.dll" : "libcuda.so.1");
  }
  bool blame_nvml(const char* fact) {
    return blame(fact, machine_.nvml, machine_.os == "windows" ? "nvml.dll" : "libnvidia-ml.so.1");
  }

  void show_cards(const char* fact) {
    for (const auto* card : nvidia_devices(machine_, "gpu")) {
      found(fact, "PCI " + card->address,
            card->driver.empty() ? tr("NVIDIA GPU {0}, with no driver", card->id)
                                 : tr("NVIDIA GPU {0}, driven by {1}", card->id, card->driver));
    }
  }

  [[nodiscard]] bool card_driven_by(std::string_view driver) const {
    return has(mapped(nvidia_devices(machine_, "gpu"), &PciDevice::driver), driver);
  }
  [[nodiscard]] bool nvml_says(int status) const { return machine_.nvml.start.failed_with(status); }

  bool hangs() {
    if (machine_.nvml.start.result == "hung") return blame_nvml("machine.driver_hangs"_fact);
    return start_.result == "hung" && blame_cuda("machine.driver_hangs"_fact);
  }

  void nvml_alone_fails() {
    if (nvml_says(nvml::kVersionMismatch) || machine_.nvml.start.result == "crashed") {
      blame_nvml("machine.nvml_fails"_fact);
    } else if (!machine_.nvml.start.ok()) {
      out_.gaps.push_back(tr("NVML does not answer, so the GPUs' use and health were not read"));
    }
  }

  bool is_stub() {
    const bool in_stubs = contains(machine_.cuda.path, "/stubs/");
    return (in_stubs || start_.failed_with(cuda::kStubLibrary)) &&
           blame_cuda("machine.stub_libcuda"_fact);
  }

  bool has_no_gpu() {
    if (shows_gpu(machine_)) return false;
    if (machine_.wsl) return blame_cuda("machine.wsl_no_driver"_fact);
    if (machine_.slurm == "login") {
      found("machine.login_node"_fact, "Slurm", tr("sbatch is on PATH, and this is not a job"));
    } else if (!machine_.pci) {
      // Nothing shows a GPU, but nothing rules one out, unless the driver itself says more.
      return start_.status < cuda::kSystemNotReady || start_.status > cuda::kCompatNotSupported;
    }
    if (machine_.slurm == "job") found("machine.in_job"_fact, "Slurm", tr("this is a job"));
    return found("machine.no_gpu"_fact, "PCI", tr("no NVIDIA GPU is in use on this machine's bus"));
  }

  bool mismatch() {
    blame_cuda("machine.driver_mismatch"_fact);
    if (nvml_says(nvml::kVersionMismatch)) blame_nvml("machine.driver_mismatch"_fact);
    if (!machine_.kernel_module.empty()) {
      found("machine.module_version"_fact, "kernel module", machine_.kernel_module,
            machine_.kernel_module);
    }
    const auto release = release_in_name(machine_.cuda);
    if (!release.empty())
      found("machine.libcuda_version"_fact, machine_.cuda.path, release, release);
    if (contains(machine_.cuda.path, "/compat/"))
      found("machine.compat_libcuda"_fact, "loader", tr("picks a forward-compatibility libcuda"));
    return true;
  }

  bool refuses_library() {
    const bool refused = start_.failed_with(cuda::kDriverMismatch) ||
                         start_.failed_with(cuda::kCompatNotSupported) ||
                         (nvml_says(nvml::kVersionMismatch) && start_.result != "absent");
    return refused && mismatch();
  }

  bool has_no_module() {
    if (!machine_.kernel_module.empty() || machine_.nvml.start.ok() || machine_.wsl ||
        card_driven_by("nvidia") || nvidia_devices(machine_, "gpu").empty()) {
      return false;
    }
    show_cards(card_driven_by("vfio-pci") ? "machine.passed_through"_fact
                                          : "machine.no_module"_fact);
    if (card_driven_by("nouveau"))
      found("machine.nouveau"_fact, "PCI", tr("nouveau holds the card"));
    return true;
  }

  bool has_no_library() {
    if (start_.call == "dlopen" && start_.result != "absent")
      return blame_cuda("machine.libcuda_broken"_fact);
    if (start_.result != "absent") return false;
    const char* fact =
        machine_.container.empty() ? "machine.no_libcuda"_fact : "machine.not_passed"_fact;
    blame_cuda(fact);
    show_cards(fact);
    return true;
  }

  bool waits_for_fabric() {
    if (!start_.failed_with(cuda::kSystemNotReady)) return false;
    const char* fact = "machine.fabric_down"_fact;
    blame_cuda(fact);
    if (!machine_.fabric_manager.empty()) found(fact, "nv-fabricmanager", machine_.fabric_manager);
    if (const auto switches = nvidia_devices(machine_, "nvswitch").size(); switches > 0)
      found(fact, "PCI", std::to_string(switches) + " NVSwitch");
    for (const auto& gpu : machine_.gpus) {
      if (!gpu.fabric.empty())
        return found(fact, "NVML", tr("{0}: fabric {1}", label_of(gpu), gpu.fabric));
    }
    return true;
  }

  bool hidden_by_variable() {
    const auto& value = machine_.visible_devices;
    if (!value || !visible_gpus(machine_).empty() ||
        !(start_.failed_with(cuda::kNoDevice) || start_.failed_with(cuda::kInvalidDevice))) {
      return false;
    }
    // With no list of GPUs, only a value that could name none at all is known to be at fault.
    if (machine_.gpus.empty() && !value->empty() && !value->starts_with('-')) return false;
    found("machine.hidden_by_variable"_fact, "environment",
          "CUDA_VISIBLE_DEVICES=" + shell_quote(*value));
    for (const auto& gpu : machine_.gpus)
      found("machine.hidden_by_variable"_fact, "NVML", tr("{0} is there", label_of(gpu)));
    return true;
  }

  bool hidden_by_system() {
    if (machine_.control_node == "denied" || machine_.memory_node == "denied") {
      return found("machine.nodes_denied"_fact,
                   machine_.control_node == "denied" ? "/dev/nvidiactl" : "/dev/nvidia-uvm",
                   tr("this user may not read and write it"));
    }
    if (nvml_says(nvml::kNoPermission)) return blame_nvml("machine.nodes_denied"_fact);
    if (machine_.container.empty() || machine_.wsl) return false;
    if (machine_.control_node == "absent")
      return found("machine.not_passed"_fact, "/dev/nvidiactl",
                   tr("does not exist in this container"));
    return (nvml_says(nvml::kUnknownError) || nvml_says(nvml::kBlockedBySystem)) &&
           blame_nvml("machine.access_revoked"_fact);
  }

  bool has_no_instance() {
    bool any = false;
    for (const auto* gpu : visible_gpus(machine_)) {
      if (start_.failed_with(cuda::kNoDevice) && gpu->mig && gpu->mig_instances == 0U)
        any = found("machine.mig_empty"_fact, "NVML",
                    tr("{0}: MIG is on, with no instance", label_of(*gpu)));
    }
    return any;
  }

  // Not every driver names a mismatch in its error.
  bool is_wrong_library() {
    const auto release = release_in_name(machine_.cuda);
    if (release.empty()) return false;
    // The libcuda that Windows lends to WSL has no release in its name.
    if (machine_.wsl) return blame_cuda("machine.wsl_linux_driver"_fact);
    return !machine_.kernel_module.empty() && release != machine_.kernel_module && mismatch();
  }

  bool lacks_address_space() {
    const auto limit = machine_.limits.address_bytes.value_or(kAmpleAddressSpace);
    if (!start_.failed_with(cuda::kOutOfMemory) || limit >= kAmpleAddressSpace) return false;
    blame_cuda("machine.no_address_space"_fact);
    return found("machine.no_address_space"_fact, "ulimit -v", size_in_words(limit));
  }

  [[nodiscard]] bool lost_its_gpu() const {
    return out_.facts.known("machine.gpu_lost") || out_.facts.known("machine.gpu_unpowered") ||
           out_.facts.known("machine.gpu_needs_reset");
  }

  Inspection& out_;
  const Machine& machine_;
  const CallOutcome& start_;
};

}  // namespace

void add_start_facts(Inspection& inspection, const Machine& machine) {
  StartDiagnosis(inspection, machine).run();
}

}  // namespace cuwhy::inline inspect_layer
