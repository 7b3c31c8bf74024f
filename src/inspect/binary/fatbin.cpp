#include "inspect/binary/fatbin.h"

#include <array>

#include "inspect/binary/elf_file.h"
#include "inspect/binary/pe_file.h"

namespace cuwhy::inline inspect_layer {
namespace {

// NVIDIA does not document these layouts. They agree with cuobjdump from CUDA 10 to 13.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint64_t unused_16;
  std::uint16_t format_minor;
  std::uint16_t format_major;
  std::uint32_t architecture;
  std::uint64_t unused_32;
  std::uint64_t flags;
  std::uint64_t unused_48;
  std::uint64_t unpacked_size;  // 0 unless the payload is compressed
};

constexpr std::uint32_t kMagic = 0xBA55ED50;
constexpr std::uint16_t kPtx = 1;
constexpr std::uint16_t kMachineCode = 2;
constexpr std::uint64_t kExactSuffix = 0x100000;
constexpr std::uint64_t kFamilySuffix = 0x200000;
constexpr std::uint64_t kMostPadding = 65536;
// Machine code with no kernel takes 700 to 2,300 bytes, and with one at least 1,700 or so.
constexpr std::uint64_t kLargestStub = 2560;
constexpr std::uint64_t kSmallestKernel = 1700;

[[noreturn]] void damaged(std::uint64_t offset) {
  throw CorruptFile(tr("its CUDA code is damaged at byte {0}", std::to_string(offset)));
}

bool is_bare_fatbin(const RandomAccess& file) {
  return file.holds(0, sizeof kMagic) && file.record<std::uint32_t>(0) == kMagic;
}

// Machine code is an ELF file with a section .text.NAME for each kernel.
bool lacks_kernels(const RandomAccess& file, const EntryHeader& entry, std::uint64_t payload) {
  if (entry.unpacked_size != 0) return entry.unpacked_size < kSmallestKernel;
  if (entry.size > kLargestStub) return false;
  const auto bytes = file.bytes(payload, entry.size);
  return bytes.starts_with(ELFMAG) && contains(bytes, ".shstrtab") && !contains(bytes, ".text.");
}

Code code_of(const EntryHeader& entry) {
  Code code{entry.kind == kPtx, version(entry.architecture / 10, entry.architecture % 10)};
  if ((entry.flags & kFamilySuffix) != 0) code.suffix = 'f';
  if ((entry.flags & kExactSuffix) != 0) code.suffix = 'a';
  return code;
}

void add_fatbin(const RandomAccess& file, std::uint64_t at, std::uint64_t end, Kernels& kernels) {
  Codes codes;
  bool has_machine_code = false;
  bool has_kernels = false;
  while (at < end) {
    if (end - at < sizeof(EntryHeader)) damaged(at);
    const auto entry = file.record<EntryHeader>(at);
    if (entry.header_size < sizeof entry || entry.header_size > end - at) damaged(at);
    const auto payload = at + entry.header_size;
    if (entry.size > end - payload) damaged(at);
    // Other kinds, such as the input of link-time optimisation, do not run.
    if (entry.kind == kPtx || entry.kind == kMachineCode) {
      if (entry.architecture < 10 || entry.architecture > 999) damaged(at);
      codes.insert(code_of(entry));
    }
    if (entry.kind == kPtx) {
      kernels.ptx_version =
          std::max(kernels.ptx_version, version(entry.format_major, entry.format_minor));
    } else if (entry.kind == kMachineCode) {
      has_machine_code = true;
      has_kernels = has_kernels || !lacks_kernels(file, entry, payload);
    }
    at = payload + entry.size;
  }
  if (codes.empty() || (has_machine_code && !has_kernels)) return;
  if (kernels.fatbins.empty()) kernels.first = codes;
  ++kernels.fatbins[codes];
}

// Linkers fill the space between aligned fatbins with zeros.
std::uint64_t skip_padding(const RandomAccess& file, std::uint64_t start, std::uint64_t end) {
  for (auto at = start; at < end; at += 256) {
    if (at - start > kMostPadding) damaged(start);
    const auto bytes = file.bytes(at, std::min<std::uint64_t>(256, end - at));
    if (const auto used = bytes.find_first_not_of('\0'); used != std::string::npos)
      return at + used;
  }
  return end;
}

Kernels read_section(const RandomAccess& file, const BinarySection& section) {
  Kernels kernels;
  const auto end = section.offset + section.size;
  for (auto at = skip_padding(file, section.offset, end); at < end;) {
    if (end - at < sizeof(FatbinHeader)) damaged(at);
    const auto header = file.record<FatbinHeader>(at);
    if (header.magic != kMagic || header.header_size < sizeof header ||
        header.header_size > end - at || header.size > end - at - header.header_size) {
      damaged(at);
    }
    at += header.header_size;
    add_fatbin(file, at, at + header.size, kernels);
    at = skip_padding(file, at + header.size, end);
  }
  return kernels;
}

Kernels read_sections(const RandomAccess& file, std::vector<BinarySection> sections) {
  // Windows cuts section names to eight characters.
  const auto named = [&](std::string_view name) {
    return std::ranges::find_if(sections, [&](const BinarySection& section) {
      return section.name == name || section.name == name.substr(0, 8);
    });
  };
  const auto linked = named(".nv_fatbin");
  const auto separate = named("__nv_relfatbin");
  auto objects = separate != sections.end() ? read_section(file, *separate) : Kernels{};
  if (linked == sections.end()) return objects;
  auto kernels = read_section(file, *linked);
  const auto total = objects.count();
  for (const auto& [code, count] : objects.tally()) {
    if (code.ptx && count == total) kernels.relinkable.insert(code);
  }
  if (kernels.ptx_version.length == 0) kernels.ptx_version = objects.ptx_version;
  return kernels;
}

}  // namespace

std::string Code::name() const {
  const auto plain = (ptx ? "compute_" : "sm_") + packed(capability);
  return suffix != 0 ? plain + suffix : plain;
}

Strings names_of(const Codes& codes) { return mapped(codes, &Code::name); }

std::size_t Kernels::count() const {
  std::size_t total = 0;
  for (const auto& [codes, count] : fatbins) total += count;
  return total;
}

std::map<Code, std::size_t> Kernels::tally() const {
  std::map<Code, std::size_t> counts;
  for (const auto& [codes, count] : fatbins) {
    for (const auto& code : codes) counts[code] += count;
  }
  return counts;
}

bool is_binary(const RandomAccess& file) {
  return is_elf(file) || is_pe(file) || is_bare_fatbin(file);
}

Kernels read_kernels(const RandomAccess& file) {
  if (is_bare_fatbin(file)) return read_section(file, {"", 0, file.size()});
  return read_sections(file, is_pe(file) ? PeFile(file).sections() : ElfFile(file).sections());
}

}  // namespace cuwhy::inline inspect_layer
