#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "platform/random_access.h"

namespace cuwhy::inline inspect_layer {

// A sound ELF file, but not a 64-bit little-endian one.
class ForeignElf : public Error {
 public:
  using Error::Error;
};

// A range of bytes that lies within its file.
struct FileExtent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct BinarySection {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

bool is_elf(const RandomAccess& file);

// The headers of an ELF file. Everything here throws CorruptFile on a truncated or corrupt one.
class ElfFile {
 public:
  // `bytes` must outlive this object. Checks what the loader needs, which leaves out sections.
  explicit ElfFile(const RandomAccess& bytes);

  [[nodiscard]] const RandomAccess& bytes() const { return *bytes_; }
  [[nodiscard]] std::uint16_t machine() const { return header_.e_machine; }

  [[nodiscard]] const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  // Whether the file ends before its section table does. Such a library still loads.
  [[nodiscard]] bool lacks_tail() const {
    return !bytes_->holds(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
  }
  // The sections that have bytes in the file. Each call reads the section table.
  [[nodiscard]] std::vector<BinarySection> sections() const;
  [[nodiscard]] std::optional<BinarySection> section(std::string_view name) const;

  // The path of the loader that an executable asks for; empty if there is none.
  [[nodiscard]] std::string interpreter() const;
  // The value of the dynamic entry with this DT_ tag.
  [[nodiscard]] std::optional<std::uint64_t> dynamic_value(std::int64_t tag) const;
  // The strings of the dynamic entries with this tag, such as DT_NEEDED, in order.
  [[nodiscard]] Strings dynamic_strings(std::int64_t tag) const;
  // That of the first alone.
  [[nodiscard]] std::optional<std::string> dynamic_string(std::int64_t tag) const;
  [[nodiscard]] FileExtent dynamic_string_table() const;
  // From a virtual address to the end of the segment that holds it.
  [[nodiscard]] FileExtent extent_at(std::uint64_t address) const;

 private:
  void read_segments();
  [[nodiscard]] std::string string_in(FileExtent table, std::uint64_t index) const;

  const RandomAccess* bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Dyn> dynamic_;
};

}  // namespace cuwhy::inline inspect_layer
