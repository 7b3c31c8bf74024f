#include "render/fix_report.h"

#include "platform/encoding.h"
#include "render/text_report.h"

namespace cuwhy {
namespace {

constexpr std::size_t kMostPlaces = 3;
constexpr std::size_t kLongestUnappliedDiff = 30;

void write_diff(Page& page, const Text& label, const Text& text, const std::vector<FileEdit>& edits,
                const Proposal& proposal, bool may_fold = false) {
  if (edits.empty()) return;
  page.gap();
  page.say(label, text);
  // An edit keeps the encoding of its file, which may not be the terminal's.
  auto lines = split(replace_all(decoded(diff_of(edits, proposal.project)), "\r\n", "\n"), '\n');
  lines.pop_back();
  if (may_fold && !page.in_full() && lines.size() > kLongestUnappliedDiff) {
    const auto count = std::to_string(lines.size());
    page.line(page.words(
        {"  a diff of " + count + " lines; `--why` shows it, and so does `--apply` before it asks",
         "  补丁共 " + count + " 行；`--why` 会显示它，`--apply` 在询问之前也会显示"}));
    return;
  }
  for (const auto& line : lines) page.line(line);
}

// A change that breaks many lines is told once.
void write_findings(Page& page, const Text& label, const SourceScan& scan) {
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
    if (rows.size() > kMostPlaces + 1 && !page.in_full()) {
      const auto more = std::to_string(rows.size() - kMostPlaces);
      rows.resize(kMostPlaces);
      rows.push_back({{},
                      {"and " + more + " more places; `--why` lists them",
                       "还有 " + more + " 处，`--why` 会全部列出"}});
    }
    page.say(label, change);
    page.table(rows);
  }
}

void write_install(Page& page, const Proposal& proposal, const Finding& cause) {
  const auto& repair = proposal.repair;
  page.gap();
  page.fixes({cause.fixes.front()});
  for (const auto& limit : repair.limits) page.say({"limit", "限制"}, limit);
  for (const auto& tied : repair.recipe.tied) {
    page.say({"tied to torch", "与 torch 绑定"}, tied.note);
    page.commands(tied.rebuild);
  }
  for (const auto& note : repair.recipe.notes) page.say({"note", "注意"}, note);
  write_diff(page, {"edit", "修改"},
             {"so that the file installs these releases", "让文件安装这些版本"},
             proposal.requirement_edits, proposal);
  for (std::size_t i = 1; i < cause.fixes.size(); ++i) {
    page.gap();
    page.say({"or", "或者"}, cause.fixes[i].summary);
    page.commands(cause.fixes[i].commands);
  }
  page.gap();
  if (!proposal.breaks_next.findings.empty()) return;
  for (const auto& sequel : cause.sequels) page.say({"then", "随后"}, sequel);
}

void write_conflict(Page& page, const Conflict& conflict) {
  if (conflict.constraints.empty()) return;
  page.gap();
  page.say({"no plan", "没有可行方案"},
           {"no build of torch meets all of these", "没有哪个 torch 版本能同时满足以下条件"});
  for (const auto& constraint : conflict.constraints) page.line("  " + page.words(constraint));
}

void write_downloads(Page& page, const Downloads& downloads) {
  page.gap();
  if (!downloads.files.empty()) page.say({"files", "文件"}, {"the main wheels", "主要的安装包"});
  page.commands(downloads.files);
  page.say(
      {"download", "下载"},
      {"on a connected machine with the server's system and processor, this gets them with all "
       "that they need",
       "在一台能联网、且操作系统和处理器与服务器相同的机器上，用这条命令下载它们及全部依赖"});
  page.commands(downloads.fetch);
  page.say(
      {"install", "安装"},
      {"copy the folder to the server, and run this there, or `cuwhy fix --apply --wheels wheels`",
       "把目录拷到服务器上再运行以下命令，或运行 `cuwhy fix --apply --wheels wheels`"});
  page.commands(downloads.install);
}

void write_cause(Page& page, const Finding& cause, bool settled) {
  page.say(settled ? Text{"cause", "原因"}
                   : Text{"likeliest cause, not settled", "最可能的原因（尚无定论）"},
           page.name(cause));
}

}  // namespace

