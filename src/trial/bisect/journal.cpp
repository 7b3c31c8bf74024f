#include "trial/bisect/journal.h"

#include "base/digest.h"
#include "base/json_keys.h"
#include "platform/files.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"
#include "trial/run/command_secrets.h"

namespace cuwhy::inline trial_layer::bisect {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestFile = std::size_t{16} << 20U;
// The job of a cuwhy that was killed takes a moment to go, and the lock is held until then.
constexpr std::chrono::seconds kLockPatience{2};

std::string fingerprint_of(const Plan& plan) {
  Strings parts;
  for (const auto& package : plan.environment.packages)
    parts.push_back(package.name + "==" + package.version);
  for (const auto& word : plan.request.command) {
    if (word.ends_with(".py") || word.ends_with(".sh"))
      parts.push_back(files::head(word, kLargestFile));
  }
  return digest(parts);
}

struct AsFileName {
  static std::string save(const fs::path& log) { return log.filename().string(); }
  static void load(const std::string& name, std::string& log) { log = name; }
};

}  // namespace

struct SavedSearch {
  std::string folder;
  std::string environment;
  Strings command;
  std::string fingerprint;
  Baseline baseline;
  std::vector<Attempt> attempts;
};

void keys(auto& key, Baseline& baseline) {
  key("status", baseline.status);
  key("seconds", baseline.seconds);
  key("progress", baseline.progress);
  key("log", baseline.log, AsFileName{});
}

void keys(auto& key, Attempt& attempt) {
  key("torch", attempt.torch);
  key("cuda", attempt.cuda);
  key("result", attempt.result, AsWord{kResultNames});
  key("detail", attempt.detail);
  key("runs", attempt.runs);
  key("seconds", attempt.seconds);
  key("log", attempt.log, AsFileName{});
}

void keys(auto& key, SavedSearch& search) {
  key.optional("folder", search.folder);
  key.optional("environment", search.environment);
  key.optional("command", search.command);
  key("fingerprint", search.fingerprint);
  key("baseline", search.baseline);
  key("trials", search.attempts);
}

Journal::Journal(const Plan& plan) : plan_(&plan), fingerprint_(fingerprint_of(plan)) {
  const auto name =
      digest(Strings{files::tidy("."), plan.environment.prefix} + plan.request.command);
  folder_ = own_folder(Keep::State) / "bisect" / name;
  workshop_ = own_folder(Keep::Cache) / "bisect" / name;
  fs::create_directories(folder_);
  std::error_code ignored;
  fs::permissions(folder_, fs::perms::owner_all, ignored);
  lock_ = lock_file(folder_ / "lock", kLockPatience);
  if (!lock_.is_open()) throw Error(tr("another cuwhy is bisecting this command in this folder"));
  if (!plan.request.restart && files::present(folder_ / "state.json")) load();
}

void Journal::load() try {
  auto saved = read_saved<SavedSearch>(kFormat, files::head(folder_ / "state.json", kLargestFile));
  saved.baseline.log = (logs() / saved.baseline.log).string();
  if (saved.fingerprint != fingerprint_ || !files::present(saved.baseline.log)) return;
  baseline = saved.baseline;
  for (auto& attempt : saved.attempts) {
    attempt.log = (logs() / attempt.log).string();
    // Only a failure is settled: a pass is yet to be confirmed, and an index may answer next time.
    if (attempt.result == TrialOutcome::Same || attempt.result == TrialOutcome::Different)
      attempts.push_back(attempt);
  }
} catch (const std::exception& error) {
  throw Error(tr("cannot resume from {0} ({1}); add --restart", (folder_ / "state.json").string(),
                 reason_of(error)));
}

const Attempt* Journal::attempt_at(const TorchBuild& build) const {
  const auto found = std::ranges::find_if(attempts, [&](const Attempt& attempt) {
    return attempt.torch == build.torch.str() && attempt.cuda == build.cuda.str();
  });
  return found == attempts.end() ? nullptr : &*found;
}

void Journal::save() const {
  if (!baseline) return;
  const SavedSearch search{.folder = files::tidy(".").string(),
                           .environment = plan_->environment.prefix.string(),
                           .command = CommandSecrets(plan_->request.command).command(),
                           .fingerprint = fingerprint_,
                           .baseline = *baseline,
                           .attempts = attempts};
  replace_file(folder_ / "state.json", json_text(saved_as(kFormat, search)), 0600);
}

void Journal::sweep() const {
  if (!baseline) {
    files::discard(folder_ / "state.json");
    files::discard(logs());
  }
  files::discard(workshop_ / "environment");
  for (const auto& name : files::names_in(workshop_.parent_path())) {
    const auto lock = folder_.parent_path() / name / "lock";
    if (name == folder_.filename() || !files::present(lock)) continue;
    if (const auto held = lock_file(lock, {}); held.is_open())
      files::discard(workshop_.parent_path() / name);
  }
}

void Journal::close() const { files::discard(folder_ / "state.json"); }

}  // namespace cuwhy::inline trial_layer::bisect
