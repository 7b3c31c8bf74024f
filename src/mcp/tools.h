#pragma once

#include <optional>

#include "base/json_text.h"
#include "base/text.h"

namespace cuwhy::inline mcp_layer {

// As `tools/list` gives them.
Json describe_tools();

// The result of `tools/call`, in which a failure is marked. Nothing if there is no such tool.
std::optional<Json> call_tool(const std::string& name, const Json& arguments, Language language);

}  // namespace cuwhy::inline mcp_layer
