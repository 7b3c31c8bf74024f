#pragma once

#include "plan/fix_plan.h"
#include "trial/run/protection.h"

// Which releases to try, in which order. Nothing is changed or downloaded.
namespace cuwhy::inline trial_layer::bisect {

struct Request {
  FixRequest machine;
  Strings command;
  Strings packages;  // other than torch; "auto" leaves the choice to the traceback
  Strings releases;  // empty for the nearest
  int most_releases = 6;
  int rerun_limit = 1800;
  int stall_limit = 300;
  bool restart = false;
};

using Builds = std::vector<const TorchBuild*>;

struct Skipped {
  Version torch;
  Text because;
};

struct Plan {
  Request request;
  Environment environment;
  PlanInput input;
  Version present;
  bool with_uv = false;
  // A fresh install of the present release, which tells a bad release from a bad install.
  const TorchBuild* control = nullptr;
  Builds neighbours;  // nearest first
  Builds beyond;      // as many again, for a second search
  std::vector<Skipped> skipped;
  Protection protection;

  // The control, and then the neighbours.
  [[nodiscard]] Builds builds() const;
};

// Throws Error if there is nothing to try.
Plan plan_for(Request request, const Knowledge& knowledge);

// Whether the package is torch, or comes and goes with it.
bool belongs_to_torch(const std::string& package);
// Roughly, with its NVIDIA libraries.
double gigabytes_of(const TorchBuild& build);

}  // namespace cuwhy::inline trial_layer::bisect
