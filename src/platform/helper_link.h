// What helper.cpp needs of each system.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "platform/descriptor.h"

namespace cuwhy::inline platform_layer {

// Two ends, each of which reads what the other writes. The second is the child's. Throws Error.
std::pair<Descriptor, Descriptor> make_link();
std::string name_for_child(const Descriptor& end);
Descriptor link_from_parent(const std::string& name);

// What cannot be sent is dropped.
void send_on_link(int end, std::string_view bytes);
// Nothing if the other end is silent for `patience`, and no bytes if it is closed.
std::optional<std::string> receive_on_link(int end,
                                           std::optional<std::chrono::milliseconds> patience);

std::string program_of_helpers();
void become_helper(const std::string& name);
[[noreturn]] void end_helper(int status);
std::string wait_status_in_words(int status);

}  // namespace cuwhy::inline platform_layer
