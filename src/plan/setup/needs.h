#pragma once
// From a project's lines and imports to the packages that its environment is to have.

#include "plan/python_choice.h"
#include "project/own_parts.h"

namespace cuwhy::inline plan_layer {

struct ProjectReading {
  fs::path folder;
  Declarations declared;
  std::vector<fs::path> entries;
  Imports imports;  // without Python's own modules
  std::vector<OwnPart> parts;
  Strings submodules;  // that are still to be fetched
};

// `python` is any interpreter. It tells which modules come with Python.
ProjectReading read_for_setup(const fs::path& folder, const Strings& command,
                              const std::string& python);

struct Needs {
  std::vector<Need> packages;  // from the index, torch among them
  std::vector<Pin> addresses;  // repositories and wheels
  Strings imported;            // the packages that the entry scripts reach
  std::vector<Detail> left_out;
};

Needs needs_of(const ProjectReading& project, const PlanInput& here, const Tables& tables);

}  // namespace cuwhy::inline plan_layer
