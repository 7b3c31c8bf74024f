#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/error.h"
#include "cli/commands.h"
#include "platform/helper.h"
#include "platform/terminal.h"

namespace cuwhy::inline cli_layer {
namespace {

std::vector<Subcommand> subcommands() {
  return {
      setup_command(),  explain_command(), check_command(),    fix_command(),    run_command(),
      bisect_command(), archs_command(),   snapshot_command(), causes_command(), mcp_command(),
  };
}

void declare(CLI::App& command, const Flag& flag, Language language) {
  const auto& help = flag.help.in(language);
  const auto with_value = [&](auto* value) { return command.add_option(flag.names, *value, help); };
  auto* const* yes = std::get_if<bool*>(&flag.value);
  CLI::Option* option = yes != nullptr ? command.add_flag(flag.names, **yes, help)
                                       : std::visit(with_value, flag.value);
  if (std::holds_alternative<Strings*>(flag.value) && flag.names.starts_with('-')) {
    option->delimiter(',')->allow_extra_args(false);
  }
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  if (!flag.excludes.empty()) option->excludes(flag.excludes);
  if (!flag.if_bare.empty()) option->expected(0, 1)->default_str(flag.if_bare);
  option->required(flag.required);
}

// Help, and errors in the arguments, are worded before the arguments are parsed.
Language language_in(const Strings& arguments) {
  auto language = locale_language();
  for (std::size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const bool apart = arguments[i] == "--lang" && i + 1 < arguments.size();
    const auto flag = apart ? "--lang=" + arguments[i + 1] : arguments[i];
    if (flag == "--lang=zh") language = Language::Chinese;
    if (flag == "--lang=en") language = Language::English;
  }
  return language;
}

int run(int argc, char** argv, Language language) {
  CLI::App app(
      tr("Tells why a PyTorch or CUDA job failed, shows the proof, and gives a fix.").in(language),
      "cuwhy");
  app.option_defaults()->group(tr("Options").in(language));
  app.set_help_flag("-h,--help", tr("Print this help").in(language));
  app.set_version_flag("--version", "cuwhy " CUWHY_VERSION, tr("Print the version").in(language));
  for (const auto& label : {tr("Usage"), tr("Positionals"), tr("Excludes")})
    app.get_formatter()->label(label.en, label.in(language));
  app.require_subcommand(0, 1);

  OutputOptions output{false, {language, output_takes_colour()}};
  std::string named_language;
  const std::vector<Flag> output_flags{
      {"--json", &output.json, tr("Print the answer as JSON")},
      {"--why", &output.style.in_full,
       tr("Also show the causes' ids, the facts that were found, and why each other cause lost")},
      {"--lang", &named_language, tr("The language (default: the locale's)"), {"en", "zh"}}};
  for (const auto& flag : output_flags) declare(app, flag, language);
  const auto commands = subcommands();
  for (const auto& command : commands) {
    auto* parser = app.add_subcommand(command.name, command.help.in(language));
    parser->get_help_ptr()->group(tr("Options").in(language));
    parser->group(tr("Commands").in(language));
    for (const auto& flag : command.flags) declare(*parser, flag, language);
    for (const auto& flag : output_flags) declare(*parser, flag, language);
  }

  const Strings arguments(argv, argv + argc);
  const auto dashes = std::ranges::find(arguments, "--");
  const auto named = std::ranges::find_first_of(arguments.begin() + 1, dashes, commands.begin(),
                                                commands.end(), {}, {}, &Subcommand::name);
  for (const auto& command : commands) {
    if (dashes == arguments.end() || *named != command.name || command.after_dashes == nullptr)
      continue;
    command.after_dashes->assign(dashes + 1, arguments.end());
    if (command.after_dashes->empty()) throw Error(tr("name a command after --"));
    argc = static_cast<int>(dashes - arguments.begin());
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error(tr("{0}; --help lists what is allowed", argument_error_in_words(error.what())));
  }

  for (const auto& command : commands) {
    if (app.got_subcommand(command.name)) return command.run(output);
  }
  throw Error(tr("name a command, as in `cuwhy explain train.log`; --help lists them"));
}

}  // namespace
}  // namespace cuwhy::inline cli_layer

int main(int argc, char** argv) {
  cuwhy::run_if_helper({argv, argv + argc});
  cuwhy::prepare_terminal();
  const auto language = cuwhy::language_in({argv, argv + argc});
  try {
    return cuwhy::run(argc, argv, language);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cuwhy: %s\n",
                 cuwhy::printable(cuwhy::reason_of(error).in(language)).c_str());
    return cuwhy::kCouldNotWork;
  }
}
