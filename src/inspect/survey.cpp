#include "inspect/survey.h"

#include <functional>

#include "base/error.h"
#include "base/regex.h"
#include "inspect/environment/environment_facts.h"
#include "inspect/machine/machine.h"
#include "inspect/prediction/requirement_facts.h"
#include "knowledge/compatibility.h"
#include "platform/host.h"

namespace cuwhy::inline inspect_layer {
namespace {

std::string version_option(const std::string& flag, const std::string& value, const char* example) {
  const bool numeric = value.find_first_not_of("0123456789.") == std::string::npos;
  if (!numeric || !Version::parse(value)) {
    throw Error(tr("{0} takes a version such as {1}, not `{2}`", flag, example, value));
  }
  return value;
}

void add_named_gpu(Inspection& inspection, const std::string& words, const Tables& tables) {
  static const Regex capability(R"(^(?:(?:sm|compute)_?[1-9]\d{1,2}[af]?|\d\d?\.\d)$)");
  std::optional<Version> found;
  if (capability.found_in(lower(words))) {
    found = parse_packed(words);
  } else if (const GpuModel* model = find_gpu(tables, words)) {
    inspection.record("gpu.mention", words, "--gpu", words);
    found = model->capability;
  }
  if (!found)
    throw Error(tr("--gpu does not know `{0}`; give its architecture, as in sm_86", words));
  inspection.record("gpu.capability", found->str(), "--gpu", words);
  inspection.overview.push_back({tr("GPU"), tr("{0} (sm_{1}), as named", words, packed(*found))});
}

Fact python_of(const Environment& environment) {
  const auto number = environment.python.str();
  return {number, {environment.prefix.string(), 0, "Python " + number}};
}

void attempt(Inspection& inspection, const Text& subject, const std::function<void()>& reader) {
  try {
    reader();
  } catch (const std::exception& error) {
    inspection.unchecked.push_back(tr("could not check {0}: {1}", subject, reason_of(error)));
  }
}

}  // namespace

void add_named_target(Inspection& inspection, const Target& target, const Tables& tables) {
  if (!target.gpu.empty()) add_named_gpu(inspection, target.gpu, tables);
  if (!target.driver.empty()) {
    inspection.record("driver.version", version_option("--driver", target.driver, "535.104.05"),
                      "--driver", target.driver);
    inspection.overview.push_back({tr("driver"), tr("{0}, as named", target.driver)});
  }
  if (!target.python.empty()) {
    inspection.record("python.version", version_option("--python", target.python, "3.10"),
                      "--python", target.python);
  }
  if (!(target.gpu + target.driver + target.snapshot).empty())
    inspection.facts.derive("target.named", "true");
}

Machine machine_of(const Target& target) {
  return target.snapshot.empty() ? read_machine() : load_snapshot(target.snapshot);
}

void add_environment_facts(Inspection& inspection, const Environment& environment,
                           const Tables& tables) {
  attempt(inspection, tr("the packages"),
          [&] { add_package_facts(inspection, environment, tables); });
  attempt(inspection, tr("the GPU kernels"),
          [&] { add_kernel_facts(inspection, environment, tables); });
  attempt(inspection, tr("the libraries"), [&] {
    environment.windows ? add_dll_facts(inspection, environment, tables)
                        : add_library_facts(inspection, environment);
  });
}

Inspection survey(const Target& target, const Tables& tables,
                  const std::function<RequirementsFile(const std::string&)>& read) {
  Inspection inspection;
  add_named_target(inspection, target, tables);
  add_shell_fact(inspection.facts);
  const auto machine = machine_of(target);
  add_machine_facts(inspection, machine);
  if (target.requirements.empty()) {
    add_environment_facts(inspection, find_environment(target.environment), tables);
    return inspection;
  }
  if (!target.environment.empty())
    inspection.facts.add("python.version", python_of(find_environment(target.environment)));
  // The file may be checked before any Python is installed.
  const auto active = active_environment();
  add_requirement_facts(inspection, read(target.requirements),
                        active ? std::optional(python_of(*active)) : std::nullopt, tables);
  return inspection;
}

void add_shell_fact(Facts& facts) {
  if (const auto shell = calling_shell())
    facts.derive("shell",
                 shell == Shell::Cmd ? "cmd" : (shell == Shell::Posix ? "sh" : "powershell"));
}

}  // namespace cuwhy::inline inspect_layer
