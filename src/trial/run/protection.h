#pragma once

#include "base/messages.h"
#include "base/strings.h"
#include "platform/output_file.h"
#include "platform/overlay.h"
#include "platform/process.h"

// What keeps a rerun from changing the user's files: an overlay where one is allowed, and elsewhere
// copies of what the job's Python changes, which are put back.
namespace cuwhy::inline trial_layer {

struct Protection {
  OverlayPlan overlay;
  Paths shared;  // the user lets reruns write there
};

// Finds out what this machine allows.
Protection protection_for(const Strings& command);
// What is safe and what is not, for the question before a rerun.
Text protection_in_words(const Protection& protection);

// The protection of one rerun.
class ScratchLayer {
 public:
  // `hooks` is the folder of the rerun's sitecustomize. Writes to `shared` last. Throws Error.
  ScratchLayer(const Protection& protection, fs::path hooks, const Paths& shared);

  // The command as it runs under this protection.
  [[nodiscard]] Command around(const Command& command) const;
  // A command that discards it, once the job's processes are gone.
  [[nodiscard]] Strings discarding() const;
  // Discards it, and throws Error if it could not be entered or a file could not be put back.
  void finish() const;
  // Whether this error, as a job words it, is one that an overlay causes.
  [[nodiscard]] bool explains(std::string_view error) const;

 private:
  const OverlayPlan* overlay_;
  fs::path hooks_;
  Paths shared_;
  fs::path kept_;
  fs::path layer_;
};

}  // namespace cuwhy::inline trial_layer
