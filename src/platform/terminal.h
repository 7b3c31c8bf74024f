#pragma once

#include <chrono>
#include <optional>

#include "base/text.h"

namespace cuwhy::inline platform_layer {

// Call it first. On Windows it makes the console take UTF-8 and colours, until cuwhy ends.
void prepare_terminal();

bool is_terminal(int stream);
inline bool input_is_terminal() { return is_terminal(0); }
// The stream is a terminal, and neither NO_COLOR nor TERM=dumb objects.
bool output_takes_colour();
bool errors_take_colour();
// By the locale's variables, or else as the system is set.
Language locale_language();
Language system_language();

// What the user pastes, up to Ctrl-D. Unlike the terminal's own line mode, it keeps long lines
// whole.
std::string read_paste();

// Input and standard error are a terminal, and cuwhy is in its foreground.
bool can_ask();
// What was typed for the job is no answer to a question that had not been asked.
void drop_typed_input();
// Empty if none comes in time.
std::string typed_line(std::optional<std::chrono::seconds> patience);

// Asks on standard error, and reads a line. No answer in time is a no.
bool user_agrees(const std::string& question, std::optional<std::chrono::seconds> patience = {});

}  // namespace cuwhy::inline platform_layer
