#include <zstd.h>

#include "authoring/sources.h"
#include "platform/files.h"

namespace cuwhy::inline authoring_layer {
namespace {

// With `column`, if it is given, after the first cell.
void add_lines(Strings& lines, Sources& sources, const fs::path& file, long cells,
               const std::string& column = "") {
  for (auto& line : split(files::head(file, fs::file_size(file)), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    if (std::ranges::count(line, '\t') + 1 != cells) {
      sources.problems.push_back(file.string() + ": wrong number of cells in `" + clip(line, 60) +
                                 "`");
      continue;
    }
    if (!column.empty()) line.insert(line.find('\t'), "\t" + column);
    lines.push_back(line + "\n");
  }
}

void store_sorted(Sources& sources, Strings lines, SortedLines& table) {
  constexpr std::size_t kBlockSize = 32 << 10;
  constexpr int kLevel = 6;
  std::ranges::sort(lines);
  const auto key = [&](std::size_t at) { return lines[at].substr(0, lines[at].find('\t')); };
  for (std::size_t at = 0; at < lines.size();) {
    table.first_keys.push_back(key(at));
    std::string block = "\n" + lines[at++];
    while (at < lines.size() && (block.size() < kBlockSize || key(at) == key(at - 1)))
      block += lines[at++];
    std::string packed(ZSTD_compressBound(block.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), block.data(), block.size(), kLevel));
    table.blocks.push_back(sources.store(packed));
  }
}

}  // namespace

void load_sorted_tables(Sources& sources, const fs::path& folder) {
  Strings history;
  for (const auto& name : files::names_in(folder / "history")) {
    if (name.ends_with(".tsv"))
      add_lines(history, sources, folder / "history" / name, 3, parent_of(name));
  }
  Strings modules;
  add_lines(modules, sources, folder / "tables/modules.tsv", 2);
  store_sorted(sources, std::move(history), sources.knowledge.tables.history);
  store_sorted(sources, std::move(modules), sources.knowledge.tables.modules);
}

}  // namespace cuwhy::inline authoring_layer
