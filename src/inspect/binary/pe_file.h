#pragma once

#include <map>

#include "inspect/binary/elf_file.h"

namespace cuwhy::inline inspect_layer {

bool is_pe(const RandomAccess& file);

// What a file takes from one DLL. A function that is taken by its number is written as "#12".
struct DllImport {
  std::string dll;
  Strings symbols;
};

// A DLL, a .pyd or a program of Windows. Everything here throws CorruptFile on a truncated or
// corrupt one.
class PeFile {
 public:
  // `bytes` must outlive this object.
  explicit PeFile(const RandomAccess& bytes);

  [[nodiscard]] bool is_x64() const { return is_x64_; }
  [[nodiscard]] const std::vector<BinarySection>& sections() const { return sections_; }
  // Those that are loaded with it, and not those that it loads on first use. Only for x64.
  [[nodiscard]] std::vector<DllImport> imports() const;
  [[nodiscard]] bool exports(const std::string& symbol) const;

 private:
  // From an address in the loaded image to the end of its section's bytes, or of a block.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t address) const;
  [[nodiscard]] std::string text_at(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t number_at(std::uint64_t address, unsigned width = 4) const;

  const RandomAccess* bytes_;
  bool is_x64_ = false;
  std::vector<BinarySection> sections_;
  std::vector<std::uint32_t> addresses_;  // of the sections
  std::uint32_t export_table_ = 0;
  std::uint32_t import_table_ = 0;
  mutable std::map<std::uint64_t, std::string> blocks_;
};

}  // namespace cuwhy::inline inspect_layer
