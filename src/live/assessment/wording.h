#pragma once

#include "live/assessment/job_view.h"

namespace cuwhy::inline live_layer {

// "waits in `barrier` at train.py:40"
Text doing_in_words(const SeenProcess& process, const Spot& spot);
// "train.py:40", or empty.
std::string place_in_words(const Spot& spot);
std::string percent_of(double share);
// Where the time of the job's processes goes. Those that are alike share their rows.
std::vector<Detail> time_table(const JobView& job);

}  // namespace cuwhy::inline live_layer
