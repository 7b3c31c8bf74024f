#include <array>

#include "facts/named_facts.h"
#include "inspect/binary/elf_file.h"
#include "inspect/binary/extensions.h"
#include "inspect/binary/kernel_fit.h"
#include "inspect/binary/pe_file.h"
#include "inspect/environment/environment_facts.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Where torch's own kernels are: in split builds, from 1.5 on, from 1.2 on, and before that.
// Then the same for Windows.
constexpr std::array kTorchLibraries{
    "libtorch_cuda_cu.so", "libtorch_cuda.so", "libtorch.so", "libcaffe2_gpu.so",
    "torch_cuda_cu.dll",   "torch_cuda.dll",   "torch.dll"};
constexpr std::size_t kMostNamesInRow = 6;

struct CompiledPackage {
  std::string name;
  std::string version;
  std::vector<KernelFile> files;
  bool has_other_libraries = false;
};

// Nothing, for a file that is absent or no library: finding those is the loader model's job.
Kernels kernels_in(const fs::path& file, const std::string& package, Inspection& inspection) {
  bool is_library = false;
  try {
    const auto bytes = open_random_access(file);
    is_library = is_pe(*bytes) ? PeFile(*bytes).is_x64() : ElfFile(*bytes).machine() != EM_NONE;
    return read_kernels(*bytes);
  } catch (const CorruptFile& error) {
    if (is_library) {
      inspection.record("kernels.damaged", package, file,
                        file.filename().string() + ": " + error.what());
    }
  } catch (const Error&) {
    return {};
  }
  return {};
}

std::vector<Device> devices_of(const Facts& facts) {
  const auto stated = stated_capabilities(facts);
  const std::set capabilities(stated.begin(), stated.end());
  return mapped(capabilities, [&](const Version& each) { return Device{each, driver_of(facts)}; });
}

std::string arch_of(const Device& device) { return "sm_" + packed(device.capability); }

Text on_device(const Device& device, KernelOutcome outcome) {
  return tr("on {0}: {1}", arch_of(device), words_for(outcome));
}

std::optional<KernelFile> torch_kernels(Inspection& inspection, const Environment& environment,
                                        const fs::path& torch) {
  auto folder = torch / "lib";
  // Some conda builds keep torch's libraries in the prefix, with no links to them.
  if (!files::present(folder / (environment.windows ? "torch.dll" : "libtorch.so")) &&
      environment.conda_package("libtorch") != nullptr) {
    folder = environment.prefix / (environment.windows ? "Library/bin" : "lib");
  }
  for (const char* name : kTorchLibraries) {
    auto kernels = kernels_in(folder / name, "torch", inspection);
    if (!kernels.fatbins.empty()) return KernelFile{folder / name, std::move(kernels)};
  }
  return std::nullopt;
}

void add_torch(Inspection& inspection, const Environment& environment, const Tables& tables) {
  const auto torch = environment.folder_of("torch");
  auto file = torch ? torch_kernels(inspection, environment, *torch) : std::nullopt;
  const auto common = file ? common_codes(file->kernels, tables) : Codes{};
  if (!file || common.empty()) {
    if (!inspection.facts.known("torch.cuda")) return;
    const auto release = inspection.facts.version("torch.version").value_or(Version{});
    const bool in_tables =
        !builds_of(tables, release).empty() && !inspection.facts.known("torch.custom_build");
    (in_tables ? inspection.gaps : inspection.unchecked)
        .push_back(tr("torch's kernels could not be read, so they are judged by its version"));
    return;
  }
  const auto archs = join(names_of(common), " ");
  inspection.record("torch.archs", archs, file->path, archs);
  inspection.record("torch.measured", "true", file->path, archs);
  file->kernels.fatbins = {{common, 1}};
  file->kernels.relinkable.clear();
  auto row = verbatim(archs);
  for (const auto& device : devices_of(inspection.facts)) {
    row =
        tr("{0}; {1}", row, on_device(device, judge_kernels({&*file, 1}, device, tables).outcome));
  }
  inspection.overview.push_back({tr("torch kernels"), row});
}

// What NVIDIA's libraries run on cannot be told from their fatbins, and they are the largest.
bool is_nvidias(const Extension& extension, const Environment& environment) {
  const Package* package = environment.package(extension.package);
  const auto inside = package != nullptr ? extension.file.lexically_relative(package->site) : "";
  return has(inside, "nvidia") || is_nvidia_library(extension.file.native());
}

