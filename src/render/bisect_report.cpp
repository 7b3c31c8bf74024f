#include "render/bisect_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "plan/build_choice.h"
#include "render/json_report.h"
#include "render/text_report.h"
#include "trial/bisect/conclusion.h"

namespace cuwhy::bisect {
namespace {

using Json = nlohmann::ordered_json;

Text about(double gigabytes) {
  const auto size = std::to_string(std::lround(gigabytes)) + " GB";
  return {"about " + size, "约 " + size};
}

Text afresh_if(bool control) { return control ? Text{", afresh", "，全新安装"} : Text{}; }

void write_skipped(Page& page, const Plan& plan) {
  std::map<std::string, Strings> by_reason;
  for (const auto& [torch, because] : plan.skipped)
    by_reason[page.words(because)].push_back(torch.str());
  for (const auto& [reason, releases] : by_reason)
    page.say({"left out", "跳过"},
             verbatim(join(releases, ", ")) + Text{": ", "："} + verbatim(reason));
}

Json to_json(const Attempt& attempt, Language language) {
  return {{"torch", attempt.torch},
          {"cuda", attempt.cuda},
          {"result", name_of(attempt.result, kResultNames)},
          {"text", describe(attempt).in(language)},
          {"runs", attempt.runs},
          {"seconds", std::round(attempt.seconds * 10) / 10},
          {"log", attempt.log}};
}

}  // namespace

std::string plan_as_text(const Plan& plan, const Journal& journal, Style style) {
  Page page(style);
  const auto prefix = plan.environment.prefix.string();
  const auto present = "torch " + plan.present.str();
  page.say({journal.baseline ? "resuming" : "plan", journal.baseline ? "继续" : "计划"},
           {"try these in turn until the job works; `" + prefix + "` keeps its " + present,
            "依次尝试以下版本，直到任务能运行；`" + prefix + "` 中的 " + present + " 保持不变"});
  std::vector<Detail> rows;
  double total = 0;
  for (const TorchBuild* build : plan.builds()) {
    const bool done = journal.attempt_at(*build) != nullptr;
    total += done ? 0 : gigabytes_of(*build);
    rows.push_back({verbatim(name_of(*build)) + afresh_if(build == plan.control),
                    done ? Text{"done", "已完成"} : about(gigabytes_of(*build))});
  }
  page.table(rows);
  write_skipped(page, plan);
  const std::string tool = plan.with_uv ? "uv" : "pip";
  const auto workshop = journal.workshop().parent_path().string();
  page.say({"download", "下载"},
           about(total) +
               Text{" at most, by " + tool + " into `" + workshop + "`, and removed at the end",
                    "（最多），由 " + tool + " 下载到 `" + workshop + "`，结束后删除"});
  const auto more = std::to_string(2 * (kPassesNeeded - 1));
  const auto limit = std::to_string(plan.request.rerun_limit);
  page.say({"reruns", "重跑"},
           {"once as it is, once on each release, and " + more +
                " times more to confirm a pass; each for at most " + limit + " s",
            "原样运行一次，每个版本各一次，通过后再运行 " + more + " 次以确认；每次最多 " + limit +
                " 秒"});
  page.say({"side effects", "副作用"},
           protection_in_words(plan.protection) +
               Text{" Experiment trackers are turned off.", "实验记录工具会被关闭。"});
  return page.str();
}

std::string findings_as_text(const Plan& plan, const Findings& findings, const Answer& answer,
                             Style style) {
  Page page(style);
  page.say({"bisect", "查找结果"}, headline_of(plan, findings));
  if (findings.outcome == SearchOutcome::Passes) return page.str();
  std::vector<Detail> rows;
  rows.reserve(findings.attempts.size());
  for (const auto& attempt : findings.attempts) {
    rows.push_back({verbatim("torch " + attempt.torch) + afresh_if(rows.empty() && plan.control),
                    describe(attempt)});
  }
  page.table(rows);
  write_skipped(page, plan);
  page.say({"logs", "日志"}, verbatim(findings.logs));
  const auto diagnosis = answer_as_text(answer, style);
  return findings.outcome == SearchOutcome::Found ? diagnosis + "\n" + page.str()
                                                  : page.str() + "\n" + diagnosis;
}

std::string findings_as_json(const Plan& plan, const Findings& findings, const Answer& answer,
                             Language language) {
  Json control;
  Json trials = Json::array();
  for (const auto& attempt : findings.attempts) {
    if (plan.control != nullptr && control.is_null()) {
      control = to_json(attempt, language);
    } else {
      trials.push_back(to_json(attempt, language));
    }
  }
  Json skipped = Json::array();
  for (const auto& [torch, because] : plan.skipped)
    skipped.push_back({{"torch", torch.str()}, {"because", because.in(language)}});
  auto json = Json::parse(answer_as_json(answer, language));
  json["bisect"] = {{"outcome", name_of(findings.outcome, kOutcomeNames)},
                    {"summary", headline_of(plan, findings).in(language)},
                    {"present", plan.present.str()},
                    {"works", findings.working ? Json(findings.working->torch.str()) : Json()},
                    {"control", control},
                    {"trials", trials},
                    {"skipped", skipped},
                    {"installer", plan.with_uv ? "uv" : "pip"},
                    {"resumed", findings.resumed},
                    {"logs", findings.logs}};
  return json_text(json);
}

}  // namespace cuwhy::bisect
