#include "base/regex.h"
#include "inspect/environment/package_checks.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

void report_absent_torch(Inspection& inspection, const Environment& environment) {
  const std::string prefix = environment.prefix.string();
  if (const Package* package = environment.package("torch")) {
    // An editable install is found by a hook, which only running Python could follow.
    if (contains(files::head(package->metadata / "direct_url.json"), "\"editable\"")) {
      inspection.unchecked.push_back(
          tr("torch is an editable install, whose files were not found"));
    } else {
      inspection.record("torch.gutted", (package->site / "torch").string(),
                        package->metadata.string(), tr("it records torch, whose folder is gone"));
    }
  } else if (environment.folder_of("tensorflow") || environment.folder_of("jax")) {
    inspection.unchecked.push_back(tr("torch is not installed here, so no build was judged"));
  } else {
    inspection.record("torch.absent", prefix, prefix,
                      tr("no folder on its import path holds torch"));
  }
}

void report_unreadable_torch(Inspection& inspection, const fs::path& folder) {
  if (!files::present(folder / "__init__.py") && !files::present(folder / "version.py")) {
    inspection.record("torch.gutted", folder.string(), folder.string(),
                      tr("it holds neither __init__.py nor version.py"));
  }
  const std::string file = (folder / "version.py").string();
  inspection.unchecked.push_back(tr("torch's version and CUDA could not be read from `{0}`", file));
}

// torch's own module is named as in "_C.cpython-311-x86_64-linux-gnu.so".
void read_module_tag(Inspection& inspection, const Environment& environment,
                     const InstalledTorch& torch) {
  static const Regex tag(R"(^_C\.cp(?:ython-)?(\d\d+)[a-z]*-)");
  std::string foreign;
  for (const auto& name : files::names_in(torch.folder)) {
    if (tag.captured(name) == packed(environment.python)) return;
    if (tag.found_in(name)) foreign = name;
  }
  if (foreign.empty()) return;
  inspection.record("torch.other_python", tag.captured(foreign).insert(1, "."),
                    (torch.folder / foreign).string(),
                    tr("Python {0} does not import this file", environment.python.series().str()));
}

}  // namespace

const Package* imported_package(const Environment& environment, std::string_view name) {
  const auto folder = environment.folder_of(name);
  const Package* first = environment.package(name);
  if (!folder || first == nullptr) return first;
  const auto stated =
      Version::parse(assigned_string(files::head(*folder / "version.py"), "__version__"));
  const Package* beside = nullptr;
  for (const auto& package : environment.packages) {
    if (package.name != name || package.site != folder->parent_path()) continue;
    if (beside == nullptr || Version::parse(package.version) == stated) beside = &package;
  }
  return beside != nullptr ? beside : first;
}

const CondaPackage* conda_record_of(const Environment& environment, std::string_view name) {
  const CondaPackage* record = environment.conda_package(name == "torch" ? "pytorch" : name);
  const Package* package = record != nullptr ? imported_package(environment, name) : nullptr;
  if (package == nullptr) return record;
  const bool replaced =
      files::present(package->metadata / "INSTALLER") && installed_from_wheel(*package);
  return replaced ? nullptr : record;
}

std::optional<InstalledTorch> inspect_torch(Inspection& inspection,
                                            const Environment& environment) {
  const auto folder = environment.folder_of("torch");
  if (!folder) {
    report_absent_torch(inspection, environment);
    return std::nullopt;
  }
  const std::string file = (*folder / "version.py").string();
  const std::string source = files::head(file);
  const std::string stated = assigned_string(source, "__version__");
  const auto release = Version::parse(stated);
  if (!release) {
    report_unreadable_torch(inspection, *folder);
    return std::nullopt;
  }
  const std::string proof = "__version__ = '" + stated + "'";
  inspection.record("torch.version", release->str(), file, proof);
  if (contains(stated, "a0") || contains(stated, "+git") || contains(stated, ".dev"))
    inspection.record("torch.custom_build", "true", file, proof);

  InstalledTorch torch;
  torch.folder = *folder;
  torch.release = *release;
  const std::string cuda = assigned_string(source, "cuda");
  const std::string accelerator = !assigned_string(source, "hip").empty()   ? "ROCm"
                                  : !assigned_string(source, "xpu").empty() ? "XPU"
                                                                            : "";
  if (const auto built_with = Version::parse(cuda)) {
    torch.cuda = built_with->series();
    inspection.record("torch.cuda", torch.cuda->str(), file, "cuda = '" + cuda + "'");
  } else if (accelerator.empty()) {
    torch.cpu_only = true;
    inspection.record("torch.cpu_only", "true", file, "cuda = None");
  } else {
    // The tables would otherwise take it for PyPI's CUDA build of the same release.
    inspection.record("torch.custom_build", "true", file, proof);
    inspection.unchecked.push_back(
        tr("this torch is built for {0}; cuwhy judges only builds for NVIDIA GPUs", accelerator));
  }
  if (const CondaPackage* record = conda_record_of(environment, "torch")) {
    torch.from_conda = true;
    inspection.record("torch.conda", "true", record->record.string(), tr("installed by conda"));
  }
  read_module_tag(inspection, environment, torch);
  torch.package = imported_package(environment, "torch");
  if (torch.package != nullptr && installed_from_wheel(*torch.package))
    torch.dependencies = dependencies_of(*torch.package, platform_of(environment));
  const auto variant = torch.cuda ? "CUDA " + torch.cuda->str() : accelerator;
  const auto build = tr("{0}, {1}", stated, torch.cpu_only ? tr("CPU only") : verbatim(variant));
  inspection.overview.push_back(
      {verbatim("torch"), torch.from_conda ? tr("{0}, from conda", build) : build});
  return torch;
}

}  // namespace cuwhy::inline inspect_layer
