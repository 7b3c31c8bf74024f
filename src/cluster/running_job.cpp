#include "cluster/running_job.h"

#include <thread>

#include "base/error.h"
#include "cluster/node_list.h"
#include "cluster/slurm.h"
#include "live/watching/jobs.h"
#include "platform/descriptor.h"
#include "platform/helper.h"
#include "platform/host.h"

namespace cuwhy::inline cluster_layer {
namespace {

constexpr std::size_t kMostNodesWatched = 256;
constexpr int kSecondsToStartAStep = 20;

void watch_this_node(const HelperArguments& arguments, Channel& /*none*/) {
  const auto sighting =
      watch_job(job_of_slurm(arguments.at(0).at(0)), std::stod(arguments[0].at(1)));
  write_all(1, "\n" + sighting_as_json(sighting));
}

const HelperFunction kNodeWatcher("job-watcher", watch_this_node);

struct NodeAnswer {
  std::optional<Sighting> sighting;
  std::string complaint;
};

NodeAnswer watch_node(const Job& job, const std::string& node, double seconds) {
  auto helper = kNodeWatcher.command({{job.own_id, std::to_string(seconds)}});
  helper.front() = own_program().string();
  Strings words{"srun",       "--jobid=" + job.own_id, "--nodes=1",
                "--ntasks=1", "--nodelist=" + node,    "--job-name=cuwhy"};
  append(words, helper);
  try {
    // Without the overlap, the step would wait for the cores that the job holds.
    const auto run =
        capture({words, {{"SLURM_OVERLAP", "1"}, {"SLURM_LABELIO", std::nullopt}}},
                std::chrono::seconds(static_cast<int>(seconds) + kSecondsToStartAStep));
    // A site's prolog and epilog may print around it.
    const auto begin = run.output.find("\n{\"format\"");
    if (begin == std::string::npos) return {std::nullopt, complaint_of(run)};
    auto sighting = parse_sighting(first_line(run.output.substr(begin + 1)));
    for (auto& process : sighting.processes) process.host = node;
    return {std::move(sighting), ""};
  } catch (const Error& error) {
    return {std::nullopt, error.what()};
  }
}

}  // namespace

std::optional<Sighting> watch_nodes(Job& job, double seconds) {
  auto nodes = expand_nodes(job.nodes);
  if (nodes.size() > kMostNodesWatched) {
    nodes.resize(kMostNodesWatched);
    job.notes.push_back(tr("only the first 256 nodes were watched"));
  }
  std::vector<NodeAnswer> answers(nodes.size());
  std::vector<std::jthread> askers;
  askers.reserve(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    askers.emplace_back([&, i] { answers[i] = watch_node(job, nodes[i], seconds); });
  askers.clear();

  Sighting whole;
  std::map<std::string, Strings> silent;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (answers[i].sighting) whole.merge(*answers[i].sighting);
    if (!answers[i].sighting) silent[answers[i].complaint].push_back(nodes[i]);
  }
  for (const auto& [complaint, names] : silent)
    job.notes.push_back(
        tr("the job could not be watched on {0}: {1}", node_list(names), complaint));
  return whole.processes.empty() ? std::nullopt : std::optional(std::move(whole));
}

}  // namespace cuwhy::inline cluster_layer
