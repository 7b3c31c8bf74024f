#include "inspect/environment/metadata.h"

#include <charconv>

#include "inspect/requirements/reading.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// A whole licence may come before the requirements.
constexpr std::size_t kLargestHeader = std::size_t{1} << 20U;
// Each is weighed against every line.
constexpr std::size_t kMostExtras = 50;

}  // namespace

std::vector<Pin> dependencies_of(const Package& package, Platform platform, const Strings& extras) {
  constexpr std::string_view kField = "requires-dist:";
  Strings groups{""};
  std::copy_n(extras.begin(), std::min(extras.size(), kMostExtras), std::back_inserter(groups));
  const auto file = package.metadata / "METADATA";
  std::vector<Pin> found;
  for (const auto& line : split(files::head(file, kLargestHeader), '\n')) {
    if (line.empty() || line == "\r") break;  // the description follows
    if (lower(line.substr(0, kField.size())) != kField) continue;
    auto pin = parse_pip_pin(line.substr(kField.size()),
                             {file, 0, std::string(trim(line.substr(0, line.find(';'))))});
    if (pin && std::ranges::any_of(groups, [&](const std::string& group) {
          platform.group = group;
          return marker_holds(pin->marker, platform).value_or(false);
        })) {
      found.push_back(std::move(*pin));
    }
  }
  return found;
}

// The environment may be for another machine than this one, and torch's own module says which.
Platform platform_of(const Environment& environment) {
  Platform platform;
  platform.python = environment.python;
  if (environment.windows) platform.system = Platform::System::Windows;
  const auto torch = environment.folder_of("torch");
  for (const auto& name : torch ? files::names_in(*torch) : Strings{}) {
    if (name.starts_with("_C.") && contains(name, "-aarch64-")) platform.arm = true;
  }
  return platform;
}

std::vector<RecordedFile> listed_files(std::string_view text, std::string_view mark,
                                       const PathTest& wanted) {
  std::vector<RecordedFile> found;
  for (auto at = text.find(mark); at < text.size(); at = text.find(mark, at + 1)) {
    const auto begin = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
    at = std::min(text.find('\n', at), text.size());
    // PATH,HASH,SIZE. A path with a comma is quoted.
    const auto row = trim(text.substr(begin, at - begin));
    const bool quoted = row.starts_with('"');
    const auto path = quoted ? row.substr(1, row.rfind("\",") - 1) : row.substr(0, row.find(','));
    if (path.empty() || !wanted(path)) continue;
    RecordedFile file{quoted ? replace_all(std::string(path), "\"\"", "\"") : std::string(path)};
    const std::string_view size = row.substr(row.rfind(',') + 1);
    std::from_chars(size.data(), size.data() + size.size(), file.size);
    found.push_back(std::move(file));
  }
  return found;
}

std::vector<RecordedFile> recorded_files(const Package& package, const PathTest& wanted) {
  // Every whole row has a comma.
  return listed_files(files::head(package.metadata / "RECORD", kLargestRecord), ",", wanted);
}

bool names_shared_object(std::string_view path) {
  const auto suffix = path.rfind(".so");
  if (suffix == std::string_view::npos) return false;
  const auto rest = path.substr(suffix + 3);
  return rest.empty() ||
         (rest[0] == '.' && rest.find_first_not_of(".0123456789") == std::string_view::npos);
}

bool names_dll(std::string_view path) { return path.ends_with(".dll") || path.ends_with(".pyd"); }

bool installed_from_wheel(const Package& package) {
  const std::string installer = lower(trim(files::head(package.metadata / "INSTALLER")));
  return !has(Strings{"conda", "rpm", "debian", "dpkg", "nix"}, installer) &&
         package.metadata.extension() == ".dist-info";
}

std::string assigned_string(std::string_view source, std::string_view name) {
  for (const std::string_view line : split(source, '\n')) {
    const auto equals = line.find('=');
    if (equals == std::string_view::npos || !line.starts_with(name)) continue;
    if (trim(line.substr(0, line.find_first_of(":="))) != name) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    if (!value.starts_with('\'') && !value.starts_with('"')) return "";
    return std::string(value.substr(1, value.find(value.front(), 1) - 1));
  }
  return "";
}

}  // namespace cuwhy::inline inspect_layer
