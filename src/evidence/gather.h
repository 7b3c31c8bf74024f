#pragma once

#include "evidence/evidence.h"

// The one place that decides what to read.
namespace cuwhy::inline evidence_layer {

// What to read. With no logs, text, job or process, the target itself is inspected.
struct Request {
  Target target = {};
  Strings logs = {};                       // files, folders, or "-"
  std::function<std::string()> text = {};  // gives a log that is pasted or typed
  std::string job = {};                    // Slurm's id
  int pid = 0;
  int watch_seconds = 6;  // for a process, or a job that is running
  Strings tried = {};
  bool log_only = false;
  // A log that lacks a package, and names no environment, is taken to be from the active one.
  bool from_active_environment = false;
  LogReader::Listener on_log = {};
};

// Throws Error for input that cannot be read.
Evidence gather(const Request& request, const Knowledge& knowledge);

// Throws Error if no node answered.
Evidence gather(std::vector<Node> nodes);

// The evidence of a failure whose log is read already, with what the target adds to it.
Evidence gather(Incident incident, const Target& target, const Tables& tables);

// The remedies that did not help. Throws Error for an id that is none.
Facts facts_of_tried(const Strings& tried, const Knowledge& knowledge);

}  // namespace cuwhy::inline evidence_layer
