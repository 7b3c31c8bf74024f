#include "evidence/record.h"

#include "evidence/memory_json.h"
#include "live/sighting_json.h"

namespace cuwhy::inline evidence_layer {
namespace {

constexpr int kFormat = 1;

using NamedFact = std::pair<std::string, Fact>;

struct AsNamedFacts {
  static std::vector<NamedFact> save(const Facts& facts) {
    std::vector<NamedFact> list;
    for (const auto& [name, values] : facts.by_name()) {
      for (const auto& fact : values) list.emplace_back(name, fact);
    }
    return list;
  }
  static void load(const std::vector<NamedFact>& list, Facts& facts) {
    for (const auto& [name, fact] : list) facts.add(name, fact);
  }
};

struct RerunFailure {
  Origin origin;
  Facts facts;
};

struct AsRerunFailure {
  static std::optional<RerunFailure> save(const std::optional<Incident>& incident) {
    if (!incident || !incident->failure) return std::nullopt;
    return RerunFailure{incident->failure->origin, incident->facts};
  }
  static void load(const std::optional<RerunFailure>& saved, std::optional<Incident>& incident) {
    if (!saved) return;
    incident.emplace().facts = saved->facts;
    incident->failure = Failure{saved->origin};
  }
};

}  // namespace

void keys(auto& key, Text& text) {
  key("en", text.en);
  key("zh", text.zh);
}

void keys(auto& key, Origin& origin) {
  key("source", origin.source);
  key("line", origin.line);
  key("text", origin.text);
  key.optional("zh", origin.chinese);
}

void keys(auto& key, NamedFact& named) {
  auto& [name, fact] = named;
  key("name", name);
  key("value", fact.value);
  key("zh", fact.chinese);
  key("origin", fact.origin);
  key("standing", fact.standing, AsWord{kStandingNames});
  key("order", fact.order);
  key.optional("of", fact.subject.kind, AsWord{kSubjectKindNames});
  key.optional("subject", fact.subject.name);
}

void keys(auto& key, Holder& holder) {
  key("pid", holder.pid);
  key("name", holder.name);
  key("bytes", holder.bytes);
  key("own", holder.own);
}

void keys(auto& key, WatchedGpu& gpu) {
  key("index", gpu.index);
  key("uuid", gpu.uuid);
  key("visible", gpu.visible);
  key("holders", gpu.holders);
  key("used_after_bytes", gpu.used_after);
}

void keys(auto& key, RerunFailure& failure) {
  key("failure", failure.origin);
  key("facts", failure.facts, AsNamedFacts{});
}

void keys(auto& key, Trial& trial) {
  key("id", trial.id);
  key("outcome", trial.outcome, AsWord{kTrialOutcomeNames});
  key("detail", trial.detail);
  key("runs", trial.runs);
  key("seconds", trial.seconds, ToMilliseconds{});
  key("log", trial.log);
  key("clearer", trial.clearer, AsRerunFailure{});
  key("aside", trial.aside);
  key("culprit", trial.culprit, AsNamedFacts{});
}

void keys(auto& key, JobEnding& ending) {
  key("status", ending.status);
  key("signal", ending.signal);
  key("interrupted_by", ending.interrupted_by);
  key.optional("left_running", ending.left_running);
  key("seconds", ending.seconds, ToMilliseconds{});
}

void keys(auto& key, Stall& stall) {
  key("since_seconds", stall.since, ToMilliseconds{});
  key("until_seconds", stall.until, ToMilliseconds{});
  key("over", stall.over);
  key("ended_job", stall.ended_job);
  key("sighting", stall.sighting);
}

void keys(auto& key, NoticedNan& nan) {
  key("first", nan.first);
  key("seconds", nan.seconds, ToMilliseconds{});
  key("progress", nan.progress);
}

void keys(auto& key, RunRecord& record) {
  key.optional("log_bytes", record.log_identity.bytes);
  key.optional("log_digest", record.log_identity.digest);
  key("command", record.command);
  key("host", record.host);
  key("task", record.task);
  key("started", record.started);
  key("report", record.report);
  key("ending", record.ending);
  key("final_silence_seconds", record.final_silence, ToMilliseconds{});
  key("longest_earlier_silence_seconds", record.longest_earlier_silence, ToMilliseconds{});
  key("oom_kills", record.oom_kills);
  key("last_oom_kill_seconds", record.last_oom_kill, ToMilliseconds{});
  key("ran_elsewhere", record.ran_elsewhere);
  key("ram_holders", record.ram_holders);
  key("gpus", record.gpus);
  key("memory", record.samples);
  key.optional("stall", record.stall);
  key.optional("longest_earlier_stall_seconds", record.longest_earlier_stall, ToMilliseconds{});
  key.optional("nan", record.nan);
  key("inspected", record.inspected, AsNamedFacts{});
  key("gaps", record.gaps);
  key("experiments", record.trials);
}

std::string record_as_json(const RunRecord& record) {
  return json_text(saved_as(kFormat, record), -1);
}

RunRecord parse_record(std::string_view text) { return read_saved<RunRecord>(kFormat, text); }

}  // namespace cuwhy::inline evidence_layer
