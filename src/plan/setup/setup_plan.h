#pragma once
// All that `cuwhy setup` would do. Planning reads the project, the machine and the user's index,
// and changes nothing.

#include "plan/fix_plan.h"
#include "plan/setup/closure.h"
#include "plan/setup/stack.h"
#include "plan/setup/toolkit.h"

namespace cuwhy::inline plan_layer {

struct SetupRequest {
  FixRequest fix;  // its project is the working folder
  Strings command;
  bool newest = false;
  bool may_fetch_python = true;
};

struct SetupPlan {
  ProjectReading project;
  fs::path environment;
  bool newest = false;
  std::vector<Detail> machine;
  bool gpu_is_here = false;
  PlanInput input;
  Age age;
  Needs needs;
  Stack stack;
  ClosureRequest wanted;
  Strings link_pages;              // beside the user's index
  Strings built_against_torch;     // packages that have no wheel for it, each as a requirement
  ReleaseMap tied_releases;        // that the authors had, of those that have a wheel
  std::optional<Closure> closure;  // absent until uv has been asked
  std::optional<Toolkit> toolkit;  // if anything is compiled for the GPU
  SourceScan patch;
  std::vector<Text> notes;

  [[nodiscard]] bool has_torch() const;
  [[nodiscard]] fs::path site() const {
    return site_in(environment, "python" + stack.python.str());
  }
  // Empty if it is yet to be fetched.
  [[nodiscard]] std::string interpreter() const;
};

// The part of a plan's input that describes the target machine and the user's settings.
void read_target(SetupPlan& plan, const SetupRequest& request, const Tables& tables);

// Chooses torch and Python. `plan` has its target, its project and its environment.
void draft_setup(SetupPlan& plan, const SetupRequest& request, PackageIndex& index,
                 const Tables& tables);

// Dates the other packages, and finds what must be patched for them.
void complete_setup(SetupPlan& plan, PackageIndex& index, const Resolver& resolve,
                    const Tables& tables);

}  // namespace cuwhy::inline plan_layer
