#pragma once

#include <functional>

#include "inspect/binary/pe_file.h"
#include "inspect/loader/process.h"

namespace cuwhy::inline inspect_layer {

// The DLLs of a Python process as Windows' loader would map them. Nothing is run. Unlike the real
// loader, it goes on past a problem, so that one fault hides no other. Copies are cheap.
class DllProcess {
 public:
  using Fallback = std::function<fs::path(const std::string& name)>;

  // `system` is System32, whose files are taken to be whole.
  explicit DllProcess(fs::path system) : system_(std::move(system)) {}

  // Loads the file. What it needs, and is not loaded yet, is looked for in `folders` in turn.
  Problems load(const fs::path& file, const Paths& folders, const Fallback& fallback = {});

  // Takes it as loaded and whole, without its file.
  void assume(const std::string& name) { assumed_.push_back(name); }

  // In any case of letters. Empty if it is not there.
  [[nodiscard]] fs::path find(const std::string& name, const fs::path& folder) const;

 private:
  struct Dll {
    explicit Dll(const fs::path& file) : path(file), bytes(open_random_access(file)), pe(*bytes) {}
    fs::path path;
    std::unique_ptr<RandomAccess> bytes;
    PeFile pe;
  };
  using Mapped = std::shared_ptr<const Dll>;

  Mapped map(const std::string& name, const Paths& candidates, const fs::path& user,
             Problems& problems);
  void bind(const Dll& user, const Paths& folders, const Fallback& fallback, Problems& problems);

  fs::path system_;
  std::map<std::string, Mapped> loaded_;  // by name, in lower case
  std::vector<Mapped> unbound_;
  Strings assumed_;
  using Listings = std::map<std::string, std::map<std::string, std::string>>;
  std::shared_ptr<Listings> listings_ = std::make_shared<Listings>();
};

// One of those that the Visual C++ Redistributable installs.
bool is_visual_cpp_runtime(const std::string& name);

}  // namespace cuwhy::inline inspect_layer
