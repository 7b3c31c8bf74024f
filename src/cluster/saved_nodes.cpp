#include <map>

#include "base/error.h"
#include "cluster/nodes.h"
#include "platform/files.h"
#include "platform/input.h"

namespace cuwhy::inline cluster_layer {
namespace {

struct SavedNode {
  fs::path file;
  Node node;
};

SavedNode load(const fs::path& file, bool named) {
  Node node;
  try {
    node.machine = load_snapshot(file);
    node.in_slurm = !node.machine->slurm_node.empty();
    node.name = node.in_slurm ? node.machine->slurm_node : node.machine->host;
  } catch (const Error& error) {
    if (named) throw;
    node.silence = reason_of(error);
  }
  if (node.name.empty()) node.name = file.stem();
  return {file, std::move(node)};
}

std::vector<fs::path> snapshots_in(const std::string& folder) try {
  auto files = files_below(folder, kMostNodes);
  std::erase_if(files, [](const auto& file) {
    return file.extension() != ".json" && file.stem().extension() != ".json";
  });
  if (files.empty()) throw Error(tr("it holds no .json file"));
  return files;
} catch (const Error& error) {
  throw Error(tr("cannot compare the snapshots in {0}: {1}", folder, reason_of(error)));
}

// Two environments of one host, or two hosts of one name, go by their files.
template <class Rename>
void rename_namesakes(std::vector<SavedNode>& saved, Rename name_of) {
  std::map<std::string, int> uses;
  for (const auto& each : saved) ++uses[each.node.name];
  for (auto& [file, node] : saved) {
    if (uses[node.name] == 1) continue;
    node.name = name_of(file);
    node.in_slurm = false;
  }
}

}  // namespace

std::vector<Node> load_nodes(const Strings& paths) {
  std::map<fs::path, bool> named;
  for (const auto& path : paths) {
    if (files::is_folder(path)) {
      for (const auto& file : snapshots_in(path)) named.emplace(file, false);
    } else {
      named[path] = true;
    }
  }
  auto saved = mapped(named, [](const auto& entry) { return load(entry.first, entry.second); });
  rename_namesakes(saved, [](const auto& file) { return file.stem().string(); });
  rename_namesakes(saved, [](const auto& file) { return file.string(); });
  return mapped(saved, &SavedNode::node);
}

}  // namespace cuwhy::inline cluster_layer
