#pragma once

#include "inspect/machine/machine.h"
#include "platform/path.h"

// The NVIDIA driver's complaints in the kernel log.
namespace cuwhy::inline inspect_layer {

// The latest line of each kind for each GPU, oldest first. Nothing if the log may not be read.
std::optional<std::vector<KernelLine>> read_driver_lines(const fs::path& root);

struct KernelEvent {
  enum class Kind { Other, Lost, Memory, Power };
  Kind kind = Kind::Other;
  std::string address;  // empty if the line names no GPU
  std::string name;     // such as "Xid 79"
  bool operator==(const KernelEvent&) const = default;
};
std::optional<KernelEvent> parse_kernel_event(std::string_view line);

}  // namespace cuwhy::inline inspect_layer
