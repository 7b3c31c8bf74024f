#include "source/source_scan.h"

#include <set>
#include <utility>

#include "base/regex.h"
#include "source/uses.h"

namespace cuwhy::inline source_layer {
namespace {

bool crosses(const VersionJump& jump, const ApiChange& change) {
  if (change.package == "conda") return jump.leaves_conda;
  const bool numpy = change.package == "numpy";
  const auto& from = numpy ? jump.numpy_from : jump.torch_from;
  const auto& to = numpy ? jump.numpy_to : jump.torch_to;
  return to && (!from || *from < change.since) && change.since <= *to &&
         (change.until.length == 0 || *to < change.until);
}

Text words_for(const ApiChange& change) {
  if (change.package.empty()) return change.advice;
  if (change.package == "conda")
    return tr("only conda has `{0}`: use `{1}`", change.name, change.replacement);
  const auto release = (change.package == "numpy" ? "NumPy " : "torch ") + change.since.str();
  if (change.kind != "name") {
    return tr("since {0}, {1}", release, change.advice);
  }
  const auto instead =
      "`" + change.replacement.substr(change.replacement.starts_with('=') ? 1 : 0) + "`";
  return tr("`{0}` is gone since {1}: {2}", change.name, release,
            change.advice.empty() ? tr("use {0}", instead) : change.advice);
}

bool is_utf8(const std::string& bytes) {
  static const Regex valid(R"(^(?s:.)*$)", Regex::Alphabet::Utf8);
  return valid.found_in(bytes);
}

// Several uses may ask for one and the same splice. A repair is made whole or not at all.
bool accept(std::set<Splice>& accepted, const std::vector<Splice>& repair) {
  for (const auto& splice : repair) {
    const auto next = accepted.lower_bound(splice);
    if (next != accepted.end() && *next == splice) continue;
    if (next != accepted.end() && next->begin < splice.end) return false;
    if (next != accepted.begin() && std::prev(next)->end > splice.begin) return false;
  }
  accepted.insert(repair.begin(), repair.end());
  return !repair.empty();
}

void add_file(SourceScan& scan, SourceFile& file) {
  if (file.uses.empty()) return;
  std::ranges::stable_sort(file.uses, {}, &Use::line);
  const bool editable = is_utf8(file.bytes);
  const auto lines = split(file.bytes, '\n');
  std::set<Splice> splices;
  for (const auto& use : file.uses) {
    const auto code = use.line - 1 < lines.size() ? clip(trim(lines[use.line - 1]), 160) : "";
    const auto& change = *use.change;
    scan.findings.push_back({change.kind == "c++" ? "c++-" + change.since.str() : change.name,
                             file.name, use.line, is_utf8(code) ? printable(code) : "",
                             words_for(change), editable && accept(splices, use.repair)});
  }
  if (splices.empty()) return;
  std::string after;
  std::size_t from = 0;
  for (const auto& splice : splices) {
    after.append(file.bytes, from, splice.begin - from).append(splice.text);
    from = splice.end;
  }
  scan.edits.push_back({file.path, file.bytes, after.append(file.bytes, from)});
}

SourceScan result_of(Project& project) {
  SourceScan scan;
  for (auto& file : project.python) add_file(scan, file);
  for (auto& file : project.cxx) add_file(scan, file);
  scan.gaps = project.gaps;
  return scan;
}

// The log may come from another machine, where the project lay in another folder.
SourceFile* failing_file(Project& project, const Facts& facts) {
  const auto logged = "/" + replace_all(facts.value("failure.file"), "\\", "/");
  SourceFile* best = nullptr;
  for (auto& file : project.python) {
    if (!logged.ends_with("/" + file.name) && !("/" + file.name).ends_with(logged)) continue;
    if (file.path == logged.substr(1) || logged.substr(1) == file.name) return &file;
    if (best == nullptr || file.name.size() > best->name.size()) best = &file;
  }
  return best;
}

// The logged line, unless the file has been edited since.
std::optional<std::size_t> failing_line(const SourceFile& file, const Facts& facts) {
  const auto number = facts.version("failure.line");
  const auto lines = split(file.bytes, '\n');
  if (!number || number->major_part() < 1 || std::cmp_greater(number->major_part(), lines.size())) {
    return std::nullopt;
  }
  const auto line = static_cast<std::size_t>(number->major_part());
  const auto squeezed = [](const std::string& code) { return replace_all(code, " ", ""); };
  if (!contains(squeezed(lines[line - 1]), squeezed(facts.value("failure.code"))))
    return std::nullopt;
  return line;
}

// A folder without the file that failed holds some other project.
SourceScan elsewhere(const Facts& facts) {
  const auto name =
      fs::path(replace_all(facts.value("failure.file"), "\\", "/")).filename().string();
  return {{},
          {},
          {tr("there is no patch, since {0} is not in this folder: name the project with "
              "`--project DIR`",
              name)}};
}

SourceScan repair_byte_input(const fs::path& python, const fs::path& folder, const Facts& facts) {
  if (!facts.known("dtype.bytes") || facts.known("dtype.halves") || facts.known("dtype.doubles") ||
      facts.known("dtype.needs_long") || facts.known("dtype.needs_bool")) {
    return {};
  }
  auto project = read_project(folder);
  const SourceFile* file = failing_file(project, facts);
  if (file == nullptr && facts.known("failure.file")) return elsewhere(facts);
  const auto line = file != nullptr ? failing_line(*file, facts) : std::nullopt;
  if (!line) {
    return {{},
            {},
            {tr("a patch takes the whole traceback, and the project's files as they were then")}};
  }
  ApiChange cast;
  cast.kind = "pattern";
  cast.name = "byte-input";
  cast.replacement = std::to_string(*line);
  cast.advice =
      tr("the layer takes floats: `.float()` keeps the values, so an image also needs `/ 255` if "
         "the model expects 0 to 1");
  Project one{{*file}, {}, {}};
  find_python_uses(one, {&cast}, python);
  return result_of(one);
}

// Of the many things that were removed, only the one that the job failed on. It is repaired
// wherever it is used, if that is sure to keep the meaning.
void keep_failed_change(Project& project, const Facts& facts) {
  std::set<const ApiChange*> failed;
  const SourceFile* file = failing_file(project, facts);
  const auto line = file != nullptr ? failing_line(*file, facts) : std::nullopt;
  if (line) {
    for (const auto& use : file->uses) {
      if (use.line == line) failed.insert(use.change);
    }
  }
  for (auto& other : project.python) {
    std::erase_if(other.uses, [&](const Use& use) {
      return !failed.contains(use.change) ||
             (use.change->only_where_failed && (&other != file || use.line != line));
    });
  }
}

// Lets `torch.load` build the one class that it refused, and keeps its check of all others.
ApiChange allowance_for(const std::string& name) {
  ApiChange allowance;
  allowance.kind = "pattern";
  allowance.name = "safe-global";
  allowance.replacement = name;
  allowance.advice = tr("`torch.load` refuses `{0}` unless it is allowed first", name);
  allowance.only_where_failed = true;
  return allowance;
}

}  // namespace

SourceScan scan_project(const fs::path& python, const fs::path& folder, const VersionJump& jump,
                        const Tables& tables) {
  Changes changes;
  for (const auto& change : tables.api_changes) {
    if (crosses(jump, change)) changes.push_back(&change);
  }
  if (changes.empty()) return {};
  auto project = read_project(folder);
  find_python_uses(project, changes, python);
  find_cxx_uses(project, changes);
  for (auto& file : project.python) {
    for (auto& use : file.uses) {
      if (use.change->only_where_failed) use.repair.clear();
    }
  }
  return result_of(project);
}

SourceScan follow_moved_name(const fs::path& python, const fs::path& folder, const Facts& facts) {
  const auto name = facts.value("absent.name");
  ApiChange move;
  move.kind = "name";
  move.name = facts.value("absent.in_module") + "." + name;
  move.replacement = facts.value("drift.home") + "." +
                     (facts.known("drift.renamed") ? facts.value("drift.renamed") : name);
  move.advice = tr("use {0}", "`" + move.replacement + "`");
  auto project = read_project(folder);
  find_python_uses(project, {&move}, python);
  keep_failed_change(project, facts);
  return result_of(project);
}

SourceScan repair_failure(const fs::path& python, const fs::path& folder, const Facts& facts,
                          const std::string& cause, const Tables& tables) {
  if (cause == "dtype-mismatch"_cause) return repair_byte_input(python, folder, facts);
  if (cause == "rendezvous-misconfigured"_cause && !facts.known("rendezvous.rank_argument"))
    return {};
  const auto newest = version(1000, 0);
  const VersionJump jump{.torch_to = facts.version("torch.version").value_or(newest),
                         .numpy_to = facts.version("numpy.version")};
  Changes changes;
  for (const auto& change : tables.api_changes) {
    const bool undated = change.package == "numpy" && !facts.known("numpy.version");
    if (change.cause == cause && (undated || crosses(jump, change))) changes.push_back(&change);
  }
  if (changes.empty() || facts.known("safe_load.runs_commands")) return {};
  const auto allowance = allowance_for(facts.value("safe_load.global.name"));
  if (facts.known("safe_load.global.name") && !facts.known("safe_load.composite")) {
    changes = {&allowance};
  }
  auto project = read_project(folder);
  // The launcher, and not the project, is what fails on an argument; a compiler has no traceback.
  if (cause != "rendezvous-misconfigured"_cause && !facts.known("api.cxx") &&
      facts.known("failure.file") && failing_file(project, facts) == nullptr) {
    return elsewhere(facts);
  }
  if (facts.known("api.cxx")) {
    find_cxx_uses(project, changes);
  } else {
    find_python_uses(project, changes, python);
    if (cause == "removed-api"_cause || changes.front()->only_where_failed)
      keep_failed_change(project, facts);
  }
  return result_of(project);
}

}  // namespace cuwhy::inline source_layer
