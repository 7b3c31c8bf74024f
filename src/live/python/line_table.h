#pragma once

#include <cstdint>
#include <string_view>

namespace cuwhy::inline live_layer {

// The line of the instruction that lies `offset` bytes into a code object of Python 3.`minor`, or 0
// if it has none. The formats are those of CPython's lnotab_notes.txt and code_objects.md.
int line_at(int minor, std::string_view table, int first_line, std::int64_t offset);

}  // namespace cuwhy::inline live_layer
