#pragma once

#include "evidence/record.h"
#include "trial/run/rerun.h"

namespace cuwhy::inline trial_layer {

// Carries out experiments on a job that has failed, and says what came of each.
class Experimenter {
 public:
  struct Job {
    Strings command;
    Incident incident;
    double seconds = 0;
    std::size_t progress = 0;
    fs::path logs;     // a folder for those of the reruns; empty to keep none
    double limit = 0;  // on any one rerun
    const Protection* protection = nullptr;
  };
  using Announce = std::function<void(const Text& change, double limit)>;

  Experimenter(Job job, const Knowledge& knowledge, LogReader& reader, Announce announce)
      : job_(std::move(job)),
        knowledge_(&knowledge),
        reader_(&reader),
        announce_(std::move(announce)) {}

  // `facts` are those of the incident as it stands, and `leading` is its first cause.
  Trial carry_out(const Experiment& experiment, const Facts& facts, const std::string& leading);

 private:
  Rerun run(Trial& trial, const Text& words, const std::string& name, const Change& change,
            int slowdown);
  void judge_failure(Trial& trial, const Experiment& experiment, const Rerun& result) const;
  void confirm(Trial& trial, const Text& words, const Change& change, int slowdown);

  Job job_;
  const Knowledge* knowledge_;
  LogReader* reader_;
  Announce announce_;
  Change baseline_;  // the settings under which job_.incident was seen
  int baseline_slowdown_ = 1;
  int interrupted_by_ = 0;
};

}  // namespace cuwhy::inline trial_layer
