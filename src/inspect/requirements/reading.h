#pragma once

#include <set>

#include "inspect/requirements/package_name.h"
#include "inspect/requirements/requirements_file.h"
#include "platform/path.h"

// What the readers of the formats share.
namespace cuwhy::inline inspect_layer {

// The state of reading one file and its includes, with the limits on both.
class Reading {
 public:
  explicit Reading(const OpenFile& open) : open_(open) {}

  // As UTF-8 with "\n" line ends. Empty for a file that was loaded before.
  std::string load(const std::string& path);
  // Reads the pip file that the line `from` names.
  void include(const std::string& name, const Origin& from, bool constraints);
  // Counts the entry against the limits, and hides any password in it.
  Origin origin(const std::string& path, std::size_t line, std::string_view text);
  // Notes a line that is not understood, or refuses it if it is about torch.
  void skip(const Origin& origin);

  RequirementsFile file;

 private:
  const OpenFile& open_;
  std::set<fs::path> loaded_;
  std::vector<fs::path> open_files_;  // the chain of includes
  std::size_t bytes_ = 0;
  std::size_t entries_ = 0;
  std::size_t entry_bytes_ = 0;
};

std::string without_credentials(std::string_view text);

// A PEP 508 requirement, or the address of a wheel.
std::optional<Pin> parse_pip_pin(std::string_view text, const Origin& origin);
void read_pip_line(Reading& reading, std::string_view line, const Origin& origin, bool constraint);
void read_pip_file(Reading& reading, const std::string& path, const std::string& text,
                   bool constraints);

// A match specification, or the address of a conda package.
std::optional<Pin> parse_conda_pin(std::string_view text, const Origin& origin);
// Whether a text file is for `conda create --file`, whatever its name.
bool is_conda_list(const std::string& text);
void read_conda_list(Reading& reading, const std::string& path, const std::string& text);

void read_environment_yml(Reading& reading, const std::string& path, const std::string& text);
void read_pyproject(Reading& reading, const std::string& path, const std::string& text);

}  // namespace cuwhy::inline inspect_layer
