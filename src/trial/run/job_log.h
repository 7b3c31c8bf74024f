#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "evidence/job_end.h"
#include "log/nan_watch.h"
#include "log/reader.h"
#include "platform/output_file.h"
#include "platform/path.h"
#include "platform/supervisor.h"
#include "trial/run/command_secrets.h"

namespace cuwhy::inline trial_layer {

// A job's output on its way to a file. Trouble with the file never reaches the job, and the end of
// the output stays in memory, so that it can be diagnosed all the same.
class JobLog {
 public:
  // A name that is taken gets a number.
  JobLog(fs::path path, IfPresent if_present, CommandSecrets secrets);

  // Lines of the two streams are kept whole.
  void add(int stream, std::string_view bytes);
  // After a failure, the last line says how the job ended, as a shell would.
  void finish(const JobEnding& ending);

  // One log, or none if the job printed no text.
  [[nodiscard]] std::vector<Log> logs(LogReader& reader) const;
  [[nodiscard]] Incident read(LogReader& reader) const;
  [[nodiscard]] bool ends_with_words(std::string_view words) const {
    return contains(tail_, words);
  }
  [[nodiscard]] const fs::path& path() const { return path_; }
  // Why the file lacks some of the output; empty if it has all.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }
  // Whether files may be put beside it.
  [[nodiscard]] bool is_plain_file() const { return plain_file_; }
  // Lines and redrawn bars before the first traceback. Any thread may ask.
  [[nodiscard]] std::size_t progress() const { return progress_; }
  // Any thread may ask this too.
  [[nodiscard]] std::optional<FirstNan> nan() const;

 private:
  void write(std::string bytes);
  void count_progress(std::string_view bytes);

  fs::path path_;
  Descriptor file_;
  CommandSecrets secrets_;
  bool plain_file_ = false;
  std::string trouble_;
  std::array<std::string, 2> open_lines_;
  std::string tail_;
  std::size_t since_space_check_ = 0;
  std::atomic<std::size_t> progress_ = 0;
  bool saw_traceback_ = false;
  mutable std::mutex nan_guard_;
  NanWatch nans_;
};

}  // namespace cuwhy::inline trial_layer
