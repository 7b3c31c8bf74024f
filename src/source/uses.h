#pragma once

#include "knowledge/tables.h"
#include "platform/path.h"

namespace cuwhy::inline source_layer {

// Puts `text` in place of the bytes from `begin` up to `end`.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
  auto operator<=>(const Splice&) const = default;
};

// A place that relies on what has changed.
struct Use {
  const ApiChange* change = nullptr;
  std::size_t line = 0;
  std::vector<Splice> repair;  // empty where it takes a person
};

struct SourceFile {
  fs::path path;
  std::string name;  // relative to the project
  std::string bytes;
  std::vector<Use> uses = {};
};

struct Project {
  std::vector<SourceFile> python;
  std::vector<SourceFile> cxx;
  std::vector<Text> gaps;
};

// Leaves out hidden folders, environments, build output and links.
Project read_project(const fs::path& folder);

using Changes = std::vector<const ApiChange*>;
void find_python_uses(Project& project, const Changes& changes, const fs::path& python);
void find_cxx_uses(Project& project, const Changes& changes);

}  // namespace cuwhy::inline source_layer
