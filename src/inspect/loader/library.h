#pragma once

#include <memory>

#include "inspect/binary/elf_symbols.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {

// A shared object or an executable, with all that the loader reads of it.
struct Library {
  // Throws CorruptFile, ForeignElf, or Error if the file cannot be opened.
  explicit Library(const fs::path& file)
      : path(file),
        real(files::real(file)),
        bytes(open_random_access(file)),
        elf(*bytes),
        symbols(elf),
        soname(elf.dynamic_string(DT_SONAME).value_or("")),
        needed(elf.dynamic_strings(DT_NEEDED)),
        runpath(elf.dynamic_string(DT_RUNPATH)) {
    if (!runpath) rpath = elf.dynamic_string(DT_RPATH).value_or("");
  }

  fs::path path;  // as it was opened, which is what $ORIGIN means
  fs::path real;  // with every link followed
  std::unique_ptr<RandomAccess> bytes;
  ElfFile elf;
  ElfSymbols symbols;
  std::string soname;
  Strings needed;
  std::string rpath;  // empty if there is a runpath, which cancels it
  std::optional<std::string> runpath;

  [[nodiscard]] std::string name() const { return path.filename(); }
};

}  // namespace cuwhy::inline inspect_layer
