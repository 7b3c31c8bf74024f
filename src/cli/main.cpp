#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.h"
#include "platform/terminal.h"

namespace cuwhy {
namespace {

std::vector<Subcommand> subcommands() {
  return {
      explain_command(), check_command(), fix_command(),      run_command(),
      bisect_command(),  archs_command(), snapshot_command(), causes_command(),
  };
}

void declare(CLI::App& command, const Flag& flag) {
  if (auto* const* yes = std::get_if<bool*>(&flag.value)) {
    command.add_flag(flag.names, **yes, flag.help);
    return;
  }
  CLI::Option* option = std::visit(
      [&](auto* value) { return command.add_option(flag.names, *value, flag.help); }, flag.value);
  if (std::holds_alternative<Strings*>(flag.value) && flag.names.starts_with('-')) {
    option->delimiter(',')->allow_extra_args(false);
  }
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  if (!flag.excludes.empty()) option->excludes(flag.excludes);
  option->required(flag.required);
}

int run(int argc, char** argv) {
  CLI::App app("Tells why a PyTorch or CUDA job failed, shows the proof, and gives a fix.",
               "cuwhy");
  app.set_version_flag("--version", "cuwhy " CUWHY_VERSION);
  app.require_subcommand(0, 1);

  OutputOptions output{false, {locale_language(), output_takes_colour()}};
  std::string language;
  const std::vector<Flag> output_flags{
      {"--json", &output.json, "Print the answer as JSON"},
      {"--why", &output.style.in_full,
       "Also show the causes' ids, the facts that were found, and why each other cause lost"},
      {"--lang", &language, "The language (default: the locale's)", {"en", "zh"}}};
  for (const auto& flag : output_flags) declare(app, flag);
  const auto commands = subcommands();
  for (const auto& command : commands) {
    auto* parser = app.add_subcommand(command.name, command.help);
    for (const auto& flag : command.flags) declare(*parser, flag);
    for (const auto& flag : output_flags) declare(*parser, flag);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  }
  if (!language.empty())
    output.style.language = language == "zh" ? Language::Chinese : Language::English;

  for (const auto& command : commands) {
    if (app.got_subcommand(command.name)) return command.run(output);
  }
  throw CLI::ParseError("name a command, as in `cuwhy explain train.log`; --help lists them", 0);
}

}  // namespace
}  // namespace cuwhy

int main(int argc, char** argv) {
  try {
    return cuwhy::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cuwhy: %s\n", cuwhy::printable(error.what()).c_str());
    return cuwhy::kCouldNotWork;
  }
}
