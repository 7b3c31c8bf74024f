#pragma once
// What a project says that it needs, wherever it says so. Nothing of it is run.

#include "inspect/requirements/requirements_file.h"
#include "platform/path.h"

namespace cuwhy::inline project_layer {

// The pins of one file, or of one kind of statement.
struct Declaration {
  enum class Force {
    Asserted,   // the code checks the version
    Required,   // a requirements file or setup.py
    Installed,  // an install line of a README or Dockerfile, or a further requirements file
    Mentioned,  // in a sentence
  };
  Force force = Force::Required;
  std::vector<Pin> pins = {};
  std::vector<Index> indexes = {};
};

struct Declarations {
  std::vector<Declaration> parts;  // the most binding first
  std::string instructions;        // the text of the README and its like
  bool installs_itself = false;    // those say `pip install -e .`, or the like
  Strings named_files;             // by their `pip install -r`
  std::vector<Text> gaps;

  // The lines about a package that `applies` to: those of the first part that gives it a version,
  // else those of the first that names it.
  [[nodiscard]] std::vector<Pin> pins_of(const std::string& package,
                                         const std::function<bool(const Pin&)>& applies) const;
  // Whether the project has the package installed, and does not merely speak of it.
  [[nodiscard]] bool asks_for(const std::string& package) const;
  // The part that installs torch, for judging as a file of its own.
  [[nodiscard]] std::optional<RequirementsFile> installing_torch() const;
};

// A requirements file, or for a folder the lines that install torch. Throws Error.
RequirementsFile requirements_at(const std::string& path);

// Origins are relative to `project` if that is. A file that cannot be read becomes a gap.
Declarations read_declarations(const fs::path& project);

// For a project's folder, the file that says which torch it needs. Any other path stays as it is,
// and so does a folder whose pins stand in setup.py, a README or a Dockerfile.
std::string requirements_file_in(const std::string& path);

}  // namespace cuwhy::inline project_layer
