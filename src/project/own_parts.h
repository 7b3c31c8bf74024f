#pragma once
// The parts of a project that must be installed or built before it runs.

#include "project/declarations.h"
#include "project/imports.h"

namespace cuwhy::inline project_layer {

struct OwnPart {
  enum class Way {
    Editable,  // its code stays where it is
    Copied,
    InPlace,  // only compiled, as by `setup.py build_ext --inplace`
  };
  fs::path folder;
  Way way = Way::Editable;
  bool against_torch = false;
  bool cuda = false;
  bool cython = false;
  Strings modules = {};  // the top-level names that it brings
};

// Those that the project's lines or its README install, and extensions that its scripts reach.
std::vector<OwnPart> own_parts(const fs::path& project, const Declarations& declared,
                               const Imports& imports);

}  // namespace cuwhy::inline project_layer
