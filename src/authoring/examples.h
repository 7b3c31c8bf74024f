#pragma once

#include "authoring/sources.h"

namespace cuwhy {

struct Replay {
  Strings problems;  // the examples that did not get their answer
  Strings untested;  // the patterns that no example matches
};

Replay replay_examples(const Sources& sources);

}  // namespace cuwhy
