#pragma once

#include <map>

#include "base/strings.h"
#include "inspect/environment/environment.h"

namespace cuwhy::inline releases_layer {

// Where the environment's installer would look, and what it could install.
struct IndexSettings {
  fs::path python;     // it makes the requests
  Strings indexes;     // addresses, which may hold passwords
  Strings link_pages;  // folders or pages that list files
  std::string certificates;
  Version series;  // of that Python
  std::string processor;
  Version glibc;
};

// From the variables and files of pip, or of uv. A `wheel_folder` takes the place of them all.
IndexSettings index_settings(const Environment& environment, const fs::path& project,
                             const std::string& wheel_folder);

// For an environment that is yet to be made: uv's if the user has given it an index, else pip's.
IndexSettings users_index_settings(const fs::path& python, const std::string& wheel_folder);

// uv and pip read none of each other's settings, so these pass them on.
std::map<std::string, std::string> variables_for_uv(const IndexSettings& settings);

}  // namespace cuwhy::inline releases_layer
