#include "render/fix_report.h"

#include "platform/encoding.h"
#include "render/answer_document.h"
#include "render/json_parts.h"

namespace cuwhy::inline render_layer {
namespace {

constexpr std::size_t kMostPlaces = 3;
constexpr std::size_t kLongestUnappliedDiff = 30;

void write_diff(Document& page, const Text& label, const Text& text,
                const std::vector<FileEdit>& edits, const fs::path& project,
                bool may_fold = false) {
  if (edits.empty()) return;
  page.gap();
  page.section(label, text);
  // An edit keeps the encoding of its file, which may not be the terminal's.
  auto lines = split(replace_all(decoded(diff_of(edits, project)), "\r\n", "\n"), '\n');
  lines.pop_back();
  if (may_fold && !page.style().in_full && lines.size() > kLongestUnappliedDiff) {
    const auto count = std::to_string(lines.size());
    page.list(
        {tr("a diff of {0} lines; `--why` shows it, and so does `--apply` before it asks", count)});
    return;
  }
  page.lines(lines);
}

// A change that breaks many lines is told once.
void write_findings(Document& page, const Text& label, const SourceScan& scan) {
  std::vector<Text> changes;
  std::map<std::string, std::vector<Detail>> places;
  for (const auto& finding : scan.findings) {
    auto& rows = places[finding.text.en];
    if (rows.empty()) changes.push_back(finding.text);
    rows.push_back({verbatim(finding.file + ":" + std::to_string(finding.line)),
                    verbatim(clip(finding.code, 200))});
  }
  page.gap();
  for (const auto& change : changes) {
    auto& rows = places[change.en];
    if (rows.size() > kMostPlaces + 1 && !page.style().in_full) {
      const auto more = std::to_string(rows.size() - kMostPlaces);
      rows.resize(kMostPlaces);
      rows.push_back({{}, tr("and {0} more places; `--why` lists them", more)});
    }
    page.section(label, change);
    page.table(rows);
  }
}

void write_install(Document& page, const FixPlan& fix_plan, const Finding& cause) {
  const auto& repair = fix_plan.repair;
  page.gap();
  write_fixes(page, {cause.fixes.front()}, true);
  for (const auto& limit : repair.limits) page.say(tr("limit"), limit);
  for (const auto& tied : repair.installation.tied) {
    page.say(tr("tied to torch"), tied.note);
    page.commands(tied.rebuild);
  }
  for (const auto& note : repair.installation.notes) page.say(tr("note"), note);
  write_diff(page, tr("edit"), tr("so that the file installs these releases"),
             fix_plan.requirement_edits, fix_plan.project);
  for (std::size_t i = 1; i < cause.fixes.size(); ++i) {
    page.gap();
    page.say(tr("or"), cause.fixes[i].summary);
    page.commands(cause.fixes[i].commands);
  }
  page.gap();
  if (!fix_plan.breaks_next.findings.empty()) return;
  for (const auto& sequel : cause.sequels) page.say(tr("then"), sequel);
}

void write_conflict(Document& page, const Conflict& conflict) {
  if (conflict.constraints.empty()) return;
  page.gap();
  page.say(tr("no plan"), tr("no build of torch meets all of these"));
  page.list(conflict.constraints);
}

void write_downloads(Document& page, const Downloads& downloads) {
  page.gap();
  if (!downloads.files.empty()) page.say(tr("files"), tr("the main wheels"));
  page.commands(downloads.files);
  page.say(tr("download"), tr("on a connected machine with the server's system and processor, this "
                              "gets them with all that they need"));
  page.commands(downloads.fetch);
  page.say(tr("install"), tr("copy the folder to the server, and run this there, or `cuwhy fix "
                             "--apply --wheels wheels`"));
  page.commands(downloads.install);
}

void write_cause(Document& page, const Finding& cause, bool settled) {
  page.section(settled ? tr("cause") : tr("likeliest cause, not settled"),
               tagged(cause, page.style()));
  page.aside(tr("evidence"), proof_of(cause, page.style()));
}

Json findings_of(const SourceScan& scan, Language language) {
  return mapped(scan.findings, [&](const auto& finding) {
    return Json{{"id", finding.id},
                {"file", finding.file},
                {"line", finding.line},
                {"code", finding.code},
                {"text", finding.text.in(language)},
                {"patched", finding.patched}};
  });
}

Json tied_of(const Installation& installation, Language language) {
  return mapped(installation.tied, [&](const TiedPackage& tied) {
    return Json{{"name", tied.name},
                {"version", or_null(tied.release)},
                {"wheel", or_null(tied.address)},
                {"text", tied.note.in(language)},
                {"rebuild", tied.rebuild}};
  });
}

Json repair_of(const FixPlan& fix_plan, Language language) {
  const auto& repair = fix_plan.repair;
  const auto& made = repair.installation.new_environment;
  auto edits = fix_plan.requirement_edits;
  auto notes = repair.installation.notes;
  append(notes, fix_plan.notes);
  for (const auto* scan : {&fix_plan.patch, &fix_plan.breaks_next}) {
    append(edits, scan->edits);
    append(notes, scan->gaps);
  }
  Json downloads;
  if (const auto& list = fix_plan.downloads) {
    downloads = {{"files", list->files}, {"fetch", list->fetch}, {"install", list->install}};
  }
  return {{"causes", repair.causes},
          {"commands", repair.installation.commands()},
          {"new_environment", made && !made->folder.empty() ? Json(made->folder) : Json()},
          {"limits", texts_json(repair.limits, language)},
          {"tied", tied_of(repair.installation, language)},
          {"conflict", texts_json(repair.conflict.constraints, language)},
          {"diff", diff_of(edits, fix_plan.project)},
          {"at_fault", findings_of(fix_plan.patch, language)},
          {"breaks_next", findings_of(fix_plan.breaks_next, language)},
          {"downloads", downloads},
          {"notes", texts_json(notes, language)}};
}

}  // namespace

Json outcome_json(const Outcome& outcome, Language language) {
  return {{"state", name_of(outcome.state, kOutcomeNames)},
          {"summary", outcome.headline.in(language)},
          {"details", rows_json(outcome.details, language)}};
}

void write_source_changes(Document& page, const SourceScan& scan, const fs::path& project,
                          bool may_fold) {
  write_findings(page, tr("breaks next"), scan);
  write_diff(page, tr("patch"), tr("these changes keep the code's meaning"), scan.edits, project,
             may_fold);
}

std::string diff_of(const std::vector<FileEdit>& edits, const fs::path& base) {
  std::string diff;
  for (auto edit : edits) {
    if (contains(edit.before, std::string_view("\0", 1))) {  // UTF-16
      edit.before = decoded(edit.before);
    }
    diff += unified_diff(edit, base);
  }
  return diff;
}

Document fix_plan_document(const FixPlan& fix_plan, bool offer_apply, Style style) {
  const auto& [answer, repair] = std::tie(fix_plan.answer, fix_plan.repair);
  if (repair.causes.empty() && repair.conflict.constraints.empty() &&
      fix_plan.patch.findings.empty()) {
    auto advice = answer;
    for (const auto& gap : fix_plan.patch.gaps) advice.notes.push_back({gap});
    return fix_plan.from_logs ? answer_document(advice, style) : check_document(advice, style);
  }
  Document page(style);
  const bool settled = answer.verdict == Verdict::Diagnosed;
  const Finding* repaired = nullptr;
  std::vector<const Finding*> others;
  for (const auto& cause : answer.causes) {
    if (has(repair.causes, cause.id)) {
      write_cause(page, cause, settled);
      if (repaired == nullptr) repaired = &cause;
    } else if (!fix_plan.from_logs || &cause == answer.causes.data()) {
      others.push_back(&cause);
    }
  }
  if (repaired != nullptr) write_install(page, fix_plan, *repaired);
  for (const Finding* cause : others) {
    page.gap();
    write_cause(page, *cause, settled);
    if (has(repair.blocked, cause->id)) write_conflict(page, repair.conflict);
    if (fix_plan.patch.edits.empty()) write_fixes(page, cause->fixes);
  }
  write_findings(page, tr("at fault"), fix_plan.patch);
  write_diff(page, tr("fix"), tr("patch the source"), fix_plan.patch.edits, fix_plan.project);
  write_source_changes(page, fix_plan.breaks_next, fix_plan.project, offer_apply);
  if (fix_plan.downloads) write_downloads(page, *fix_plan.downloads);
  page.gap();
  for (const auto& notes : {fix_plan.notes, fix_plan.patch.gaps, fix_plan.breaks_next.gaps}) {
    for (const auto& note : notes) page.say(tr("note"), note);
  }
  if (offer_apply && fix_plan.can_be_applied()) {
    const bool lacks_environment =
        fix_plan.from_logs && !fix_plan.environment && !repair.installation.steps.empty();
    const std::string flags = lacks_environment ? "`--env DIR --apply`" : "`--apply`";
    page.say(tr("next step"),
             tr("nothing has been changed; add {0} to have this carried out and verified", flags));
  }
  return page;
}

Document outcome_document(const Outcome& outcome, Style style) {
  const std::array<Text, kOutcomeNames.size()> labels{
      {tr("done"), tr("applied"), tr("not verified"), tr("undone"), tr("stopped"), tr("failed"),
       tr("interrupted")}};
  Document page(style);
  page.section(labels.at(static_cast<std::size_t>(outcome.state)), outcome.headline);
  page.table(outcome.details);
  return page;
}

std::string fix_plan_as_json(const FixPlan& fix_plan, const std::optional<Outcome>& outcome,
                             Language language) {
  return answer_with(fix_plan.answer, language,
                     {{"repair", repair_of(fix_plan, language)},
                      {"outcome", outcome ? outcome_json(*outcome, language) : Json()}});
}

std::string outcome_as_json(const Outcome& outcome, Language language) {
  return json_text({{"schema", 1}, {"outcome", outcome_json(outcome, language)}});
}

}  // namespace cuwhy::inline render_layer
