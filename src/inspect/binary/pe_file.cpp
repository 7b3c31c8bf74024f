#include "inspect/binary/pe_file.h"

#include <array>
#include <charconv>

#include "base/messages.h"

namespace cuwhy::inline inspect_layer {

namespace {

// The names and places are those of Microsoft's "PE Format".
constexpr std::uint64_t kHeaderPointer = 0x3C;
constexpr std::uint16_t kMachineX64 = 0x8664;
constexpr std::uint64_t kDirectoryCountPlace = 108;  // in the optional header of PE32+
constexpr std::uint64_t kImportEntrySize = 20;
constexpr std::uint64_t kByNumber = std::uint64_t{1} << 63U;

// Far above what linkers write. They keep a crafted file from costing more than its size.
constexpr std::size_t kMostPeSections = 96;
constexpr std::size_t kLongestPeName = 1 << 16;
constexpr std::uint64_t kPeBlock = 16 << 10;

struct PeHeader {
  std::uint32_t signature;
  std::uint16_t machine;
  std::uint16_t section_count;
  std::array<std::uint32_t, 3> unused;
  std::uint16_t optional_header_size;
  std::uint16_t characteristics;
};

struct PeSection {
  std::array<char, 8> name;
  std::uint32_t loaded_size;
  std::uint32_t address;
  std::uint32_t stored_size;
  std::uint32_t offset;
  std::array<std::uint32_t, 4> unused;
};

}  // namespace

bool is_pe(const RandomAccess& file) {
  if (!file.holds(kHeaderPointer, 4) || file.bytes(0, 2) != "MZ") return false;
  const auto at = file.record<std::uint32_t>(kHeaderPointer);
  return file.holds(at, 4) && file.bytes(at, 4) == std::string_view("PE\0\0", 4);
}

PeFile::PeFile(const RandomAccess& bytes) : bytes_(&bytes) {
  if (bytes.size() == 0) throw CorruptFile(tr("it is empty"));
  if (!is_pe(bytes)) throw CorruptFile(tr("it does not start as a DLL does"));
  const std::uint64_t at = bytes.record<std::uint32_t>(kHeaderPointer);
  const auto header = bytes.record<PeHeader>(at);
  const auto optional = at + sizeof header;
  if (header.section_count > kMostPeSections) throw CorruptFile(tr("its section table is damaged"));
  for (const auto& each :
       bytes.records<PeSection>(optional + header.optional_header_size, header.section_count)) {
    const auto size =
        each.loaded_size == 0 ? each.stored_size : std::min(each.loaded_size, each.stored_size);
    if (!bytes.holds(each.offset, size))
      throw CorruptFile(tr("it is cut short at {0} bytes", std::to_string(bytes.size())));
    const std::string_view name(each.name.data(), each.name.size());
    sections_.push_back({std::string(name.substr(0, name.find('\0'))), each.offset, size});
    addresses_.push_back(each.address);
  }
  is_x64_ = header.machine == kMachineX64;
  if (!is_x64_ || header.optional_header_size < kDirectoryCountPlace + 20) return;
  // The count of directories, and then the address and the size of each.
  const auto words = bytes.records<std::uint32_t>(optional + kDirectoryCountPlace, 4);
  export_table_ = words[0] > 0 ? words[1] : 0;
  import_table_ = words[0] > 1 ? words[3] : 0;
}

std::string_view PeFile::bytes_at(std::uint64_t address) const {
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    const auto inside = address - addresses_[i];
    if (address < addresses_[i] || inside >= sections_[i].size) continue;
    const auto offset = sections_[i].offset + inside;
    const auto start = offset / kPeBlock * kPeBlock;
    auto& block = blocks_[start];
    if (block.empty()) block = bytes_->bytes(start, std::min(kPeBlock, bytes_->size() - start));
    return std::string_view(block).substr(offset - start, sections_[i].size - inside);
  }
  throw CorruptFile(tr("one of its tables lies outside its segments"));
}

std::string PeFile::text_at(std::uint64_t address) const {
  std::string text;
  while (text.size() < kLongestPeName) {
    const auto piece = bytes_at(address + text.size());
    const auto end = piece.find('\0');
    text += piece.substr(0, end);
    if (end != std::string_view::npos) return text;
  }
  throw CorruptFile(tr("a name in its string table has no end"));
}

std::uint64_t PeFile::number_at(std::uint64_t address, unsigned width) const {
  std::uint64_t number = 0;
  for (unsigned i = 0; i < width; ++i)
    number |= std::uint64_t{static_cast<unsigned char>(bytes_at(address + i).front())} << (8 * i);
  return number;
}

std::vector<DllImport> PeFile::imports() const {
  std::vector<DllImport> found;
  std::uint64_t spent = 0;
  const auto paid = [&](std::string name) {
    spent += name.size() + 8;
    if (spent > 2 * bytes_->size()) throw CorruptFile(tr("its table of imports is damaged"));
    return name;
  };
  for (std::uint64_t entry = import_table_; entry != 0 && number_at(entry + 12) != 0;
       entry += kImportEntrySize) {
    found.push_back({paid(text_at(number_at(entry + 12))), {}});
    // Some linkers write only the second table, which the loader then fills with addresses.
    auto slot = number_at(entry) != 0 ? number_at(entry) : number_at(entry + 16);
    for (auto wanted = number_at(slot, 8); wanted != 0; wanted = number_at(slot += 8, 8))
      found.back().symbols.push_back(paid((wanted & kByNumber) != 0
                                              ? "#" + std::to_string(wanted & 0xFFFFU)
                                              : text_at(wanted + 2)));
  }
  return found;
}

// The names are sorted, and the loader too searches them by halves.
bool PeFile::exports(const std::string& symbol) const {
  const std::uint64_t table = export_table_;
  if (table == 0) return false;
  if (symbol.starts_with('#')) {
    std::uint64_t number = 0;
    std::from_chars(symbol.data() + 1, symbol.data() + symbol.size(), number);
    const auto place = number - number_at(table + 16);
    return place < number_at(table + 20) && number_at(number_at(table + 28) + 4 * place) != 0;
  }
  const auto names = number_at(table + 32);
  for (std::uint64_t low = 0, high = number_at(table + 24); low < high;) {
    const auto middle = (low + high) / 2;
    const int order = text_at(number_at(names + 4 * middle)).compare(symbol);
    if (order == 0) return true;
    (order < 0 ? low : high) = order < 0 ? middle + 1 : middle;
  }
  return false;
}

}  // namespace cuwhy::inline inspect_layer
