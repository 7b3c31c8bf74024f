#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "base/error.h"
#include "cluster/node_list.h"
#include "cluster/nodes.h"
#include "cluster/slurm.h"
#include "platform/host.h"

namespace cuwhy::inline cluster_layer {
namespace {

// Each node gets a job of its own, so that one that is busy or sick holds up no other.
constexpr std::size_t kMostAtOnce = 64;
constexpr int kLongestWait = 86400;

class NodeAsker {
 public:
  NodeAsker(const NodeRequest& request, std::string environment)
      : request_(request), environment_(std::move(environment)) {
    std::erase(options_, "");
  }

  Node ask(const std::string& name, const NodeState& state) {
    Node node{name, true, {}, {}};
    // A job's own node may be draining, and still run its steps.
    if (!in_allocation_ && !state.takes_jobs()) {
      const auto said = state.state + (state.reason.empty() ? "" : " (" + state.reason + ")");
      node.silence = tr("Slurm lists it as {0}", said);
      return node;
    }
    try {
      take_answer(node, capture(command_for(name, state), std::chrono::seconds(request_.seconds)));
    } catch (const Error& error) {
      node.silence = reason_of(error);
    }
    return node;
  }

  // An srun that was killed leaves its job behind.
  void cancel_leftovers() const {
    if (killed_any_ && !in_allocation_) ask_slurm({"scancel", "--name=" + job_name_});
  }

 private:
  [[nodiscard]] bool options_ask_for_gpus() const {
    return std::ranges::any_of(options_, [](const std::string& word) {
      return word == "--gres" || word.starts_with("--gres=") || word.starts_with("--gpus") ||
             word.starts_with("-G");
    });
  }

  // Of two options of one name, srun takes the later.
  [[nodiscard]] Command command_for(const std::string& name, const NodeState& state) const {
    Strings words{"srun", "--time=" + std::to_string((request_.seconds + 59) / 60)};
    if (!in_allocation_ && !variable_if_set("SLURM_PARTITION"))
      words.push_back("--partition=" + state.partition);
    // Slurm hides the GPUs that a job did not ask for.
    if (!in_allocation_ && state.gpus > 0 && !options_ask_for_gpus())
      words.push_back("--gres=gpu:" + std::to_string(state.gpus));
    append(words, options_);
    append(words,
           {"--nodes=1", "--ntasks=1", "--nodelist=" + name, "--job-name=" + job_name_,
            "--immediate=" + std::to_string(request_.seconds / 2), own_program(), "snapshot"});
    if (!environment_.empty()) words.push_back("--env=" + fs::absolute(environment_).string());
    // Unlike the option, the variable is no error to a Slurm that is too old for it.
    Command command{words, {{"SLURM_LABELIO", std::nullopt}}};
    if (in_allocation_) command.variables["SLURM_OVERLAP"] = "1";
    return command;
  }

  void take_answer(Node& node, const Captured& run) {
    if (run.timed_out) killed_any_ = true;
    // A site's prolog and epilog may print around it.
    const auto begin = run.output.find("{\n  \"format\"");
    const auto end = run.output.find("\n}\n", begin);
    if (end != std::string::npos) {
      node.machine = parse_snapshot(run.output.substr(begin, end + 2 - begin));
    } else if (run.timed_out) {
      node.silence = tr("no answer in {0} s", std::to_string(request_.seconds));
    } else {
      node.silence = verbatim(complaint_of(run));
    }
  }

  const NodeRequest& request_;
  std::string environment_;
  Strings options_ = split(request_.srun_options, ' ');
  bool in_allocation_ = variable_if_set("SLURM_JOB_ID").has_value();
  std::string job_name_ = "cuwhy-" + std::to_string(std::random_device()());
  std::atomic<bool> killed_any_ = false;
};

}  // namespace

std::vector<Node> ask_nodes(const NodeRequest& request, const std::string& environment) {
  if (request.seconds < 2 || request.seconds > kLongestWait)
    throw Error(tr("--node-timeout takes from 2 to 86400 seconds"));
  const auto listed = expand_nodes(request.list);
  const std::set<std::string> distinct(listed.begin(), listed.end());
  const Strings names(distinct.begin(), distinct.end());
  if (names.size() > kMostNodes) throw Error(tr("--nodes takes at most 10000 nodes"));
  const auto states = node_states(request.list);
  const auto unknown = filtered(names, [&](const auto& name) { return !states.contains(name); });
  if (!unknown.empty()) throw Error(tr("Slurm has no node {0}", clip(node_list(unknown), 200)));

  NodeAsker asker(request, environment);
  std::vector<Node> nodes(names.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::min(names.size(), kMostAtOnce));
  for (auto& worker : workers) {
    worker = std::jthread([&] {
      for (auto i = next++; i < names.size(); i = next++)
        nodes[i] = asker.ask(names[i], states.at(names[i]));
    });
  }
  workers.clear();
  asker.cancel_leftovers();
  return nodes;
}

}  // namespace cuwhy::inline cluster_layer
