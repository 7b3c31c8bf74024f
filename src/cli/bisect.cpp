#include "app/bisection.h"
#include "app/package_bisection.h"
#include "base/error.h"
#include "cli/reporting.h"
#include "platform/supervisor.h"
#include "platform/terminal.h"
#include "render/bisect_report.h"
#include "render/package_report.h"
#include "trial/bisect/conclusion.h"

namespace cuwhy::inline cli_layer {
namespace {

constexpr std::chrono::seconds kTimeToAgree{600};

struct BisectOptions {
  bisect::Request request;
  std::string report;
  bool yes = false;
};

bool user_wants_search(Language language) {
  if (!can_ask()) {
    throw Error(tr("there is no terminal to ask at: add `--yes`; nothing was downloaded or run"));
  }
  return user_agrees(tr("\nGo ahead? [y/N] ").in(language), kTimeToAgree);
}

int run_on_packages(const BisectOptions& options, ReportFile& file, const OutputOptions& output) {
  const auto language = output.style.language;
  const auto may_start = [&](const Environment& environment, const Protection& protection) {
    Document page({language, errors_take_colour()});
    page.say(tr("plan"),
             tr("run the job, then try up to {0} other releases in throwaway environments, and "
                "halve the way from one that works; `{1}` stays as it is",
                std::to_string(options.request.most_releases), environment.prefix.string()));
    page.say(tr("side effects"),
             tr("{0} Experiment trackers are turned off.", protection_in_words(protection)));
    tell(as_text(page));
    return options.yes || user_wants_search(language);
  };
  const auto done = bisect_packages(options.request, {may_start, [&](const Text& line) {
                                                        tell(printable(line.in(language)) + "\n");
                                                      }});
  tell("\n");
  const Views views{
      [&](Style style) { return findings_document(done.findings, done.answer, style); },
      [&](Language in) { return findings_as_json(done.findings, done.answer, in); }};
  print(output.json ? views.json(language)
                    : as_text(views.document(output.style)) + reasons_for(done.answer, output));
  write_report(
      file,
      {.command = "bisect", .answer = &done.answer, .job = {command_row(options.request.command)}},
      views, output);
  if (done.findings.outcome == bisect::SearchOutcome::Inconclusive)
    throw Error(headline_of(done.findings));
  return done.answer.found_trouble() ? kFaultFound : kNothingWrong;
}

int run_bisect(const BisectOptions& options, const OutputOptions& output) {
  const auto& request = options.request;
  check_stall_limit(request.stall_limit);
  auto file =
      open_report(options.report, files_named_by(request.command), request.machine.target, output);
  prepare_to_supervise();
  if (bisects_packages(request)) return run_on_packages(options, file, output);
  const auto language = output.style.language;
  const auto may_start = [&](const bisect::Plan& plan, const bisect::Journal& journal) {
    tell(plan_as_text(plan, journal, {language, errors_take_colour()}));
    const bool agreed = options.yes || user_wants_search(language);
    tell("\n");
    return agreed;
  };
  const auto progress = [&](const Text& line) { tell(printable(line.in(language)) + "\n"); };
  const auto done = bisect_job(request, {may_start, progress, file.listener()});
  const auto& [plan, findings, answer, logs] = done;
  tell("\n");
  const Views views{[&](Style style) { return findings_document(plan, findings, answer, style); },
                    [&](Language in) { return findings_as_json(plan, findings, answer, in); }};
  print(output.json ? views.json(language)
                    : as_text(views.document(output.style)) + reasons_for(answer, output));
  write_report(file,
               {.command = "bisect",
                .answer = &answer,
                .logs = &logs,
                .job = {command_row(request.command)},
                .installed = versions_in(plan.input)},
               views, output);
  if (findings.outcome == bisect::SearchOutcome::Inconclusive)
    throw Error(headline_of(plan, findings));
  return findings.outcome == bisect::SearchOutcome::Passes ? kNothingWrong : kFaultFound;
}

}  // namespace

Subcommand bisect_command() {
  auto options = std::make_shared<BisectOptions>();
  auto& request = options->request;
  return {
      "bisect",
      tr("Find the nearest release of torch, or of another package, with which a job works"),
      with_target_flags(
          request.machine.target,
          {{"command", &request.command, tr("The job, after --")},
           {"--package", &request.packages,
            tr("Try releases of these packages, and not of torch; `auto` takes those of the "
               "traceback")},
           {"--max-releases", &request.most_releases, tr("How many releases to try (default: 6)")},
           {"--releases", &request.releases, tr("Try only these, such as 2.5.1,2.4.1")},
           {"--rerun-limit", &request.rerun_limit,
            tr("The most seconds that one run may take (default: 1800)")},
           {"--stall-limit", &request.stall_limit,
            tr("A run that makes no progress for this many seconds has failed (default: 300)")},
           report_flag(options->report),
           {"-y,--yes", &options->yes, tr("Do not ask first")},
           {"--restart", &request.restart, tr("Forget what an interrupted search had found")},
           {"--pypi-only", &request.machine.pypi_only,
            tr("Try only what PyPI and its mirrors have")},
           {"--torch-mirror", &request.machine.torch_mirror,
            tr("A mirror of https://download.pytorch.org/whl")}}),
      [options](const OutputOptions& output) { return run_bisect(*options, output); }};
}

}  // namespace cuwhy::inline cli_layer
