#pragma once

#include "cluster/comparison.h"
#include "diagnose/ranking.h"
#include "evidence/memory_sample.h"
#include "facts/incident.h"
#include "facts/inspection.h"
#include "knowledge/fix.h"
#include "live/assessment/assessment.h"

// The answer as a value. The terminal text and the JSON are two views of it.
namespace cuwhy::inline diagnose_layer {

enum class Verdict { Diagnosed, Undecided, Unrecognised, Healthy, Inconclusive };
constexpr std::array<std::string_view, 5> kVerdictNames{"diagnosed", "undecided", "unrecognised",
                                                        "healthy", "inconclusive"};

// Each part is empty when unknown.
struct Location {
  std::string file;
  std::string line;
  std::string code;
  std::string rank;
  std::string host;
  std::string gpu;
};

struct Finding {
  std::string id;
  RepairKind repair = RepairKind::None;
  Confidence confidence = Confidence::Possible;
  Text summary;
  std::vector<Origin> evidence;
  std::vector<Detail> details;
  std::vector<Fix> fixes;
  std::vector<Text> sequels;
  std::vector<Text> wont_help;
  std::optional<Location> location;  // where it is not that of the failure
};

struct NextStep {
  Text text;
  Strings commands;
  bool is_first_fix = false;
};

struct Note {
  Text text;
  std::optional<Origin> origin = {};
};

// A row of the table of reruns.
struct ExperimentRow {
  std::string id;
  Text change;
  std::string outcome;  // docs/run.md lists the words
  Text happened;
  int runs = 0;
  double seconds = 0;
  std::string log;
  std::string points_to = {};  // a cause, or empty
  Strings ruled_out = {};
};

enum class NodeStanding { Usual, Odd, Faulty, Silent };
constexpr std::array<std::string_view, 4> kNodeStandingNames{"usual", "odd", "faulty", "silent"};

struct NodeResult {
  std::string name;
  NodeStanding standing = NodeStanding::Usual;
  std::optional<std::size_t> group = {};
  Strings odd_in = {};  // aspects
  Strings faults = {};  // cause ids
  Strings risks = {};
  Text silence;
};

// Nodes that are alike in every aspect, and have the same faults.
struct NodeGroup {
  NodeSet nodes;
  Text outline;
};

struct ComparedNodes {
  std::vector<NodeResult> nodes;  // by name
  std::vector<NodeGroup> groups;  // the largest first
  std::vector<Difference> differences;
};

struct Answer {
  Verdict verdict = Verdict::Inconclusive;
  std::optional<Failure> failure;
  std::optional<Origin> ending;  // with no failure: what shows the finish, or where the log stops
  Location location;
  std::vector<Finding> causes;
  std::vector<Finding> other_faults;  // not the cause of this failure; for `check`, mere risks
  std::vector<Detail> overview;       // what `check` looked at, or where a job's time goes
  std::vector<LibraryChoice> libraries;
  std::vector<Exclusion> ruled_out;
  std::vector<Exclusion> runners_up;
  Retry retry = Retry::Unknown;
  std::optional<NextStep> next_step;
  std::optional<Text> rerun_offer;  // what `cuwhy run` would try, to settle an open answer
  std::vector<Note> notes;
  std::vector<HarmlessLine> harmless;
  std::vector<ExperimentRow> experiments;
  std::vector<MemorySample> memory;  // of a job that `run` watched, oldest first
  ComparedNodes compared;            // empty unless `check` was given several machines
  std::string exclude;  // Slurm's option that avoids the nodes at fault, if there is one
  Text state;           // of a job that was seen running; empty for any other
  std::vector<ProcessRow> processes;
  Facts facts;  // all that it was drawn from

  [[nodiscard]] bool found_trouble() const {
    return verdict != Verdict::Healthy && verdict != Verdict::Inconclusive;
  }
};

}  // namespace cuwhy::inline diagnose_layer
