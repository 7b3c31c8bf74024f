#pragma once

#include "evidence/record.h"
#include "platform/descriptor.h"
#include "trial/bisect/plan.h"

namespace cuwhy::inline trial_layer::bisect {

// The words of docs/bisect.md, two of which differ from those of a run.
constexpr auto kResultNames = [] {
  auto names = kTrialOutcomeNames;
  names[static_cast<int>(TrialOutcome::Passed)] = "works";
  names[static_cast<int>(TrialOutcome::NotRun)] = "bypassed";
  return names;
}();

// What came of one build of torch.
struct Attempt {
  std::string torch;
  std::string cuda;
  TrialOutcome result = TrialOutcome::Unbuilt;
  std::string detail = {};  // the job's error, or the installer's
  int runs = 0;
  double seconds = 0;
  std::string log = {};
};

// The job's failure in the user's own environment.
struct Baseline {
  int status = 0;
  double seconds = 0;
  std::size_t progress = 0;  // lines and redrawn bars
  std::string log;
};

// What outlasts an interruption, for one command in one folder and environment. docs/bisect.md
// gives the format.
class Journal {
 public:
  // Takes the lock, and reads what an earlier search left unless the job has changed since.
  // Throws Error if that search is still running.
  explicit Journal(const Plan& plan);

  std::optional<Baseline> baseline;
  std::vector<Attempt> attempts;

  [[nodiscard]] const Attempt* attempt_at(const TorchBuild& build) const;
  void save() const;
  // Removes the logs of an earlier search, and the environments of all that were killed.
  void sweep() const;
  // The search is over, and only its logs stay.
  void close() const;

  [[nodiscard]] fs::path logs() const { return folder_ / "logs"; }
  // For environments and downloads.
  [[nodiscard]] const fs::path& workshop() const { return workshop_; }

 private:
  void load();

  const Plan* plan_;
  std::string fingerprint_;
  fs::path folder_;
  fs::path workshop_;
  Descriptor lock_;
};

}  // namespace cuwhy::inline trial_layer::bisect
