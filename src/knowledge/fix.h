#pragma once

#include "knowledge/knowledge.h"

namespace cuwhy {

struct InstallPlan {
  const TorchBuild* build = nullptr;
  bool with_torchaudio = false;
  Version python;
  bool changes_python = false;
  Strings commands;
  InstallGoal goal = InstallGoal::RunsHere;
};

struct Fix {
  Text summary;
  Strings commands;
  std::optional<InstallPlan> install;
};

}  // namespace cuwhy
