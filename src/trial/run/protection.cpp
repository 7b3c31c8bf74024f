#include "trial/run/protection.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "platform/file_state.h"
#include "platform/helper.h"
#include "platform/host.h"
#include "platform/shell_variables.h"
#include "trial/run/kept_files.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr std::size_t kMostPlacesNamed = 5;

// The nearest folder that exists, of each word that may be a path.
Paths folders_named_by(Strings words) {
  for (const char* name : {"HOME", "TMPDIR", "XDG_CACHE_HOME", "HF_HOME", "TORCH_HOME", "SCRATCH"})
    words.push_back(shell_variable(name));
  Paths folders{fs::current_path()};
  for (const auto& word : words) {
    std::error_code error;
    auto path = fs::weakly_canonical(fs::absolute(word.substr(word.find('=') + 1), error), error);
    while (path.has_relative_path() && !fs::is_directory(path, error)) path = path.parent_path();
    if (!path.empty()) folders.push_back(fs::canonical(path, error));
  }
  return folders;
}

// The nearest to the working folder come first.
std::string list_of_places(Paths places) {
  const auto here = fs::current_path();
  std::ranges::stable_sort(places, std::greater(), [&](const fs::path& place) {
    return is_within(here, place) ? place.native().size() : 0;
  });
  auto names = strings_of(places);
  names.resize(std::min(names.size(), kMostPlacesNamed));
  return join(names, ", ") + (places.size() > names.size() ? ", ..." : "");
}

std::string ended_by_nul(const Paths& paths) {
  std::string text;
  for (const auto& path : paths) text += path.string() + '\0';
  return text;
}

void run_in_overlay(const HelperArguments& arguments, Channel& /*parent*/) {
  const fs::path hooks = arguments[0][0];
  const OverlayPlan plan{.store = {},
                         .covered = paths_of(arguments[1]),
                         .uncovered = {},
                         .approaches = paths_of(arguments[2])};
  try {
    // A process that a server starts for the job is outside, and sees the empty list.
    replace_file(hooks / "inside",
                 ended_by_nul(enter_overlay(plan, arguments[0][1], paths_of(arguments[3]))));
    show_instead(hooks / "inside", hooks / "covered");
  } catch (const std::exception& error) {
    write_all(create_file(hooks / "unprotected", IfPresent::Refuse).number(), error.what());
    throw;
  }
  exec_program(command_in(arguments));
}
const HelperFunction kRunInOverlay("job-overlay", run_in_overlay);

void discard_writes(const fs::path& kept, const fs::path& layer) {
  put_back_kept_files(kept);
  if (!layer.empty()) remove_layer(layer);
}

void clean_up_after_job(const HelperArguments& arguments, Channel& /*parent*/) {
  discard_writes(arguments[0][0], arguments[0][1]);
}
const HelperFunction kDiscardWrites("job-cleanup", clean_up_after_job);

}  // namespace

Protection protection_for(const Strings& command) {
  Protection protection;
  for (const auto& folder : strings_of(folders_in_variable("CUWHY_RERUN_WRITES"))) {
    std::error_code error;
    protection.shared.push_back(fs::canonical(folder, error));
    if (error) throw Error(tr("CUWHY_RERUN_WRITES names {0}: {1}", folder, error.message()));
  }
  if (shell_variable("CUWHY_OVERLAY") != "off")
    protection.overlay = plan_overlay(protection.shared, folders_named_by(command));
  return protection;
}

Text protection_in_words(const Protection& protection) {
  const auto& overlay = protection.overlay;
  const Text by_python =
      tr("what the job's Python overwrites, renames or deletes is put back afterwards, also with "
         "torch.save and safetensors");
  const Text by_others =
      tr("what shell commands, other programs, other C libraries (HDF5, SQLite, OpenCV) or a "
         "Python that ignores PYTHONPATH write");
  Text text;
  if (overlay.store.empty()) {
    text = tr("There is no overlay here, so only {0}. Not protected: {1}", by_python, by_others);
  } else {
    auto places = overlay.uncovered;
    places.insert(places.begin(), {"/dev/shm", "/run"});
    const auto list = list_of_places(places);
    const bool covers_here = is_within_any(fs::current_path(), overlay.covered);
    if (!covers_here && !is_within_any(fs::current_path(), protection.shared)) {
      text = tr(
          "No overlay can cover the working folder, so there only {0}. Not protected: {1} in {2}",
          by_python, by_others, list);
    } else {
      text =
          tr("Your files stay as they are: what a rerun writes goes to a temporary layer. Not "
             "protected: what programs other than Python write straight into {0}",
             list);
    }
  }
  if (!protection.shared.empty()) {
    const auto list = list_of_places(protection.shared);
    text = tr("{0}; everything in {1}", text, list);
  }
  return tr(
      "{0}; and what the job does through a server or another machine (uploads, databases, srun, "
      "ssh, containers).",
      text);
}

ScratchLayer::ScratchLayer(const Protection& protection, fs::path hooks, const Paths& shared)
    : overlay_(&protection.overlay), hooks_(std::move(hooks)), shared_(protection.shared) {
  for (const auto& path : shared) shared_.push_back(fs::canonical(path));
  // Beside the job's files, the copies have their room, and outlast a node's temporary folder.
  const auto here = fs::current_path();
  const bool beside = !is_within_any(here, overlay_->covered) && !is_within_any(here, shared_) &&
                      may_read_and_write(".");
  kept_ = make_private_folder(beside ? here : fs::temp_directory_path(), ".cuwhy-kept-");
  shared_.push_back(kept_);
  if (!overlay_->store.empty()) layer_ = make_private_folder(overlay_->store, "cuwhy-layer-");

  // hook/cuwhy_keep.py reads these.
  replace_file(hooks_ / "keep", ended_by_nul({identity_of_root(), kept_}) + ended_by_nul(shared_));
  replace_file(hooks_ / "covered", "");
}

Command ScratchLayer::around(const Command& command) const {
  if (layer_.empty()) return command;
  return {kRunInOverlay.command(
      with_command({strings_of({hooks_, layer_}), strings_of(overlay_->covered),
                    strings_of(overlay_->approaches), strings_of(shared_)},
                   command))};
}

Strings ScratchLayer::discarding() const {
  return kDiscardWrites.command({strings_of({kept_, layer_})});
}

void ScratchLayer::finish() const {
  discard_writes(kept_, layer_);
  if (fs::exists(kept_ / "journal")) {
    throw Error(
        tr("some files that the rerun changed could not be put back; their copies are in {0}",
           (kept_ / "files").string()));
  }
  if (const auto reason = files::head(hooks_ / "unprotected"); !reason.empty()) throw Error(reason);
}

bool ScratchLayer::explains(std::string_view error) const {
  // Changing another group's file, renaming a folder, and removing one that is an overlay's top.
  return !layer_.empty() &&
         std::ranges::any_of(std::array{EOVERFLOW, EXDEV, EBUSY},
                             [&](int number) { return contains(error, std::strerror(number)); });
}

}  // namespace cuwhy::inline trial_layer
