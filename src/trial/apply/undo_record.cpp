#include "trial/apply/undo_record.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <set>

#include "base/json_keys.h"
#include "inspect/environment/metadata.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/output_file.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline trial_layer {

namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestFile = std::size_t{1} << 30U;

nlohmann::json read_json(const fs::path& file) {
  return nlohmann::json::parse(files::head(file, kLargestFile), nullptr, false);
}

// JSON holds only UTF-8, and a source file may be in any encoding.
struct AsHex {
  static std::string save(std::string_view bytes) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string hex;
    for (const unsigned char byte : bytes) hex += {kDigits[byte >> 4U], kDigits[byte & 15U]};
    return hex;
  }
  static void load(const std::string& hex, std::string& bytes) {
    for (std::size_t i = 0; i < hex.size(); i += 2)
      bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
};

// The installer is saved together with its sources.
struct InstallerOf {
  UndoRecord* record;
};

// FNV-1a, since it is saved and must be the same in every build.
std::uint64_t digest_of(std::string_view bytes) {
  std::uint64_t digest = 14695981039346656037ULL;
  for (const unsigned char byte : bytes) digest = (digest ^ byte) * 1099511628211ULL;
  return digest;
}

SavedPackage saved(const Package& package) {
  SavedPackage result{package.name, package.version, package.site, ""};
  result.files = digest_of(files::head(package.metadata / "RECORD", kLargestFile));
  // PEP 610
  const auto origin = read_json(package.metadata / "direct_url.json");
  if (!origin.is_object()) return result;
  result.source = origin.value("url", "");
  if (const auto vcs = origin.value("vcs_info", nlohmann::json::object()); !vcs.empty()) {
    result.source = vcs.value("vcs", "") + "+" + result.source + "@" + vcs.value("commit_id", "");
  }
  if (origin.contains("subdirectory"))
    result.source += "#subdirectory=" + origin.value("subdirectory", "");
  result.editable = origin.value("dir_info", nlohmann::json::object()).value("editable", false);
  return result;
}

fs::path records_folder() { return own_folder(Keep::State) / "undo"; }

UndoRecord load(const fs::path& file) try {
  auto record = read_saved<UndoRecord>(kFormat, files::head(file, kLargestFile));
  record.file = file;
  record.installer.prefix = record.environment;
  return record;
} catch (const std::exception& error) {
  // Another cuwhy may have discarded its own since the folder was listed.
  if (!files::present(file)) return {};
  throw Error(tr("cannot read the undo record {0}: {1}", file.string(), reason_of(error)));
}

}  // namespace

void keys(auto& key, SavedPackage& package) {
  key.optional("name", package.name);
  key.optional("version", package.version);
  key.optional("site", package.site);
  key.optional("source", package.source);
  key.optional("editable", package.editable);
  key.optional("files", package.files);
}

void keys(auto& key, FileEdit& edit) {
  key("path", edit.file);
  key("before_hex", edit.before, AsHex{});
  key("after_hex", edit.after, AsHex{});
}

void keys(auto& key, InstallerOf& of) {
  key("uv", of.record->installer.uv);
  key("python", of.record->installer.python);
  key("conda", of.record->installer.conda_program);
  key("sources", of.record->sources);
}

void keys(auto& key, UndoRecord& record) {
  key("time", record.time);
  key("state", record.state);
  key("project", record.project);
  key("environment", record.environment);
  key("created", record.created);
  key("installer", InstallerOf{&record});
  key("before", record.before);
  key("after", record.after);
  key("files", record.files);
  key.optional("planned", record.planned);
  key.optional("kept", record.kept);
  key.optional("made", record.made);
  key.optional("new_files", record.new_files);
  key.optional("series", record.series);
}

SavedPackages packages_of(const Environment& environment) {
  SavedPackages packages;
  for (const auto& package : environment.conda_packages) {
    const auto record = read_json(package.record);
    packages.push_back({package.name, package.version + "=" + package.build, "",
                        record.is_object() ? record.value("url", "") : ""});
  }
  for (const auto& package : environment.packages) {
    const bool pips =
        installed_from_wheel(package) && files::present(package.metadata / "INSTALLER");
    if (pips || environment.conda_packages.empty()) packages.push_back(saved(package));
  }
  return packages;
}

SavedPackages missing_from(const SavedPackages& others, SavedPackages some) {
  std::set<std::array<std::string_view, 3>> known;
  for (const auto& other : others) known.insert({other.name, other.version, other.site});
  std::erase_if(some, [&](const SavedPackage& package) {
    return known.contains({package.name, package.version, package.site});
  });
  return some;
}

