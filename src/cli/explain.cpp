#include <cstdio>

#include "base/error.h"
#include "cli/reporting.h"
#include "cluster/job_facts.h"
#include "cluster/job_logs.h"
#include "cluster/slurm.h"
#include "knowledge/built_in.h"
#include "log/incident_reader.h"
#include "platform/terminal.h"
#include "report/cluster_report.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "run/saved_runs.h"

namespace cuwhy {
namespace {

struct ExplainOptions {
  Strings paths;
  Strings tried;
  std::string job;
  std::string report;
  bool log_only = false;
  Target target;
};

std::vector<Log> read_logs(LogReader& reader, Strings paths, Language language) {
  if (paths.empty()) paths = {"-"};
  if (paths != Strings{"-"} || !input_is_terminal()) return reader.read_all(paths);
  const Text prompt{"Paste the log, then press Ctrl-D.\n", "请粘贴日志，然后按 Ctrl-D。\n"};
  std::fputs(prompt.in(language).c_str(), stderr);
  return {reader.read_text("paste", read_paste())};
}

std::vector<Log> read_logs(LogReader& reader, const Strings& named, Job& job) {
  job.logs = named.empty() ? find_logs(job) : named;
  // Slurm can know how a job ended that left no log.
  if (job.logs.empty()) return {Log{"Slurm", {}}};
  return reader.read_all(job.logs);
}

// The evidence of a saved run may stand in the logs of its reruns, which the answer does not need.
void read_reruns(LogReader& reader, const std::vector<RunRecord>& runs) {
  for (const auto& run : runs) {
    try {
      reader.read_all({run.log + std::string(kRerunsSuffix)});
    } catch (const Error&) {
      continue;  // there were none, or they are gone
    }
  }
}

Report about_job(Report report, const JobAnswer& result) {
  const auto& job = result.job;
  report.job = rows_of(job);
  report.job.insert(report.job.begin(), {{"job", "作业"}, verbatim(job.id + " " + job.name)});
  report.user = job.user;
  for (const auto& list : {job.nodes, job.failed_node, job.excluded}) {
    try {
      if (!list.empty()) std::ranges::move(expand_nodes(list), std::back_inserter(report.hosts));
    } catch (const Error&) {
      // The list's own stem still tells its hosts.
      report.hosts.push_back(list);
    }
  }
  report.exclude = result.exclude;
  return report;
}

int explain(const ExplainOptions& options, const OutputOptions& output) {
  const auto& knowledge = built_in_knowledge();
  // A mistyped remedy is refused before a large log is read, or pasted.
  Facts tried;
  add_tried(tried, options.tried, knowledge);

  auto file = open_report(options.report, options.paths.empty() ? Strings{"-"} : options.paths,
                          options.target, output);
  auto job = options.job.empty() ? std::nullopt : std::optional(find_job(options.job));
  LogReader reader(knowledge);
  file.listen_to(reader);
  auto logs = job ? read_logs(reader, options.paths, *job)
                  : read_logs(reader, options.paths, output.style.language);
  if (job) file.spare(job->logs);
  const auto runs = take_saved_runs(logs, !options.log_only);
  if (file.wanted()) read_reruns(reader, runs);
  reader.tell({});
  auto incident =
      job ? read_job(logs, *job, reader, knowledge) : read_incident(logs, reader.matcher());
  incident.facts.merge(tried);
  corroborate(incident, options.target, !options.log_only && runs.empty(), knowledge.tables);
  const auto answer = answer_for(incident, runs, knowledge);
  for (const auto& run : runs) incident.facts.merge(run.inspected);
  Report report{.command = "explain", .answer = &answer, .facts = &incident.facts, .logs = &logs};
  for (const auto& run : runs) report.hosts.push_back(run.host);
  if (job) {
    const auto result = with_job(answer, incident.facts, *job);
    if (file.wanted()) report = about_job(std::move(report), result);
    report.answer = &result.answer;
    give_answer(file, std::move(report), views_of(result, job_as_text, job_as_json), output);
  } else {
    give_answer(file, std::move(report), views_of(answer, answer_as_text, answer_as_json), output);
  }
  return answer.found_trouble() ? kFaultFound : kNothingWrong;
}

}  // namespace

Subcommand explain_command() {
  auto options = std::make_shared<ExplainOptions>();
  return {"explain", "Name the root cause of a failed job from its logs",
          with_target_flags(
              options->target,
              {{"logs", &options->paths,
                "Files, folders, or - for standard input (the default). Several are one incident: "
                "the ranks of a job, or attempts in order"},
               {"--job", &options->job,
                "A Slurm job, as in 123 or 123_4: find its logs, and add what Slurm knows"},
               tried_flag(options->tried),
               report_flag(options->report),
               {"--log-only", &options->log_only,
                "Read nothing but the logs, not the environment that the traceback names"}}),
          [options](const OutputOptions& output) { return explain(*options, output); }};
}

}  // namespace cuwhy