std::string diff_of(const std::vector<FileEdit>& edits, const std::filesystem::path& base) {
  std::string diff;
  for (auto edit : edits) {
    if (contains(edit.before, std::string_view("\0", 1))) {  // UTF-16
      edit.before = decoded(edit.before);
    }
    diff += unified_diff(edit, base);
  }
  return diff;
}

std::string proposal_as_text(const Proposal& proposal, bool offer_apply, Style style) {
  const auto& [answer, repair] = std::tie(proposal.answer, proposal.repair);
  if (repair.causes.empty() && repair.conflict.constraints.empty() &&
      proposal.patch.findings.empty()) {
    auto advice = answer;
    for (const auto& gap : proposal.patch.gaps) advice.notes.push_back({gap, std::nullopt});
    return proposal.from_logs ? answer_as_text(advice, style) : check_as_text(advice, style);
  }
  Page page(style);
  const bool settled = answer.verdict == Verdict::Diagnosed;
  const Finding* repaired = nullptr;
  std::vector<const Finding*> others;
  for (const auto& cause : answer.causes) {
    if (has(repair.causes, cause.id)) {
      write_cause(page, cause, settled);
      if (repaired == nullptr) repaired = &cause;
    } else if (!proposal.from_logs || &cause == answer.causes.data()) {
      others.push_back(&cause);
    }
  }
  if (repaired != nullptr) write_install(page, proposal, *repaired);
  for (const Finding* cause : others) {
    page.gap();
    write_cause(page, *cause, settled);
    if (has(repair.blocked, cause->id)) write_conflict(page, repair.conflict);
    if (proposal.patch.edits.empty()) page.fixes(cause->fixes);
  }
  write_findings(page, {"at fault", "问题所在"}, proposal.patch);
  write_diff(page, {"fix", "修复"}, {"patch the source", "修改源码"}, proposal.patch.edits,
             proposal);
  write_findings(page, {"breaks next", "随后会出错"}, proposal.breaks_next);
  write_diff(page, {"patch", "补丁"},
             {"these changes keep the code's meaning", "这些改动不改变代码的含义"},
             proposal.breaks_next.edits, proposal, offer_apply);
  if (proposal.downloads) write_downloads(page, *proposal.downloads);
  page.gap();
  for (const auto& notes : {proposal.notes, proposal.patch.gaps, proposal.breaks_next.gaps}) {
    for (const auto& note : notes) page.say({"note", "注意"}, note);
  }
  if (offer_apply && proposal.can_be_applied()) {
    const bool lacks_environment =
        proposal.from_logs && !proposal.environment && !repair.recipe.steps.empty();
    const std::string flags = lacks_environment ? "`--env DIR --apply`" : "`--apply`";
    page.say({"next step", "下一步"},
             {"nothing has been changed; add " + flags + " to have this carried out and verified",
              "目前没有做任何改动；加上 " + flags + " 即可执行并验证"});
  }
  return page.str();
}

std::string outcome_as_text(const Outcome& outcome, Style style) {
  const std::array<Text, kOutcomeNames.size()> labels{{{"done", "完成"},
                                                       {"applied", "已执行"},
                                                       {"not verified", "未通过验证"},
                                                       {"undone", "已撤销"},
                                                       {"stopped", "已停止"},
                                                       {"failed", "失败"},
                                                       {"interrupted", "已中断"}}};
  Page page(style);
  page.say(labels.at(static_cast<std::size_t>(outcome.state)), outcome.headline);
  page.table(outcome.details);
  return page.str();
}

}  // namespace cuwhy
