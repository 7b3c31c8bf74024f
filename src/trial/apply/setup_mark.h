#pragma once
// The file by which an environment is known as one that `setup` made. docs/setup.md gives its
// format.

#include <optional>
#include <string>

#include "platform/path.h"

namespace cuwhy::inline trial_layer {

constexpr const char* kMarkName = "cuwhy-setup.json";

struct SetupMark {
  std::string series;  // of its undo records
  std::string target;  // what it was planned for
  std::string summary;
  bool finished = false;
  bool works = false;
  std::string pins = {};     // digests of what the project asked for,
  std::string command = {};  // and of the command that was tried
};

// Throws Error if there is one that cannot be read.
std::optional<SetupMark> mark_of(const fs::path& environment);
void write_mark(const fs::path& environment, const SetupMark& mark);

}  // namespace cuwhy::inline trial_layer
