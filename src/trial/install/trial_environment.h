#pragma once

#include "inspect/environment/environment.h"
#include "plan/steps.h"
#include "trial/install/installer_run.h"
#include "trial/run/rerun.h"

namespace cuwhy::inline trial_layer {

struct TrialPackages {
  std::vector<InstallStep> steps;  // for the trial's installer()
  Strings replaced;    // the user's packages that the steps choose anew; others stay if they can
  std::string module;  // the one whose import shows that a job ran them, as in "torch"
};

// A throwaway environment that lays some packages over the user's. Every other package is read from
// the user's environment, so private, editable and conda's packages are all there.
class TrialEnvironment {
 public:
  // `installer` is the user's. `workshop` takes the environment, and downloads that outlast it.
  TrialEnvironment(const Environment& own, Installer installer, fs::path workshop);
  TrialEnvironment(const TrialEnvironment&) = delete;
  TrialEnvironment& operator=(const TrialEnvironment&) = delete;
  ~TrialEnvironment();

  // The user's, with its indexes, aimed at this environment.
  [[nodiscard]] const Installer& installer() const { return installer_; }
  // Makes the environment. Gives the last step that ran.
  InstallerRun install(const TrialPackages& packages, const ShowLine& show);
  [[nodiscard]] std::vector<Package> packages() const;

  // A job's command and surroundings in here.
  [[nodiscard]] Strings command(Strings words) const;
  [[nodiscard]] Change change() const;
  // Whether the module was imported from here since the last call.
  bool take_import_mark();

 private:
  [[nodiscard]] Command installer_command(Strings arguments) const;
  [[nodiscard]] Strings creation() const;
  void lend_pip() const;
  [[nodiscard]] Paths add_stand_ins(const Strings& replaced) const;
  void connect_to_users_environment() const;
  void mark_imports(const std::string& module);

  const Environment* own_;
  Installer installer_;
  fs::path workshop_;
  fs::path prefix_;
  fs::path site_;
  Paths marks_;
};

// Whether a trial installs with uv, which is faster than pip.
bool trials_use_uv(const Installer& users);

}  // namespace cuwhy::inline trial_layer
