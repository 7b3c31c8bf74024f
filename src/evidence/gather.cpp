#include "evidence/gather.h"

#include <set>

#include "base/error.h"
#include "cluster/job_facts.h"
#include "cluster/job_logs.h"
#include "cluster/running_job.h"
#include "evidence/corroboration.h"
#include "evidence/job_end.h"
#include "evidence/saved_runs.h"
#include "facts/named_facts.h"
#include "inspect/environment/environment.h"
#include "inspect/nearest_file.h"
#include "live/flight/dumps.h"
#include "live/watching/jobs.h"
#include "log/incident_reader.h"
#include "platform/host.h"
#include "project/declarations.h"

namespace cuwhy::inline evidence_layer {
namespace {

std::vector<Log> read_logs(LogReader& reader, const Request& request, Evidence& evidence) {
  if (request.text) return {reader.read_text("paste", request.text())};
  auto& job = evidence.job;
  auto paths = request.logs;
  if (job) paths = job->logs = paths.empty() ? find_logs(*job) : paths;
  evidence.flight = compare_flight_dumps(take_flight_dumps(paths, !request.log_only));
  // Slurm can know how a job ended that left no log, and dumps tell their own story.
  if (paths.empty()) return {Log{job ? "Slurm" : "dumps", {}}};
  return reader.read_all(paths);
}

// The evidence of a saved run may stand in the logs of its reruns, which only a listener needs.
void read_reruns(LogReader& reader, const std::vector<RunRecord>& runs) {
  for (const auto& run : runs) {
    try {
      reader.read_all({run.log + std::string(kRerunsSuffix)});
    } catch (const Error&) {
      continue;  // there were none, or they are gone
    }
  }
}

void look_for_file(Facts& facts) {
  if (const auto path = missing_path(facts); !path.empty())
    facts.merge(look_for_missing(path, facts.value("failure.file")));
}

// Whether the driver has reason to compile is told by the environment and the GPU.
Assessment assess_here(const Sighting& sighting, const Request& request, const Tables& tables) {
  auto seen = assess(sighting);
  if (seen.incident.facts.known("live.ptx") && request.job.empty())
    corroborate(seen.incident, request.target, true, tables);
  return seen;
}

Evidence gather_process(const Request& request, const Tables& tables) {
  const auto sighting = watch_job(job_of_process(request.pid), request.watch_seconds);
  if (sighting.processes.empty())
    throw Error(tr("process {0} ended while it was watched", std::to_string(request.pid)));
  return {.target = request.target, .live = assess_here(sighting, request, tables)};
}

Target target_for(const Request& request, const Facts& logged) {
  auto target = request.target;
  if (request.from_active_environment && target.environment.empty() &&
      (logged.known("install.failed.package") ||
       (logged.known("missing.name") && !logged.known("failure.installed_file")))) {
    if (const auto active = active_environment()) target.environment = active->executable;
  }
  return target;
}

}  // namespace

Evidence gather(const Request& request, const Knowledge& knowledge) {
  // A mistyped remedy is refused before a log is pasted, or a large one is read.
  const auto tried = facts_of_tried(request.tried, knowledge);
  if (!request.job.empty()) require_linux("`--job`");
  if (request.pid != 0) require_linux("`--pid`");
  if (request.pid != 0) return gather_process(request, knowledge.tables);
  if (request.logs.empty() && !request.text && request.job.empty())
    return {.target = request.target,
            .inspection = survey(request.target, knowledge.tables, requirements_at)};

  Evidence evidence;
  if (!request.job.empty()) evidence.job = find_job(request.job);
  LogReader reader(knowledge);
  reader.set_listener(request.on_log);
  auto& logs = evidence.logs = read_logs(reader, request, evidence);
  const auto runs = take_saved_runs(logs, !request.log_only);
  if (request.on_log) read_reruns(reader, runs);
  reader.set_listener({});

  auto& incident = evidence.incident;
  if (evidence.job) {
    std::tie(incident, evidence.job_state) = read_job(logs, *evidence.job, reader);
  } else {
    incident = read_incident(logs, reader.matcher());
  }
  incident.facts.merge(tried);
  evidence.target = target_for(request, incident.facts);
  // A run saved the environment as it was then.
  corroborate(incident, evidence.target, !request.log_only && runs.empty(), knowledge.tables);
  if (!request.log_only) look_for_file(incident.facts);
  if (const RunRecord* run = run_that_failed(incident, runs)) evidence.run = *run;
  for (const auto& run : runs) {
    evidence.hosts.push_back(run.host);
    // Each task has seen only its own rank.
    if (evidence.run && evidence.run->stall && run.stall)
      evidence.run->stall->sighting.merge(run.stall->sighting);
  }
  // A rank that has crashed is why the others hang.
  if (auto& job = evidence.job;
      job && job->state == "RUNNING" && !request.log_only && !shows_a_crash(incident)) {
    if (const auto sighting = watch_nodes(*job, request.watch_seconds))
      evidence.live = assess_here(*sighting, request, knowledge.tables);
  }
  return evidence;
}

Evidence gather(Incident incident, const Target& target, const Tables& tables) {
  corroborate(incident, target, true, tables);
  look_for_file(incident.facts);
  return {.target = target, .incident = std::move(incident)};
}

Evidence gather(std::vector<Node> nodes) { return {.comparison = compare(std::move(nodes))}; }

Facts facts_of_tried(const Strings& tried, const Knowledge& knowledge) {
  Facts facts;
  const std::set<std::string> distinct(tried.begin(), tried.end());
  for (const auto& id : distinct) {
    if (find_by_id(knowledge.remedies, id) == nullptr) {
      Strings ids;
      for (const auto& remedy : knowledge.remedies) ids.push_back(remedy.id);
      throw Error(tr("--tried does not know `{0}`; it takes {1}", id, join(ids, ", ")));
    }
    facts.derive("tried." + id, "true");
  }
  facts.derive("tried.count", std::to_string(distinct.size()));
  return facts;
}

}  // namespace cuwhy::inline evidence_layer
