#pragma once
// Where a setup's environment goes, and what to say if one is there already.

#include "plan/setup/setup_plan.h"
#include "trial/apply/outcome.h"
#include "trial/apply/setup_mark.h"

namespace cuwhy::inline app_layer {

// Whether it holds anything that `setup` did not make.
bool is_taken(const fs::path& folder);

// Throws Error if it is taken.
fs::path place_for_environment(const FixRequest& request);

// As the user would name it.
std::string place_of(const SetupPlan& plan);
Detail way_back(const SetupPlan& plan);

// What a mark keeps, so that a later run can tell whether it is asked for the same.
std::string digest_of_pins();
std::string target_in_words(const SetupPlan& plan);

Outcome already_made(const SetupPlan& plan, const SetupMark& mark, const Strings& command);

}  // namespace cuwhy::inline app_layer
