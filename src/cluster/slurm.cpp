#include "cluster/slurm.h"

#include "base/error.h"
#include "base/regex.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline cluster_layer {
namespace {

constexpr std::chrono::seconds kPatience{30};
constexpr std::size_t kLongestComplaint = 200;

// As in "gpu:a100:4(S:0-1),gpu:v100:2,nic:1".
int gpus_in(const std::string& resources) {
  static const Regex sockets(R"(\([^)]*\))");
  static const Regex gpus(R"(^gpu:(?:.*:)?(\d{1,4})$)");
  int count = 0;
  for (const auto& entry : split(sockets.replace_all(resources, ""), ',')) {
    if (const auto found = gpus.search(entry)) count += std::stoi(std::string((*found)[1]));
  }
  return count;
}

}  // namespace

Captured ask_slurm(Strings arguments) {
  require_linux("Slurm");
  if (!find_program(arguments.front()))
    throw Error(tr("Slurm's `{0}` is not on PATH; run this on the cluster", arguments.front()));
  return capture({std::move(arguments), {{"SLURM_TIME_FORMAT", "%s"}}}, kPatience);
}

std::string complaint_of(const Captured& run) {
  if (run.timed_out) return "it does not answer";
  const auto lines = split(trim(run.errors), '\n');
  // Warnings come before the first error, and its consequences after it.
  const auto error = std::ranges::find_if(lines, [](const std::string& line) {
    return line.starts_with("cuwhy: ") || (contains(line, "error: ") && !contains(line, "chdir"));
  });
  if (error != lines.end()) return clip(*error, kLongestComplaint);
  if (trim(run.errors).empty()) return "exit status " + std::to_string(run.status);
  return clip(lines.back(), kLongestComplaint);
}

Strings expand_nodes(const std::string& list) {
  // scontrol makes something of nearly any text, and reads a file for one that begins with "/".
  static const Regex form(R"(^\w(?:[\w.,-]|\[[\d,-]+\])*$)");
  if (!form.found_in(list)) throw Error(tr("`{0}` is not a list of nodes, such as n[01-04]", list));
  const auto run = ask_slurm({"scontrol", "show", "hostnames", list});
  if (!run.ok() || trim(run.output).empty())
    throw Error(tr("Slurm cannot read the list of nodes `{0}`: {1}", list, complaint_of(run)));
  return split(trim(run.output), '\n');
}

// A mark may follow the word, as in "down*".
bool NodeState::is_down() const {
  return state.starts_with("down") || state.starts_with("fail") || state.ends_with('*');
}

bool NodeState::takes_jobs() const {
  return !is_down() && !state.starts_with("drain") && !state.starts_with("inval");
}

std::map<std::string, NodeState> node_states(const std::string& list) {
  const auto run = ask_slurm(
      {"sinfo", "--all", "--Node", "--noheader", "--nodes=" + list, "--format=%N|%P|%T|%G|%E"});
  if (!run.ok()) throw Error(tr("cannot ask Slurm about the nodes: {0}", complaint_of(run)));
  std::map<std::string, NodeState> states;
  for (const auto& line : split(run.output, '\n')) {
    const auto parts = split(line, '|');
    if (parts.size() < 5 || (states.contains(parts[0]) && !parts[1].ends_with('*'))) continue;
    states[parts[0]] = {replace_all(parts[1], "*", ""), parts[2],
                        parts[4] == "none" ? "" : parts[4], gpus_in(parts[3])};
  }
  return states;
}

}  // namespace cuwhy::inline cluster_layer
