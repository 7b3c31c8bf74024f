#pragma once

#include <array>

#include "inspect/loader/library.h"
#include "inspect/loader/library_cache.h"

namespace cuwhy::inline inspect_layer {

// Why a file was chosen.
enum class Route { Path, Preload, Rpath, LibraryPath, Runpath, Cache, Default, Torch, Package };
constexpr std::array<std::string_view, 9> kRouteNames{
    "path",        "LD_PRELOAD", "RPATH",         "LD_LIBRARY_PATH", "RUNPATH",
    "ld.so.cache", "default",    "torch-preload", "package"};

inline std::string route_name(Route route) {
  return std::string(kRouteNames.at(static_cast<std::size_t>(route)));
}
constexpr bool is_by_variable(Route route) {
  return route == Route::Preload || route == Route::LibraryPath;
}

struct Place {
  fs::path file;
  Route route = Route::Path;
  std::string named_by = {};  // the library whose RPATH or RUNPATH leads here
};

// Where glibc's loader looks for a library, given this shell and the system that Python uses.
class LibrarySearch {
 public:
  // Throws Error unless `executable` is run by glibc's loader.
  explicit LibrarySearch(const Library& executable);

  // In the order tried. `askers` is the library that asks, then the one that loaded that, and so
  // on, with the executable last.
  [[nodiscard]] std::vector<Place> places(const std::string& name,
                                          const std::vector<const Library*>& askers) const;
  [[nodiscard]] const Strings& preloads() const { return preloads_; }

 private:
  [[nodiscard]] std::string expand(std::string path, const Library& owner) const;

  std::string platform_;
  std::string lib_folder_;  // what $LIB stands for
  Strings library_path_;
  Strings preloads_;
  Strings default_folders_;
  LibraryCache cache_;
};

}  // namespace cuwhy::inline inspect_layer
