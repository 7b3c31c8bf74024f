#pragma once

#include <functional>
#include <variant>

#include "base/messages.h"
#include "inspect/survey.h"
#include "render/document.h"

// Each command has a file here that declares its flags and does its job.
namespace cuwhy::inline cli_layer {

enum ExitStatus { kNothingWrong = 0, kFaultFound = 1, kCouldNotWork = 2 };

struct OutputOptions {
  bool json = false;
  Style style;
};

// A name without a dash is a positional argument. A flag's list is separated by commas.
struct Flag {
  std::string names;
  std::variant<bool*, int*, std::string*, Strings*> value;
  Text help;
  Strings choices = {};
  bool required = false;
  std::string excludes = {};  // a flag declared before this one
  std::string if_bare = {};   // its value if none is given; empty if it needs one
};

struct Subcommand {
  std::string name;
  Text help;
  std::vector<Flag> flags;
  // Prints its answer and gives the exit status, or throws Error. It owns what the flags point to.
  std::function<int(const OutputOptions&)> run;
  Strings* after_dashes = nullptr;  // takes what follows --, where the command has positionals too
};

Subcommand explain_command();
Subcommand check_command();
Subcommand fix_command();
Subcommand setup_command();
Subcommand run_command();
Subcommand bisect_command();
Subcommand archs_command();
Subcommand snapshot_command();
Subcommand causes_command();
Subcommand mcp_command();

// --env, --gpu, --driver, --python and --machine, followed by `others`.
std::vector<Flag> with_target_flags(Target& target, std::vector<Flag> others);
Flag requirements_flag(Target& target);
// For `-r FOLDER`: names the project's file in its place, and says which it is.
void find_requirements_file(Target& target, const OutputOptions& output);
Flag tried_flag(Strings& tried);
// These throw Error for a number that cannot be meant.
void check_rerun_limit(int seconds);
void check_stall_limit(int seconds);

// To standard output, which holds the answer, and to standard error.
void print(const std::string& text);
void tell(const std::string& text);

// CLI11 words its errors in English alone. One that is not known here stays as it is.
Text argument_error_in_words(const std::string& message);

}  // namespace cuwhy::inline cli_layer