std::vector<CompiledPackage> packages_with_kernels(Inspection& inspection,
                                                   const Environment& environment) {
  std::vector<CompiledPackage> packages;
  for (const auto& extension : find_extensions(environment)) {
    if (extension.package == "torch" || is_nvidias(extension, environment)) continue;
    if (packages.empty() || packages.back().name != extension.package) {
      packages.push_back({extension.package, extension.version, {}});
    }
    auto kernels = kernels_in(extension.file, extension.package, inspection);
    if (kernels.fatbins.empty()) {
      packages.back().has_other_libraries = true;
    } else {
      packages.back().files.push_back({extension.file, std::move(kernels)});
    }
  }
  std::erase_if(packages, [](const auto& package) { return package.files.empty(); });
  return packages;
}

Judgement judge_package(const CompiledPackage& package, const Device& device,
                        const Tables& tables) {
  auto judgement = judge_kernels(package.files, device, tables);
  const auto codes = all_codes(judgement.file->kernels);
  // A Hopper-only module is optional too where the general one beside it calls torch's kernels.
  if (judgement.outcome == KernelOutcome::Cannot && package.has_other_libraries &&
      std::ranges::all_of(codes, [](const Code& code) { return code.suffix != 0; })) {
    judgement.outcome = KernelOutcome::Partly;
  }
  return judgement;
}

void record_misfit(Inspection& inspection, const CompiledPackage& package,
                   const Judgement& judgement, const Device& device, const Tables& tables) {
  const auto& [path, kernels] = *judgement.file;
  const std::string fact = judgement.outcome == KernelOutcome::Cannot ? "extension.unfit"_fact
                           : judgement.outcome == KernelOutcome::Partly
                               ? "extension.partial"_fact
                               : "extension.ptx_too_new"_fact;
  const auto archs = join(names_of(all_codes(kernels)), " ");
  inspection.record(fact, package.name, path, package.name + " " + package.version + ": " + archs,
                    {SubjectKind::Package, package.name});
  inspection.facts.add(fact + ".arch", {arch_of(device)});
  if (judgement.outcome != KernelOutcome::NeedsDriver) return;
  const CudaRelease* needed = cuda_for_ptx(kernels, tables);
  inspection.facts.add(fact + ".cuda", {needed->cuda.str()});
  inspection.facts.add(fact + ".driver", {std::to_string(needed->shipped_driver.major_part())});
}

void add_extension_row(Inspection& inspection, Strings names, const Text& outcome) {
  if (names.size() > kMostNamesInRow) {
    const auto more = "+" + std::to_string(names.size() - kMostNamesInRow);
    names.resize(kMostNamesInRow);
    names.push_back(more);
  }
  inspection.overview.push_back({tr("other kernels"), tr("{0}; {1}", join(names, ", "), outcome)});
}

void add_extensions(Inspection& inspection, const Environment& environment, const Tables& tables) {
  const auto packages = packages_with_kernels(inspection, environment);
  if (packages.empty()) return;
  const auto devices = devices_of(inspection.facts);
  Strings capabilities;
  for (const auto& device : devices) {
    capabilities.push_back(device.capability.str());
    std::map<KernelOutcome, Strings, std::greater<>> names;
    for (const auto& package : packages) {
      const auto judgement = judge_package(package, device, tables);
      names[judgement.outcome].push_back(package.name);
      if (judgement.outcome >= KernelOutcome::Partly) {
        record_misfit(inspection, package, judgement, device, tables);
      }
    }
    for (const auto& [outcome, list] : names) {
      add_extension_row(inspection, list, on_device(device, outcome));
    }
  }
  if (!devices.empty()) return inspection.facts.derive("gpu.arch_list", join(capabilities, ";"));
  add_extension_row(inspection, mapped(packages, &CompiledPackage::name),
                    tr("no GPU to judge them for"));
}

}  // namespace

void add_kernel_facts(Inspection& inspection, const Environment& environment,
                      const Tables& tables) {
  add_torch(inspection, environment, tables);
  add_extensions(inspection, environment, tables);
}

}  // namespace cuwhy::inline inspect_layer
