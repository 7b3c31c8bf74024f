#include "evidence/git_history.h"

#include "platform/files.h"
#include "platform/process.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline evidence_layer {
namespace {

// A clone's own settings may name programs, and none of them is to run.
std::string last_commit(const fs::path& folder, const Strings& words) {
  if (!find_program("git") || !files::is_folder(folder)) return "";
  Strings arguments{
      "git", "-C", folder, "log", "-1", "--no-textconv", "--no-ext-diff", "--no-show-signature"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  const auto said = capture({arguments, {{"GIT_NO_LAZY_FETCH", "1"}}}, std::chrono::seconds(30));
  return said.ok() ? std::string(first_line(said.output)) : "";
}

}  // namespace

std::string day_of_code(const fs::path& project) {
  return last_commit(project, {"--format=%ad", "--date=short", "--", "*.py"});
}

std::string fetched_change_of(const CallSite& site, const fs::path& project) {
  const auto file = files::tidy(project / site.path);
  if (site.code.empty() || !files::present(file)) return "";
  return clip(last_commit(file.parent_path(), {"--format=%h %s", "-S" + site.code,
                                               "HEAD..@{upstream}", "--", file.filename()}),
              120);
}

}  // namespace cuwhy::inline evidence_layer
