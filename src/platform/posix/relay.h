#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "platform/descriptor.h"
#include "platform/supervisor.h"

namespace cuwhy::inline platform_layer {

// Carries a job's output to cuwhy's own streams, and shows it to a listener on the way.
// A terminal is stood in for by a pseudo-terminal and anything else by a pipe. Streams that lead to
// one place share one, which keeps their order.
class Relay {
 public:
  using Listener = std::function<void(int stream, std::string_view bytes)>;

  explicit Relay(JobMode mode);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { finish(); }

  [[nodiscard]] int output_for_job() const { return routes_.front().ends.writer.number(); }
  [[nodiscard]] int errors_for_job() const { return routes_.back().ends.writer.number(); }
  void start(Listener listener);
  // Returns once all that was written has been carried. Gives the errno of a write that failed,
  // unless its reader had left.
  int finish();
  // After finish: what still has a writer is carried by a process that ends when the writer does.
  void carry_on_alone();
  // True if there is a terminal.
  bool copy_window_size();

 private:
  struct Route {
    int stream;
    bool terminal;
    Pipe ends;
  };
  void add_route(int stream);
  void pump(const Listener& listener);
  void carry(Route& route, const Listener& listener);
  void drop(Route& route);

  bool pass_on_;
  int write_error_ = 0;
  std::vector<Route> routes_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  std::mutex closing_;
  Pipe finish_ = make_pipe();
  std::thread thread_;
};

}  // namespace cuwhy::inline platform_layer
