#pragma once

#include "inspect/environment/environment.h"
#include "source/source_scan.h"
#include "trial/apply/running.h"

// How to go back. It is saved before anything changes; docs/fix.md gives the format.
namespace cuwhy::inline trial_layer {

struct SavedPackage {
  std::string name;
  std::string version;  // for conda, with its build
  std::string site;     // empty for conda's
  std::string source;   // the address that it came from, unless that was an index
  bool editable = false;
  std::uint64_t files = 0;  // a digest of its RECORD, or 0
  bool operator==(const SavedPackage&) const = default;
};
using SavedPackages = std::vector<SavedPackage>;

struct UndoRecord {
  fs::path file;  // where it is kept
  std::string time;
  std::string state;  // "started", "applied", "failed" or "interrupted"
  std::string project;
  std::string environment;  // empty if only files were edited
  std::string created;      // a new environment beside it
  Installer installer;
  Strings sources;  // options by which the installer finds the earlier builds
  SavedPackages before;
  std::optional<SavedPackages> after;  // unknown if cuwhy was killed
  std::vector<FileEdit> files;
  PlannedWheels planned;            // what the dry run said that it would install
  std::string kept;                 // the folder of the replaced packages' files
  std::vector<std::uint64_t> made;  // the sorted stamps of the files in `created`
  Strings new_files;                // and folders, in the project; their stamps are in `made` too
  std::string series;               // shared by the repairs of one loop, which are undone together
};

SavedPackages packages_of(const Environment& environment);
// Those of `some` that `others` lacks.
SavedPackages missing_from(const SavedPackages& others, SavedPackages some);
// "torch 1.13.1 -> 2.0.1, added sympy 1.12"; empty if they are the same.
Text describe_change(const SavedPackages& before, const SavedPackages& after);

// A file, or the files below a folder, by a digest of path, size and time. Python's caches are left
// out.
std::map<std::uint64_t, std::string> stamps_in(const fs::path& folder);

// Gives the record its file, the first time. Throws Error.
void save(UndoRecord& record);
// Removes it, with the files that were kept for it.
void discard(const UndoRecord& record);
// Names sort by time.
std::string new_record_name();
// The latest first.
std::vector<UndoRecord> records_of_series(const std::string& series);
// A second edit of a file joins the first.
void add_edit(UndoRecord& record, const FileEdit& edit);

// Makes one record of those of a `setup`: its environment goes as a whole, so only edits count.
UndoRecord fold_setup(const std::string& series);

// The latest for that environment; if none is named, for the project or the active environment.
std::optional<UndoRecord> latest_record(const std::string& named_environment,
                                        const std::string& active_environment,
                                        const std::string& project);

}  // namespace cuwhy::inline trial_layer