std::map<std::uint64_t, std::string> stamps_in(const fs::path& folder) {
  std::map<std::uint64_t, std::string> stamps;
  std::vector<fs::directory_entry> entries;
  if (files::is_folder(folder)) {
    entries = {fs::recursive_directory_iterator(folder), {}};
  } else if (files::present(folder)) {
    entries.emplace_back(folder);
  }
  for (const auto& entry : entries) {
    const auto status = entry.symlink_status();
    const fs::path path = entry;
    if (fs::is_directory(status) || path.parent_path().filename() == "__pycache__") continue;
    auto stamp = path.string();
    if (fs::is_regular_file(status)) {
      stamp += " " + std::to_string(entry.file_size()) + " " +
               std::to_string(entry.last_write_time().time_since_epoch().count());
    }
    stamps[digest_of(stamp)] = path;
  }
  return stamps;
}

Text describe_change(const SavedPackages& before, const SavedPackages& after) {
  auto gone = missing_from(after, before);
  Strings changed;
  Strings added;
  for (const auto& package : missing_from(before, after)) {
    const auto old = std::ranges::find(gone, package.name, &SavedPackage::name);
    if (old == gone.end()) {
      added.push_back(package.name + " " + package.version);
      continue;
    }
    changed.push_back(package.name + " " + old->version + " -> " + package.version);
    gone.erase(old);
  }
  Strings removed;
  for (const auto& package : gone) removed.push_back(package.name + " " + package.version);
  std::vector<Text> parts;
  if (!changed.empty()) parts.push_back(tr("changed {0}", list_of(changed)));
  if (!added.empty()) parts.push_back(tr("added {0}", list_of(added)));
  if (!removed.empty()) parts.push_back(tr("removed {0}", list_of(removed)));
  return join(parts, tr("; "));
}

void save(UndoRecord& record) {
  if (record.file.empty()) {
    fs::create_directories(records_folder());
    record.time = time_now();
    record.file = records_folder() / (new_record_name() + ".json");
  }
  // Not json_text: a path that is no UTF-8 must stop the repair, and not be saved as another.
  replace_file(record.file, nlohmann::json(saved_as(kFormat, record)).dump(1) + "\n", 0600);
}

void discard(const UndoRecord& record) {
  // Only a folder that is named after the record is its own.
  if (const fs::path kept = record.kept; kept.stem() == record.file.stem()) {
    fs::remove_all(kept);
    std::error_code not_empty;
    if (kept.parent_path().filename() == ".cuwhy-undo") fs::remove(kept.parent_path(), not_empty);
  }
  fs::remove(record.file);
}

std::vector<UndoRecord> records_of_series(const std::string& series) {
  std::vector<UndoRecord> records;
  for (const auto& name : files::names_in(records_folder())) {
    // Both are named by the time at which they began.
    if (!name.ends_with(".json") || name < series) continue;
    if (auto record = load(records_folder() / name); record.series == series)
      records.insert(records.begin(), std::move(record));
  }
  return records;
}

UndoRecord fold_setup(const std::string& series) {
  auto records = records_of_series(series);
  if (records.empty()) return {};
  auto whole = std::move(records.back());
  records.pop_back();
  for (const auto& record : records | std::views::reverse) {
    for (const auto& edit : record.files) {
      // cuwhy may have been killed before it wrote the file.
      if (files::head(edit.file, kLargestFile) != edit.before) add_edit(whole, edit);
    }
  }
  save(whole);
  for (const auto& record : records) discard(record);
  return whole;
}

void add_edit(UndoRecord& record, const FileEdit& edit) {
  const auto earlier = std::ranges::find(record.files, edit.file, &FileEdit::file);
  if (earlier == record.files.end()) return record.files.push_back(edit);
  // One that the user has changed in between goes back to what they made of it.
  if (earlier->after != edit.before) earlier->before = edit.before;
  earlier->after = edit.after;
}

std::string new_record_name() {
  return std::to_string(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

std::optional<UndoRecord> latest_record(const std::string& named_environment,
                                        const std::string& active_environment,
                                        const std::string& project) {
  auto names = files::names_in(records_folder());
  std::ranges::reverse(names);
  for (const auto& name : names) {
    if (!name.ends_with(".json")) continue;
    auto record = load(records_folder() / name);
    const auto is_for = [&](const std::string& prefix) {
      return files::same(prefix, record.environment) || files::same(prefix, record.created);
    };
    if (named_environment.empty()
            ? is_for(active_environment) || files::same(project, record.project)
            : is_for(named_environment)) {
      return record;
    }
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline trial_layer
