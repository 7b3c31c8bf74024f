#pragma once

#include "evidence/evidence.h"
#include "trial/bisect/search.h"
#include "trial/bisect/suspects.h"
#include "trial/run/rerun.h"

namespace cuwhy::inline trial_layer {

struct PackageJob {
  Strings command;
  const Environment* environment = nullptr;
  const PlanInput* input = nullptr;
  const Protection* protection = nullptr;
  const Rerun* failed = nullptr;  // the job as it is
  int rerun_limit = 1800;
  int most_releases = 6;           // to try before one works
  bool further_is_enough = false;  // a release counts if the job gets past this failure
  int stall_limit = 0;
};

struct PackageTrial {
  std::string package;
  std::string release;
  bisect::Attempt attempt;
};

struct PackageFindings {
  bisect::SearchOutcome outcome = bisect::SearchOutcome::NoneWorks;
  std::vector<PackageTrial> trials;
  // If it was found:
  std::string package;
  std::string present;
  std::string works;
  Strings pins;  // all that changed in that trial, the package first
};

// Tries the suspects' guesses in turn, each in a throwaway environment, and from the first that
// works goes by halves to the nearest. Throws Error if it is interrupted.
PackageFindings search_packages(const std::vector<Suspect>& suspects, const PackageJob& job,
                                LogReader& reader, const bisect::Progress& progress);

Text describe(const PackageTrial& trial);
// What a search has shown, as facts.
void add_package_findings(Incident& incident, const PackageFindings& findings);

}  // namespace cuwhy::inline trial_layer
