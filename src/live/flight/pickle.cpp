#include "live/flight/pickle.h"

#include <cstring>
#include <unordered_map>
#include <vector>

#include "base/error.h"

namespace cuwhy::inline live_layer {
namespace {

using Value = nlohmann::json;

constexpr int kDeepest = 16;
// What the memo may copy, as a multiple of the pickle's size. A dump repeats its keys and paths.
constexpr std::size_t kMostGrowth = 128;

// The opcodes are those of Python's pickletools.
class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_(bytes), room_(kMostGrowth * bytes.size()) {}

  Value load() {
    for (char code = take(1)[0]; code != '.'; code = take(1)[0]) {
      if (!read_scalar(code) && !read_container(code) && !read_memo(code)) damaged();
    }
    return pop().value;
  }

 private:
  struct Item {
    Value value;
    int depth = 0;
    std::size_t weight = 1;
  };

  [[noreturn]] static void damaged() {
    throw Error(tr("it is damaged, or holds more than plain data"));
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) damaged();
    const auto bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(width).data(), std::min(width, sizeof value));
    return value;
  }

  Item& top() {
    if (stack_.empty()) damaged();
    return stack_.back();
  }

  Item pop() {
    auto item = std::move(top());
    stack_.pop_back();
    return item;
  }

  bool push(Value value, std::size_t weight = 1) {
    stack_.push_back({std::move(value), 0, weight});
    return true;
  }

  bool push_text(std::size_t width) {
    const auto text = take(number(width));
    return push(std::string(text), text.size() + 1);
  }

  bool read_scalar(char code) {
    switch (code) {
      case 'N':
        return push(nullptr);
      case '\x88':
      case '\x89':
        return push(code == '\x88');
      case 'K':
        return push(number(1));
      case 'M':
        return push(number(2));
      case 'J':
        return push(static_cast<std::int32_t>(number(4)));
      case '\x8a':
        return push(static_cast<std::int64_t>(number(number(1))));
      case 'G':  // only durations are floats, and none is used
        take(8);
        return push(nullptr);
      case 'X':
        return push_text(4);
      case '\x8c':
        return push_text(1);
      case '\x80':
      case '\x95':
        take(code == '\x80' ? 1 : 8);
        return true;
      default:
        return false;
    }
  }

  std::size_t since_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) damaged();
    const auto count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  // Moves the last `count` items into the container below them, or into a new tuple.
  bool gather(std::size_t count, bool as_tuple) {
    if (count > stack_.size()) damaged();
    std::vector<Item> items(std::make_move_iterator(stack_.end() - static_cast<long>(count)),
                            std::make_move_iterator(stack_.end()));
    stack_.resize(stack_.size() - count);
    if (as_tuple) push(Value::array());
    auto& whole = top();
    for (std::size_t i = 0; i < count; ++i) {
      whole.depth = std::max(whole.depth, items[i].depth + 1);
      whole.weight += items[i].weight;
      if (whole.depth > kDeepest || !whole.value.is_structured()) damaged();
      if (whole.value.is_array()) {
        whole.value.push_back(std::move(items[i].value));
      } else if (i % 2 == 1 && items[i - 1].value.is_string()) {
        whole.value[items[i - 1].value.get<std::string>()] = std::move(items[i].value);
      }
    }
    return true;
  }

  bool read_container(char code) {
    switch (code) {
      case '}':
        return push(Value::object());
      case ']':
      case ')':
        return push(Value::array());
      case '(':
        marks_.push_back(stack_.size());
        return true;
      case 'e':
      case 'u':
      case 't':
        return gather(since_mark(), code == 't');
      case 'a':
      case 's':
        return gather(code == 'a' ? 1 : 2, false);
      case '\x85':
      case '\x86':
      case '\x87':
        return gather(code - '\x84', true);
      default:
        return false;
    }
  }

  // A container is remembered before it is filled, so one that is used twice is empty the second
  // time. In a dump that befalls only frames, of which another entry then has the full copy.
  bool read_memo(char code) {
    const bool puts = code == 'q' || code == 'r' || code == '\x94';
    if (!puts && code != 'h' && code != 'j') return false;
    const auto place = code == '\x94' ? memo_.size() : number(code == 'q' || code == 'h' ? 1 : 4);
    if (!puts && !memo_.contains(place)) damaged();
    const auto weight = (puts ? top() : memo_[place]).weight;
    if (weight > room_) damaged();
    room_ -= weight;
    if (puts) memo_[place] = top();
    if (!puts) stack_.push_back(memo_[place]);
    return true;
  }

  std::string_view rest_;
  std::size_t room_;
  std::vector<Item> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Item> memo_;
};

}  // namespace

nlohmann::json unpickle(std::string_view bytes) { return Unpickler(bytes).load(); }

}  // namespace cuwhy::inline live_layer
