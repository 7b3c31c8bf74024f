#pragma once

#include "platform/process.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

// A process, and the Job Object that holds it and all that it starts.
class Child {
 public:
  // If the program cannot start, that is said on its standard error, and it counts as ended.
  Child(const Command& command, const Launch& launch);

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] bool ends_within(std::chrono::milliseconds time) const;
  [[nodiscard]] int status() const;
  [[nodiscard]] int running() const;  // how many of its processes are
  void kill_all() const;
  // They then go on when this object and cuwhy are gone.
  void spare_all() const;

 private:
  void set_limits(DWORD limits) const;

  Handle job_;
  Handle process_;
  int id_ = 0;
  int unstarted_ = 0;
};

}  // namespace cuwhy::inline platform_layer
