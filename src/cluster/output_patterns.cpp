#include <map>

#include "base/regex.h"
#include "cluster/job_logs.h"
#include "platform/files.h"

namespace cuwhy::inline cluster_layer {
namespace {

struct Streams {
  std::string output;
  std::string error;
};

// A later option wins, as it does in Slurm.
void read_options(Streams& streams, std::string_view text) {
  static const Regex option(
      R"re((?:^|\s)(?:--(o)utput[= ]|--(e)rror[= ]|-([oe]))\s*(?:"([^"]*)"|'([^']*)'|(\S+)))re");
  for_each_match(option, text, [&](const Regex::Groups& part) {
    (part[1] == "o" || part[3] == "o" ? streams.output : streams.error) =
        std::string(part[4]) + std::string(part[5]) + std::string(part[6]);
  });
}

struct Submission {
  std::string options;
  fs::path script;
};

// What follows the script or --wrap is the job's own.
Submission submission_of(const Job& job) {
  Submission submission{"", job.script};
  if (job.command_lines.empty()) return submission;
  for (const auto& word : split(job.command_lines.front(), ' ')) {
    if (word.starts_with("--wrap")) break;
    if (!word.empty() && files::head(fs::path(job.folder) / word, 2) == "#!") {
      submission.script = fs::path(job.folder) / word;
      break;
    }
    submission.options += word + " ";
  }
  return submission;
}

std::string escaped(std::string_view text) {
  static const Regex special(R"([\\.+*?()|\[\]{}^$])");
  return special.replace_all(std::string(text), R"(\\\0)");
}

std::string expression_for(char letter, const Job& job) {
  const auto split_at = job.id.find('_');
  const bool in_array = split_at != std::string::npos;
  const auto own = "0*" + escaped(job.own_id);
  const auto step = job.step.empty() ? R"((?:\d+|batch))" : "(?:0*" + job.step + "|batch)";
  const std::map<char, std::string> known{
      {'j', own},
      {'J', own + R"((?:\.)" + step + ")?"},
      {'A', in_array ? "0*" + escaped(job.id.substr(0, split_at)) : own},
      {'a', in_array ? "0*" + escaped(job.id.substr(split_at + 1)) : R"(\d+)"},
      {'s', step},
      {'x', escaped(job.name)},
      {'u', escaped(job.user)},
      {'N', R"([\w.-]+)"},
      {'%', "%"},
      // A release that does not know these two leaves them in the name.
      {'r', "(?:%\\d*r|0*" + std::to_string(std::max(job.restarts, job.earlier_runs.size())) + ")"},
      {'S', "(?:%\\d*S|" + (job.sluid.empty() ? "s[0-9A-Z]{13}" : escaped(job.sluid)) + ")"},
  };
  return known.contains(letter) ? known.at(letter) : R"(\d+)";
}

// Zeros may pad a number, as in %4j.
Regex expression_for(std::string_view name, const Job& job) {
  static const Regex symbol(R"(%\d*([AabJjNnrSstux%]))");
  std::string expression = "^";
  for (auto found = symbol.search(name); found; found = symbol.search(name)) {
    const auto at = offset_in(name, (*found)[0]);
    expression += escaped(name.substr(0, at)) + expression_for((*found)[1].front(), job);
    name.remove_prefix(at + (*found)[0].size());
  }
  return Regex(expression + escaped(name) + "$");
}

}  // namespace

Strings output_patterns(const Job& job) {
  const auto submission = submission_of(job);
  auto steps = job.command_lines;
  Streams batch{contains(job.id, "_") ? "slurm-%A_%a.out" : "slurm-%j.out", ""};
  for (const auto& line : split(files::head(submission.script), '\n')) {
    if (line.starts_with("#SBATCH")) read_options(batch, line.substr(0, line.find('#', 1)));
    if (trim(line).starts_with("srun ")) steps.push_back(line);
  }
  if (contains(submission.options, "sbatch ")) read_options(batch, submission.options);
  auto patterns = job.outputs.empty() ? Strings{batch.output, batch.error} : job.outputs;
  for (const auto& line : steps) {
    Streams step;
    read_options(step, line);
    // Without the job's id in it, the option may be the program's own, or the file another job's.
    static const Regex names_job(R"(%\d*[jJAS])");
    for (const auto& pattern : {step.output, step.error}) {
      if (names_job.found_in(pattern) && !has(patterns, pattern)) patterns.push_back(pattern);
    }
  }
  std::erase(patterns, "");
  return patterns;
}

std::vector<fs::path> files_matching(const std::string& pattern, const Job& job) {
  std::vector<fs::path> found{job.folder};
  for (const auto& element : fs::path(pattern)) {
    const auto part = element.string();
    std::vector<fs::path> below;
    const auto wanted = expression_for(part, job);
    for (const auto& folder : found) {
      if (!contains(part, "%")) {
        below.push_back(folder / part);
        continue;
      }
      for (const auto& name : files::names_in(folder)) {
        if (wanted.found_in(name)) below.push_back(folder / name);
      }
    }
    found = std::move(below);
  }
  std::erase_if(found, [](const fs::path& file) {
    std::error_code absent;
    return !fs::is_regular_file(file, absent);
  });
  return found;
}

}  // namespace cuwhy::inline cluster_layer
