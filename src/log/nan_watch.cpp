#include "log/nan_watch.h"

#include <algorithm>

#include "base/regex.h"
#include "base/strings.h"

namespace cuwhy::inline log_layer {
namespace {

// After this much output the names are known, and only output with a NaN is read closely.
constexpr std::size_t kBytesReadClosely = std::size_t{256} << 10U;
constexpr std::size_t kMostQuantities = 64;
constexpr std::size_t kLongestNanLine = 2000;
constexpr int kNansOfALoss = 3;
// A scaler that starts at 65536 halves itself once for each skipped step.
constexpr int kNansOfAnyValue = 20;

}  // namespace

void NanWatch::read(std::string_view output) {
  static const Regex nan("nan|NaN|NAN");
  bytes_ += output.size();
  if (bytes_ > kBytesReadClosely + output.size() && !still_nan() && !nan.found_in(output)) {
    lines_ += std::ranges::count(output, '\n');
    return;
  }
  while (!output.empty()) {
    const auto end = std::min(output.find_first_of("\r\n"), output.size() - 1);
    read_line(output.substr(0, std::min(end + 1, kLongestNanLine)));
    lines_ += output[end] == '\n' ? 1 : 0;
    output.remove_prefix(end + 1);
  }
}

void NanWatch::read_line(std::string_view line) {
  static const Regex mention("(?i)loss|norm");
  static const Regex colour(R"(\x1B\[[\d;?]*[A-Za-z])");
  static const Regex reported(
      R"((?i)([\w/.-]*(?:loss|grad(?:ient)?[ _]?norm|gnorm)[\w/]*)['"]? ?(?:[:=]|is)? *)"
      R"((?:tensor\(\[?|['"])?-?(nan\b|\d))");
  if (!mention.found_in(line)) return;
  const auto plain = colour.replace_all(std::string(line), "");
  for_each_match(reported, plain, [&](const Regex::Groups& groups) {
    const auto name = lower(groups[1]);
    if (quantities_.size() == kMostQuantities && !quantities_.contains(name)) return;
    auto& quantity = quantities_[name];
    if (is_digit(groups[2].front())) {
      quantity = {true, 0, {}};
      return;
    }
    if (quantity.nans++ == 0)
      quantity.first = {clip(trim(plain), 300), lines_ + 1, !contains(name, "loss")};
    const bool turned = quantity.was_finite && !quantity.first.of_gradient;
    // A loss that never had a value is a placeholder, if another one has.
    const bool placeholder =
        !quantity.was_finite && !quantity.first.of_gradient &&
        std::ranges::any_of(quantities_, [](auto& one) {
          return one.second.was_finite && contains(one.first, "loss") && one.second.nans == 0;
        });
    if (!found_ && !placeholder && quantity.nans >= (turned ? kNansOfALoss : kNansOfAnyValue))
      found_ = quantity.first;
  });
}

void NanWatch::finish() {
  for (const auto& [name, quantity] : quantities_) {
    const int enough = quantity.first.of_gradient || !quantity.was_finite ? kNansOfALoss : 1;
    const bool alone = quantities_.size() == 1;
    if (!found_ && quantity.nans >= enough && (quantity.was_finite || alone))
      found_ = quantity.first;
  }
}

bool NanWatch::still_nan() const {
  return std::ranges::any_of(quantities_, [](auto& one) { return one.second.nans > 0; });
}

}  // namespace cuwhy::inline log_layer
