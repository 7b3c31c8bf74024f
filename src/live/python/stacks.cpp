#include "live/python/stacks.h"

#include <algorithm>

#include "live/python/line_table.h"
#include "live/python/objects.h"

namespace cuwhy::inline live_layer {
namespace {

constexpr int kAttempts = 4;
constexpr std::size_t kMostThreads = 2048;
constexpr std::size_t kMostFrames = 4096;
constexpr std::size_t kMostLocals = 48;
constexpr char kFirstOwnerInC = 3;  // such a frame only marks where C called Python

class StackWalk {
 public:
  StackWalk(const Memory& memory, const PythonLayout& layout, StackRequest request)
      : objects_(memory, layout), at_(layout), request_(request) {}

  std::vector<PythonStack> stacks(std::uint64_t interpreters) {
    // Both lists have the newest first.
    const auto main = chain(objects_.field(interpreters, 0), at_.interpreter_next).back();
    auto threads = chain(objects_.field(main, at_.interpreter_thread), at_.thread_next);
    std::ranges::reverse(threads);
    if (!request_.all_threads) threads.resize(1);
    return mapped(threads, [&](std::uint64_t thread) {
      if (objects_.field(thread, at_.thread_interpreter) != main) throw TornRead();
      return stack_of(thread);
    });
  }

 private:
  std::vector<std::uint64_t> chain(std::uint64_t first, int next) {
    std::vector<std::uint64_t> links;
    for (auto link = first; link != 0 || links.empty(); link = objects_.field(link, next)) {
      if (links.size() == kMostThreads) throw TornRead();
      links.push_back(link);
    }
    return links;
  }

  PythonStack stack_of(std::uint64_t thread) {
    auto frame = objects_.field(thread, at_.thread_frame);
    if (at_.cframe_frame >= 0 && frame != 0) frame = objects_.field(frame, at_.cframe_frame);
    PythonStack stack;
    for (std::size_t depth = 0; frame != 0 && depth < kMostFrames; ++depth) {
      if (at_.frame_owner < 0 || objects_.field<char>(frame, at_.frame_owner) < kFirstOwnerInC)
        stack.push_back(frame_at(frame));
      // The interpreter puts code of its own, with this for a file, around a call of __init__.
      if (!stack.empty() && stack.back().file == "__init__") stack.pop_back();
      frame = objects_.field(frame, at_.frame_back);
    }
    return stack;
  }

  PythonFrame frame_at(std::uint64_t frame) {
    const auto code = objects_.reference(frame, at_.frame_code);
    if (objects_.type_of(code) != "code") throw TornRead();
    PythonFrame found{objects_.text_of(objects_.field(code, at_.code_file)),
                      objects_.text_of(objects_.field(code, at_.code_name)),
                      line_at(at_.minor, objects_.bytes_of(objects_.field(code, at_.code_lines)),
                              objects_.field<std::int32_t>(code, at_.code_first_line),
                              offset_in_code(frame, code))};
    if (request_.locals) found.locals = locals_of(frame, code);
    return found;
  }

  std::int64_t offset_in_code(std::uint64_t frame, std::uint64_t code) {
    if (at_.code_instructions < 0) {
      const std::int64_t last = objects_.field<std::int32_t>(frame, at_.frame_instruction);
      return at_.minor == 10 ? 2 * last : last;
    }
    auto start = code + at_.code_instructions;
    if (at_.frame_copy >= 0) {
      const std::int64_t copy = objects_.field<std::int32_t>(frame, at_.frame_copy);
      start = objects_.field(objects_.field(code, at_.code_copies), at_.copies_first + 8 * copy);
    }
    return static_cast<std::int64_t>(objects_.field(frame, at_.frame_instruction) - start);
  }

  std::map<std::string, std::string> locals_of(std::uint64_t frame, std::uint64_t code) {
    std::map<std::string, std::string> locals;
    const auto names = objects_.items_of(objects_.field(code, at_.code_local_names), kMostLocals);
    for (std::size_t i = 0; i < names.size(); ++i) {
      try {
        if (const auto value = objects_.reference(frame + 8 * i, at_.frame_locals))
          locals.emplace(objects_.text_of(names[i]), objects_.brief(value));
      } catch (const TornRead&) {
        continue;  // one long text is no reason to lose the stack
      }
    }
    return locals;
  }

  PythonObjects objects_;
  PythonLayout at_;
  StackRequest request_;
};

}  // namespace

std::optional<std::vector<PythonStack>> read_stacks(const Memory& memory,
                                                    const PythonRuntime& runtime,
                                                    StackRequest request) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    try {
      return StackWalk(memory, runtime.layout, request).stacks(runtime.interpreters);
    } catch (const TornRead&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace cuwhy::inline live_layer
