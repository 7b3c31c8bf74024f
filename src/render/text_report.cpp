#include "render/text_report.h"

namespace cuwhy {
namespace {

constexpr std::size_t kLongestQuote = 200;
constexpr std::size_t kMostHarmless = 4;

Detail quote(const Origin& origin) {
  constexpr std::size_t kLongestPath = 28;
  auto name = origin.source;
  // Enough of a long path to tell "3/stderr.log" from "4/stderr.log".
  while (name.size() > kLongestPath && contains(name, "/")) name.erase(0, name.find('/') + 1);
  return {verbatim(origin.line > 0 ? name + ":" + std::to_string(origin.line) : name),
          verbatim(clip(origin.text, kLongestQuote))};
}

Text headline(const Page& page, const Finding& finding) {
  return finding.summary + verbatim(page.in_full() ? "   [" + finding.id + ", " : "   [") +
         confidence_in_words(finding.confidence) + verbatim("]");
}

Detail code_at(const Location& at) {
  const auto line = at.file + (at.line.empty() ? "" : ":" + at.line);
  return {{"your code", "你的代码"},
          verbatim(at.code.empty() ? line : line + "   " + clip(at.code, kLongestQuote))};
}

void write_proof(Page& page, const Answer& answer) {
  const auto lines = proof_of(answer);
  std::vector<Detail> rows;
  std::transform(lines.begin(), lines.end(), std::back_inserter(rows), quote);

  const auto& at = answer.location;
  if (!at.file.empty()) rows.push_back(code_at(at));
  if (!at.rank.empty() || !at.host.empty())
    rows.push_back({{"first on", "最先出错"}, place_of(at)});
  if (answer.failure && answer.failure->repeats + answer.failure->knock_ons > 0) {
    const auto count = std::to_string(answer.failure->repeats + answer.failure->knock_ons);
    rows.push_back(
        {{"folded", "已折叠"},
         {count + " more that repeat it or follow from it", count + " 条重复或由它引发的报错"}});
  }
  if (answer.verdict == Verdict::Diagnosed) {
    const auto& details = answer.causes.front().details;
    rows.insert(rows.end(), details.begin(), details.end());
  }
  page.gap();
  page.table(rows);
  page.gap();
}

void write_diagnosis(Page& page, const Answer& answer) {
  const auto& cause = answer.causes.front();
  page.say({"cause", "原因"}, headline(page, cause));
  write_proof(page, answer);
  page.fixes(cause.fixes);
  page.gap();
  for (const auto& sequel : cause.sequels) page.say({"then", "随后"}, sequel);
  page.wont_help(cause.wont_help);
  if (!page.in_full()) return;
  Strings others;
  for (std::size_t i = 1; i < answer.causes.size(); ++i) others.push_back(answer.causes[i].id);
  if (!others.empty()) page.say({"much less likely", "可能性小得多"}, verbatim(join(others, ", ")));
}

void write_suspects(Page& page, const Answer& answer) {
  page.say(
      {"undecided", "尚无定论"},
      answer.experiments.empty()
          ? Text{"the log alone does not settle the cause", "仅凭日志还不能确定原因"}
          : Text{"neither the log nor the reruns settle the cause", "日志和重跑都还不能确定原因"});
  write_proof(page, answer);
  page.say({"possible causes", "可能的原因"}, {"the likeliest first", "按可能性从高到低"});
  int number = 0;
  // To choose among them, the user looks each id up with `cuwhy causes`.
  for (const auto& cause : answer.causes) {
    page.line("  " + std::to_string(++number) + ". " + page.words(cause.summary) + "   [" +
              cause.id + "]");
  }
  page.gap();
}

void write_first_fix(Page& page, const Answer& answer) {
  const auto& fixes = answer.causes.front().fixes;
  if (fixes.empty() || (answer.next_step && answer.next_step->is_first_fix)) return;
  page.say({"fix, if it is 1", "若是原因 1，修复"}, fixes.front().summary);
  page.commands(fixes.front().commands);
  page.gap();
}

void write_fault(Page& page, const Finding& fault) {
  page.gap();
  page.say({"fault", "问题"}, headline(page, fault));
  std::vector<Detail> rows;
  std::transform(fault.evidence.begin(), fault.evidence.end(), std::back_inserter(rows), quote);
  rows.insert(rows.end(), fault.details.begin(), fault.details.end());
  page.table(rows);
  page.fixes(fault.fixes);
  for (const auto& sequel : fault.sequels) page.say({"then", "随后"}, sequel);
}

// Nothing has failed, and it may never: the JSON has the evidence and the other fixes.
void write_risk(Page& page, const Finding& risk) {
  page.say({"risk", "风险"}, page.name(risk));
  if (risk.fixes.empty()) return;
  const auto& fix = risk.fixes.front();
  page.line("  " + page.words(fix.summary));
  if (!fix.commands.empty()) page.line("    " + join(fix.commands, " && "));
}

// A fault that a rerun met in the user's code, behind the failure.
void write_next_failure(Page& page, const Finding& fault, const Location& at) {
  page.say({"after that, the job will fail again", "解决之后，任务还会再次失败"},
           headline(page, fault));
  std::vector<Detail> rows;
  std::transform(fault.evidence.begin(), fault.evidence.end(), std::back_inserter(rows), quote);
  if (!at.file.empty()) rows.push_back(code_at(at));
  page.table(rows);
  page.fixes(fault.fixes);
  page.gap();
}

void write_experiments(Page& page, const Answer& answer) {
  if (answer.experiments.empty()) return;
  page.gap();
  page.say({"experiments", "实验"}, {"what was tried, and what happened", "尝试了什么，结果如何"});
  std::vector<Detail> rows;
  for (const auto& row : answer.experiments) {
    rows.push_back({row.change, row.happened});
    if (!page.in_full()) continue;
    if (!row.points_to.empty())
      rows.push_back({{}, Text{"points to ", "指向 "} + verbatim(row.points_to)});
    if (row.ruled_out.empty()) continue;
    rows.push_back({{}, Text{"rules out ", "排除 "} + verbatim(join(row.ruled_out, ", "))});
  }
  page.table(rows);
  page.gap();
}

void write_remarks(Page& page, const Answer& answer) {
  for (const auto& [id, because] : page.in_full() ? answer.ruled_out : std::vector<Exclusion>{}) {
    if (std::any_of(answer.experiments.begin(), answer.experiments.end(),
                    [&, id = id](auto& row) { return has(row.ruled_out, id); })) {
      continue;
    }
    page.say({"ruled out", "已排除"}, verbatim(id) + Text{", since ", "，因为"} + because);
  }
  if (const auto retry = retry_in_words(answer); !retry.empty()) page.say({"retry", "重试"}, retry);
  for (const auto& note : answer.notes) {
    page.say({"note", "注意"}, note.text);
    if (note.origin) page.table({quote(*note.origin)});
  }
  // Beside a cause, harmless lines would only crowd the screen.
  if (!answer.causes.empty()) return;
  for (std::size_t i = 0; i < std::min(answer.harmless.size(), kMostHarmless); ++i) {
    page.say({"harmless", "无害"}, answer.harmless[i].why);
    page.table({quote(answer.harmless[i].origin)});
  }
}

}  // namespace

Text confidence_in_words(Confidence confidence) {
  const std::array<Text, 3> confidences{
      {{"proven", "已证实"}, {"likely", "很可能"}, {"possible", "有可能"}}};
  return confidences.at(static_cast<std::size_t>(confidence));
}

Text verdict_in_words(Verdict verdict) {
  const std::array<Text, kVerdictNames.size()> words{{{"diagnosed", "已确诊"},
                                                      {"undecided", "尚无定论"},
                                                      {"unrecognised", "未能识别"},
                                                      {"healthy", "正常"},
                                                      {"inconclusive", "无法判断"}}};
  return words.at(static_cast<std::size_t>(verdict));
}

Text calm_headline(Verdict verdict, bool of_a_job) {
  if (verdict == Verdict::Healthy) {
    return of_a_job ? Text{"the job finished, and shows no failure", "任务已经完成，没有发现故障"}
                    : Text{"no fault was found in what could be checked",
                           "在能够检查的范围内没有发现问题"};
  }
  return of_a_job ? Text{"the log shows no failure, but it stops without showing that the job "
                         "finished",
                         "日志中没有故障，但它到此为止，看不出任务是否已经完成"}
                  : Text{"no fault was found, but too little could be checked",
                         "没有发现问题，但能够检查的内容太少"};
}

Text place_of(const Location& location) {
  Strings parts;
  if (!location.rank.empty()) parts.push_back("rank " + location.rank);
  if (!location.host.empty()) parts.push_back(location.host);
  if (!location.gpu.empty()) parts.push_back("GPU " + location.gpu);
  return verbatim(join(parts, ", "));
}

Text retry_in_words(const Answer& answer) {
  if (answer.retry == Retry::Yes) return {"running it again can work", "重新运行有可能成功"};
  if (answer.retry == Retry::No)
    return {"it will fail the same way until this is fixed", "不修复的话，重跑还会同样失败"};
  if (answer.retry != Retry::Elsewhere) return {};
  auto place = answer.location;
  place.rank.clear();
  const auto avoid = place_of(place);
  if (avoid.empty())
    return {"it can work on another host or GPU", "换一台机器或一块 GPU 有可能成功"};
  return Text{"it can work elsewhere; avoid ", "换个地方有可能成功；请避开 "} + avoid;
}

std::vector<Origin> proof_of(const Answer& answer) {
  std::vector<Origin> lines;
  if (!answer.causes.empty()) lines = answer.causes.front().evidence;
  if (answer.failure) {
    const auto& failure = answer.failure->origin;
    const bool shown = std::any_of(lines.begin(), lines.end(), [&](const Origin& line) {
      return line.source == failure.source && line.line == failure.line;
    });
    if (!shown) lines.push_back(failure);
  }
  return lines;
}

std::string answer_as_text(const Answer& answer, Style style) {
  Page page(style);
  switch (answer.verdict) {
    case Verdict::Diagnosed:
      write_diagnosis(page, answer);
      break;
    case Verdict::Undecided:
      write_suspects(page, answer);
      break;
    case Verdict::Unrecognised:
      page.say({"unrecognised", "未能识别"},
               {"the job failed, but not for a PyTorch or CUDA cause that cuwhy knows",
                "任务失败了，但不属于 cuwhy 已知的 PyTorch 或 CUDA 问题"});
      write_proof(page, answer);
      break;
    case Verdict::Healthy:
    case Verdict::Inconclusive:
      page.say(verdict_in_words(answer.verdict), calm_headline(answer.verdict, true));
      page.gap();
      if (answer.ending) page.table({quote(*answer.ending)});
      page.gap();
      break;
  }
  if (answer.next_step) {
    page.say({"next step", "下一步"}, answer.next_step->text);
    page.commands(answer.next_step->commands);
    page.gap();
  }
  if (answer.rerun_offer) {
    page.say({"or", "或者"}, *answer.rerun_offer);
    page.commands({"cuwhy run -- YOUR_COMMAND"});
    page.gap();
  }
  if (answer.verdict == Verdict::Undecided) write_first_fix(page, answer);
  write_experiments(page, answer);
  for (const auto& fault : answer.other_faults) {
    page.gap();
    if (fault.location) {
      write_next_failure(page, fault, *fault.location);
      continue;
    }
    page.say({"another fault, not the cause", "另有问题（不是本次故障的原因）"},
             headline(page, fault));
  }
  write_remarks(page, answer);
  return page.str();
}

std::string check_as_text(const Answer& answer, Style style) {
  Page page(style);
  if (answer.causes.empty())
    page.say(verdict_in_words(answer.verdict), calm_headline(answer.verdict, false));
  if (answer.next_step && answer.verdict == Verdict::Inconclusive)
    page.say({"next step", "下一步"}, answer.next_step->text);
  for (const auto& fault : answer.causes) write_fault(page, fault);
  page.gap();
  for (const auto& risk : answer.other_faults) write_risk(page, risk);
  page.gap();
  page.say({"checked", "已检查"}, {});
  page.table(answer.overview);
  page.gap();
  for (const auto& note : answer.notes) page.say({"note", "注意"}, note.text);
  return page.str();
}

}  // namespace cuwhy
