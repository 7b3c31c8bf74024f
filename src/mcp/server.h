#pragma once

#include <string>

#include "base/text.h"

namespace cuwhy::inline mcp_layer {

// Speaks the Model Context Protocol on standard input and output, until the input ends.
void serve_mcp(const std::string& version, Language language);

}  // namespace cuwhy::inline mcp_layer
