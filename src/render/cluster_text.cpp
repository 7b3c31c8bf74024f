#include "render/cluster_report.h"
#include "render/text_report.h"

namespace cuwhy {
namespace {

constexpr std::size_t kMostFindings = 6;
constexpr std::size_t kMostGroups = 12;
constexpr std::size_t kMostLogs = 3;

void write_exclude(Page& page, const std::string& option) {
  if (option.empty()) return;
  page.gap();
  page.say({"exclude", "排除节点"},
           {"give this to `sbatch` or `srun`", "把这个选项传给 `sbatch` 或 `srun`"});
  // Some shells take the brackets for a pattern.
  const auto list = option.find('=') + 1;
  page.commands({option.substr(0, list) + shell_quote(option.substr(list))});
}

// Keeps the first of a list, and the last ones, and returns how many it dropped.
template <class Item>
std::size_t shorten(std::vector<Item>& items, std::size_t most, std::size_t last = 0) {
  if (items.size() <= most) return 0;
  const auto dropped = items.size() - most;
  items.erase(items.begin() + static_cast<long>(most - last),
              items.end() - static_cast<long>(last));
  return dropped;
}

}  // namespace

std::vector<Detail> rows_of(const Job& job) {
  std::vector<Detail> rows;
  const auto add = [&](const Text& label, const std::string& value, const Text& rest = {}) {
    if (!value.empty()) rows.push_back({label, verbatim(value) + rest});
  };
  add({"state", "状态"}, job.state,
      job.is_over() ? Text{", exit code ", "，退出码 "} + verbatim(job.exit_code) : Text{});
  add({"time", "用时"}, job.elapsed, Text{", limit ", "，上限 "} + verbatim(job.time_limit));
  add({"nodes", "节点"}, job.nodes);
  add({"resources", "资源"}, job.resources);
  add({"peak memory", "内存峰值"}, job.peak_memory);
  auto logs = job.logs;
  if (const auto count = logs.size(); count > kMostLogs) {
    logs.resize(kMostLogs);
    logs.push_back("+" + std::to_string(count - kMostLogs));
  }
  add({"logs", "日志"}, join(logs, ", "));
  return rows;
}

std::string job_as_text(const Answer& answer, const Job& job, Style style) {
  Page page(style);
  page.say({"job", "作业"}, verbatim(job.id + (job.step.empty() ? "" : "." + job.step) +
                                     (job.name.empty() ? "" : " (" + job.name + ")")));
  page.table(rows_of(job));
  write_exclude(page, answer.exclude);
  return answer_as_text(answer, style) + "\n" + page.str();
}

std::string nodes_as_text(const NodesAnswer& result, Style style) {
  auto answer = result.answer;
  // The last two causes are the differences and the silent nodes.
  const auto dropped = shorten(answer.causes, kMostFindings, 2) +
                       shorten(answer.other_faults, kMostFindings) +
                       shorten(answer.notes, kMostFindings) + shorten(answer.overview, kMostGroups);
  if (dropped > 0) {
    const auto count = std::to_string(dropped);
    answer.notes.push_back({{count + " more findings and groups are left out; `--json` lists all",
                             "另有 " + count + " 条结果或分组未显示；`--json` 会全部列出"},
                            {}});
  }
  Page page(style);
  write_exclude(page, answer.exclude);
  return check_as_text(answer, style) + (answer.exclude.empty() ? "" : "\n" + page.str());
}

}  // namespace cuwhy
