#include "releases/index/listing.h"

#include <nlohmann/json.hpp>

#include "base/regex.h"
#include "inspect/requirements/package_name.h"
#include "inspect/requirements/version_range.h"

namespace cuwhy::inline releases_layer {
namespace {

std::string resolved(const std::string& page, std::string link) {
  link = link.substr(0, link.find('#'));
  // A page on the network may not point into this machine's files.
  if (contains(link, "://"))
    return link.starts_with("http") || page.starts_with("file:") ? link : "";
  const auto host = page.find("://") + 3;
  if (link.starts_with("//")) return page.substr(0, host - 2) + link;
  const auto root = std::min(page.find('/', host), page.size());
  const auto path = fs::path("/") / page.substr(root, page.rfind('/') + 1 - root) / link;
  return page.substr(0, root) + path.lexically_normal().string();
}

std::string attribute(std::string_view tag, const std::string& name) {
  const auto at = tag.find(name + "=");
  if (at == std::string::npos) return "";
  const auto rest = tag.substr(at + name.size() + 1);
  std::string value(
      rest.substr(std::min<std::size_t>(1, rest.size()), rest.find(rest.substr(0, 1), 1) - 1));
  return replace_all(replace_all(replace_all(value, "&gt;", ">"), "&lt;", "<"), "&amp;", "&");
}

std::vector<IndexFile> files_in_json(const IndexPage& page) try {
  std::vector<IndexFile> files;
  const auto json = nlohmann::json::parse(page.text);
  for (const auto& file : json.at("files")) {
    const auto text = [&](const char* key) {
      return file.contains(key) && file[key].is_string() ? file[key].get<std::string>() : "";
    };
    if (file.contains("yanked") && file["yanked"] != false && !file["yanked"].is_null()) continue;
    const bool sized = file.contains("size") && file["size"].is_number_unsigned();
    files.push_back({resolved(page.address, text("url")), text("requires-python"),
                     text("upload-time").substr(0, 10),
                     sized ? file["size"].get<std::uint64_t>() : 0});
  }
  return files;
} catch (const nlohmann::json::exception&) {
  throw IndexUnreachable(tr("the index gave a page that cannot be read"));
}

bool suits_platform(const std::string& tags, const IndexSettings& here) {
  static const Regex linux_tag(R"(^(?:manylinux_(\d+)_(\d+)|manylinux\d+|linux)_(.+)$)");
  return std::ranges::any_of(split(tags, '.'), [&](const std::string& tag) {
    const auto found = linux_tag.search(tag);
    if (!found || kOnWindows) return tag == "any" || (kOnWindows && tag == "win_amd64");
    const auto glibc = Version::parse(std::string((*found)[1]) + "." + std::string((*found)[2]));
    return (*found)[3] == here.processor && (!glibc || *glibc <= here.glibc);
  });
}

// "cp311" is 3.11.
std::optional<Version> python_of_tag(const std::string& tag) {
  return tag.starts_with("cp3") ? Version::parse("3." + tag.substr(3)) : std::nullopt;
}

bool suits_python(const std::string& tags, const std::string& abi, const Version& python) {
  return std::ranges::any_of(split(tags, '.'), [&](const std::string& tag) {
    const auto own = python_of_tag(tag);
    if (!own) return tag.starts_with("py3");
    return abi == "abi3" ? *own <= python : *own == python && !abi.ends_with('t');
  });
}

// A few C files build in seconds, and are often optional. A library such as SciPy does not.
constexpr std::uint64_t kSmallSources = 400 << 10;

struct Offer {
  Release release;
  int rank = -1;  // of its file
  bool compiled = false;
  bool small_sources = false;
};

void add_file(Offer& offer, const IndexFile& file, const Regex::Groups& name,
              const IndexSettings& here) {
  const auto range = VersionRange::parse(file.requires_python, VersionRange::Dialect::Pep440);
  const bool admitted = !range || range->touches(here.series);
  const std::string pythons(name[3]);
  const std::string platforms(name[5]);
  int rank = 0;
  if (platforms.empty()) {
    if (admitted) offer.release.sources = file;
    offer.small_sources = file.size > 0 && file.size < kSmallSources;
  } else {
    const bool here_too = suits_platform(platforms, here);
    const bool fits =
        here_too && admitted && suits_python(pythons, std::string(name[4]), here.series);
    if (const auto own = python_of_tag(pythons); own && here_too)
      offer.release.pythons.insert(*own);
    offer.compiled = offer.compiled || platforms != "any";
    offer.release.wheel_fits = offer.release.wheel_fits || fits;
    rank = 1 + static_cast<int>(here_too) + static_cast<int>(fits);
  }
  if (auto& day = offer.release.day; day.empty() || (!file.date.empty() && file.date < day))
    day = file.date;
  if (rank >= offer.rank) std::tie(offer.rank, offer.release.file) = std::pair(rank, file);
}

}  // namespace

std::vector<IndexFile> files_on(const IndexPage& page) {
  if (trim(page.text).starts_with('{')) return files_in_json(page);
  static const Regex anchor(R"((?i)<a\s(?:[^>"]|"[^"]*")*>)");
  std::vector<IndexFile> files;
  for_each_match(anchor, page.text, [&](const Regex::Groups& found) {
    if (contains(found[0], "data-yanked")) return;
    files.push_back({resolved(page.address, attribute(found[0], "href")),
                     attribute(found[0], "data-requires-python"),
                     attribute(found[0], "data-upload-time").substr(0, 10)});
  });
  return files;
}

std::string name_of(const IndexFile& file) {
  const auto path = std::string_view(file.address).substr(0, file.address.find('?'));
  return percent_decoded(path.substr(path.rfind('/') + 1));
}

bool is_file_of(const IndexFile& file, const std::string& package) {
  const auto name = normalised_package_name(name_of(file));
  return name.starts_with(package + "-") && is_digit(name[package.size() + 1]);
}

std::vector<Release> releases_among(const std::vector<IndexFile>& files, const std::string& package,
                                    const IndexSettings& settings) {
  static const Regex file_name(
      R"(^(.+?)-(\d[^-]*)(?:(?:-\d[^-]*)?-([^-]+)-([^-]+)-([^-]+)\.whl|\.tar\.gz|\.zip)$)");
  const auto older = [](const PackageVersion& a, const PackageVersion& b) {
    return a.compare(b) < 0;
  };
  std::map<PackageVersion, Offer, decltype(older)> offers;
  for (const auto& file : files) {
    const auto name = name_of(file);
    const auto parts = file_name.search(name);
    if (!parts || normalised_package_name((*parts)[1]) != package) continue;
    const auto version = PackageVersion::parse((*parts)[2]);
    if (version) add_file(offers[*version], file, *parts, settings);
  }
  std::vector<Release> releases;
  const bool ever_compiled =
      std::ranges::any_of(offers, [](auto& entry) { return entry.second.compiled; });
  for (auto& [version, offer] : offers) {
    auto& release = releases.emplace_back(std::move(offer.release));
    release.version = version;
    const bool builds = !ever_compiled || (offer.compiled && offer.small_sources);
    const bool has_sources = !release.sources.address.empty();
    release.plain_sources = has_sources && !ever_compiled;
    release.installable = release.wheel_fits || (has_sources && builds);
  }
  return releases;
}

}  // namespace cuwhy::inline releases_layer
