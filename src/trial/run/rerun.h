#pragma once

#include "trial/run/job_log.h"
#include "trial/run/protection.h"

namespace cuwhy::inline trial_layer {

// What is changed for a rerun.
struct Change {
  std::map<std::string, std::optional<std::string>> variables;  // no value removes one
  std::string hook;
  Strings wrapper;
  Paths shared = {};   // folders of cuwhy's own, in which what it writes lasts
  Paths imports = {};  // folders that come before those of PYTHONPATH
};

// A rerun that has run for this long, printed this many lines and still prints, has passed.
struct Milestone {
  double seconds = 0;
  std::size_t lines = 0;
};

struct RerunBounds {
  double limit = 0;
  std::vector<Milestone> well_past;  // any one is enough
  double stall_limit = 0;            // after which a job that stands still has failed; 0 for none
};

struct Rerun {
  JobEnding ending;
  bool passed = false;
  std::size_t lines = 0;    // that it printed before any traceback
  bool hooked = false;      // the hook ran in a Python process
  bool patched = false;     // and made its change to torch
  bool overridden = false;  // the command set the library path again
  Incident incident;
  Facts culprit;
  std::string log;
};

// Runs the command in the background, with the change made, the user's files protected and
// experiment trackers off. Throws Error if that cannot be set up, or is what made the job fail.
Rerun rerun(const Strings& command, const Change& change, const Protection& protection,
            const RerunBounds& bounds, const fs::path& log, LogReader& reader);

}  // namespace cuwhy::inline trial_layer
