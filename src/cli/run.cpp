#include <cstring>

#include "app/job_run.h"
#include "base/error.h"
#include "cli/reporting.h"
#include "evidence/watched_facts.h"
#include "log/own_answer.h"
#include "platform/host.h"
#include "platform/terminal.h"
#include "render/answer_document.h"
#include "render/json_report.h"
#include "trial/run/job_setting.h"

namespace cuwhy::inline cli_layer {
namespace {

constexpr std::chrono::seconds kTimeToAnswer{120};
constexpr int kEndedForStalling = 124;  // as timeout(1) has it

struct RunOptions : RunRequest {
  std::string experiments = "ask";
};

// Standard output is the job's, so all that `run` says goes to standard error.
void say(const Text& text, Language language) {
  write_all(2, "cuwhy: " + printable(text.in(language)) + "\n");
}

bool user_wants_reruns(const Answer& answer, const Protection& protection, int seconds,
                       Language language) {
  const auto limit = duration_in_words(seconds);
  write_all(2, "\n");
  const auto& cause = answer.causes.front().summary;
  say(answer.verdict == Verdict::Diagnosed ? tr("the cause: {0}", cause)
                                           : tr("the cause is not settled; perhaps {0}", cause),
      language);
  const Text offer =
      tr("Rerunning the job with one thing changed can tell more. It may take several reruns, of "
         "at most {0} each.",
         limit);
  const auto question = offer.in(language) + "\n" +
                        printable(protection_in_words(protection).in(language)) +
                        tr("\nRerun? [y/N] ").in(language);
  drop_typed_input();
  return user_agrees(question, kTimeToAnswer);
}

RunDialogue dialogue_for(const RunOptions& options, ReportFile& report,
                         const OutputOptions& output) {
  const auto progress = [output](const Text& text) {
    if (!output.json) say(text, output.style.language);
  };
  RunDialogue dialogue{progress, {}, report.listener()};
  dialogue.on_stall = [output, limit = options.stall_limit](const Answer& answer, double seconds) {
    if (output.json) return;
    Document page(output.style);
    const auto lasted = duration_in_words(seconds);
    page.say(tr("stalled"),
             limit > 0 ? tr("the job has made no progress for {0}, and will be ended at {1}",
                            lasted, duration_in_words(limit))
                       : tr("the job has made no progress for {0}, and is left running", lasted));
    page.gap();
    page.append(answer_document(answer, output.style));
    write_all(2, "\n" + framed_as_own(as_text(page)));
  };
  dialogue.on_nan = [output](const FirstNan& nan) {
    const auto line = std::to_string(nan.line);
    const auto what = nan.of_gradient ? tr("the gradient norm") : tr("the loss");
    if (output.json) return;
    write_all(2, "\n");
    say(tr("{0} has turned NaN, at line {1} of the log. The job is left running; once it ends, or "
           "you press Ctrl-C, cuwhy can find where the NaN began",
           what, line),
        output.style.language);
  };
  if (options.experiments == "no") return dialogue;
  dialogue.may_rerun = [&options, progress, output](const Answer& answer,
                                                    const Protection& protection) {
    if (options.experiments == "ask")
      return can_ask() &&
             user_wants_reruns(answer, protection, options.rerun_limit, output.style.language);
    progress(protection_in_words(protection));
    return true;
  };
  return dialogue;
}

void conclude(JobRun& job, const RunOptions& options, ReportFile& report,
              const OutputOptions& output) {
  const auto& [log, record] = std::tie(job.log(), job.record());
  const auto again = "cuwhy explain " +
                     (kOnWindows ? quoted_for(own_shell(), record.log) : shell_quote(record.log));
  const auto language = output.style.language;
  const bool failed = job.read_output();
  if (failed || report.wanted()) {
    const auto answer = job.answer(failed);
    if (failed && output.json) write_all(2, answer_as_json(answer, language));
    if (failed && !output.json) {
      write_all(2, "\n" + framed_as_own(as_text(answer_document(answer, output.style)) +
                                        reasons_for(answer, output)));
      if (!report.wanted() && log.is_plain_file())
        write_all(2, offer_of_report(answer, again, output.style));
    }
    const Detail status{tr("exit status"), verbatim(std::to_string(record.ending->status))};
    write_report(report,
                 {.command = "run",
                  .answer = &answer,
                  .logs = &job.logs(),
                  .job = {command_row(record.command), status}},
                 views_of(answer, answer_document, answer_as_json), output);
  }
  if (!log.trouble().empty() && (failed || !options.log.empty())) {
    say(tr("could not write all of {0}: {1}", record.log, log.trouble()), language);
  } else if (failed && log.is_plain_file() && !output.json) {
    say(tr("to see this again: {0}", again), language);
  }
}

Text lost_output(const JobLog& log, int error) {
  auto text = tr("could not write all of the job's output: {0}", std::strerror(error));
  if (!log.is_plain_file() || !log.trouble().empty()) return text;
  return tr("{0}; it is all in {1}", text, log.path().string());
}

// A mistake in the flags is refused before a long job, not after it.
void check_options(const RunOptions& options) {
  if (options.command.empty())
    throw Error(tr("name a command, as in `cuwhy run -- python train.py`"));
  check_rerun_limit(options.rerun_limit);
  check_stall_limit(options.stall_limit);
  if (options.stall_limit > 0) require_linux("`--stall-limit`");
}

ReportFile report_for(const RunOptions& options, const OutputOptions& output) {
  if (options.report.empty()) return {};
  const auto path = own_copy_of(options.report);
  std::error_code ignored;
  // The log's folder is about to be made.
  if (path.parent_path() ==
      (options.log.empty() ? "cuwhy-logs" : fs::path(options.log).parent_path()))
    fs::create_directories(path.parent_path(), ignored);
  auto inputs = files_named_by(options.command);
  inputs.push_back(own_copy_of(options.log).string());
  return open_report(path.string(), inputs, {}, output);
}

int run(const RunOptions& options, OutputOptions output) {
  check_options(options);
  output.style.colour = errors_take_colour();
  auto report = report_for(options, output);
  prepare_to_supervise();
  JobRun job(options, dialogue_for(options, report, output));
  const auto ending = job.watch();
  try {
    conclude(job, options, report, output);
  } catch (const std::exception& error) {
    say(reason_of(error), output.style.language);
  }
  if (ending.write_error != 0)
    say(lost_output(job.log(), ending.write_error), output.style.language);
  if (ending.stopped) return kEndedForStalling;
  if (ending.signal != 0) die_by(ending.signal);
  return ending.status == 0 && ending.write_error != 0 ? kCouldNotWork : ending.status;
}

}  // namespace

Subcommand run_command() {
  auto options = std::make_shared<RunOptions>();
  return {
      "run",
      tr("Run a job; if it fails, diagnose it, by experiment where the log is not enough"),
      {{"command", &options->command, tr("The job, after --")},
       {"--log", &options->log,
        tr("Keep the output in this file, numbered if it exists (default: one in cuwhy-logs/)")},
       report_flag(options->report),
       {"--experiments",
        &options->experiments,
        tr("Whether to rerun a failed job (default: ask, which is no without a terminal)"),
        {"ask", "yes", "no"}},
       {"--rerun-limit", &options->rerun_limit,
        tr("The most seconds that one rerun may take (default: 1800)")},
       {"--stall-limit", &options->stall_limit,
        tr("End the job once it has made no progress for this many seconds (default: never)")},
       tried_flag(options->tried)},
      [options](const OutputOptions& output) { return run(*options, output); }};
}

}  // namespace cuwhy::inline cli_layer
