#pragma once

#include "platform/files.h"

// A view of the file systems in which every write goes to a temporary folder. A process keeps its
// user, its groups, its devices and its network in there.
namespace cuwhy::inline platform_layer {

struct OverlayPlan {
  fs::path store;  // where the written files can go; empty if there can be no overlay
  Paths covered;
  Paths uncovered;   // folders that can be written to, and lie outside
  Paths approaches;  // others' folders on the way to the user's, which the kernel will not copy
};

// Tries it out in a helper. `shared` are left as they are, and `named` are folders
// that the job is likely to write to.
OverlayPlan plan_overlay(const Paths& shared, const Paths& named);

// For a process with one thread. Writes go to the empty folder `layer`, but for those to
// `shared`. Gives the folders that are now covered. Throws Error.
Paths enter_overlay(const OverlayPlan& plan, const fs::path& layer, Paths shared);

// In an overlay, shows `file` in the place of `other`. Throws Error.
void show_instead(const fs::path& file, const fs::path& other);

// Also removes folders whose mode forbids it, as an overlay leaves them.
void remove_layer(const fs::path& layer);

}  // namespace cuwhy::inline platform_layer
