#include "platform/terminal.h"

#include "base/strings.h"
#include "platform/descriptor.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline platform_layer {

namespace {

bool takes_colour(int stream) {
  return is_terminal(stream) && shell_variable("NO_COLOR").empty() &&
         shell_variable("TERM") != "dumb";
}

}  // namespace

bool output_takes_colour() { return takes_colour(1); }

bool errors_take_colour() { return takes_colour(2); }

Language locale_language() {
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    const auto locale = shell_variable(name);
    if (!locale.empty()) return locale.starts_with("zh") ? Language::Chinese : Language::English;
  }
  return system_language();
}

bool user_agrees(const std::string& question, std::optional<std::chrono::seconds> patience) {
  write_all(2, question);
  return has(Strings{"y", "yes", "是", "好"}, lower(trim(typed_line(patience))));
}

}  // namespace cuwhy::inline platform_layer
