#pragma once

#include "facts/incident.h"
#include "live/sighting.h"

namespace cuwhy::inline live_layer {

struct ProcessRow {
  std::string host;
  int pid = 0;
  std::optional<int> rank;
  Text doing;
  PythonStack stack;
};

// What a sighting shows. A pure function, so a saved one is assessed afresh.
struct Assessment {
  Incident incident;  // it has a failure if the job shows a sign of trouble
  bool advances = false;
  bool hangs = false;  // the sign is one of a job that stands still, and not of a slow one
  bool stirs = false;  // a process that leads the job did more than one thing
  Text state;          // in a sentence, for a job with no sign
  std::optional<Text> next_step;
  std::vector<Detail> time;  // where it goes
  std::vector<ProcessRow> processes = {};
};

Assessment assess(const Sighting& sighting);

// The sign of a NaN in the job's output, which is in the file `source`.
void add_nan_sign(Incident& incident, const FirstNan& nan, const std::string& source);

}  // namespace cuwhy::inline live_layer
