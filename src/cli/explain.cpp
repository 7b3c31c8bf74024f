#include <charconv>

#include "app/answer.h"
#include "base/error.h"
#include "base/json_text.h"
#include "cli/reporting.h"
#include "cluster/slurm.h"
#include "live/watching/jobs.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/terminal.h"
#include "render/answer_document.h"
#include "render/cluster_report.h"
#include "render/json_report.h"
#include "trial/run/command_secrets.h"

namespace cuwhy::inline cli_layer {
namespace {

struct ExplainOptions {
  Request request;
  std::string report;
  std::string pid;
};

constexpr const char* kAnyProcess = "?";
constexpr std::size_t kMostJobsOffered = 20;

// As in `cuwhy explain "RuntimeError: ..."`. A file's name that is merely mistyped must not pass.
std::optional<Evidence> evidence_in_arguments(Request request) {
  const auto text = join(request.logs, " ");
  const bool like_a_message =
      contains(text, ": ") || contains(text, "\n") || text.find_first_of("./") == std::string::npos;
  if (!like_a_message || trim(text).empty() || !request.job.empty() || has(request.logs, "-") ||
      std::ranges::any_of(request.logs, files::present)) {
    return std::nullopt;
  }
  request.text = [&] { return std::string(text); };
  auto evidence = evidence_for(request);
  return evidence.incident.failure ? std::optional(std::move(evidence)) : std::nullopt;
}

Evidence evidence_of_logs(Request request, Language language) {
  if (auto evidence = evidence_in_arguments(request)) return std::move(*evidence);
  if (request.logs == Strings{"-"} && request.job.empty() && input_is_terminal()) {
    request.text = [&] {
      tell(tr("Paste the log, then press Ctrl-D.\n").in(language));
      return read_paste();
    };
  }
  return evidence_for(request);
}

void add_names(Report& report, const Job& job) {
  report.user = job.user;
  for (const auto& list : {job.nodes, job.failed_node, job.excluded}) {
    try {
      if (!list.empty()) append(report.hosts, expand_nodes(list));
    } catch (const Error&) {
      // The list's own stem still tells its hosts.
      report.hosts.push_back(list);
    }
  }
}

int offer_own_jobs(const OutputOptions& output) {
  require_linux("`--pid`");
  auto jobs = own_python_jobs();
  if (jobs.empty()) throw Error(tr("you have no Python job running on this machine"));
  jobs.resize(std::min(jobs.size(), kMostJobsOffered));
  auto listed = Json::array();
  std::vector<Detail> rows;
  for (const auto& job : jobs) {
    const auto command = CommandSecrets(job.command).command();
    listed.push_back(
        {{"pid", job.pid}, {"seconds", static_cast<long>(job.age)}, {"command", command}});
    rows.push_back(
        {verbatim("cuwhy explain --pid " + std::to_string(job.pid)),
         verbatim(clip(join(command, " "), 100) + " (" + duration_in_words(job.age) + ")")});
  }
  Document page(output.style);
  page.section(tr("your Python jobs"), tr("run one of these"));
  page.table(rows);
  print(output.json ? json_text({{"jobs", listed}}) : as_text(page));
  return kCouldNotWork;
}

int process_id_in(const std::string& text) {
  int pid = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), pid);
  if (read.ptr != text.data() + text.size() || pid < 1)
    throw Error(tr("--pid takes the id of a process, not `{0}`", text));
  return pid;
}

int explain(const ExplainOptions& options, const OutputOptions& output) {
  auto request = options.request;
  if (request.watch_seconds < 1 || request.watch_seconds > 3600)
    throw Error(tr("--watch takes from 1 to 3600 seconds"));
  if (options.pid == kAnyProcess) return offer_own_jobs(output);
  if (!options.pid.empty()) {
    request.pid = process_id_in(options.pid);
    if (!request.logs.empty()) throw Error(tr("give either --pid or logs, not both"));
    if (!output.json && can_ask())
      tell(tr("Watching for {0}...\n", duration_in_words(request.watch_seconds))
               .in(output.style.language));
  } else if (request.logs.empty() && request.job.empty()) {
    request.logs = {"-"};
  }
  auto file = open_report(options.report, request.logs, request.target, output);
  request.on_log = file.listener();
  const auto evidence = evidence_of_logs(request, output.style.language);
  const auto answer = answer_to(evidence);
  Report report{
      .command = "explain", .answer = &answer, .logs = &evidence.logs, .hosts = evidence.hosts};
  auto views = views_of(answer, answer_document, answer_as_json);
  if (const auto& job = evidence.job) {
    file.refuse_to_overwrite(job->logs);
    if (file.wanted()) add_names(report, *job);
    views = {[&](Style style) { return job_document(answer, *job, style); },
             [&](Language language) { return job_as_json(answer, *job, language); }};
  }
  give_answer(file, std::move(report), views, output);
  return answer.found_trouble() ? kFaultFound : kNothingWrong;
}

}  // namespace

Subcommand explain_command() {
  auto options = std::make_shared<ExplainOptions>();
  return {
      "explain",
      tr("Name the root cause of a failed job from its logs, or of a running job's stall"),
      with_target_flags(
          options->request.target,
          {{"logs", &options->request.logs,
            tr("Files, folders, an error message in quotes, or - for standard input (the "
               "default). Several files are one incident: "
               "the ranks of a job, or attempts in order")},
           {"--job", &options->request.job,
            tr("A Slurm job, as in 123 or 123_4: find its logs, and add what Slurm knows")},
           {.names = "--pid",
            .value = &options->pid,
            .help = tr("A running job: why is it stuck or slow? With no id, list your Python jobs"),
            .excludes = "--job",
            .if_bare = kAnyProcess},
           {"--watch", &options->request.watch_seconds,
            tr("For how many seconds to watch a running job (default: 6)")},
           tried_flag(options->request.tried),
           report_flag(options->report),
           {"--log-only", &options->request.log_only,
            tr("Read nothing but the logs, not the environment that the traceback names")}}),
      [options](const OutputOptions& output) { return explain(*options, output); }};
}

}  // namespace cuwhy::inline cli_layer
