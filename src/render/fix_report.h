#pragma once

#include "base/json_text.h"
#include "plan/fix_plan.h"
#include "render/document.h"
#include "trial/apply/outcome.h"

namespace cuwhy::inline render_layer {

// The causes, the repair, its diffs, and what breaks next.
Document fix_plan_document(const FixPlan& fix_plan, bool offer_apply, Style style);
Document outcome_document(const Outcome& outcome, Style style);

// The answer, with the fields `repair` and `outcome` that docs/fix.md describes.
std::string fix_plan_as_json(const FixPlan& fix_plan, const std::optional<Outcome>& outcome,
                             Language language);
std::string outcome_as_json(const Outcome& outcome, Language language);

Json outcome_json(const Outcome& outcome, Language language);

// What a change of release breaks in the project, and the patches for it.
void write_source_changes(Document& page, const SourceScan& scan, const fs::path& project,
                          bool may_fold = false);

std::string diff_of(const std::vector<FileEdit>& edits, const fs::path& base);

}  // namespace cuwhy::inline render_layer
