#include <csignal>
#include <cstring>

#include "base/error.h"
#include "cli/reporting.h"
#include "knowledge/built_in.h"
#include "log/incident_reader.h"
#include "log/own_answer.h"
#include "platform/consent.h"
#include "platform/host.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "run/choice.h"
#include "run/experimenter.h"
#include "run/log_identity.h"
#include "run/surroundings.h"
#include "run/verdict.h"
#include "run/watched_facts.h"
#include "run/watcher.h"

namespace cuwhy {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsBetweenSaves = 30;
constexpr std::chrono::seconds kTimeToAnswer{120};

struct RunOptions {
  Strings command;
  std::string log;
  std::string report;
  std::string experiments = "ask";
  int rerun_limit = 1800;
  Strings tried;
};

class Run {
 public:
  Run(const RunOptions& options, ReportFile& report, const OutputOptions& output)
      : options_(&options),
        report_(&report),
        output_{output.json, {output.style.language, errors_take_colour()}},
        log_(options.log.empty() ? default_log() : own_copy_of(options.log),
             options.log.empty() ? IfPresent::Refuse : IfPresent::UseIfEmpty,
             CommandSecrets(options.command)) {
    record_.log = log_.path().string();
    record_.report = own_copy_of(options.report).filename().string();
    record_.command = CommandSecrets(options.command).command();
    record_.host = host_identity().name;
    record_.task = slurm_task();
    record_.started = time_now();
    // What an earlier run left beside a log of this name would be taken for this one's.
    std::error_code ignored;
    if (log_.is_plain_file()) fs::remove(record_.log + std::string(kRecordSuffix), ignored);
    if (const auto wanted = own_copy_of(options.log).string();
        !wanted.empty() && wanted != record_.log && !output.json) {
      say({wanted + " exists and is left as it is; this run's log is " + record_.log,
           wanted + " 已存在，保持不变；本次运行的日志是 " + record_.log});
    }
  }

  JobEnding watch() {
    Watcher watcher(record_);
    double next_save = kSecondsBetweenSaves;
    const auto on_output = [&](int stream, std::string_view bytes) {
      watcher.heard_output();
      log_.add(stream, bytes);
    };
    // The scheduler may kill cuwhy together with the job, so the record is saved as it grows.
    const auto on_tick = [&](double seconds, int root) {
      if (watcher.tick(seconds, root) || seconds >= next_save) {
        next_save = seconds + kSecondsBetweenSaves;
        save();
      }
      return true;
    };
    const auto ending = supervise({{options_->command}, true, on_output, on_tick});
    log_.finish(ending);
    watcher.finish(ending);
    save();
    return ending;
  }

  void conclude(const JobEnding& ending) {
    Facts watched;
    add_watched_facts(watched, record_);
    // Ctrl-C and a closed pipe are the user's own doing, unless the job had hung.
    const bool own_doing = ending.interrupted_by == SIGINT || ending.status == 128 + SIGPIPE;
    const bool failed = ending.status != 0 && (!own_doing || watched.known("run.silence"));
    LogReader reader(built_in_knowledge());
    report_->listen_to(reader);
    logs_ = log_.logs(reader);
    const auto logged = read_incident(logs_, reader.matcher());
    const bool speaks =
        failed || (ending.status == 0 && ending.interrupted_by == 0 && shows_a_crash(logged));
    if (speaks || !options_->report.empty()) {
      const auto answer = diagnose(logged, ending, speaks, reader);
      if (speaks) print_answer(answer);
      report_on(answer);
    }
    if (!log_.trouble().empty() && (speaks || !options_->log.empty())) {
      say(Text{"could not write all of ", "未能完整写入 "} +
          verbatim(record_.log + ": " + log_.trouble()));
    } else if (speaks && log_.is_plain_file() && !output_.json) {
      say(Text{"to see this again: ", "再次查看："} +
          verbatim("cuwhy explain " + shell_quote(record_.log)));
    }
  }

  void tell_of_lost_output(int error) const {
    auto text = Text{"could not write all of the job's output: ", "未能完整写出任务的输出："} +
                verbatim(std::strerror(error));
    if (log_.is_plain_file() && log_.trouble().empty())
      text = text + Text{"; it is all in ", "；完整内容在 "} + verbatim(record_.log);
    say(text);
  }

