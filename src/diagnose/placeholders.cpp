#include "diagnose/placeholders.h"

#include "base/error.h"
#include "base/regex.h"
#include "cluster/node_list.h"
#include "facts/named_facts.h"

namespace cuwhy::inline diagnose_layer {
namespace {

constexpr std::size_t kLongestList = 48;

std::optional<Text> value_of(const Piece& piece, const Facts& facts) {
  const auto values = facts.all(piece.fact);
  if (values.empty()) return std::nullopt;
  const Fact& first = values.front();
  if (piece.view.empty())
    return Text{first.value, first.chinese.empty() ? first.value : first.chinese};
  auto named = piece.view == "who" ? mapped(values, [](const Fact& fact) { return &fact; })
                                   : odd_ones_then_usual(values);
  if (piece.view != "who" && !named.empty()) named.pop_back();
  auto words = subjects_in_words(named);
  return words.empty() ? std::nullopt : std::optional(std::move(words));
}

template <class Render>
std::optional<std::string> substitute(std::string_view text, const Facts& facts, Render render) {
  std::string result;
  for (const auto& piece : parse_template(text)) {
    result += piece.literal;
    if (piece.fact.empty()) continue;
    const auto words = value_of(piece, facts);
    const auto value = words ? render(*words) : std::nullopt;
    if (!value && !piece.fallback) return std::nullopt;
    result += value ? *value : piece.fallback.value_or("");
  }
  return result;
}

// The knowledge sets variables as a POSIX shell does. What is more than a plain value stays so.
Strings on_windows(Shell shell, const std::string& command) {
  static const Regex settings(R"(^(?:export(?: \w+=[\w.,:/\\+^-]*)+|unset(?: \w+)+)$)");
  static const Regex quoted_setting(R"re(^export (\w+)="([^"$]*)"$)re");
  if (const auto found = quoted_setting.search(command))
    return {windows_assignment(shell, std::string((*found)[1]), std::string((*found)[2]))};
  if (!settings.found_in(command)) return {as_command(shell, command)};
  return mapped(split(command.substr(command.find(' ') + 1), ' '), [&](const std::string& setting) {
    const auto name = setting.substr(0, setting.find('='));
    return windows_assignment(shell, name,
                              setting.substr(std::min(name.size() + 1, setting.size())));
  });
}

}  // namespace

std::vector<Piece> parse_template(std::string_view text) {
  std::vector<Piece> pieces(1);
  while (!text.empty()) {
    if (text.starts_with("{{") || text.starts_with("}}")) {
      pieces.back().literal += text.front();
      text.remove_prefix(2);
    } else if (text.starts_with('{')) {
      const auto end = text.find('}');
      if (end == std::string_view::npos) throw Error("a placeholder is not closed");
      const auto inside = text.substr(1, end - 1);
      const auto bar = inside.find('|');
      const auto name = inside.substr(0, bar);
      const auto colon = name.find(':');
      pieces.back().fact = name.substr(0, colon);
      if (colon != std::string_view::npos) pieces.back().view = name.substr(colon + 1);
      if (bar != std::string_view::npos) pieces.back().fallback = inside.substr(bar + 1);
      pieces.emplace_back();
      text.remove_prefix(end + 1);
    } else {
      pieces.back().literal += text.front();
      text.remove_prefix(1);
    }
  }
  return pieces;
}

Text subjects_in_words(const std::vector<const Fact*>& values) {
  Strings names;
  auto kind = SubjectKind::None;
  for (const Fact* fact : values) {
    if (fact->subject.name.empty()) continue;
    names.push_back(fact->subject.name);
    kind = fact->subject.kind;
  }
  const std::string noun = kind == SubjectKind::Rank  ? "rank "
                           : kind == SubjectKind::Gpu ? "GPU "
                                                      : "";
  return kind == SubjectKind::Node ? short_node_list(names)
                                   : verbatim(noun + clip(node_list(names), kLongestList));
}

std::optional<Text> fill(const Text& text, const Facts& facts) {
  auto en = substitute(text.en, facts, [](const Text& value) { return std::optional(value.en); });
  auto zh = substitute(text.zh, facts, [](const Text& value) { return std::optional(value.zh); });
  if (!en || !zh) return std::nullopt;
  return Text{std::move(*en), std::move(*zh)};
}

std::optional<Strings> fill_commands(const Strings& commands, const Facts& facts) {
  const auto shell = shell_of(facts);
  Strings filled;
  for (const auto& command : commands) {
    auto one = substitute(command, facts, [&](const Text& value) -> std::optional<std::string> {
      // No quoting keeps a program from reading this as an option.
      if (value.en.starts_with('-')) return std::nullopt;
      return is_of_windows(shell) ? quoted_for(shell, value.en) : shell_quote(value.en);
    });
    if (!one) return std::nullopt;
    append(filled, is_of_windows(shell) ? on_windows(shell, *one) : Strings{*one});
  }
  return filled;
}

}  // namespace cuwhy::inline diagnose_layer
