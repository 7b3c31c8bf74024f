#include "evidence/corroboration.h"

#include "base/regex.h"
#include "facts/named_facts.h"
#include "inspect/environment/change.h"
#include "inspect/environment/whereabouts.h"
#include "inspect/machine/machine.h"

namespace cuwhy::inline evidence_layer {
namespace {

std::vector<Version> capabilities_in(const Facts& facts, const Tables& tables) {
  auto found = stated_capabilities(facts);
  std::ranges::copy(mentioned_capabilities(facts, tables), std::back_inserter(found));
  return found;
}

void put_named_first(Facts& facts, Facts named) {
  if (named.known("gpu.capability")) {
    facts.forget("gpu.capability");
    facts.forget("gpu.mention");
  }
  if (named.known("driver.version")) facts.forget("driver.cuda");
  named.merge(facts);
  facts = std::move(named);
}

// A home folder is shared by the nodes of a cluster, and their GPUs and drivers are not.
bool could_have_run_on(const Facts& logged, const Machine& machine, const Tables& tables) {
  const auto host = logged.value("failure.host");
  const auto short_name = [](const std::string& name) { return name.substr(0, name.find('.')); };
  if (!host.empty() && host != "localhost" && short_name(host) != short_name(machine.host)) {
    return false;
  }
  if (host.empty() && logged.known("slurm") && machine.slurm != "job") return false;
  if (host.empty() && logged.known("job.progressed") && machine.slurm == "login") return false;
  const auto driver = logged.version("driver.version");
  const auto own_driver = Version::parse(machine.nvml.version);
  if (driver && own_driver && driver->major_part() != own_driver->major_part()) return false;
  const auto capabilities = capabilities_in(logged, tables);
  return capabilities.empty() ||
         std::any_of(machine.gpus.begin(), machine.gpus.end(), [&](const MachineGpu& gpu) {
           const auto capability = parse_packed(gpu.capability);
           return capability && has(capabilities, *capability);
         });
}

std::optional<Environment> environment_of(const Facts& logged, const Target& target) {
  if (!target.environment.empty()) return find_environment(target.environment);
  constexpr std::size_t kMostFrames = 8;
  const auto files = logged.all("failure.installed_file");
  for (const auto& file : files.first(std::min(files.size(), kMostFrames))) {
    if (auto environment = environment_holding(file.value)) return environment;
  }
  return std::nullopt;
}

// Whether the failure passed through the package that holds `file`. Every job passes through torch
// and the libraries that it loads.
bool lies_on_failures_way(const std::string& file, bool may_be_torchs, const Incident& incident) {
  static const Regex installed(R"(-packages/(\w+))");
  const auto& message = incident.failure->origin.text;
  const auto match = installed.search(file);
  if (!match) {
    const auto folder = file.substr(0, file.rfind('/') + 1);
    return may_be_torchs || contains(message, file) ||
           incident.facts.value("failure.file").starts_with(folder);
  }
  const std::string top((*match)[1]);
  return top == "torch" || top == "nvidia" || contains(message, top) ||
         std::ranges::any_of(incident.facts.all("failure.package"),
                             [&](const Fact& package) { return top.starts_with(package.value); });
}

// A broken package that the job never touched has the same cause id as the one that it did touch.
void mark_implicated(Facts& installed, const Incident& incident) {
  for (const std::string name :
       {"library.missing"_fact, "library.missing_system"_fact, "library.damaged"_fact,
        "library.deleted"_fact, "dll.missing"_fact, "dll.lacking"_fact, "library.wrong"_fact,
        "runtime.unmet"_fact, "kernels.damaged"_fact, "numpy1.package"_fact, "extension.unfit"_fact,
        "extension.partial"_fact, "extension.unloadable"_fact, "extension.python_symbol"_fact,
        "extension.unbound"_fact}) {
    const Fact* fact = installed.find(name);
    if (fact != nullptr &&
        lies_on_failures_way(fact->origin.source, !name.starts_with("extension."), incident)) {
      installed.derive(name + ".implicated", "true");
    }
  }
}

void add_machine(Inspection& found, Incident& incident, const Target& target,
                 const Tables& tables) {
  const auto machine = machine_of(target);
  if (target.snapshot.empty() && !target.ran_here &&
      !could_have_run_on(incident.facts, machine, tables)) {
    if (!target.gpu.empty()) return;
    incident.gaps.push_back(
        tr("the job ran on another machine, so this one's GPUs and driver were left out"));
    return;
  }
  add_machine_facts(found, machine);
  // Of a machine's different GPUs, the job had the one that its log names.
  if (target.gpu.empty() && !capabilities_in(incident.facts, tables).empty()) {
    found.facts.forget("gpu.capability");
    found.facts.forget("gpu.mention");
  }
}

void add_environment(Inspection& found, Incident& incident, const Environment& environment,
                     const Tables& tables) {
  Inspection installed;
  installed.facts = found.facts;
  // The kernels are judged against the GPU that the job had.
  for (const auto& capability : capabilities_in(incident.facts, tables)) {
    installed.facts.add("gpu.capability", {capability.str()});
  }
  // On Windows the message names only the module that did not load, and that is then looked into.
  const Strings clues{"import.dll_failed.module"_fact, "failure.package"_fact};
  for (const auto& name : clues) {
    for (const auto& fact : incident.facts.all(name)) installed.facts.add(name, fact);
  }
  add_environment_facts(installed, environment, tables);
  for (const auto& name : clues) installed.facts.forget(name);
  const auto change = change_since(incident, installed.facts, environment);
  if (!change) {
    mark_implicated(installed.facts, incident);
    found.facts = std::move(installed.facts);
    return;
  }
  const auto prefix = environment.prefix.string();
  incident.gaps.push_back(tr("`{0}` was left out, since {1}", prefix, *change));
}

void look_for_module(Facts& facts, const Target& target, const Tables& tables) {
  if (!facts.known("missing.name") && !facts.known("absent.module")) return;
  Facts listed;
  listed.derive("missing.name",
                top_of(facts.value(facts.known("absent.module") ? "absent.module"_fact
                                                                : "missing.name"_fact)));
  add_missing_name_facts(listed, tables);
  if (const auto project = project_of(facts, target.project))
    add_whereabouts(facts, *project, listed.value("missing.kind") == "pip");
}

}  // namespace

void corroborate(Incident& incident, const Target& target, bool may_read, const Tables& tables) {
  Inspection found;
  add_named_target(found, target, tables);
  const Facts named = found.facts;
  auto environment = may_read ? environment_of(incident.facts, target) : std::nullopt;
  if (!incident.failure) environment.reset();

  if (!target.snapshot.empty() || environment) add_machine(found, incident, target, tables);
  put_named_first(incident.facts, named);
  if (environment) add_environment(found, incident, *environment, tables);
  if (found.facts.by_name().size() != named.by_name().size() && incident.failure) {
    incident.facts.merge(found.facts);
    incident.facts.derive("inspected", "true");
  }
  add_shell_fact(incident.facts);
  if (may_read) look_for_module(incident.facts, target, tables);
}

}  // namespace cuwhy::inline evidence_layer
