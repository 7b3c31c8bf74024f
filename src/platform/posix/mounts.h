#pragma once

#include <string>
#include <vector>

#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// Where files can be written, in pieces that hold no other mount, since an overlay cannot span one.
// The kernel's own trees are left out, and so are /dev/shm and /run, where processes meet.
struct WritableTrees {
  Paths whole;
  Paths split;  // a mount lies below each, so its subfolders are listed instead
};
WritableTrees writable_trees();

// The sockets that processes have bound to a path.
Paths bound_sockets();

}  // namespace cuwhy::inline platform_layer
