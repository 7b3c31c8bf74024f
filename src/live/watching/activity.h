#pragma once

#include <functional>
#include <span>

#include "live/sighting.h"

namespace cuwhy::inline live_layer {

// One thread at one moment.
struct Moment {
  std::span<const PythonFrame> frames;
  bool asleep = false;
  Wait wait;
  std::string awaited = {};  // what the descriptor of the wait leads to
};

using SourceLine = std::function<std::string(const PythonFrame&)>;

// What it is doing, and where. The counts are left at 0.
Spot spot_of(const Moment& moment, const SourceLine& source);

// Without the frames that a forked child has inherited.
std::span<const PythonFrame> own_frames(const PythonStack& stack);
bool is_users_frame(const PythonFrame& frame);
// An empty `function` stands for any.
const PythonFrame* find_frame(std::span<const PythonFrame> frames, std::string_view file,
                              std::string_view function = {});

}  // namespace cuwhy::inline live_layer
