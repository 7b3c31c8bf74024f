#include "base/regex.h"
#include "log/ending.h"
#include "log/system_reasons.h"

namespace cuwhy::inline log_layer {
namespace {

// A usage text or a scheduler's report may follow the error.
constexpr std::size_t kReachOfErrors = 80;
// Prose such as "Could not find it" is common in jobs that go on, so it counts only at the very
// end.
constexpr std::size_t kReachOfProse = 3;
constexpr std::size_t kLongestComplaint = 2000;

// `program: what it tried: the system's reason`, as perror prints it.
bool ends_in_system_error(std::string_view text) {
  const auto colon = text.rfind(": ");
  if (colon == std::string_view::npos) return false;
  auto reason = text.substr(colon + 2);
  if (reason.ends_with('.')) reason.remove_suffix(1);
  return has(kSystemReasons, reason);
}

bool has_error_shape(std::string_view text) {
  static const Regex form(
      // A label, after at most a program's name or a few tags.
      R"(^(?:[^ ]{1,200}: |\[[^\]]{1,60}\] ?|[^\w ]{1,8} ){0,3})"
      R"((?:(?i:error|fatal|panic|critical|fehler|erreur|errore?|erro)|ошибка|Ошибка|)"
      R"((?:致命|严重)?错误|錯誤|エラー|오류)(?: ?\[?[A-Z]*\d+\]?| \(\w+\))? ?(?::|：|!)|)"
      // A logger's level, as a word or as glog's letter.
      R"(^(?:[^a-z]{0,50}|[^ ]{1,60}[ :-]+)\b(?:ERROR|FATAL|CRITICAL)\b|)"
      R"(^(?:[EF](?:\d{4} [\d:. ]+)? ?[^ ]+\.\w+:\d+\]|E: )|)"
      // A shell names itself or its script, and then a line in the user's language.
      R"(^-?(?:[^ ]*/)?(?:ba|da|z|k|t?c|fi)?sh(?::|：)|)"
      R"(^(?:[^ ]*/[^ :]+|[^ ]+\.(?:sh|sbatch|slurm))(?:: |：)(?:[^ :\d]{1,16} ?)?\d+(?: ?行)?(?::|：) ?\D|)"
      // cmd.exe quotes the command, in any code page. PowerShell signs its errors.
      R"(^['"][\w.\\/:-]+['"] (?:is not |[\x80-\xFF]|n'est pas |no se |non |n\xC3\xA3o )|)"
      R"(^The system cannot find the |^Access is denied|^系统找不到|FullyQualifiedErrorId *:|)"
      // An exception or a system's error number, anywhere in the line.
      R"(\b[A-Z]\w*[a-z](?:Error|Exception)(?:: \S|\(['"])|\[(?:Errno|WinError) -?\d+\]|\(os error \d+\)|)"
      R"(\b(?:RESOURCE_EXHAUSTED|INVALID_ARGUMENT|FAILED_PRECONDITION|INTERNAL): |)"
      // How a scheduler or a wrapper reports an end that is not success.
      R"((?i:\b(?:exit|return)[ _]?(?:code|status|value)(?: is| was)? ?[:= ] ?-?[1-9])|)"
      R"((?i:\bnon-?zero exit|abnormal(?:ly)? terminat|terminated abnormally)|)"
      R"((?i:\bjob (?:was |has been |is )?(?:held|aborted|evicted|killed|cancell?ed|failed)\b)|)"
      R"(\*\*\* (?:JOB|STEP) .* (?:CANCELLED|FAILED|DUE TO) |^TERM_[A-Z_]+: |)"
      R"(^(?:Job ?)?(?:State|Status) ?[:=] ?(?:FAILED|Failed|TIMEOUT|CANCELLED|NODE_FAIL)|)"
      R"(^(?:\^C)?Aborted[!.]$|\bcommand not found\b|未找到命令|没有那个文件或目录|权限不够)");
  return form.found_in(text) || ends_in_system_error(text);
}

bool tells_of_failure(std::string_view text) {
  static const Regex form(
      R"((?i)(?:^|: |\] )(?:failed|unable|cannot|can't|could not|couldn't|error (?:while|during|in|\w+ing)) |)"
      R"([a-z] (?:failed|crashed|aborted)(?:[.!:,]|$| (?:to|with|because|due|after|on|at) )|)"
      R"(\ban? (?:\w+ )?(?:error|exception) (?:has )?occurred|\b(?:aborting|giving up)\b|)"
      R"(失败|出错|报错|无法|发生(?:错误|异常)|^[a-z][\w.-]*(?:: |：).*(?:: |：)[\x80-\xFF]{6})");
  return form.found_in(text);
}

// "error: 0.03" is a metric and "failed: 0" a tally. Shells grumble about a missing terminal, and
// wandb about uploads that the job does not wait for.
bool only_looks_like_one(std::string_view text) {
  static const Regex form(
      R"((?i)(?:error|错误|失败|failed)s? ?(?::|：|=) ?(?:[-+]?\d*\.\d|0(?:$|[ ,|])|none\b|false\b)|)"
      R"(no job control|could not collect|^wandb: |cannot set terminal process group|^(?:\[?info\b|debug\b)|警告)");
  return form.found_in(text) || announces_recovery(text);
}

// A line after a very long one is read as its wrapped rest, which an error's first line is not.
std::optional<Statement> complaint_run_into(const Statement& statement) {
  for (const auto seam : statement.seams) {
    const auto before = std::string_view(statement.text).substr(0, seam + 1);
    const auto line = first_line(std::string_view(statement.text).substr(seam + 1));
    if (has_error_shape(before) || has_kind(statement, SignatureKind::Noise)) break;
    if (!has_error_shape(line) || only_looks_like_one(line)) continue;
    Statement own;
    own.text = line;
    own.lines = {statement.lines.at(std::ranges::count(before, '\n'))};
    own.speaker = statement.speaker;
    own.complains = true;
    return own;
  }
  return std::nullopt;
}

}  // namespace

void mark_complaints(std::vector<Statement>& statements) {
  const auto count = statements.size();
  for (std::size_t back = 0; back < std::min(count, kReachOfErrors); ++back) {
    const auto place = statements.begin() + static_cast<long>(count - 1 - back);
    auto& statement = *place;
    if (statement.role == Statement::Role::Exception && !statement.in_cleanup) break;
    if (statement.role == Statement::Role::Exception) continue;
    const bool known = !is_only_context(statement);
    if (auto own =
            known && !is_forewarning(statement) ? std::nullopt : complaint_run_into(statement)) {
      statements.insert(place + 1, std::move(*own));
      continue;
    }
    if (statement.role != Statement::Role::Output || known) continue;
    const auto text = std::string_view(statement.text).substr(0, kLongestComplaint);
    const bool shaped = statement.logged_as_error || has_error_shape(text);
    statement.complains =
        (shaped || (back < kReachOfProse && tells_of_failure(text))) && !only_looks_like_one(text);
    statement.in_prose = !shaped;
  }
}

}  // namespace cuwhy::inline log_layer
