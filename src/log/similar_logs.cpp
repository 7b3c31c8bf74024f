#include "log/similar_logs.h"

#include <array>
#include <atomic>
#include <future>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <thread>

#include "base/error.h"
#include "log/cleaning.h"
#include "log/literal_scanner.h"
#include "platform/input.h"

namespace cuwhy::inline log_layer {
namespace {

constexpr std::size_t kSmallestCrowd = 65;
constexpr unsigned kMostThreads = 8;
constexpr std::size_t kLastLines = 8;
constexpr std::size_t kLongestKept = 4 << 10;
constexpr std::size_t kMostShapes = 256;
constexpr std::string_view kLineEnds = "\r\n";

// After these, a number says what happened, and not merely when or to whom.
constexpr std::array<std::string_view, 7> kBeforeTellingNumbers{
    "code", "exitcode", "signal", "Signal", "error", "status", "Errno"};

constexpr bool is_in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The words of a line, without times, ranks, hosts and addresses, all of which hold a digit.
std::size_t shape_of(std::string_view line) {
  std::size_t shape = 0;
  std::string_view before;
  for (const auto* at = line.begin(); at != line.end();) {
    const auto* begin = std::find_if(at, line.end(), is_in_word);
    at = std::find_if_not(begin, line.end(), is_in_word);
    const std::string_view word(begin, at);
    if (word.empty()) break;
    if (std::none_of(begin, at, is_digit) || has(kBeforeTellingNumbers, before)) {
      shape = (shape * 31) + std::hash<std::string_view>{}(word);
    }
    before = word;
  }
  return shape;
}

struct Sketch {
  using Shapes = std::set<std::size_t>;
  Shapes troubles;
  Shapes ending;
  std::string last_trouble;
};

class Sketcher {
 public:
  explicit Sketcher(std::string_view trouble_words) : scanner_(trouble_words) {}

  // Nothing for a log that must be read closely, if only to say what is wrong with it.
  std::optional<Sketch> sketch(const std::string& path) {
    std::error_code ignored;
    if (path == "-" || !fs::is_regular_file(path, ignored)) return std::nullopt;
    try {
      return sketch(*open_input(path));
    } catch (const Error&) {
      return std::nullopt;
    }
  }

 private:
  std::optional<Sketch> sketch(ByteStream& bytes) {
    Sketch sketch;
    std::string open_line;
    std::string tail;
    for (auto piece = bytes.next(); !piece.empty(); piece = bytes.next()) {
      // The words cannot be found in UTF-16.
      if (tail.empty() && piece.find('\0') != std::string_view::npos) return std::nullopt;
      tail += piece.substr(piece.size() - std::min(piece.size(), kLongestKept));
      tail.erase(0, tail.size() - std::min(tail.size(), kLongestKept));

      const auto first_end = std::min(piece.find_first_of(kLineEnds), piece.size());
      open_line += piece.substr(0, first_end);
      if (first_end == piece.size() && open_line.size() < kLongestKept) continue;
      note_troubles(sketch, open_line);
      piece.remove_prefix(first_end);
      const auto whole_lines = piece.find_last_of(kLineEnds) + 1;
      note_troubles(sketch, piece.substr(0, whole_lines));
      open_line = piece.substr(whole_lines);
      if (sketch.troubles.size() > kMostShapes) return std::nullopt;
    }
    note_troubles(sketch, open_line);
    note_ending(sketch, tail);
    return sketch;
  }

  void note_troubles(Sketch& sketch, std::string_view text) {
    std::size_t done = 0;
    for (const auto [word, end] : scanner_.scan(text)) {
      if (end <= done) continue;
      const auto begin = text.find_last_of(kLineEnds, end - 1) + 1;
      done = std::min(text.find_first_of(kLineEnds, end), text.size());
      const auto line = text.substr(begin, done - begin);
      sketch.troubles.insert(shape_of(line));
      sketch.last_trouble = line.substr(0, kLongestKept);
    }
  }

  static void note_ending(Sketch& sketch, std::string_view tail) {
    for (std::size_t left = kLastLines; left > 0 && !tail.empty(); --left) {
      tail = trim(tail);
      const auto begin = tail.find_last_of(kLineEnds) + 1;
      sketch.ending.insert(shape_of(tail.substr(begin)));
      tail = tail.substr(0, begin);
    }
  }

  LiteralScanner scanner_;
};

std::vector<std::optional<Sketch>> sketch_all(const Strings& paths, std::string_view words) {
  std::vector<std::optional<Sketch>> sketches(paths.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Sketcher sketcher(words);
    for (auto i = next++; i < paths.size(); i = next++) sketches[i] = sketcher.sketch(paths[i]);
  };
  std::vector<std::future<void>> others;
  for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), kMostThreads); ++i) {
    others.push_back(std::async(work));
  }
  work();
  for (auto& other : others) other.get();
  return sketches;
}

std::string time_of(const std::string& line) {
  Lines lines{{line}};
  strip_prefixes(lines);
  return lines[0].time;
}

}  // namespace

std::vector<std::size_t> choose_representatives(const Strings& paths,
                                                std::string_view trouble_words) {
  std::vector<std::size_t> representatives(paths.size());
  std::iota(representatives.begin(), representatives.end(), 0);
  if (paths.size() < kSmallestCrowd) return representatives;

  auto sketches = sketch_all(paths, trouble_words);
  std::map<std::pair<Sketch::Shapes, Sketch::Shapes>, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (auto& sketch = sketches[i]) {
      groups[{std::move(sketch->troubles), std::move(sketch->ending)}].push_back(i);
    }
  }
  for (const auto& [shapes, members] : groups) {
    // Of ranks, the first to fail matters; of attempts, the last one made.
    std::pair<std::string, std::size_t> earliest{"~", members.front()};
    for (const auto i : members) {
      earliest = std::min(earliest, {time_of(sketches[i].value_or(Sketch{}).last_trouble), i});
      representatives[i] = members.front();
    }
    for (const auto i : {earliest.second, members.back()}) representatives[i] = i;
  }
  return representatives;
}

}  // namespace cuwhy::inline log_layer
