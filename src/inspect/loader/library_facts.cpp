#include <set>

#include "inspect/environment/environment_facts.h"
#include "inspect/loader/library_checks.h"
#include "inspect/loader/names.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Without Python's own executable, the system's shell tells which loader this machine has.
Process start_python(Inspection& inspection, const Environment& environment) {
  try {
    return Process(environment.executable);
  } catch (const Error&) {
    inspection.gaps.push_back(
        tr("Python's own symbols were not checked: its executable cannot be read"));
    return Process("/bin/sh");
  }
}

// Python's symbols count as absent only if the process has some of them.
Problems without_unknowable(Problems problems, const Process& process) {
  const auto& loaded = process.libraries();
  const bool has_python = std::ranges::any_of(loaded, [](const auto& library) {
    return library.file->symbols.find(SymbolQuery("Py_Initialize")) != nullptr;
  });
  std::erase_if(problems, [&](const Problem& problem) {
    return !has_python && problem.kind == Problem::Kind::Symbol &&
           is_python_symbol(problem.subject);
  });
  return problems;
}

Problems load(Process process, const Extension& extension, const Inventory& inventory) {
  // Packages often load their libraries by path first, in Python code that is not read here.
  process.set_fallback([&](const std::string& name) {
    const Extension* shipped = inventory.named(name, extension.package);
    const bool usable = shipped != nullptr && files::present(shipped->file);
    return usable ? shipped->file : fs::path();
  });
  auto problems = process.open({extension.file});
  std::erase_if(problems, [](const Problem& problem) {
    return problem.kind == Problem::Kind::Missing && is_driver_library(problem.subject);
  });
  return problems;
}

bool lacks_system_library(const Problems& problems) {
  return std::ranges::any_of(problems, [](const Problem& problem) {
    return problem.kind == Problem::Kind::Missing && !is_cuda_library(problem.subject) &&
           !is_torch_library(problem.subject);
  });
}

struct ExtensionOutcome {
  const Extension* extension = nullptr;
  Problems problems;
  // It fails, but its package is made to do without it: one of several variants, or a plug-in for
  // a system library that is not installed.
  bool optional = false;
};

// Opens each extension that links to torch, by itself, in a process that has imported torch.
std::vector<ExtensionOutcome> load_extensions(const Process& with_torch,
                                              const Inventory& inventory) {
  std::vector<ExtensionOutcome> outcomes;
  std::set<std::string> working_variants;
  std::set<std::string> self_sufficient_packages;
  for (const auto& extension : inventory.torch_extensions) {
    auto problems = load(with_torch, extension, inventory);
    if (problems.empty()) working_variants.insert(variant_key(extension.file));
    if (!lacks_system_library(problems)) self_sufficient_packages.insert(extension.package);
    outcomes.push_back({&extension, std::move(problems)});
  }
  for (auto& outcome : outcomes) {
    if (outcome.problems.empty()) continue;
    outcome.optional = working_variants.contains(variant_key(outcome.extension->file)) ||
                       (lacks_system_library(outcome.problems) &&
                        self_sufficient_packages.contains(outcome.extension->package));
  }
  return outcomes;
}

// They are loaded into `process`. `working` has used the GPU too, and knows of more libraries.
void add_extensions(Inspection& inspection, const Process& process, const Process& working,
                    const Inventory& inventory) {
  std::size_t loadable = 0;
  std::size_t optional = 0;
  const auto outcomes = load_extensions(process, inventory);
  for (const auto& outcome : outcomes) {
    const auto problems = without_unknowable(outcome.problems, process);
    if (problems.empty()) {
      ++loadable;
    } else if (outcome.optional) {
      ++optional;
    } else {
      add_problem_facts(inspection, problems, outcome.extension->package, inventory, &working);
    }
  }
  if (outcomes.empty()) return;
  const auto share = std::to_string(loadable) + "/" + std::to_string(outcomes.size());
  Text text = tr("{0} extensions of torch find all that they need", share);
  if (optional != 0) text = tr("{0}; {1} of the rest are optional", text, std::to_string(optional));
  inspection.overview.push_back({tr("symbols"), text});
}

void add_loading(Inspection& inspection, const Environment& environment, const Inventory& inventory,
                 const fs::path& torch) {
  Process imported = start_python(inspection, environment);
  const auto at_start = imported.libraries().size();
  auto problems = import_torch(imported, environment, torch);
  Process working = imported;
  append(problems, use_gpu(working, torch));

  add_problem_facts(inspection, without_unknowable(problems, working), "torch", inventory,
                    &working);
  add_problem_facts(inspection, inventory.damaged, "", inventory, &working);
  add_cuda_choices(inspection, working, environment, inventory);
  if (imported.libraries().size() > at_start)
    add_extensions(inspection, imported, working, inventory);
}

}  // namespace

void add_library_facts(Inspection& inspection, const Environment& environment) {
  const Inventory inventory(environment);
  for (const auto& file : inventory.cut_short) {
    inspection.record("library.cut_short", file.filename(), file,
                      tr("ends before its section table"));
  }
  add_numpy_abi_facts(inspection, environment, inventory);
  if (const auto torch = environment.folder_of("torch")) {
    add_loading(inspection, environment, inventory, *torch);
  } else {
    add_problem_facts(inspection, inventory.damaged, "", inventory, nullptr);
  }
}

}  // namespace cuwhy::inline inspect_layer
