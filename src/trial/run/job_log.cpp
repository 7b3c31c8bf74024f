#include "trial/run/job_log.h"

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "log/incident_reader.h"
#include "platform/host.h"

namespace cuwhy::inline trial_layer {
namespace {

constexpr std::size_t kTail = 256 << 10;
constexpr std::size_t kLongestOpenLine = 64 << 10;
constexpr std::size_t kBetweenSpaceChecks = 4 << 20;
constexpr std::uint64_t kSpaceLeftToJob = 256 << 20;
constexpr int kMostNamesakes = 10'000;

}  // namespace

JobLog::JobLog(fs::path path, IfPresent if_present, CommandSecrets secrets)
    : path_(std::move(path)), secrets_(std::move(secrets)) {
  file_ = create_file(path_, if_present);
  int error = file_.is_open() ? 0 : errno;
  const auto first = path_;
  for (int number = 2; error == EEXIST && number < kMostNamesakes; ++number) {
    path_.replace_filename(first.stem().string() + "-" + std::to_string(number) +
                           first.extension().string());
    file_ = create_file(path_, IfPresent::Refuse);
    error = file_.is_open() ? 0 : errno;
  }
  if (error != 0) trouble_ = std::strerror(error);
  std::error_code ignored;
  plain_file_ = error == 0 && !names_a_stream(path_) && fs::is_regular_file(path_, ignored);
}

void JobLog::add(int stream, std::string_view bytes) {
  auto& open_line = open_lines_.at(stream - 1);
  auto whole = bytes.find_last_of("\r\n") + 1;
  if (whole > 0) write(std::exchange(open_line, {}).append(bytes.substr(0, whole)));
  open_line += bytes.substr(whole);
  if (open_line.size() <= kLongestOpenLine) return;
  // Its end waits, since a secret may have begun there.
  secrets_.hide_in(open_line);
  const auto ready = open_line.size() - std::min(open_line.size(), kLongestOpenLine / 8);
  write(open_line.substr(0, ready));
  open_line.erase(0, ready);
}

void JobLog::finish(const JobEnding& ending) {
  const auto end_line = [this] {
    if (!tail_.empty() && !tail_.ends_with('\n')) write("\n");
  };
  write(open_lines_[0]);
  if (!open_lines_[0].empty() && !open_lines_[1].empty()) end_line();
  write(open_lines_[1]);
  if (ending.status != 0 && !ending.stopped) {
    end_line();
    saw_traceback_ = true;
    write("cuwhy: " + ending_in_words(ending).en + "\n");
  }
  nans_.finish();
  file_.close();
}

void JobLog::write(std::string bytes) {
  secrets_.hide_in(bytes);
  if (tail_.size() > 4 * kTail) tail_.erase(0, tail_.size() - kTail);
  tail_ += bytes;
  count_progress(bytes);
  if (const std::scoped_lock held(nan_guard_); !nans_.found()) nans_.read(bytes);
  if (!trouble_.empty()) return;
  since_space_check_ += bytes.size();
  if (plain_file_ && since_space_check_ >= kBetweenSpaceChecks) {
    since_space_check_ = 0;
    const auto space = disk_space(path_);
    if (space && space->free_bytes < kSpaceLeftToJob) trouble_ = "the disk is nearly full";
  }
  if (const int error = trouble_.empty() ? write_all(file_.number(), bytes) : 0) {
    trouble_ = std::strerror(error);
  }
}

std::optional<FirstNan> JobLog::nan() const {
  const std::scoped_lock held(nan_guard_);
  return nans_.found();
}

void JobLog::count_progress(std::string_view bytes) {
  if (saw_traceback_) return;
  const auto traceback = bytes.find("Traceback (most recent call last)");
  saw_traceback_ = traceback != std::string_view::npos;
  bytes = bytes.substr(0, traceback);
  progress_ += std::ranges::count_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
}

Incident JobLog::read(LogReader& reader) const {
  return read_incident(logs(reader), reader.matcher());
}

std::vector<Log> JobLog::logs(LogReader& reader) const {
  if (trim(tail_).empty()) return {};
  try {
    if (plain_file_ && trouble_.empty()) return reader.read_all({path_.string()});
  } catch (const Error&) {
    // The job removed its log, or wrote binary data before its last words.
  }
  Strings lines;
  for (const auto& line : split(replace_all(tail_, "\r", "\n"), '\n')) {
    lines.push_back(contains(line, "\x1B[") ? line : printable(line));
  }
  try {
    return {reader.read_text("end of output", join(lines, "\n"))};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace cuwhy::inline trial_layer
