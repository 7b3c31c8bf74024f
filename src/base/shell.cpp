#include "base/shell.h"

#include "base/regex.h"
#include "base/strings.h"

namespace cuwhy::inline base_layer {

namespace {

// PowerShell also takes the curly quotes of Chinese text for its own.
std::string in_single_quotes(const std::string& word) {
  auto text = printable(word);
  for (const std::string quote : {"'", "‘", "’", "‚", "‛"})
    text = replace_all(text, quote, quote + quote);
  return "'" + text + "'";
}

std::string with_carets(const std::string& text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += (contains("\"%!^&|<>()", {&c, 1}) ? "^" : "") + std::string(1, c);
  return escaped;
}

std::string quoted_on_windows(Shell shell, std::string word) {
  static const Regex drive(R"(^[A-Za-z]:/)");
  static const Regex plain(R"(^[\w.+:/\\=-]+$)");
  static const Regex expands(R"(["$`%!“”„]|\\$)");
  if (drive.found_in(word)) word = replace_all(word, "/", "\\");
  if (plain.found_in(word)) return word;
  // Double quotes then mean the same to both.
  if (!expands.found_in(word)) return '"' + printable(word) + '"';
  return shell == Shell::Cmd ? with_carets(windows_argument(word)) : in_single_quotes(word);
}

}  // namespace

std::string windows_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string quoted_for(Shell shell, const std::string& word) {
  if (is_of_windows(shell)) return quoted_on_windows(shell, word);
  auto posix = shell_quote(word);
  // Double quotes mean the same to every shell, as long as nothing in them expands.
  const bool expands = word.find_first_of("\"$`\\!%") != std::string::npos;
  return posix == word || expands ? posix : '"' + printable(word) + '"';
}

std::string as_command(Shell shell, const std::string& line) {
  const bool is_quoted = line.starts_with('"') || line.starts_with('\'');
  return (shell == Shell::PowerShell && is_quoted ? "& " : "") + line;
}

std::string windows_assignment(Shell shell, const std::string& name, const std::string& value) {
  if (shell == Shell::PowerShell) return "$env:" + name + "=" + in_single_quotes(value);
  const bool plain = value.find_first_of("\"%!") == std::string::npos;
  return plain ? "set \"" + name + "=" + printable(value) + '"'
               : "set " + name + "=" + with_carets(value);
}

}  // namespace cuwhy::inline base_layer
