#pragma once

#include "facts/facts.h"
#include "knowledge/tables.h"
#include "platform/path.h"

// What a project's own code needs in order to run on another release. None of it is ever run.
namespace cuwhy::inline source_layer {

// An unknown start stands for the oldest release; with no end, the package is not looked for.
struct VersionJump {
  std::optional<Version> torch_from = {};
  std::optional<Version> torch_to = {};
  std::optional<Version> numpy_from = {};
  std::optional<Version> numpy_to = {};
  bool leaves_conda = false;
};

struct SourceFinding {
  std::string id;
  std::string file;  // relative to the project
  std::size_t line = 0;
  std::string code;
  Text text;
  bool patched = false;
};

// Whole contents, as bytes. Only files in UTF-8 are patched.
struct FileEdit {
  fs::path file;
  std::string before;
  std::string after;
};

struct SourceScan {
  std::vector<SourceFinding> findings;
  std::vector<FileEdit> edits;
  std::vector<Text> gaps;
};

// `python` parses the Python files. Throws Error if `folder` is none.
SourceScan scan_project(const fs::path& python, const fs::path& folder, const VersionJump& jump,
                        const Tables& tables);

// The mechanical repair of a logged failure, if its cause has one.
SourceScan repair_failure(const fs::path& python, const fs::path& folder, const Facts& facts,
                          const std::string& cause, const Tables& tables);

// Takes the name that the job did not find from `drift.home`, wherever the project uses it.
SourceScan follow_moved_name(const fs::path& python, const fs::path& folder, const Facts& facts);

// For `patch -p1` in `base`.
std::string unified_diff(const FileEdit& edit, const fs::path& base);

}  // namespace cuwhy::inline source_layer
