#include "render/answer_document.h"

#include <cmath>
#include <map>

namespace cuwhy::inline render_layer {
namespace {

constexpr std::size_t kMostHarmless = 4;

Tagged headline(const Finding& finding, Style style) {
  const std::array<Text, 3> confidences{{tr("proven"), tr("likely"), tr("possible")}};
  auto name = tagged(finding, style);
  name.tags.push_back(confidences.at(static_cast<std::size_t>(finding.confidence)));
  return name;
}

std::string worker_at(const Location& location) {
  Strings parts;
  if (!location.rank.empty()) parts.push_back("rank " + location.rank);
  if (!location.host.empty()) parts.push_back(location.host);
  if (!location.gpu.empty()) parts.push_back("GPU " + location.gpu);
  return join(parts, ", ");
}

// Empty when it is unknown.
Text retry_in_words(const Answer& answer) {
  if (answer.retry == Retry::Yes) return tr("running it again can work");
  if (answer.retry == Retry::No) return tr("it will fail the same way until this is fixed");
  if (answer.retry != Retry::Elsewhere) return {};
  auto place = answer.location;
  place.rank.clear();
  const auto avoid = worker_at(place);
  if (avoid.empty()) return tr("it can work on another host or GPU");
  return tr("it can work elsewhere; avoid {0}", avoid);
}

std::vector<Quote> quotes_of(const std::vector<Origin>& evidence, const Location& at) {
  auto quotes = mapped(evidence, [](const Origin& origin) { return Quote{origin}; });
  if (!at.file.empty())
    quotes.push_back(
        {{at.file + (at.line.empty() ? "" : ":" + at.line), 0, at.code}, tr("your code")});
  return quotes;
}

// The first cause's evidence, and the failure itself.
void write_proof(Document& page, const Answer& answer) {
  const auto& [failure, at] = std::tie(answer.failure, answer.location);
  auto lines = answer.causes.empty() ? std::vector<Origin>{} : answer.causes.front().evidence;
  const auto is_failure = [&](const Origin& line) {
    return line.place() == answer.failure->origin.place();
  };
  if (failure && std::ranges::none_of(lines, is_failure)) lines.push_back(failure->origin);

  std::vector<Detail> rows;
  if (!at.rank.empty() || !at.host.empty())
    rows.push_back({answer.state.empty() ? tr("first on") : tr("where"), verbatim(worker_at(at))});
  if (failure && failure->repeats + failure->knock_ons > 0) {
    const auto count = std::to_string(failure->repeats + failure->knock_ons);
    rows.push_back({tr("folded"), tr("{0} more that repeat it or follow from it", count)});
  }
  if (answer.verdict == Verdict::Diagnosed) append(rows, answer.causes.front().details);
  page.gap();
  page.proof(quotes_of(lines, at), rows);
  page.gap();
}

// Its proof and its fixes.
Document account_of(const Finding& finding, Style style) {
  auto page = proof_of(finding, style);
  write_fixes(page, finding.fixes);
  for (const auto& sequel : finding.sequels) page.say(tr("then"), sequel);
  return page;
}

void write_diagnosis(Document& page, const Answer& answer) {
  const auto& cause = answer.causes.front();
  page.section(tr("cause"), headline(cause, page.style()));
  write_proof(page, answer);
  write_fixes(page, cause.fixes, true);
  page.gap();
  for (const auto& sequel : cause.sequels) page.say(tr("then"), sequel);
  write_wont_help(page, cause.wont_help);
  if (!page.style().in_full) return;
  Strings others;
  for (std::size_t i = 1; i < answer.causes.size(); ++i) others.push_back(answer.causes[i].id);
  if (!others.empty()) page.say(tr("much less likely"), verbatim(join(others, ", ")));
}

void write_suspects(Document& page, const Answer& answer) {
  const auto unsettled = answer.experiments.empty()
                             ? tr("the log alone does not settle the cause")
                             : tr("neither the log nor the reruns settle the cause");
  page.section(tr("undecided"),
               answer.state.empty() ? unsettled : tr("what was seen does not settle the cause"));
  write_proof(page, answer);
  page.section(tr("possible causes"), tr("the likeliest first"));
  // To choose among them, the user looks each id up with `cuwhy causes`.
  page.numbered(mapped(answer.causes, [](auto& one) { return tagged(one, {.in_full = true}); }));
  for (const auto& cause : answer.causes)
    page.aside(tr("evidence and fix of `{0}`", cause.id), account_of(cause, page.style()));
  page.gap();
}

void write_next_steps(Document& page, const Answer& answer) {
  if (answer.next_step) {
    page.section(tr("next step"), answer.next_step->text);
    page.commands(answer.next_step->commands);
    page.gap();
  }
  if (answer.rerun_offer) {
    page.say(tr("or"), *answer.rerun_offer);
    page.commands({"cuwhy run -- YOUR_COMMAND"});
    page.gap();
  }
  if (answer.verdict != Verdict::Undecided) return;
  const auto& fixes = answer.causes.front().fixes;
  if (fixes.empty() || (answer.next_step && answer.next_step->is_first_fix)) return;
  page.say(tr("fix, if it is 1"), fixes.front().summary);
  page.commands(fixes.front().commands);
  page.gap();
}

void write_experiments(Document& page, const Answer& answer) {
  if (answer.experiments.empty()) return;
  page.gap();
  page.section(tr("experiments"), tr("what was tried, and what happened"));
  std::vector<Detail> rows;
  Document costs(page.style());
  for (const auto& row : answer.experiments) {
    rows.push_back({row.change, row.happened});
    const auto seconds = std::to_string(std::lround(std::ceil(row.seconds)));
    if (row.runs == 1) costs.say(row.change, tr("1 run, {0} s", seconds));
    if (row.runs > 1)
      costs.say(row.change, tr("{0} runs, {1} s", std::to_string(row.runs), seconds));
    if (!page.style().in_full) continue;
    if (!row.points_to.empty()) rows.push_back({{}, tr("points to {0}", row.points_to)});
    if (row.ruled_out.empty()) continue;
    rows.push_back({{}, tr("rules out {0}", join(row.ruled_out, ", "))});
  }
  page.table(rows);
  page.aside(tr("reruns"), costs);
  page.gap();
}

void write_other_fault(Document& page, const Finding& fault) {
  const auto name = headline(fault, page.style());
  page.gap();
  if (!fault.location) {
    page.section(tr("another fault, not the cause"), name);
    page.aside(tr("evidence and fix of `{0}`", fault.id), account_of(fault, page.style()));
    return;
  }
  // A rerun met it in the user's code, behind the failure.
  page.section(tr("after that, the job will fail again"), name);
  page.proof(quotes_of(fault.evidence, *fault.location));
  write_fixes(page, fault.fixes);
  page.gap();
}

// Nothing has failed, and it may never.
void write_risk(Document& page, const Finding& risk) {
  page.section(tr("risk"), tagged(risk, page.style()));
  if (!risk.fixes.empty()) {
    const auto& fix = risk.fixes.front();
    page.list({fix.summary});
    if (!fix.commands.empty()) page.commands({join(fix.commands, " && ")});
  }
  page.aside(tr("evidence and fix of `{0}`", risk.id), account_of(risk, page.style()));
}

Text state_in_words(const Answer& answer) {
  if (!answer.state.empty()) return answer.state;
  return answer.verdict == Verdict::Healthy
             ? tr("the job finished, and shows no failure")
             : tr("the log shows no failure, but it stops without showing that the job finished");
}

// A firm cause has its own evidence, which says the same.
void write_time(Document& page, const Answer& answer) {
  const bool in_full = page.style().in_full;
  if (answer.state.empty() || (answer.verdict == Verdict::Diagnosed && !in_full)) return;
  page.gap();
  page.section(tr("where the time goes"), tr("by the share of the samples"));
  page.table(answer.overview);
  page.gap();
  std::map<Strings, Strings> stacks;
  for (const auto& process : in_full ? answer.processes : std::vector<ProcessRow>{}) {
    const auto lines = mapped(process.stack, [](const PythonFrame& frame) {
      return frame.function + " (" + frame.file + ":" + std::to_string(frame.line) + ")";
    });
    if (!lines.empty()) stacks[lines].push_back(std::to_string(process.pid));
  }
  for (const auto& [lines, pids] : stacks) {
    page.say(tr("stack"), verbatim("pid " + clip(join(pids, ", "), 200)));
    page.lines(lines);
    page.gap();
  }
}

Document remarks_on(const Answer& answer, Style style) {
  Document page(style);
  for (const auto& exclusion : answer.ruled_out) {
    const auto shows_it = [&](const auto& row) { return has(row.ruled_out, exclusion.id); };
    if (style.in_full && std::ranges::none_of(answer.experiments, shows_it))
      page.say(tr("ruled out"), tr("{0}, since {1}", exclusion.id, exclusion.because));
  }
  if (const auto retry = retry_in_words(answer); !retry.empty() && answer.state.empty())
    page.say(tr("retry"), retry);
  for (const auto& note : answer.notes) {
    page.say(tr("note"), note.text);
    if (note.origin) page.proof({{*note.origin}});
  }
  Document harmless(style);
  for (std::size_t i = 0; i < std::min(answer.harmless.size(), kMostHarmless); ++i) {
    harmless.say(tr("harmless"), answer.harmless[i].why);
    harmless.proof({{answer.harmless[i].origin}});
  }
  if (answer.causes.empty()) {
    page.append(harmless);
  } else {
    page.aside(tr("harmless"), harmless);
  }
  return page;
}

}  // namespace

Text verdict_in_words(Verdict verdict) {
  const std::array<Text, kVerdictNames.size()> words{
      {tr("diagnosed"), tr("undecided"), tr("unrecognised"), tr("healthy"), tr("inconclusive")}};
  return words.at(static_cast<std::size_t>(verdict));
}

Tagged tagged(const Finding& cause, Style style) {
  return style.in_full ? Tagged{cause.summary, {verbatim(cause.id)}} : Tagged{cause.summary};
}

Document proof_of(const Finding& finding, Style style) {
  Document page(style);
  page.proof(quotes_of(finding.evidence, {}), finding.details);
  return page;
}

void write_fixes(Document& page, const std::vector<Fix>& fixes, bool as_section) {
  for (const auto& fix : fixes) {
    if (&fix == fixes.data() && as_section) {
      page.section(tr("fix"), fix.summary);
    } else {
      page.say(&fix == fixes.data() ? tr("fix") : tr("or"), fix.summary);
    }
    page.commands(fix.commands);
  }
}

void write_wont_help(Document& page, const std::vector<Text>& remedies) {
  if (!remedies.empty()) page.say(tr("will not help"), join(remedies, tr("; ")));
}

Document answer_document(const Answer& answer, Style style) {
  Document page(style);
  const auto verdict = verdict_in_words(answer.verdict);
  switch (answer.verdict) {
    case Verdict::Diagnosed:
      write_diagnosis(page, answer);
      break;
    case Verdict::Undecided:
      write_suspects(page, answer);
      break;
    case Verdict::Unrecognised:
      page.section(verdict,
                   answer.state.empty()
                       ? tr("the job failed, but not for a PyTorch or CUDA cause that cuwhy knows")
                       : tr("the job stands still, but not for a cause that cuwhy knows"));
      write_proof(page, answer);
      break;
    case Verdict::Healthy:
    case Verdict::Inconclusive:
      page.section(verdict, state_in_words(answer));
      page.gap();
      if (answer.ending) page.proof({{*answer.ending}});
      page.gap();
      break;
  }
  write_next_steps(page, answer);
  write_time(page, answer);
  write_experiments(page, answer);
  for (const auto& fault : answer.other_faults) write_other_fault(page, fault);
  page.append(remarks_on(answer, style), tr("notes"));
  return page;
}

Document check_document(const Answer& answer, Style style) {
  Document page(style);
  if (answer.causes.empty()) {
    page.section(verdict_in_words(answer.verdict),
                 answer.verdict == Verdict::Healthy
                     ? tr("no fault was found in what could be checked")
                     : tr("no fault was found, but too little could be checked"));
  }
  if (answer.next_step && answer.verdict == Verdict::Inconclusive)
    page.section(tr("next step"), answer.next_step->text);
  for (const auto& fault : answer.causes) {
    page.gap();
    page.section(tr("fault"), headline(fault, style));
    page.append(account_of(fault, style));
  }
  page.gap();
  for (const auto& risk : answer.other_faults) write_risk(page, risk);
  page.gap();
  page.section(tr("checked"), Text{});
  page.table(answer.overview);
  page.gap();
  for (const auto& note : answer.notes) page.say(tr("note"), note.text);
  return page;
}

}  // namespace cuwhy::inline render_layer
