#pragma once

#include "platform/path.h"
#include "privacy/redactor.h"
#include "render/files/report.h"

namespace cuwhy::inline cli_layer {

// The file that --report names. Without a path it does nothing.
class ReportFile {
 public:
  ReportFile() = default;
  // Throws Error for an unknown extension, or a place that cannot be written.
  ReportFile(fs::path path, Edition edition);

  [[nodiscard]] bool wanted() const { return !path_.empty(); }
  // Throws Error if it is one of these files, or would be read with one of these folders.
  void refuse_to_overwrite(const Strings& inputs) const;
  // To be given each log as it is read. Do not move the object while it is in use.
  LogReader::Listener listener();
  void write(const Report& report);

 private:
  fs::path path_;
  std::string extension_;
  Edition edition_;
  Transcript transcript_;
  Redactor redactor_;
  std::size_t bytes_learnt_ = 0;
};

}  // namespace cuwhy::inline cli_layer
