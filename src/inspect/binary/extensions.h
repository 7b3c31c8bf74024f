#pragma once

#include <string>
#include <vector>

#include "base/strings.h"
#include "inspect/environment/environment.h"
#include "platform/path.h"

namespace cuwhy::inline inspect_layer {

// A shared object that an installed package brought: a Python module, or a library for one.
struct Extension {
  fs::path file;
  std::string package;  // as Package::name
  std::string version;
};

// Every file named *.so or *.so.N (on Windows, *.dll or *.pyd) that an installed package lists,
// torch's and NVIDIA's included, in the order of the packages. None is opened, so a listed file may
// be absent or not ELF. Of two installs of one package in different sites, only the one that
// imports find is listed.
std::vector<Extension> find_extensions(const Environment& environment);

// Files whose paths differ only in numbers, as libbitsandbytes_cuda118.so and _cuda124.so do, are
// variants of one library, of which the package loads one. They share this key.
inline std::string variant_key(std::string path) {
  std::erase_if(path, is_digit);
  return path;
}

}  // namespace cuwhy::inline inspect_layer
