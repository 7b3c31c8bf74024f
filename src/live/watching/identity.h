#pragma once

#include <map>

#include "live/sighting.h"

namespace cuwhy::inline live_layer {

// Who a process is in its job.

using Variables = std::map<std::string, std::string>;

std::optional<int> rank_in(const Variables& variables);
// Its role, its rank and where the ranks meet. `stack` has its locals.
void identify(SeenProcess& process, const Variables& variables, const PythonStack& stack);
// A child inherits its parent's rank, and Lightning's first rank is the parent of the others.
void settle_ranks(std::vector<SeenProcess>& processes);
// The lock that those frames wait for. Its holder is left open.
std::optional<AwaitedLock> lock_in(const PythonStack& stack);

}  // namespace cuwhy::inline live_layer
