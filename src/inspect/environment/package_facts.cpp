#include "inspect/environment/environment_facts.h"
#include "inspect/environment/package_checks.h"

namespace cuwhy::inline inspect_layer {
namespace {

struct Listed {
  std::string_view package;
  std::string_view fact;
};

// The packages whose versions rules ask about.
constexpr std::array<Listed, 11> kListed{{
    {"torchvision", "torchvision.version"_fact},
    {"torchaudio", "torchaudio.version"_fact},
    {"triton", "triton.version"_fact},
    {"numpy", "numpy.version"_fact},
    {"xformers", "xformers.version"_fact},
    {"flash-attn", "flash_attn.version"_fact},
    {"transformers", "transformers.version"_fact},
    {"lightning", "lightning.version"_fact},
    {"pytorch-lightning", "lightning.version"_fact},
    {"tensorflow", "tensorflow.version"_fact},
    {"tensorflow-gpu", "tensorflow.version"_fact},
}};

Text name_of(Environment::Kind kind) {
  constexpr std::array kTools{"venv", "uv", "conda"};
  if (kind == Environment::Kind::System) return tr("no virtual environment");
  return verbatim(kTools.at(static_cast<std::size_t>(kind)));
}

void describe_python(Inspection& inspection, const Environment& environment) {
  const std::string prefix = environment.prefix.string();
  const std::string python = environment.python.str();
  inspection.record("python.version", python, prefix, "Python " + python);
  inspection.record("python.executable", environment.executable.string(), prefix,
                    "Python " + python);
  if (environment.kind == Environment::Kind::Conda)
    inspection.record("conda", "true", prefix, tr("a conda environment"));
  if (environment.kind == Environment::Kind::Uv && environment.package("pip") == nullptr)
    inspection.record("python.uv", "true", prefix, tr("made by uv, and without pip"));
  inspection.overview.push_back({tr("environment"), verbatim(prefix + " (Python " + python + ", ") +
                                                        name_of(environment.kind) + verbatim(")")});
}

void list_versions(Inspection& inspection, const Environment& environment) {
  Strings shown;
  for (const auto& listed : kListed) {
    const Package* package = imported_package(environment, listed.package);
    const auto release = package != nullptr ? Version::parse(package->version) : std::nullopt;
    if (!release) continue;
    shown.push_back(package->name + " " + package->version);
    inspection.record(std::string(listed.fact), release->str(), package->metadata.string(),
                      shown.back());
  }
  if (!shown.empty()) inspection.overview.push_back({tr("packages"), verbatim(join(shown, ", "))});
}

}  // namespace

void add_package_facts(Inspection& inspection, const Environment& environment,
                       const Tables& tables) {
  describe_python(inspection, environment);
  const auto torch = inspect_torch(inspection, environment);
  list_versions(inspection, environment);
  inspect_shadowing(inspection, environment);
  inspect_leftovers(inspection, environment);
  inspect_commands(inspection, environment);
  if (!torch) return;
  inspect_companions(inspection, environment, *torch);
  inspect_installed_files(inspection, environment, *torch);
  inspect_nvidia_wheels(inspection, environment, *torch);
  inspect_toolchain(inspection, *torch, tables);
}

}  // namespace cuwhy::inline inspect_layer
