#include "releases/index/package_index.h"

#include "base/digest.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline releases_layer {
namespace {

// Raise it when the readers would answer differently.
constexpr std::string_view kCacheFolder = "releases-1";
constexpr auto kLifeOfPage = std::chrono::minutes(10);
// A published file never changes.
constexpr auto kLifeOfAnswer = std::chrono::days(365);
constexpr std::uint64_t kLargestSdist = 16 << 20;

// Only answers and pages are kept, and no wheels, since a home folder often has a quota.
class CacheEntry {
 public:
  CacheEntry(const std::string& address, const std::string& question) {
    const bool has_home = !(home_folder().string() + shell_variable("XDG_CACHE_HOME")).empty();
    if (address.starts_with("http") && has_home)
      file_ = own_folder(Keep::Cache) / kCacheFolder / digest({address, question});
  }

  [[nodiscard]] std::optional<std::string> read(std::chrono::minutes life) const {
    std::error_code absent;
    const auto written = fs::last_write_time(file_, absent);
    if (absent || fs::file_time_type::clock::now() - written >= life) return std::nullopt;
    return files::head(file_, fs::file_size(file_));
  }

  void write(const std::string& text) const try {
    if (!file_.empty()) replace_file(file_, text, 0600);
  } catch (const std::exception&) {
    return;  // a full disk costs only time
  }

 private:
  fs::path file_;
};

// A third of the page's size, and read many times faster.
std::string as_lines(const std::vector<IndexFile>& files) {
  std::string text;
  for (const auto& file : files) {
    text +=
        join(mapped(
                 Strings{file.address, file.requires_python, file.date, std::to_string(file.size)},
                 [](auto& cell) { return replace_all(replace_all(cell, "\t", " "), "\n", " "); }),
             "\t") +
        "\n";
  }
  return text;
}

std::vector<IndexFile> files_in_lines(const std::string& text) {
  std::vector<IndexFile> files;
  for (const auto& line : split(text, '\n')) {
    if (const auto cells = split(line, '\t'); cells.size() == 4)
      files.push_back({cells[0], cells[1], cells[2], std::strtoull(cells[3].c_str(), nullptr, 10)});
  }
  return files;
}

}  // namespace

Strings PackageIndex::pages_of(const std::string& package) const {
  auto addresses = settings().link_pages;
  for (const auto& index : settings().indexes)
    addresses.push_back(index + (index.ends_with('/') ? "" : "/") + package + "/");
  return addresses;
}

void PackageIndex::prefetch(const Strings& packages) {
  Strings wanted;
  for (const auto& package : packages) {
    for (const auto& address : pages_of(package)) {
      const auto [listing, fresh] = listings_.try_emplace(address);
      if (!fresh) continue;
      if (const auto kept = CacheEntry(address, "files").read(kLifeOfPage)) {
        listing->second.files = files_in_lines(*kept);
      } else {
        wanted.push_back(address);
      }
    }
  }
  const auto pages = downloader_.pages(wanted);
  for (std::size_t i = 0; i < pages.size(); ++i) {
    auto& listing = listings_[wanted[i]];
    listing.trouble = pages[i].trouble;
    if (!listing.trouble.empty()) continue;
    try {
      listing.files = files_on(pages[i]);
      CacheEntry(wanted[i], "files").write(as_lines(listing.files));
    } catch (const IndexUnreachable& error) {
      listing.trouble = error.text();
    }
  }
}

std::vector<IndexFile> PackageIndex::files_of(const std::string& package) {
  prefetch({package});
  std::vector<IndexFile> files;
  Text trouble;
  for (const auto& address : pages_of(package)) {
    const auto& listing = listings_.at(address);
    append(files, filtered(listing.files, [&](auto& file) { return is_file_of(file, package); }));
    if (trouble.empty()) trouble = listing.trouble;
  }
  // As with pip, one dead index among several does no harm.
  if (!trouble.empty() && files.empty()) throw IndexUnreachable(trouble);
  return files;
}

const std::vector<Release>& PackageIndex::releases_for(const std::string& package,
                                                       const Version& python) {
  const std::pair key{package, python};
  if (!releases_.contains(key)) {
    auto here = settings();
    here.series = python;
    releases_[key] = releases_among(files_of(package), package, here);
  }
  return releases_[key];
}

std::vector<Release> PackageIndex::releases_of(const std::string& package) {
  return filtered(releases_for(package, settings().series),
                  [](const Release& release) { return !release.version.is_prerelease(); });
}

std::unique_ptr<PackageFiles> PackageIndex::open(const Release& release) {
  auto file = downloader_.open(release.file.address, release.file.size);
  bytes_opened_ += file->size();
  if (contains(release.file.address, ".whl")) return files_in_wheel(std::move(file));
  if (file->size() > kLargestSdist)
    throw CorruptFile(tr("the archive of sources is damaged or too large"));
  return files_in_sdist(file->bytes(0, file->size()));
}

std::optional<std::string> PackageIndex::ask(
    const Release& release, const std::string& question,
    const std::function<std::string(std::unique_ptr<PackageFiles>)>& read) try {
  const CacheEntry entry(release.file.address, question);
  if (auto kept = entry.read(kLifeOfAnswer)) return kept;
  auto answer = read(open(release));
  entry.write(answer);
  return answer;
} catch (const IndexUnreachable&) {
  throw;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace cuwhy::inline releases_layer
