#pragma once

#include "diagnose/diagnose.h"
#include "inspect/environment/environment.h"
#include "plan/downloads.h"
#include "plan/package_repair.h"
#include "project/declarations.h"
#include "source/source_scan.h"

// Reads what the planner needs, and gathers all that `cuwhy fix` would do. It changes nothing.
namespace cuwhy::inline plan_layer {

struct FixRequest {
  Target target;
  std::string new_environment;
  std::string torch_mirror;
  std::string wheel_folder;
  bool pypi_only = false;
  bool offline = false;
  std::string parser;  // the Python that reads the project's source, if not the environment's own
  Strings spent;       // the keys of plans that did not help
  Strings alongside;   // as in PlanInput
  // Set by `setup`, whose environment is its own. It dates the missing packages of a plan.
  std::function<void(PlanInput&)> date_missing;
};

// What failed in the log, where that can be tried again without running the job.
struct FailedStep {
  std::string module;     // that was missing
  std::string command;    // likewise
  std::string statement;  // the import that failed
};

struct FixPlan {
  Target target;
  bool from_logs = false;
  Answer answer;
  PlanInput input;
  PackageRepair repair;
  FailedStep failed_step;
  std::optional<Environment> environment;  // for a requirements file, the active one
  fs::path project;
  Declarations declared;

  std::vector<FileEdit> requirement_edits;
  bool is_pip_file = false;
  SourceScan patch;             // of the logged failure
  SourceScan breaks_next;       // by the change of release
  std::vector<FileEdit> edits;  // those of all three that an apply makes
  std::optional<Downloads> downloads;
  std::vector<Text> notes;

  // The same for two plans that make the same change.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] bool can_be_applied() const {
    return !edits.empty() || (target.requirements.empty() && !repair.installation.steps.empty());
  }
};

// Throws Error if a flag names no folder or address.
void check_flags(const FixRequest& request);
// Where packages are to come from, by the flags and the user's settings.
void add_requested_sources(PlanInput& input, const FixRequest& request, const fs::path& project);

// An environment that the log does not come from must not be changed on the log's word.
std::optional<Environment> environment_of_log(const Facts& facts, const Target& target);

FixPlan plan_fix(const FixRequest& request, const Evidence& evidence, const Knowledge& knowledge);

}  // namespace cuwhy::inline plan_layer