  void say(const Text& text) const {
    write_all(2, "cuwhy: " + printable(text.in(output_.style.language)) + "\n");
  }

 private:
  void save() {
    if (!log_.is_plain_file()) return;
    try {
      record_.log_identity = identity_of_log(record_.log);
      replace_file(record_.log + std::string(kRecordSuffix), record_as_json(record_), 0600);
    } catch (const Error&) {
      // A full disk must not stop the job, and the log's own trouble is told at the end.
    }
  }

  void print_answer(const Answer& answer) const {
    write_all(2, output_.json ? answer_as_json(answer, output_.style.language)
                              : "\n" + framed_as_own(answer_as_text(answer, output_.style)));
    if (output_.json || report_->wanted() || !log_.is_plain_file()) return;
    write_all(2,
              offer_of_report(answer, "cuwhy explain " + shell_quote(record_.log), output_.style));
  }

  void report_on(const Answer& answer) {
    std::vector<Detail> job{command_row(record_.command)};
    if (record_.ending)
      job.push_back({{"exit status", "退出码"}, verbatim(std::to_string(record_.ending->status))});
    write_report(*report_,
                 {.command = "run",
                  .answer = &answer,
                  .facts = &facts_,
                  .logs = &logs_,
                  .job = std::move(job)},
                 views_of(answer, answer_as_text, answer_as_json), output_);
  }

  Answer diagnose(const Incident& logged, const JobEnding& ending, bool in_depth,
                  LogReader& reader) {
    const auto& knowledge = built_in_knowledge();
    // After a signal from outside, whoever sent it is waiting.
    in_depth = in_depth && ending.interrupted_by == 0;
    inspect_surroundings(record_, logged, in_depth, knowledge.tables);
    add_tried(record_.inspected, options_->tried, knowledge);
    save();
    const auto hint = in_depth ? experiment(logged, ending, reader) : std::nullopt;
    facts_ = logged.facts;
    facts_.merge(record_.inspected);
    auto answer = answer_for(logged, record_, knowledge);
    if (hint) answer.notes.push_back({*hint, std::nullopt});
    return answer;
  }

  // Gives the reason, if an experiment could tell more and none is made.
  std::optional<Text> experiment(const Incident& logged, const JobEnding& ending,
                                 LogReader& reader) {
    const auto& knowledge = built_in_knowledge();
    const auto logs = log_.is_plain_file() ? record_.log + std::string(kRerunsSuffix) : "";
    Experimenter experimenter(
        {options_->command, logged, ending.seconds, log_.progress(), logs,
         static_cast<double>(options_->rerun_limit), &protection_},
        knowledge, reader, [this](const Text& change, double limit) {
          const auto time = duration_in_words(limit);
          if (!output_.json)
            say(Text{"rerunning for at most " + time + ": ", "重跑（最多 " + time + "）："} +
                change);
        });
    while (true) {
      auto incident = informed(logged, record_, record_.trials.size(), knowledge);
      const auto answer = answer_for(incident, knowledge);
      const Experiment* next = next_experiment(answer, incident.facts, record_.trials, knowledge);
      if (next == nullptr) return std::nullopt;
      try {
        if (record_.trials.empty()) {
          if (auto reason = reason_against(ending, answer)) return reason;
        }
        record_.trials.push_back(
            experimenter.carry_out(*next, incident.facts, answer.causes.front().id));
      } catch (const std::exception& error) {
        return Text{"the job could not be rerun: ", "无法重跑任务："} + verbatim(error.what());
      }
      save();
    }
  }

