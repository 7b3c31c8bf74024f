#pragma once

#include <string_view>
#include <utility>

#include "platform/path.h"

namespace cuwhy::inline platform_layer {

// An open file, closed when this goes.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  void close();
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};
// Neither end survives an exec. Throws Error.
Pipe make_pipe();

// If it is not open, errno says why.
Descriptor open_to_read(const fs::path& path);

// Waits for a slow reader. Gives 0, or the errno that stopped it.
int write_all(int descriptor, std::string_view bytes);

}  // namespace cuwhy::inline platform_layer
