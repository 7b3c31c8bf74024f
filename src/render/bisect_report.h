#pragma once

#include "render/page.h"
#include "trial/bisect/search.h"

namespace cuwhy::bisect {

// What is about to be downloaded and rerun.
std::string plan_as_text(const Plan& plan, const Journal& journal, Style style);

std::string findings_as_text(const Plan& plan, const Findings& findings, const Answer& answer,
                             Style style);
// docs/bisect.md describes the fields.
std::string findings_as_json(const Plan& plan, const Findings& findings, const Answer& answer,
                             Language language);

}  // namespace cuwhy::bisect
