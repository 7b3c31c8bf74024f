#pragma once

#include "facts/incident.h"
#include "live/assessment/job_view.h"

namespace cuwhy::inline live_layer {

// What can be wrong with a running job. Each of these gives true, and writes its facts, if the job
// shows it. knowledge/faults/live.toml declares the facts.

class SignWriter {
 public:
  SignWriter(const JobView& job, Incident& incident) : job_(&job), incident_(&incident) {}

  [[nodiscard]] const JobView& job() const { return *job_; }

  // The sign itself, which makes that process and spot the answer's location.
  bool blame(const std::string& fact, const SeenProcess& process, const Spot& spot,
             const Text& proof = {});
  // One more line of evidence for it.
  void show(const Seen& processes, const Text& proof);
  // Where the line is worth showing, but any rank may be the one at fault.
  void blame_no_rank();
  void add(const std::string& fact, std::string value = "true");

 private:
  const JobView* job_;
  Incident* incident_;
  std::string sign_;
};

using Sign = bool (*)(SignWriter&);

bool shows_held_lock(SignWriter& out);
bool shows_stopped_process(SignWriter& out);
bool shows_prompt(SignWriter& out);
bool shows_silent_server(SignWriter& out);
bool shows_fork_deadlock(SignWriter& out);
bool shows_thread_deadlock(SignWriter& out);
bool shows_child_deadlock(SignWriter& out);

bool shows_open_rendezvous(SignWriter& out);
bool shows_ranks_waiting(SignWriter& out);
bool shows_slow_rank(SignWriter& out);

bool shows_ptx_compilation(SignWriter& out);
bool shows_too_many_threads(SignWriter& out);
bool shows_slow_loader(SignWriter& out);
bool shows_work_on_cpu(SignWriter& out);

}  // namespace cuwhy::inline live_layer
