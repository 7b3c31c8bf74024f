#include "cli/reporting.h"

#include "app/built_in.h"
#include "base/error.h"
#include "evidence/record.h"
#include "render/reasons_report.h"
#include "trial/run/command_secrets.h"

namespace cuwhy::inline cli_layer {

Flag report_flag(std::string& path) {
  return {"--report", &path,
          tr("Also write the answer to a .json file, or for sharing to a .md or .html file")};
}

ReportFile open_report(const std::string& path, Strings inputs, const Target& target,
                       const OutputOptions& output) {
  if (path.empty()) return {};
  if (path.ends_with(kRecordSuffix)) {
    throw Error(
        tr("--report would overwrite what `cuwhy run` saves beside a log; name another file"));
  }
  ReportFile file(path, {"cuwhy " CUWHY_VERSION, output.style.language, &built_in_knowledge()});
  inputs.insert(inputs.end(), {target.snapshot, target.requirements});
  file.refuse_to_overwrite(inputs);
  return file;
}

Strings files_named_by(const Strings& command) {
  Strings files;
  for (const auto& word : command) {
    const auto value = word.substr(word.find('=') + 1);
    std::error_code ignored;
    if (fs::is_regular_file(value, ignored)) files.push_back(value);
  }
  return files;
}

Detail command_row(const Strings& command) {
  const auto words = mapped(CommandSecrets(command).command(), shell_quote);
  return {tr("command"), verbatim("`" + join(words, " ") + "`")};
}

Facts versions_in(const PlanInput& found) {
  Facts facts;
  if (found.torch) facts.add("torch.version", {found.torch->str()});
  if (found.cuda && found.cuda_certain) facts.add("torch.cuda", {found.cuda->str()});
  if (found.python) facts.add("python.version", {found.python->str()});
  return facts;
}

void write_report(ReportFile& file, Report report, const Views& views,
                  const OutputOptions& output) {
  if (!file.wanted()) return;
  report.document = views.document({.language = output.style.language, .in_full = true});
  report.json = views.json(output.style.language);
  file.write(report);
}

std::string reasons_for(const Answer& answer, const OutputOptions& output) {
  if (!output.style.in_full) return "";
  return "\n" + reasons_as_text(answer, built_in_knowledge(), output.style);
}

void give_answer(ReportFile& file, Report report, const Views& views, const OutputOptions& output) {
  print(output.json ? views.json(output.style.language)
                    : as_text(views.document(output.style)) + reasons_for(*report.answer, output));
  if (!output.json && !file.wanted()) print(offer_of_report(*report.answer, "", output.style));
  write_report(file, std::move(report), views, output);
}

std::string offer_of_report(const Answer& answer, const std::string& command, Style style) {
  const bool stuck = answer.verdict == Verdict::Undecided && !answer.next_step;
  if (answer.verdict != Verdict::Unrecognised && !stuck) return "";
  const auto flag = "`" + command + (command.empty() ? "" : " ") + "--report bug.md`";
  Document page(style);
  page.say(
      tr("to ask for help"),
      tr("{0} writes this up for a bug report or a chat model, without names and tokens", flag));
  return "\n" + as_text(page);
}

}  // namespace cuwhy::inline cli_layer
