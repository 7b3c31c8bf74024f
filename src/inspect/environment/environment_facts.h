#pragma once

#include "facts/inspection.h"
#include "inspect/environment/environment.h"
#include "knowledge/tables.h"

// The parts of add_environment_facts, in the order that they run.
namespace cuwhy::inline inspect_layer {

// The versions of what is installed, and the faults that show without opening a library.
// knowledge/faults/packages.toml lists the facts.
void add_package_facts(Inspection& inspection, const Environment& environment,
                       const Tables& tables);

// Reads the architectures of torch, and judges each other package's kernels against the GPUs and
// the driver among the facts. knowledge/faults/kernels.toml lists what it records.
void add_kernel_facts(Inspection& inspection, const Environment& environment, const Tables& tables);

// What the dynamic loader would make of torch and of the extensions that link to it.
void add_library_facts(Inspection& inspection, const Environment& environment);

// The same for Windows' loader, and also for a module whose import a log says has failed.
void add_dll_facts(Inspection& inspection, const Environment& environment, const Tables& tables);

}  // namespace cuwhy::inline inspect_layer
