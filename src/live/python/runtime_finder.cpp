#include "live/python/runtime_finder.h"

#include <array>

#include "inspect/binary/elf_symbols.h"
#include "live/python/objects.h"
#include "platform/files.h"

namespace cuwhy::inline live_layer {
namespace {

using Exports = RuntimeFinder::Exports;

constexpr std::uint64_t kMostScanned = std::uint64_t{1} << 20U;

// From 3.11 a constant has the version. Each earlier release brought one of these functions.
int minor_version_of(const ElfFile& elf, const ElfSymbols& symbols) {
  if (const auto* version = symbols.find(SymbolQuery("Py_Version")))
    return elf.bytes().record<std::uint8_t>(elf.extent_at(version->st_value).offset + 2);
  int minor = 10;
  for (const char* name :
       {"PyIter_Send", "PyFrame_GetBack", "PyConfig_Clear", "_PyRuntime", "PyOS_FSPath"}) {
    if (symbols.find(SymbolQuery(name)) != nullptr) break;
    --minor;
  }
  return minor;
}

std::optional<Exports> exports_of(const fs::path& path) {
  try {
    const auto file = open_random_access(path);
    const ElfFile elf(*file);
    const ElfSymbols symbols(elf);
    const auto* function = symbols.find(SymbolQuery("PyInterpreterState_Head"));
    if (function == nullptr || function->st_shndx == SHN_UNDEF) return std::nullopt;
    const auto loaded =
        filtered(elf.segments(), [](const Elf64_Phdr& part) { return part.p_type == PT_LOAD; });
    if (loaded.empty()) return std::nullopt;
    const auto base = loaded.front().p_vaddr - loaded.front().p_offset;
    const auto last = loaded.back().p_vaddr - base;
    Exports exports{nullptr, 0, last + loaded.back().p_filesz, last + loaded.back().p_memsz};
    if (const auto* runtime = symbols.find(SymbolQuery("_PyRuntime")))
      exports.runtime = runtime->st_value - base;
    const int minor = minor_version_of(elf, symbols);
    const bool free_threaded = symbols.find(SymbolQuery("_Py_DecRefShared")) != nullptr;
    for (const auto& layout : python_layouts()) {
      if (layout.minor == minor && layout.free_threaded == free_threaded) exports.layout = &layout;
    }
    return exports;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// An interpreter is what its own first thread points back to.
std::optional<PythonRuntime> scan_for_interpreter(const Memory& memory, const PythonLayout& layout,
                                                  std::uint64_t begin, std::uint64_t end) {
  PythonObjects objects(memory, layout);
  for (auto at = (begin + 7) / 8 * 8; at + 8 <= std::min(end, begin + kMostScanned); at += 8) {
    try {
      const auto found = objects.field(at, 0);
      if (found == 0 || found % 8 != 0) continue;
      const auto thread = objects.field(found, layout.interpreter_thread);
      if (objects.field(thread, layout.thread_interpreter) != found) continue;
      const PythonRuntime runtime{layout, at};
      const auto stacks = read_stacks(memory, runtime, {});
      if (stacks && !stacks->front().empty()) return runtime;
    } catch (const TornRead&) {
      continue;
    }
  }
  return std::nullopt;
}

std::optional<PythonRuntime> runtime_at(const Memory& memory, PythonLayout layout,
                                        std::uint64_t address) {
  for (auto [published, field] :
       {std::pair{layout.published_runtime_interpreter, &layout.runtime_interpreter},
        {layout.published_interpreter_next, &layout.interpreter_next},
        {layout.published_interpreter_thread, &layout.interpreter_thread},
        {layout.published_thread_frame, &layout.thread_frame}}) {
    if (published >= 0 && !memory.read(address + published, sizeof *field, field))
      return std::nullopt;
  }
  return PythonRuntime{layout, address + layout.runtime_interpreter};
}

}  // namespace

RuntimeFinder::Found RuntimeFinder::find(int pid, const std::vector<MappedFile>& files) {
  std::error_code ignored;
  const auto program = fs::read_symlink(program_of_process(pid), ignored).string();
  for (const auto& file : files) {
    const bool is_program = file.path == program;
    if (!is_program && !contains(file.path, "/libpython")) continue;
    const auto [entry, fresh] = by_file_.try_emplace(file.identity);
    if (fresh)
      entry->second = exports_of(is_program ? program_of_process(pid) : as_seen_by(pid, file.path));
    const auto& exports = entry->second;
    if (!exports) continue;
    const ProcessMemory memory(pid);
    if (char first = 0; !memory.read(file.start, 1, &first)) return {true, true};
    if (exports->layout == nullptr) return {true};
    return {true, false,
            exports->runtime != 0
                ? runtime_at(memory, *exports->layout, file.start + exports->runtime)
                : scan_for_interpreter(memory, *exports->layout, file.start + exports->zeroed,
                                       file.start + exports->zeroed_end)};
  }
  return {};
}

}  // namespace cuwhy::inline live_layer
