#include "trial/apply/setup_mark.h"

#include "base/json_keys.h"
#include "platform/files.h"
#include "platform/output_file.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr int kMarkFormat = 1;

}  // namespace

void keys(auto& key, SetupMark& mark) {
  key("series", mark.series);
  key("target", mark.target);
  key("summary", mark.summary);
  key("finished", mark.finished);
  key("works", mark.works);
  key.optional("pins", mark.pins);
  key.optional("command", mark.command);
}

std::optional<SetupMark> mark_of(const fs::path& environment) try {
  if (environment.empty() || !files::present(environment / kMarkName)) return std::nullopt;
  return read_saved<SetupMark>(kMarkFormat, files::head(environment / kMarkName));
} catch (const Error& error) {
  throw Error(tr("cannot read {0}: {1}", (environment / kMarkName).string(), error.text()));
}

void write_mark(const fs::path& environment, const SetupMark& mark) {
  replace_file(environment / kMarkName, json_text(saved_as(kMarkFormat, mark)));
}

}  // namespace cuwhy::inline trial_layer
