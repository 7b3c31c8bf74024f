#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cuwhy::inline log_layer {

// The line at which a loss or a gradient norm turned NaN for good.
struct FirstNan {
  std::string text;
  std::size_t line = 0;
  bool of_gradient = false;
};

// Follows the losses and gradient norms that a job prints. One NaN is not enough: a loss scaler
// skips steps on purpose, and a bar may show `nan` for a value that is not yet measured.
class NanWatch {
 public:
  // Whole lines, or whole redraws of a bar.
  void read(std::string_view output);
  // The output has ended, so a value that is still NaN stays so.
  void finish();
  [[nodiscard]] const std::optional<FirstNan>& found() const { return found_; }
  // Whether the last value of anything was NaN.
  [[nodiscard]] bool still_nan() const;

 private:
  struct Quantity {
    bool was_finite = false;
    int nans = 0;  // in a row
    FirstNan first;
  };

  void read_line(std::string_view line);

  std::map<std::string, Quantity> quantities_;
  std::optional<FirstNan> found_;
  std::size_t lines_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace cuwhy::inline log_layer