  [[nodiscard]] std::optional<Text> reason_against(const JobEnding& ending, const Answer& answer) {
    if (ending.left_running > 0) {
      return Text{"no experiment was made, since a part of the job is still running",
                  "没有做实验，因为任务还有一部分仍在运行"};
    }
    if (is_part_of_larger_job()) {
      return Text{"no experiment was made, since one task cannot be rerun without the others",
                  "没有做实验，因为单个任务无法脱离其他任务重跑"};
    }
    if (ending.seconds > options_->rerun_limit) {
      return Text{
          "no experiment was made, since the job failed later than --rerun-limit allows a rerun to "
          "last",
          "没有做实验，因为任务失败前运行的时间超过了 --rerun-limit"};
    }
    const bool unasked = options_->experiments == "yes";
    if (unasked || (options_->experiments == "ask" && can_ask())) {
      protection_ = protection_for(options_->command);
      if (unasked && !output_.json) say(protection_in_words(protection_));
      if (unasked || user_wants_reruns(answer)) return std::nullopt;
    }
    return Text{
        "`--experiments yes` reruns the job to tell more; side effects such as uploads are "
        "repeated",
        "加上 `--experiments yes` 可以通过重跑查得更清楚；上传之类的副作用会重复发生"};
  }

  [[nodiscard]] bool user_wants_reruns(const Answer& answer) const {
    const auto limit = duration_in_words(options_->rerun_limit);
    write_all(2, "\n");
    say((answer.verdict == Verdict::Diagnosed
             ? Text{"the cause: ", "原因："}
             : Text{"the cause is not settled; perhaps ", "原因尚无定论，可能是："}) +
        answer.causes.front().summary);
    const auto language = output_.style.language;
    const Text offer{
        "Rerunning the job with one thing changed can tell more. It may take several reruns, of at "
        "most " +
            limit + " each.",
        "每次改动一处并重跑任务，可以查得更清楚。可能需要重跑几次，每次最多 " + limit + "。"};
    const auto question = offer.in(language) + "\n" +
                          printable(protection_in_words(protection_).in(language)) +
                          Text{"\nRerun? [y/N] ", "\n要重跑吗？[y/N] "}.in(language);
    drop_typed_input();
    return user_agrees(question, kTimeToAnswer);
  }

  const RunOptions* options_;
  ReportFile* report_;
  OutputOptions output_;
  JobLog log_;
  RunRecord record_;
  Protection protection_;
  std::vector<Log> logs_;
  Facts facts_;  // for the report
};

// A mistake in the flags is refused before a long job, not after it.
void check_options(const RunOptions& options) {
  if (options.command.empty()) throw Error("name a command, as in `cuwhy run -- python train.py`");
  if (options.rerun_limit < 1) throw Error("--rerun-limit takes a number of seconds from 1 up");
  Facts unused;
  if (!options.tried.empty()) add_tried(unused, options.tried, built_in_knowledge());
}

ReportFile report_for(const RunOptions& options, const OutputOptions& output) {
  if (options.report.empty()) return {};
  const auto path = own_copy_of(options.report);
  std::error_code ignored;
  // The log's folder is about to be made.
  if (path.parent_path() ==
      (options.log.empty() ? "cuwhy-logs" : fs::path(options.log).parent_path()))
    fs::create_directories(path.parent_path(), ignored);
  auto inputs = files_named_by(options.command);
  inputs.push_back(own_copy_of(options.log).string());
  return open_report(path.string(), inputs, {}, output);
}

int run(const RunOptions& options, const OutputOptions& output) {
  check_options(options);
  auto report = report_for(options, output);
  prepare_to_supervise();
  Run run(options, report, output);
  const auto ending = run.watch();
  try {
    run.conclude(ending);
  } catch (const std::exception& error) {
    run.say(verbatim(error.what()));
  }
  if (ending.write_error != 0) run.tell_of_lost_output(ending.write_error);
  if (ending.signal != 0) die_by(ending.signal);
  return ending.status == 0 && ending.write_error != 0 ? kCouldNotWork : ending.status;
}

}  // namespace

Subcommand run_command() {
  auto options = std::make_shared<RunOptions>();
  return {"run",
          "Run a job; if it fails, diagnose it, by experiment where the log is not enough",
          {{"command", &options->command, "The job, after --"},
           {"--log", &options->log,
            "Keep the output in this file, numbered if it exists (default: one in cuwhy-logs/)"},
           report_flag(options->report),
           {"--experiments",
            &options->experiments,
            "Whether to rerun a failed job (default: ask, which is no without a terminal)",
            {"ask", "yes", "no"}},
           {"--rerun-limit", &options->rerun_limit,
            "The most seconds that one rerun may take (default: 1800)"},
           tried_flag(options->tried)},
          [options](const OutputOptions& output) { return run(*options, output); }};
}

}  // namespace cuwhy
