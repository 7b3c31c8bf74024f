#include "trial/run/job_environment.h"

#include "inspect/environment/interpreter.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {

Environment environment_of_command(const Strings& command) {
  const auto& name = command.front();
  const auto program = files::has_folder(name)      ? program_at(files::tidy(name))
                       : name.starts_with("python") ? find_interpreter(name)
                                                    : find_program(name);
  if (!program || !files::present(*program)) return find_environment("");
  const auto prefix = prefix_of_program(*program);
  if (is_environment(prefix)) return find_environment(prefix);
  return find_environment(program->filename().string().starts_with("python") ? program->string()
                                                                             : "");
}

Strings command_for_environment(const Environment& to, Strings command) {
  const fs::path program = command.front();
  const auto own = find_program(program.filename(), command_folders(to));
  if (program.filename().string().starts_with("python")) {
    command.front() = to.executable;
  } else if (program.parent_path().filename() == scripts_in("") && own) {
    command.front() = *own;
  }
  return command;
}

Change activation_of(const Environment& environment) {
  Change change;
  if (environment.kind != Environment::Kind::System)
    change.variables["PATH"] = ahead_of_variable("PATH", command_folders(environment));
  return change;
}

}  // namespace cuwhy::inline trial_layer
