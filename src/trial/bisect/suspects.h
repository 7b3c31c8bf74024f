#pragma once

#include "diagnose/answer.h"
#include "releases/inquiry.h"

namespace cuwhy::inline trial_layer {

// A package whose release may be why the job fails.
struct Suspect {
  std::string name;
  std::string module;
  std::vector<Release>
      releases;  // the installed one, and those that can be installed; oldest first
  std::size_t installed = 0;
  std::vector<std::size_t> guesses;  // the likeliest first
};

// A missing file, or a name that no release has, is not.
bool may_be_a_matter_of_releases(const Answer& answer);

// The `named` packages, or else those that the traceback passes through or imports, the innermost
// first. The first guess for each is the release of its caller's own day. Throws Error.
std::vector<Suspect> suspects_of(const Facts& failure, const Strings& named,
                                 const Environment& environment, const fs::path& project,
                                 PackageIndex& index);

}  // namespace cuwhy::inline trial_layer
