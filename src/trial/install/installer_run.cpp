#include "trial/install/installer_run.h"

#include "base/regex.h"
#include "inspect/requirements/reading.h"
#include "plan/steps.h"
#include "platform/descriptor.h"
#include "platform/host.h"

namespace cuwhy::inline trial_layer {

InstallerRun run_installer(const Command& command, const ShowLine& show) {
  const auto prompt =
      "$ " + shell_line(mapped(command.arguments, without_credentials), own_shell());
  if (show) {
    show(prompt);
  } else {
    write_all(2, "\n" + prompt + "\n");
  }
  InstallerRun run;
  std::size_t shown = 0;
  const auto keep = [&](int /*stream*/, std::string_view bytes) {
    run.output += bytes;
    for (std::size_t end = 0; show && (end = run.output.find('\n', shown)) != std::string::npos;
         shown = end + 1) {
      show(run.output.substr(shown, end - shown));
    }
  };
  run.ending = supervise({command, show ? JobMode::Background : JobMode::Installer, keep});
  if (!run.output.empty() && !run.output.ends_with('\n')) keep(1, "\n");
  return run;
}

// uv wraps its reason over several lines, and pip ends on its own.
std::string installers_reason(std::string_view output) {
  static const Regex colour(R"(\x1B\[[0-9;?]*[A-Za-z])");
  static const Regex reason(
      R"((?m)^ERROR: No matching.*|(?:╰─▶|[Cc]ause:) (?s:.*)|^(?:ERROR|error|cuwhy): .*)");
  static const Regex blanks(R"(^(?:╰─▶|[Cc]ause:|ERROR:|error:)|\s+)");
  const auto text = colour.replace_all(std::string(output), "");
  std::string last;
  for (auto match = reason.search(text); match;
       match = reason.search(text, offset_in(text, match->front()) + match->front().size())) {
    last = match->front();
  }
  return std::string(trim(blanks.replace_all(last, " ")));
}

}  // namespace cuwhy::inline trial_layer
