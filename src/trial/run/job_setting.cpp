#include "trial/run/job_setting.h"

#include <cstdlib>

#include "base/error.h"
#include "evidence/corroboration.h"
#include "inspect/environment/environment.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {
namespace {

long number_in(const char* variable) {
  return std::strtol(shell_variable(variable).c_str(), nullptr, 10);
}

// The virtual or conda environment whose program the command names.
std::string environment_of(const std::string& program) {
  std::error_code ignored;
  const auto file =
      files::has_folder(program) ? fs::path(program) : find_program(program).value_or("");
  const auto prefix = prefix_of_program(fs::absolute(file, ignored));
  return is_environment(prefix) && !file.empty() ? prefix.string() : "";
}

void add_variable_facts(Facts& facts) {
  const auto note = [&](const std::string& fact, const char* name) {
    const auto value = shell_variable(name);
    if (!value.empty()) facts.add(fact, {value, {"environment", 0, name + ("=" + value)}});
  };
  if (shell_variable("CUDA_LAUNCH_BLOCKING") == "1")
    note("launch_blocking", "CUDA_LAUNCH_BLOCKING");
  note("slurm", "SLURM_JOB_ID");
  note("run.library_path"_fact, "LD_LIBRARY_PATH");
  note("run.library_path"_fact, "LD_PRELOAD");
  note("run.allocator"_fact, "PYTORCH_ALLOC_CONF");
  note("run.allocator"_fact, "PYTORCH_CUDA_ALLOC_CONF");
  note("run.nccl_debug"_fact, "NCCL_DEBUG");
  note("run.p2p_disabled"_fact, "NCCL_P2P_DISABLE");
}

}  // namespace

std::string slurm_task() {
  // A batch script itself has SLURM_PROCID=0, but is no step.
  const bool in_step = !shell_variable("SLURM_STEP_ID").empty() || number_in("SLURM_PROCID") > 0;
  const bool several = std::max(number_in("SLURM_NTASKS"), number_in("SLURM_PROCID") + 1) > 1;
  return in_step && several ? std::to_string(number_in("SLURM_PROCID")) : "";
}

bool is_part_of_larger_job() { return !slurm_task().empty() || number_in("WORLD_SIZE") > 1; }

fs::path own_copy_of(fs::path file) {
  const auto task = slurm_task();
  if (task.empty() || file.empty() || names_a_stream(file)) return file;
  return file.replace_filename(file.stem().string() + ".rank" + task + file.extension().string());
}

fs::path default_log() {
  const fs::path folder = "cuwhy-logs";
  if (const auto ignore = create_file(folder / ".gitignore", IfPresent::Refuse); ignore.is_open()) {
    write_all(ignore.number(), "*\n");
  }
  if (const auto task = slurm_task(); !task.empty()) {
    const auto step = std::to_string(number_in("SLURM_JOB_ID")) + "." +
                      std::to_string(number_in("SLURM_STEP_ID"));
    return folder / ("slurm-" + step) / ("rank" + task + ".log");
  }
  return folder / (replace_all(time_now(), ":", "") + ".log");
}

void inspect_surroundings(RunRecord& record, const Incident& logged, bool thorough,
                          const Tables& tables) {
  add_variable_facts(record.inspected);
  if (!thorough || !logged.failure) return;
  Target target;
  target.ran_here = !record.ran_elsewhere;
  if (!logged.facts.known("failure.installed_file"))
    target.environment = environment_of(record.command.front());
  auto incident = logged;
  incident.gaps.clear();
  try {
    corroborate(incident, target, true, tables);
  } catch (const std::exception& error) {
    incident.gaps.push_back(tr("could not inspect the environment: {0}", reason_of(error)));
  }
  record.gaps = incident.gaps;
  for (const auto& [name, values] : incident.facts.by_name()) {
    const auto known = logged.facts.all(name);
    for (const auto& fact : values) {
      const auto same = [&](const Fact& old) {
        return old.value == fact.value && old.origin == fact.origin;
      };
      if (std::ranges::none_of(known, same)) record.inspected.add(name, fact);
    }
  }
}

}  // namespace cuwhy::inline trial_layer
