#include "inspect/machine/kernel_log.h"

#include <cstdlib>

#include "base/regex.h"
#include "inspect/machine/probe.h"
#include "platform/host.h"

namespace cuwhy::inline inspect_layer {
namespace {

using Kind = KernelEvent::Kind;

constexpr std::size_t kLinesKept = 64;
constexpr std::size_t kLongestLine = 300;

// The same numbers as the signatures of knowledge/causes/hardware; a test holds the two together.
// The rest, such as 13, 31 and 43, are a program's own fault or say nothing about the next job.
Kind kind_of_xid(int xid, std::string_view line) {
  if (has(std::array{62, 79, 119, 120}, xid)) return Kind::Lost;
  if (has(std::array{48, 64, 74, 94, 95, 140, 171, 172}, xid)) return Kind::Memory;
  if (xid >= 144 && xid <= 150 && contains(line, " Fatal")) return Kind::Memory;
  return xid == 54 ? Kind::Power : Kind::Other;
}

// A record is "priority,sequence,microseconds,flags;text".
KernelLine parse_record(std::string_view record, double uptime) {
  static const Regex header(R"(^\d+,\d+,(\d{1,18}),[^;]*;)");
  const auto parts = header.search(record);
  if (!parts) return {clip(record, kLongestLine), {}};
  KernelLine line{clip(record.substr((*parts)[0].size()), kLongestLine), {}};
  const double age = uptime - std::stod(std::string((*parts)[1])) / 1e6;
  if (uptime > 0 && age < 1e12) line.age_seconds = static_cast<std::uint64_t>(std::max(age, 0.0));
  return line;
}

}  // namespace

std::optional<KernelEvent> parse_kernel_event(std::string_view line) {
  if (!contains(line, "NVRM: ") && !contains(line, "SXid")) return std::nullopt;
  static const Regex xid(R"((S?Xid) \(([^)]*)\): (\d{1,6})\b)");
  if (const auto parts = xid.search(line)) {
    const std::string number((*parts)[3]);
    // An SXid is an NVSwitch's, and concerns every GPU.
    if ((*parts)[1] == "SXid")
      return {{contains(line, ", Fatal") ? Kind::Memory : Kind::Other, "", "SXid " + number}};
    return {{kind_of_xid(std::stoi(number), line), pci_address((*parts)[2]), "Xid " + number}};
  }
  for (const char* words : {"RmInitAdapter failed", "fallen off the bus"}) {
    if (contains(line, words)) return {{Kind::Lost, pci_address(line), words}};
  }
  return std::nullopt;
}

std::optional<std::vector<KernelLine>> read_driver_lines(const fs::path& root) {
  const double uptime = std::strtod(read_kernel_file(root / "proc/uptime").c_str(), nullptr);
  std::vector<std::pair<KernelEvent, KernelLine>> kept;
  const bool readable = read_kernel_log(root / "dev/kmsg", [&](std::string_view record) {
    const auto event = parse_kernel_event(record);
    if (!event) return;
    // A crashing program can repeat one Xid thousands of times.
    std::erase_if(kept, [&](const auto& old) { return old.first == *event; });
    if (kept.size() == kLinesKept) kept.erase(kept.begin());
    kept.emplace_back(*event, parse_record(record, uptime));
  });
  if (!readable) return std::nullopt;
  return mapped(kept, [](const auto& entry) { return entry.second; });
}

}  // namespace cuwhy::inline inspect_layer
