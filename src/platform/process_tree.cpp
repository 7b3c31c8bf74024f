#include "platform/process_tree.h"

#include <map>
#include <utility>

#include "base/strings.h"

namespace cuwhy::inline platform_layer {
std::vector<ProcessInfo> descendants_of(int ancestor, const std::vector<ProcessInfo>& processes) {
  std::map<int, std::vector<ProcessInfo>> children;
  for (const auto& process : processes) children[process.parent].push_back(process);
  auto found = std::move(children[ancestor]);
  for (std::size_t i = 0; i < found.size(); ++i)
    append(found, std::exchange(children[found[i].pid], {}));
  return found;
}

}  // namespace cuwhy::inline platform_layer
