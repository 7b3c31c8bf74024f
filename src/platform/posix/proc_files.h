#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "base/strings.h"
#include "platform/host.h"
#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// The files of Linux's /proc. Nothing outside this folder includes this.

inline fs::path proc_path(int pid, const std::string& name) {
  return "/proc/" + std::to_string(pid) + "/" + name;
}

inline std::string proc_file(int pid, const std::string& name) {
  return read_kernel_file(proc_path(pid, name), std::size_t{32} << 20U);
}

inline std::string thread_file(int pid, int thread, const char* name) {
  return proc_file(pid, "task/" + std::to_string(thread) + "/" + name);
}

inline std::uint64_t number_in_text(const std::string& text, int base = 10) {
  return std::strtoull(text.c_str(), nullptr, base);
}

inline Strings words_of(std::string_view line) {
  return filtered(split(trim(line), ' '), [](const std::string& word) { return !word.empty(); });
}

class StatLine {
 public:
  explicit StatLine(const std::string& text) {
    const auto close = text.rfind(") ");
    if (close == std::string::npos) return;
    const auto open = text.find('(') + 1;
    name_ = text.substr(open, close - open);
    fields_ = split(text.substr(close + 2), ' ');
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  // 0 for a process that has ended.
  [[nodiscard]] char state() const { return fields_.empty() ? '\0' : fields_[0][0]; }
  // Numbered as in proc(5), where the state is the third.
  std::uint64_t operator[](std::size_t number) const {
    return number - 3 < fields_.size() ? number_in_text(fields_[number - 3]) : 0;
  }

 private:
  std::string name_;
  Strings fields_;
};

}  // namespace cuwhy::inline platform_layer
