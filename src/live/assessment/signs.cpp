#include "live/assessment/signs.h"

#include "live/assessment/wording.h"

namespace cuwhy::inline live_layer {

bool SignWriter::blame(const std::string& fact, const SeenProcess& process, const Spot& spot,
                       const Text& proof) {
  sign_ = fact;
  show({&process}, proof.empty() ? doing_in_words(process, spot) : proof);
  incident_->failure = Failure{incident_->facts.find(fact)->origin};
  add("live.who"_fact, job_->name_of(process));
  add("live.pid"_fact, std::to_string(process.pid));
  if (process.rank) add("failure.rank"_fact, std::to_string(*process.rank));
  if (job_->spans_hosts()) add("failure.host"_fact, process.host);
  if (process.access != StackAccess::Read) add("live.blind"_fact);
  add("failure.installed_file"_fact, process.torch);
  if (spot.route.empty()) return true;
  add("failure.file"_fact, spot.file);
  add("failure.line"_fact, std::to_string(spot.line));
  add("failure.code"_fact, spot.code);
  return true;
}

void SignWriter::show(const Seen& processes, const Text& proof) {
  incident_->facts.add(sign_,
                       {"true", observed(job_->name_of(processes), proof), Standing::Failure});
}

void SignWriter::blame_no_rank() { incident_->facts.forget("failure.rank"_fact); }

void SignWriter::add(const std::string& fact, std::string value) {
  if (!value.empty()) incident_->facts.add(fact, {std::move(value)});
}

}  // namespace cuwhy::inline live_layer
