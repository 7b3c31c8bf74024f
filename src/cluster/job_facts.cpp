#include "cluster/job_facts.h"

#include <cctype>
#include <set>

#include "base/regex.h"
#include "cluster/node_list.h"
#include "cluster/slurm.h"
#include "log/incident_reader.h"
#include "log/ranks.h"
#include "platform/path.h"

namespace cuwhy::inline cluster_layer {
namespace {

using Names = std::set<std::string>;

std::string only_one(const Names& names) { return names.size() == 1 ? *names.begin() : ""; }

// A node's name may hold the marks that part a file's name, as in 123-gpu-a-07.out.
std::string node_in_name(const std::string& name, const Names& nodes) {
  Names found;
  std::vector<std::size_t> starts{0};
  for (std::size_t end = 0; end <= name.size(); ++end) {
    if (std::isalnum(static_cast<unsigned char>(name[end])) != 0) continue;
    for (const auto start : starts) {
      if (const auto part = name.substr(start, end - start); nodes.contains(part))
        found.insert(part);
    }
    starts.push_back(end + 1);
  }
  return only_one(found);
}

// A task that was terminated or killed was cleared away after another's failure.
std::string only_failed_node(const std::vector<Log>& logs) {
  static const Regex report(R"(srun: error: ([\w.-]+): tasks? [-,\d]+: (\w+))");
  Names failed;
  for (const auto& log : logs) {
    for (const auto& statement : log.statements) {
      for_each_match(report, statement.text, [&](const Regex::Groups& groups) {
        if (groups[2] != "Terminated" && groups[2] != "Killed") failed.emplace(groups[1]);
      });
    }
  }
  return only_one(failed);
}

// A traceback names no host. This gives it one of `nodes`, where its file is named after that node,
// or srun saw tasks fail on that node alone.
void name_hosts(std::vector<Log>& logs, const Strings& nodes) {
  const Names known(nodes.begin(), nodes.end());
  const auto failed = only_failed_node(logs);
  for (auto& log : logs) {
    const auto named = node_in_name(fs::path(log.name).filename(), known);
    for (auto& statement : log.statements) {
      auto& host = statement.speaker.host;
      if (host.empty()) host = named;
      if (host.empty() && statement.role == Statement::Role::Exception) host = failed;
    }
  }
}

// Slurm's 0:9 is signal 9, and 137:0 is a shell's word for the same.
std::string death_of(const Job& job) {
  static const Regex form(R"(^(\d{1,3}):(\d{1,2})$)");
  const auto parts = form.search(job.exit_code);
  if (!parts || job.state != "FAILED") return "";
  const int status = std::stoi(std::string((*parts)[1]));
  const int signal =
      status > 128 && status < 160 ? status - 128 : std::stoi(std::string((*parts)[2]));
  return signal == 0 ? "" : " (terminated by signal " + std::to_string(signal) + ")";
}

// As scontrol writes it, since the signatures know that form from pasted text.
std::string state_line(const Job& job) {
  return "JobId=" + job.id + " JobState=" + job.state + " ExitCode=" + job.exit_code +
         " RunTime=" + job.elapsed + " TimeLimit=" + job.time_limit + death_of(job);
}

Strings nodes_of(const Job& job) { return job.nodes.empty() ? Strings{} : expand_nodes(job.nodes); }

Strings failed_nodes(const Job& job) {
  if (!job.failed_node.empty()) return expand_nodes(job.failed_node);
  auto nodes = nodes_of(job);
  if (nodes.size() < 2) return nodes;
  nodes.clear();
  for (const auto& [name, state] : node_states(job.nodes)) {
    if (state.is_down()) nodes.push_back(name);
  }
  return nodes;
}

std::string short_name(const std::string& host) { return host.substr(0, host.find('.')); }

Facts facts_of_state(const Origin& origin, LogReader& reader) {
  const auto told = read_incident({reader.read_text(origin.source, origin.text)}, reader.matcher());
  Facts facts;
  for (const auto& [name, values] : told.facts.by_name()) {
    for (auto fact : values) {
      fact.origin.line = 0;
      facts.add(name, fact);
    }
  }
  return facts;
}

void add_job_facts(Incident& incident, const Job& job, const Origin& origin) {
  auto& facts = incident.facts;
  if (job.finished()) facts.add("job.finished", {"true", origin});
  facts.add("slurm", {"true", origin});
  for (const auto& [name, value] : {std::pair{"slurm.job", job.id},
                                    {"slurm.state", job.state},
                                    {"slurm.time_limit", job.time_limit},
                                    {"slurm.resources", job.resources},
                                    {"slurm.nodes", job.nodes}}) {
    if (!value.empty()) facts.add(name, {value, origin});
  }
  if (has(Strings{"NODE_FAIL", "BOOT_FAIL"}, job.state) &&
      !facts.known("killed.node_failed.host")) {
    const auto failed = node_list(failed_nodes(job));
    if (!failed.empty()) facts.add("killed.node_failed.host", {failed, origin});
  }
  if (const auto nodes = nodes_of(job); incident.failure && nodes.size() == 1)
    facts.add("failure.host", {nodes.front(), origin});
  // The process that noticed the loss of a node was on another.
  if (facts.known("killed.node_failed.host"))
    facts.derive("failure.host", facts.value("killed.node_failed.host"));
}

}  // namespace

std::pair<Incident, Facts> read_job(std::vector<Log>& logs, const Job& job, LogReader& reader) {
  name_hosts(logs, nodes_of(job));
  // A job that came through may have failed once and tried again.
  auto incident = read_incident(logs, reader.matcher(), job.ended_badly() || are_one_job(logs));
  const Origin origin{"Slurm", 0, state_line(job)};
  auto state = job.ended_badly() ? facts_of_state(origin, reader) : Facts{};
  if (job.ended_badly() && !incident.failure) {
    incident.failure = Failure{origin};
    incident.facts.merge(std::exchange(state, {}));
  }
  add_job_facts(incident, job, origin);
  return {std::move(incident), std::move(state)};
}

Strings nodes_at_fault(const Facts& facts, const Job& job) {
  if (facts.known("killed.node_failed")) {
    const auto failed = facts.value("killed.node_failed.host");
    if (contains(failed, "[") || contains(failed, ",")) return expand_nodes(failed);
    return failed.empty() ? Strings{} : Strings{failed};
  }
  auto nodes = nodes_of(job);
  const auto host = short_name(facts.value("failure.host"));
  if (nodes.empty() && !host.empty() && host != "localhost") return {host};
  if (nodes.size() > 1)
    std::erase_if(nodes, [&](const std::string& node) { return short_name(node) != host; });
  return nodes;
}

}  // namespace cuwhy::inline cluster_layer
