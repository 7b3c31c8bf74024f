#pragma once

#include "facts/facts.h"
#include "log/ending.h"

namespace cuwhy::inline log_layer {

// The user's own line, the package that failed, and the `frame` signatures. Outermost frame first.
void add_frame_facts(Facts& facts, const std::string& source, std::vector<Frame> frames,
                     Matcher& matcher);

// As opposed to a file of Python's, or of an installed package.
bool is_users_file(std::string_view path);

}  // namespace cuwhy::inline log_layer
