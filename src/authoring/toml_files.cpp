#include "authoring/literals.h"
#include "authoring/section.h"
#include "base/error.h"
#include "base/regex.h"

namespace cuwhy::inline authoring_layer {
namespace {

using To = Reference::To;

void add_pattern(Sources& sources, Section& section, const std::string& written) {
  auto pattern = written;
  for (const auto& [name, members] : sources.lists)
    pattern = replace_all(pattern, "(?&" + name + ")", "(?:" + members + ")");
  auto& knowledge = sources.knowledge;
  const auto& signature = knowledge.signatures.back();
  try {
    const Regex compiled(runtime_pattern(pattern), Regex::Alphabet::Utf8);
    const std::size_t shortest = signature.kind == SignatureKind::Setting ? 3 : 4;
    auto literals = required_literals(pattern);
    // Each list is in order of length.
    if (literals.empty() || literals.front().front().size() < shortest) {
      throw Error("it can match without a literal of " + std::to_string(shortest) + " characters");
    }
    for (const auto& [name, index] : compiled.named_groups()) {
      auto& fact = sources.facts[signature.fact + "." + name];
      if (fact.table.empty()) fact.type = std::max(fact.type, type_of_capture(pattern, name));
      if (signature.of_each_rank) fact.subject = SubjectKind::Rank;
    }
    std::string others;
    for (std::size_t i = 1; i < literals.size(); ++i) others += join(literals[i], "\t") + "\n";
    sources.written_patterns.push_back(section.place() + ": " + written);
    sources.literals.push_back(std::move(literals.front()));
    knowledge.patterns.push_back({static_cast<std::uint32_t>(knowledge.signatures.size() - 1),
                                  sources.store(runtime_pattern(pattern)), needs_utf8(pattern),
                                  sources.store(others)});
  } catch (const Error& error) {
    section.complain("'" + written + "': " + error.what());
  }
}

void read_signature(Sources& sources, Section& section) {
  Signature signature;
  signature.kind = section.choice<SignatureKind>("kind", kSignatureKindNames, kRequired)
                       .value_or(SignatureKind::Clue);
  signature.fact = section.string("fact", kRequired);
  if (signature.kind == SignatureKind::Noise) signature.note = section.text("note", kRequired);
  signature.of_each_rank =
      section.choice<int>("of", std::array<std::string_view, 1>{"rank"}).has_value();
  sources.facts.try_emplace(signature.fact);
  sources.knowledge.signatures.push_back(std::move(signature));
  for (const auto& pattern : section.strings("patterns", kRequired))
    add_pattern(sources, section, pattern);
}

void read_declaration(Sources& sources, Section& section, const std::string& name) {
  auto& fact = sources.facts[name];
  if (!fact.table.empty()) section.complain("`" + name + "` is declared already, at " + fact.table);
  section.string("means", kRequired);
  fact = {section.choice<FactType>("type", kFactTypeNames, kRequired).value_or(FactType::Text),
          section.choice<SubjectKind>("of", kSubjectKindNames).value_or(SubjectKind::None),
          section.place()};
}

Example read_example(Section& section, const std::string& cause, bool near_miss) {
  Example example;
  example.place = section.place();
  example.cause = cause;
  example.near_miss = near_miss;
  example.given = section.pairs("given");
  for (const auto& [fact, value] : example.given) section.refer(To::Fact, fact);
  example.log = section.string("log", example.given.empty() ? kRequired : Section::Need::Optional);
  example.tried = section.references("tried", To::Remedy);
  example.instead = section.string("instead");
  section.refer(To::Cause, example.instead);
  example.confidence = section.string("confidence");
  example.says = section.string("says");
  example.verdict = section.string("verdict");
  example.among = section.references("among", To::Cause);
  example.facts = section.conditions("facts");
  if (cause.empty() && !near_miss && example.verdict.empty() && example.among.empty() &&
      example.facts.empty() && example.says.empty()) {
    section.complain("the example expects nothing");
  }
  return example;
}

FixTemplate read_fix(Section& section) {
  FixTemplate fix{section.when(),
                  section.text("summary", kRequired),
                  section.commands(),
                  section.string("remedy"),
                  section.choice<InstallGoal>("install", kInstallGoalNames),
                  section.flag("sure")};
  section.refer(To::Remedy, fix.remedy);
  return fix;
}

Remark read_detail(Section& section) {
  section.refer(To::Fact, section.string("each"));
  return {section.when(), section.text("label", kRequired), section.text("text", kRequired),
          section.string("each")};
}

Rule read_fault(Section& section) {
  auto rule = read_rule(section, Basis::Inspection, section.string("cause", kRequired));
  rule.explains = section.conditions("explains");
  rule.only_if = section.conditions("only_if");
  return rule;
}

Cause read_cause(Section& top, const fs::path& file) {
  Cause cause;
  cause.id = file.stem().string();
  cause.family = file.parent_path().filename().string();
  cause.title = top.text("title", kRequired);
  cause.explanation = top.text("explanation", kRequired);
  cause.retry = top.choice<Retry>("retry", kRetryNames, kRequired).value_or(Retry::Unknown);
  cause.repair = top.choice<RepairKind>("repair", kRepairKindNames).value_or(cause.repair);
  cause.shown_by = top.choice<ShownBy>("shown_by", kShownByNames).value_or(cause.shown_by);
  cause.outranks = top.references("outranks", To::Cause);
  cause.cured_by = top.references("cured_by", To::Remedy);
  cause.sources = top.strings("sources");
  top.each("wont_help", [&](Section& s) { cause.wont_help.push_back(s.own_text()); });
  top.each("rule", [&](Section& s) { cause.rules.push_back(read_rule(s, Basis::Log, cause.id)); });
  top.each("fix", [&](Section& s) { cause.fixes.push_back(read_fix(s)); });
  top.each("ruled_out", [&](Section& s) {
    cause.exclusions.push_back({s.when(), {}, s.text("because", kRequired)});
  });
  top.each("detail", [&](Section& s) { cause.details.push_back(read_detail(s)); });
  top.each("then", [&](Section& s) {
    cause.sequels.push_back({s.when(), {}, s.text("text", kRequired)});
  });
  if (cause.rules.empty()) top.complain("a cause needs a [[rule]]");
  if (cause.fixes.empty()) top.complain("a cause needs a [[fix]]");
  if (cause.sources.empty()) top.complain("a cause needs `sources`");
  return cause;
}

void read_file(Sources& sources, const toml::table& table, const fs::path& file) {
  auto& knowledge = sources.knowledge;
  Section top(sources, table, file.string());
  if (file.filename() == "remedies.toml") {
    for (const auto& [id, value] : table)
      knowledge.remedies.push_back({std::string(id.str()), top.text(id.str())});
    return;
  }
  if (file.filename() == "lists.toml") {
    for (const auto& [name, value] : table)
      sources.lists.emplace(name.str(), join(top.strings(name.str()), "|"));
    return;
  }
  const bool is_cause = file.parent_path().parent_path().filename() == "causes";
  const auto cause = is_cause ? file.stem().string() : "";
  if (is_cause) knowledge.causes.push_back(read_cause(top, file));

  top.each_named("inspected",
                 [&](Section& s, const std::string& name) { read_declaration(sources, s, name); });
  top.each("fault", [&](Section& s) { knowledge.faults.push_back(read_fault(s)); });
  read_experiments(sources, top);
  top.each("signature", [&](Section& s) { read_signature(sources, s); });
  top.each("wording", [&](Section& s) {
    s.string("source", kRequired);
    for (const auto& text : s.strings("texts", kRequired))
      sources.wordings.push_back({s.place(), text});
  });
  top.each("symptom", [&](Section& s) {
    knowledge.symptoms.push_back({s.when(), s.references("suspects", To::Cause),
                                  s.references("steps", To::Step), s.text("note"),
                                  s.count("priority", 1)});
  });
  top.each("step", [&](Section& s) {
    knowledge.steps.push_back({s.string("id", kRequired), s.when(),
                               s.references("settles", To::Fact), s.text("text", kRequired),
                               s.commands()});
  });
  top.each("example",
           [&](Section& s) { sources.examples.push_back(read_example(s, cause, false)); });
  top.each("near_miss",
           [&](Section& s) { sources.examples.push_back(read_example(s, cause, true)); });
  if (is_cause && !(table.contains("example") && table.contains("near_miss"))) {
    top.complain("a cause needs an example and a near miss");
  }
}

}  // namespace

Rule read_rule(Section& section, Basis basis, const std::string& cause) {
  Rule rule;
  rule.basis = basis;
  rule.cause = cause;
  rule.when = section.when();
  // A fault that explains a failure is one more sign than the log gives.
  rule.priority = section.count("priority", basis == Basis::Inspection ? 2 : 1);
  if (basis != Basis::Trial && rule.when.all.empty() && rule.when.any.empty())
    section.complain("the rule can never fire");
  if (cause.empty()) return rule;
  section.refer(To::Cause, cause);
  rule.confidence = section.choice<Confidence>("confidence", kConfidenceNames, kRequired)
                        .value_or(Confidence::Possible);
  rule.summary =
      section.text("summary", basis == Basis::Trial ? kRequired : Section::Need::Optional);
  rule.retry = section.choice<Retry>("retry", kRetryNames);
  section.each("detail", [&](Section& s) { rule.details.push_back(read_detail(s)); });
  section.each("fix", [&](Section& s) { rule.fixes.push_back(read_fix(s)); });
  return rule;
}

void load_toml_file(Sources& sources, const fs::path& file) {
  try {
    read_file(sources, toml::parse_file(file.string()), file);
  } catch (const toml::parse_error& error) {
    sources.problems.push_back(file.string() + ":" + std::to_string(error.source().begin.line) +
                               ": " + std::string(error.description()));
  }
}

}  // namespace cuwhy::inline authoring_layer
