#pragma once

#include "facts/inspection.h"
#include "inspect/requirements/requirements_file.h"
#include "knowledge/tables.h"

// Runs the readers of this folder in order. One that fails costs no other.
namespace cuwhy::inline inspect_layer {

struct Environment;
struct Machine;

// What to judge, as the user named it. Each part is empty for this machine's own.
struct Target {
  std::string environment;
  std::string requirements;
  std::string snapshot;
  std::string gpu;
  std::string driver;
  std::string python;
  std::string project;
  bool ran_here = false;  // cuwhy saw the job run on this machine
};

// The facts of --gpu, --driver and --python. Throws Error if one is not understood.
void add_named_target(Inspection& inspection, const Target& target, const Tables& tables);

// This machine, or the one that --machine describes.
Machine machine_of(const Target& target);

void add_environment_facts(Inspection& inspection, const Environment& environment,
                           const Tables& tables);

// The environment, or the requirements file, on the target machine.
Inspection survey(const Target& target, const Tables& tables,
                  const std::function<RequirementsFile(const std::string&)>& read);

// Which shell of Windows the answer is read in, if any.
void add_shell_fact(Facts& facts);

}  // namespace cuwhy::inline inspect_layer
