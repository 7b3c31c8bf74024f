#pragma once

#include <map>

#include "inspect/binary/extensions.h"
#include "inspect/loader/process.h"

namespace cuwhy::inline inspect_layer {

// The shared objects of an environment, sorted by a look at each one's headers.
class Inventory {
 public:
  explicit Inventory(const Environment& environment);

  std::vector<Extension> torch_extensions;  // of other packages, and linked to torch
  std::vector<Extension> modules;           // what Python imports, and libtorch_python
  Problems damaged;
  std::vector<fs::path> cut_short;  // loadable, but without their last bytes

  // The listed file with this name, from `package` if several have one, or null. It may be absent.
  [[nodiscard]] const Extension* named(const std::string& name,
                                       std::string_view package = {}) const;
  // The package that lists this file, or null.
  [[nodiscard]] const Extension* owner(const fs::path& file) const;

 private:
  void examine(const Extension& extension);

  std::multimap<std::string, Extension> by_name_;
};

}  // namespace cuwhy::inline inspect_layer
