#pragma once

#include <array>

#include "facts/inspection.h"
#include "inspect/environment/environment.h"
#include "inspect/environment/metadata.h"
#include "knowledge/tables.h"

// The parts of add_package_facts, one to a file.
namespace cuwhy::inline inspect_layer {

// Released together with torch, and compiled against it.
constexpr std::array<std::string_view, 3> kTorchCompanions{"torchvision", "torchaudio",
                                                           "torchtext"};

// The torch that `import torch` would find.
struct InstalledTorch {
  fs::path folder;
  Version release;
  std::optional<Version> cuda;
  bool cpu_only = false;
  bool from_conda = false;
  const Package* package = nullptr;  // null if it has no metadata
  std::vector<Pin> dependencies;
};

// Records what torch is, or why there is none.
std::optional<InstalledTorch> inspect_torch(Inspection&, const Environment&);
void inspect_companions(Inspection&, const Environment&, const InstalledTorch&);
void inspect_nvidia_wheels(Inspection&, const Environment&, const InstalledTorch&);
void inspect_toolchain(Inspection&, const InstalledTorch&, const Tables&);
void inspect_installed_files(Inspection&, const Environment&, const InstalledTorch&);
void inspect_leftovers(Inspection&, const Environment&);
void inspect_shadowing(Inspection&, const Environment&);
void inspect_commands(Inspection&, const Environment&);

// The metadata of the copy that is imported: a stale record may lie beside it, or hide behind it.
const Package* imported_package(const Environment&, std::string_view name);
// Conda's record of it, unless pip has replaced the package since.
const CondaPackage* conda_record_of(const Environment&, std::string_view name);

}  // namespace cuwhy::inline inspect_layer
