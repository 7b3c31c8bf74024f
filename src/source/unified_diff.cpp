#include <span>

#include "source/source_scan.h"

namespace cuwhy::inline source_layer {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::size_t kContext = 3;
// Edits here are a few lines long, so the files fall into step again nearby.
constexpr std::size_t kFarthest = 200;

struct Row {
  char mark;
  std::string_view text;
};

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// How many lines of each to pass until they agree again.
std::pair<std::size_t, std::size_t> difference(std::span<const std::string_view> before,
                                               std::span<const std::string_view> after) {
  for (std::size_t total = 1; total <= kFarthest; ++total) {
    for (std::size_t removed = 0; removed <= total; ++removed) {
      const auto added = total - removed;
      if (removed < before.size() && added < after.size() && before[removed] == after[added] &&
          (added == removed || !trim(before[removed]).empty())) {
        return {removed, added};
      }
    }
  }
  return {std::min(before.size(), kFarthest), std::min(after.size(), kFarthest)};
}

std::vector<Row> rows_of(std::span<const std::string_view> before,
                         std::span<const std::string_view> after) {
  std::vector<Row> rows;
  while (!before.empty() || !after.empty()) {
    if (!before.empty() && !after.empty() && before.front() == after.front()) {
      rows.push_back({' ', before.front()});
      before = before.subspan(1);
      after = after.subspan(1);
      continue;
    }
    const auto [removed, added] = difference(before, after);
    for (const auto line : before.first(removed)) rows.push_back({'-', line});
    for (const auto line : after.first(added)) rows.push_back({'+', line});
    before = before.subspan(removed);
    after = after.subspan(added);
  }
  return rows;
}

std::string range(std::size_t passed, std::size_t count) {
  return std::to_string(count == 0 ? passed : passed + 1) + "," + std::to_string(count);
}

}  // namespace

std::string unified_diff(const FileEdit& edit, const fs::path& base) {
  const auto rows = rows_of(lines_of(edit.before), lines_of(edit.after));
  std::vector<bool> shown(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].mark == ' ') continue;
    const auto last = std::min(i + kContext, rows.size() - 1);
    for (auto near = i - std::min(i, kContext); near <= last; ++near) shown[near] = true;
  }
  const auto name = fs::absolute(edit.file)
                        .lexically_proximate(fs::absolute(base).lexically_normal())
                        .lexically_normal()
                        .string();
  // `patch` ends a name at a blank unless a tab follows it.
  const auto* end = contains(name, " ") ? "\t\n" : "\n";
  std::string diff = "--- a/" + name + end + "+++ b/" + name + end;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (std::size_t i = 0; i < rows.size(); ++i, ++old_line, ++new_line) {
    if (!shown[i]) continue;
    std::string body;
    std::size_t old_count = 0;
    std::size_t new_count = 0;
    for (; i < rows.size() && shown[i]; ++i) {
      old_count += rows[i].mark == '+' ? 0 : 1;
      new_count += rows[i].mark == '-' ? 0 : 1;
      body.append(1, rows[i].mark).append(rows[i].text);
      if (!body.ends_with('\n')) body += "\n\\ No newline at end of file\n";
    }
    diff +=
        "@@ -" + range(old_line, old_count) + " +" + range(new_line, new_count) + " @@\n" + body;
    old_line += old_count;
    new_line += new_count;
  }
  return diff;
}

}  // namespace cuwhy::inline source_layer
