#include "live/watching/activity.h"

#include <algorithm>
#include <ranges>

#include "base/regex.h"
#include "log/frame_facts.h"

namespace cuwhy::inline live_layer {
namespace {

using Frames = std::span<const PythonFrame>;
using enum Activity;

struct Mark {
  Activity activity;
  std::string_view file;
  std::string_view function = {};
};

// Of the library frames below the user's line, the first of these that is there decides.
constexpr auto kWaitMarks = std::to_array<Mark>({
    {Debugger, "pdb", "interaction"},
    {Debugger, "pudb", "interaction"},
    {Debugger, "pydevd", "do_wait_suspend"},
    {Input, "/getpass.py"},
    {Input, "/ipykernel/", "_input_request"},
    {Lock, "/filelock", "acquire"},
    {Lock, "/file_baton.py", "wait"},
    {Rendezvous, "/distributed_c10d.py", "init_process_group"},
    {Rendezvous, "/elastic/agent/", "_rendezvous"},
    {Children, "/elastic/agent/"},
    {Network, "/socket.py", "readinto"},
    {Network, "/socket.py", "create_connection"},
    {Network, "/socket.py", "getaddrinfo"},
    {Network, "/ssl.py", "read"},
    {Network, "/ssl.py", "do_handshake"},
    {Loader, "/utils/data/dataloader.py", "__next__"},
});

constexpr auto kWorkMarks = std::to_array<Mark>({
    {Compiling, "/torch/_dynamo/convert_frame.py"},
    {Compiling, "/torch/_inductor/compile_fx.py"},
    {Compiling, "/torch/_inductor/async_compile.py"},
    {Compiling, "/torch/utils/cpp_extension.py"},
    {Compiling, "/triton/compiler/"},
    {Saving, "/torch/serialization.py", "save"},
    {Saving, "/torch/distributed/checkpoint/"},
    {Saving, "/safetensors/", "save_file"},
    {Saving, "", "save_pretrained"},
    {Backward, "/torch/autograd/", "backward"},
    {Backward, "/torch/autograd/", "grad"},
    {Device, "/torch/cuda/", "synchronize"},
    {Children, "/subprocess.py"},
    {Children, "/multiprocessing/"},
    {Threads, "/threading.py", "wait"},
    {Threads, "/threading.py", "join"},
    {Threads, "/threading.py", "_shutdown"},
    {Starting, "<frozen importlib"},
    {Starting, "/torch/serialization.py"},
    {Starting, "/torch/nn/init.py"},
    {Starting, "/torch/nn/", "__init__"},
    {Starting, "", "from_pretrained"},
});

Activity by_marks(Frames frames, std::span<const Mark> marks) {
  for (const auto& mark : marks) {
    if (find_frame(frames, mark.file, mark.function) != nullptr) return mark.activity;
  }
  return Unknown;
}

// Every collective is a public function of one module. Others, such as DDP's, wait in C++.
std::string collective_in(Frames library, const Moment& moment, const std::string& code) {
  static const Regex no_wait("^(?:_|get_|is_|<)");
  for (const auto& frame : std::views::reverse(library)) {
    if (frame.file.ends_with("/distributed_c10d.py") && !no_wait.found_in(frame.function))
      return frame.function;
  }
  if (!moment.asleep || moment.wait.what == Wait::For::Timer || moment.frames.empty()) return "";
  const auto& innermost = moment.frames.front();
  if (innermost.file.ends_with("/nn/parallel/distributed.py") &&
      find_frame(library, innermost.file, "forward") != nullptr)
    return std::string(kWrappersForward);
  if (contains(innermost.file, "/torch/distributed/") ||
      innermost.file.ends_with("/nn/parallel/distributed.py")) {
    return innermost.function;
  }
  // A wait of Python's own would have a frame.
  return library.empty() && contains(code, ".wait()") ? "wait" : "";
}

Activity by_wait(const Moment& moment) {
  const auto& awaited = moment.awaited;
  switch (moment.wait.what) {
    case Wait::For::FileLock:
      return Lock;
    case Wait::For::Reading:
      if (awaited.starts_with("socket:") && moment.wait.descriptor > 0) return Network;
      return moment.wait.descriptor == 0 || is_terminal_name(awaited) ? Input : Unknown;
    case Wait::For::Writing:
      return awaited.starts_with("socket:") ? Network : Output;
    default:
      return Unknown;
  }
}

// A call into C has no frame, so only its line tells what it is.
Activity by_source(const Moment& moment, const std::string& code) {
  static const Regex result(R"(\.(?:item|cpu|tolist|synchronize)\(\))");
  static const Regex tensors(R"(\btorch\.\w| @ )");
  if (moment.wait.what == Wait::For::Timer) return Sleep;
  if (result.found_in(code)) return Device;
  if (find_frame(moment.frames, "/torch/nn/modules/") != nullptr ||
      find_frame(moment.frames, "/torch/optim/") != nullptr || tensors.found_in(code)) {
    return Tensors;
  }
  if (moment.wait.what == Wait::For::Thread || moment.wait.what == Wait::For::ThreadForEver)
    return moment.frames.empty() ? Threads : Code;
  return moment.frames.empty() ? Unknown : Code;
}

}  // namespace

const PythonFrame* find_frame(Frames frames, std::string_view file, std::string_view function) {
  const auto found = std::ranges::find_if(frames, [&](const PythonFrame& frame) {
    return (function.empty() || frame.function == function) && contains(frame.file, file);
  });
  return found == frames.end() ? nullptr : &*found;
}

Frames own_frames(const PythonStack& stack) {
  const auto* start = find_frame(stack, "/multiprocessing/process.py", "run");
  return start == nullptr ? Frames(stack) : Frames(stack.data(), start);
}

bool is_users_frame(const PythonFrame& frame) {
  return frame.file == "<string>" || is_users_file(frame.file);
}

Spot spot_of(const Moment& moment, const SourceLine& source) {
  const auto frames = moment.frames;
  const auto own = std::ranges::find_if(frames, is_users_frame);
  const Frames library(frames.begin(), own);
  const auto innermost = frames.empty() ? "" : source(frames.front());

  Spot spot;
  spot.activity = by_marks(library, kWaitMarks);
  if (spot.activity == Unknown) spot.call = collective_in(library, moment, innermost);
  if (!spot.call.empty()) spot.activity = Collective;
  // Processes also talk to each other through sockets and pipes.
  if (spot.activity == Unknown && find_frame(library, "/multiprocessing/") == nullptr)
    spot.activity = by_wait(moment);
  if (spot.activity == Unknown) spot.activity = by_marks(library, kWorkMarks);
  if (spot.activity == Unknown) spot.activity = by_source(moment, innermost);

  spot.loading = find_frame(frames, "/utils/data/dataloader.py", "__next__") != nullptr;
  for (const auto& frame : std::views::reverse(frames)) {
    if (is_users_frame(frame)) spot.route.push_back(frame.line);
  }
  if (frames.empty()) return spot;
  const auto& shown = own == frames.end() ? frames.front() : *own;
  spot.file = shown.file;
  spot.line = shown.line;
  spot.code = source(shown);
  return spot;
}

}  // namespace cuwhy::inline live_layer
