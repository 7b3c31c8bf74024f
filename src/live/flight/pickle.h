#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace cuwhy::inline live_layer {

// The plain data of a pickle, as torch's C++ writes it. Nothing in it is called, so any opcode that
// would is refused. Throws Error.
nlohmann::json unpickle(std::string_view bytes);

}  // namespace cuwhy::inline live_layer
