#pragma once

#include "facts/inspection.h"
#include "inspect/loader/inventory.h"
#include "inspect/loader/process.h"

// The parts of add_library_facts.
namespace cuwhy::inline inspect_layer {

// Loads what `import torch` would, from the package in `folder`.
Problems import_torch(Process& process, const Environment& environment, const fs::path& folder);
// Then loads what torch and cuDNN open only when a GPU is first used.
Problems use_gpu(Process& process, const fs::path& folder);

// Under NumPy 2, records the packages whose modules were compiled against NumPy 1.
void add_numpy_abi_facts(Inspection& inspection, const Environment& environment,
                         const Inventory& inventory);

// Reports which file each CUDA library is and why, and the choices that load but do harm: an
// outside copy in place of the environment's, or a cuDNN that is too old or of mixed parts.
void add_cuda_choices(Inspection& inspection, const Process& process,
                      const Environment& environment, const Inventory& inventory);

// Turns the loader's problems into facts, by what each says about its cause. `package` is the one
// that fails to load. `process` has imported torch, and may be null if all the problems are damage.
void add_problem_facts(Inspection& inspection, const Problems& problems, const std::string& package,
                       const Inventory& inventory, const Process* process);

// The first value of a fact comes with `parts`, as FACT.PART, for its summary and fixes.
using ProblemParts = std::initializer_list<std::pair<const char*, std::string>>;
void record_problem(Inspection& inspection, const std::string& package, const std::string& fact,
                    const std::string& value, const fs::path& source, const Wording& proof,
                    ProblemParts parts);

}  // namespace cuwhy::inline inspect_layer
