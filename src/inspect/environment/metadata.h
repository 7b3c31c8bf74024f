#pragma once

#include <cstdint>
#include <functional>

#include "base/strings.h"
#include "inspect/environment/environment.h"
#include "inspect/requirements/marker.h"
#include "inspect/requirements/requirements_file.h"

// What an installed package says of itself, in its dist-info and its version.py.
namespace cuwhy::inline inspect_layer {

// The Requires-Dist lines that apply there, to the package alone or with one of `extras`.
std::vector<Pin> dependencies_of(const Package& package, Platform platform,
                                 const Strings& extras = {});
Platform platform_of(const Environment& environment);

// torch's is about 1 MB.
constexpr std::size_t kLargestRecord = std::size_t{64} << 20U;

struct RecordedFile {
  std::string path;  // relative to the site
  std::uintmax_t size = 0;
};
using PathTest = std::function<bool(std::string_view)>;
// From a RECORD or an installed-files.txt. Only the rows that hold `mark` are looked at.
std::vector<RecordedFile> listed_files(std::string_view text, std::string_view mark,
                                       const PathTest& wanted);
std::vector<RecordedFile> recorded_files(const Package& package, const PathTest& wanted);
bool names_shared_object(std::string_view path);

// Conda and system packagers rewrite files after RECORD was made, and choose dependencies anew.
bool installed_from_wheel(const Package& package);

// The string that Python `source` assigns to a top-level `name`; empty for None.
std::string assigned_string(std::string_view source, std::string_view name);

// A library or a compiled module of Windows.
bool names_dll(std::string_view path);

}  // namespace cuwhy::inline inspect_layer
