#pragma once

#include "evidence/record.h"
#include "live/assessment/assessment.h"
#include "live/watching/observer.h"

namespace cuwhy::inline trial_layer {

// Notices when a job stands still. It looks at a job that is silent, and now and then at one that
// prints, since a bar can redraw while nothing advances.
class StallWatch {
 public:
  // A limit of 0 is none. The other two must outlive it.
  StallWatch(RunRecord& record, GpuSampler& gpus, double limit)
      : record_(&record), gpus_(&gpus), limit_(limit) {}

  // True if a look has just found the job standing still, and the record has that.
  bool tick(double seconds, int root, double silence);

  // Of the last look.
  [[nodiscard]] const Assessment& seen() const { return seen_; }
  [[nodiscard]] bool is_past_limit() const;

 private:
  [[nodiscard]] bool is_stalled() const { return record_->stall && !record_->stall->over; }
  bool conclude(double seconds, double silence);
  void end_stall();

  RunRecord* record_;
  GpuSampler* gpus_;
  double limit_;
  WatchTools tools_;
  std::optional<Observer> observer_;
  Assessment seen_;
  bool explained_ = false;  // the stall's saved sighting shows a sign
  double began_ = 0;        // the present look, or the last
  double ended_ = 0;
  double window_ = 0;
  double next_sample_ = 0;
  double last_tick_ = 0;
  double cost_ = 0;  // of that look, in seconds of a core
};

}  // namespace cuwhy::inline trial_layer
