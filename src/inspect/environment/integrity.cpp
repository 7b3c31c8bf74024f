#include "inspect/environment/package_checks.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Of torch's 12,000 files, most are headers. Looking at the libraries, each folder's __init__.py
// and the modules near the top finds an interrupted install, without straining a network disk.
bool is_vital(std::string_view path) {
  const bool module = path.ends_with(".py");
  if (!module && !names_shared_object(path) && !names_dll(path)) return false;
  // Slimmed images drop the tests and tools, and work.
  for (const char* optional :
       {"test", "/bin/", "/include/", "backend_with_compiler", "benchmark"}) {
    if (contains(path, optional)) return false;
  }
  return !module || path.ends_with("/__init__.py") || std::ranges::count(path, '/') <= 2;
}

void compare_with_record(Inspection& inspection, const Package& package) {
  if (!installed_from_wheel(package)) return;
  const std::string record = (package.metadata / "RECORD").string();
  const std::string folder = package.name + "/";
  const auto wanted = [&](std::string_view path) {
    return path.starts_with(folder) && is_vital(path);
  };
  const auto report = [&](const std::string& fact, const Wording& proof) {
    inspection.record(fact, package.name, record, proof);
    inspection.record(fact + ".pin", package.name + "==" + package.version, record, proof);
  };
  constexpr int kMostShown = 3;
  int lost = 0;
  for (const auto& file : recorded_files(package, wanted)) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(package.site / file.path, error);
    if (error == std::errc::permission_denied) continue;
    if (error || (size == 0 && file.size > 0)) {
      report("package.incomplete"_fact, error ? tr("{0} is listed, and does not exist", file.path)
                                              : tr("{0} is empty", file.path));
      if (++lost == kMostShown) return;
    } else if (size < file.size && !file.path.ends_with(".py")) {
      // People edit modules, and patchelf lengthens a library; only `strip` shortens one unharmed.
      report("package.shortened"_fact, tr("{0} has {1} of its {2} bytes", file.path,
                                          std::to_string(size), std::to_string(file.size)));
    }
  }
}

void find_overlap(Inspection& inspection, const Environment& environment, const Package& package) {
  for (const auto& other : environment.packages) {
    if (other.name != package.name || other.site != package.site ||
        Version::parse(other.version) == Version::parse(package.version))
      continue;
    for (const Package* one : {&package, &other}) {
      inspection.record("package.overlapping", one->name, one->metadata.string(),
                        one->name + " " + one->version);
    }
    return;
  }
}

}  // namespace

void inspect_installed_files(Inspection& inspection, const Environment& environment,
                             const InstalledTorch& torch) {
  std::vector<const Package*> packages{torch.package};
  for (const auto name : kTorchCompanions) packages.push_back(imported_package(environment, name));
  std::erase(packages, nullptr);
  for (const Package* package : packages) {
    compare_with_record(inspection, *package);
    find_overlap(inspection, environment, *package);
  }
}

// Before an upgrade pip renames the old files, "torch" to "~orch", and deletes them when it is
// done.
void inspect_leftovers(Inspection& inspection, const Environment& environment) {
  for (const auto& site : environment.sites) {
    for (const auto& name : files::names_in(site)) {
      const auto kept = name.find_first_not_of("~-.=%0123456789");
      if (!name.starts_with('~') || kept > 2) continue;
      if (!name.substr(kept).starts_with(std::string_view("torch").substr(kept))) continue;
      const std::string path = (site / name).string();
      inspection.record("package.leftover", path, path, tr("set aside by pip, and never removed"));
    }
  }
}

}  // namespace cuwhy::inline inspect_layer
