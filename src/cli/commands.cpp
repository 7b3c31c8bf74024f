#include "cli/commands.h"

#include <cstdio>

#include "base/error.h"
#include "platform/files.h"
#include "project/declarations.h"

namespace cuwhy::inline cli_layer {

std::vector<Flag> with_target_flags(Target& target, std::vector<Flag> others) {
  std::vector<Flag> flags{
      {"--env", &target.environment,
       tr("The virtual or conda environment (default: the active one)")},
      {"--gpu", &target.gpu, tr("Judge for this GPU, such as 'RTX 3090' or sm_86")},
      {"--driver", &target.driver, tr("Judge for this driver version")},
      {"--python", &target.python, tr("Judge for this Python version")},
      {"--machine", &target.snapshot,
       tr("Judge for the machine that `cuwhy snapshot` described in this file")}};
  flags.insert(flags.end(), others.begin(), others.end());
  return flags;
}

Flag requirements_flag(Target& target) {
  return {
      .names = "-r,--requirements",
      .value = &target.requirements,
      .help = tr("Judge what a requirements.txt, environment.yml or pyproject.toml would install"),
      .excludes = "--env"};
}

void find_requirements_file(Target& target, const OutputOptions& output) {
  const auto named = std::exchange(target.requirements, requirements_file_in(target.requirements));
  if (output.json || named == target.requirements) return;
  const auto file = printable(target.requirements);
  tell(tr("reading {0}\n\n", file).in(output.style.language));
}

Flag tried_flag(Strings& tried) {
  return {"--tried", &tried, tr("Remedies that did not help, such as smaller-batch,reboot")};
}

void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    throw Error(tr("cannot write the answer"));
  }
}

void check_rerun_limit(int seconds) {
  if (seconds < 1) throw Error(tr("--rerun-limit takes a number of seconds from 1 up"));
}

void check_stall_limit(int seconds) {
  if (seconds < 0) throw Error(tr("--stall-limit takes a number of seconds, or 0 for no limit"));
}

}  // namespace cuwhy::inline cli_layer
