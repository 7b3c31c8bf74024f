#include <fstream>
#include <map>

#include "authoring/sources.h"
#include "base/error.h"
#include "base/regex.h"
#include "platform/files.h"

namespace cuwhy::inline authoring_layer {
namespace {

// One line of a table, by column name. "-" is an empty cell.
class Row {
 public:
  Row(const Strings& header, const Strings& cells) {
    if (header.size() != cells.size()) throw Error("the row has the wrong number of cells");
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells_[header[i]] = cells[i] == "-" ? "" : cells[i];
  }

  [[nodiscard]] const std::string& text(const std::string& column) const {
    const auto found = cells_.find(column);
    if (found == cells_.end()) throw Error("the column `" + column + "` is missing");
    return found->second;
  }
  [[nodiscard]] std::vector<Version> versions(const std::string& column) const {
    std::vector<Version> list;
    if (text(column).empty()) return list;
    for (const auto& item : split(text(column), ',')) {
      const auto parsed = Version::parse(item);
      if (!parsed) throw Error("`" + item + "` is not a version");
      list.push_back(*parsed);
    }
    return list;
  }
  [[nodiscard]] Version version(const std::string& column) const {
    const auto list = versions(column);
    return list.empty() ? Version{} : list.front();
  }

 private:
  std::map<std::string, std::string> cells_;
};

template <class Item, class Read>
void load(Sources& sources, const fs::path& file, std::vector<Item>& items, Read read) {
  std::ifstream stream(file);
  if (!stream) sources.problems.push_back(file.string() + ": cannot be read");
  Strings header;
  int number = 0;
  for (std::string line; std::getline(stream, line);) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    try {
      if (header.empty()) {
        header = split(line, '\t');
      } else {
        items.push_back(read(Row(header, split(line, '\t'))));
      }
    } catch (const Error& error) {
      sources.problems.push_back(file.string() + ":" + std::to_string(number) + ": " +
                                 error.what());
    }
  }
}

std::string date_of(Sources& sources, const fs::path& file) {
  auto date = Regex(R"(as of (\d{4}-\d\d-\d\d))").captured(first_line(files::head(file)));
  if (date.empty()) sources.problems.push_back(file.string() + ":1: it lacks `as of YYYY-MM-DD`");
  return date;
}

}  // namespace

void load_tables(Sources& sources, const fs::path& folder) {
  auto& tables = sources.knowledge.tables;
  load(sources, folder / "api-changes.tsv", tables.api_changes, [](const Row& row) {
    return ApiChange{row.text("package"),
                     row.version("since"),
                     row.version("until"),
                     row.text("kind"),
                     row.text("name"),
                     row.text("replacement"),
                     row.text("cause"),
                     {row.text("advice_en"), row.text("advice_zh")},
                     row.text("patch") == "at-failure"};
  });
  load(sources, folder / "names.tsv", tables.names, [](const Row& row) {
    return ModuleNames{row.text("module"), row.text("names"), row.text("former")};
  });
  load(sources, folder / "gpus.tsv", tables.gpus, [](const Row& row) {
    return GpuModel{row.text("key"), row.text("name"), row.version("capability")};
  });
  load(sources, folder / "architectures.tsv", tables.architectures, [](const Row& row) {
    return Architecture{row.version("capability"), row.text("generation"),
                        row.version("first_cuda")};
  });
  load(sources, folder / "cuda-releases.tsv", tables.cuda_releases, [](const Row& row) {
    return CudaRelease{row.version("cuda"), row.version("shipped_driver"),
                       row.version("linux_driver"), row.version("windows_driver"),
                       row.version("max_gcc")};
  });
  load(sources, folder / "torch-builds.tsv", tables.torch_builds, [](const Row& row) {
    return TorchBuild{
        row.version("torch"),         row.version("cuda"),       row.text("pypi_default") == "yes",
        row.text("offered") == "yes", row.versions("sass"),      row.versions("ptx"),
        row.version("min_python"),    row.version("max_python"), row.version("torchvision"),
        row.version("torchaudio")};
  });
  tables.date = date_of(sources, folder / "torch-builds.tsv");
  load(sources, folder / "platform-builds.tsv", tables.platform_builds, [](const Row& row) {
    return PlatformBuild{row.text("platform"),      row.version("first_torch"),
                         row.version("last_torch"), row.versions("cuda"),
                         row.versions("sass"),      row.versions("ptx")};
  });
  load(sources, folder / "pypi-builds.tsv", tables.pypi_builds, [](const Row& row) {
    return PypiBuild{row.text("package"),       row.version("release"),
                     row.text("torch"),         row.version("min_python"),
                     row.version("max_python"), row.text("yanked") == "yes"};
  });
  load(sources, folder / "tied-builds.tsv", tables.tied_builds, [](const Row& row) {
    return TiedBuild{split(row.text("packages"), ','),
                     row.text("kind"),
                     row.text("first_release"),
                     row.text("release"),
                     row.versions("torch"),
                     row.versions("cuda"),
                     row.version("min_python"),
                     row.version("max_python"),
                     row.version("min_glibc"),
                     row.text("address")};
  });
  load(sources, folder / "regressions.tsv", tables.regressions, [&](const Row& row) {
    const auto symptoms = split(row.text("symptoms"), ',');
    for (const auto& fact : symptoms)
      sources.references.push_back({Reference::To::Fact, fact, "regressions.tsv"});
    return Regression{row.versions("torch"),
                      row.versions("cuda"),
                      row.versions("capabilities"),
                      symptoms,
                      row.version("good"),
                      {row.text("trigger_en"), row.text("trigger_zh")},
                      row.text("source")};
  });
  load(sources, folder / "packages.tsv", tables.packages, [](const Row& row) {
    return PackageName{row.text("name"), row.text("package"), row.text("kind")};
  });
}

}  // namespace cuwhy::inline authoring_layer
