#pragma once

#include "facts/absent_name.h"
#include "inspect/environment/environment.h"
#include "releases/python/modules.h"

namespace cuwhy::inline releases_layer {

// What to ask each release of a package.
struct Question {
  const Package* package = nullptr;
  AbsentName absent;
  Strings places;  // the dotted paths by which the module, class or callable may be reached

  [[nodiscard]] Presence put_to(Modules& modules) const;
  [[nodiscard]] std::string key() const;
};

// The code that a job could import, read from disk.
class InstalledCode {
 public:
  InstalledCode(const Environment& environment, const fs::path& project,
                std::vector<CallSite> sites);

  // One for each installed package that should have had the name, the likeliest first.
  std::vector<Question> questions_about(const AbsentName& absent);
  // Whether the last search came upon the project's own class or function.
  [[nodiscard]] bool met_own_code() const { return met_own_code_; }
  // Null unless an index could have another release of it.
  [[nodiscard]] const Package* package_holding(const std::string& module) const;
  [[nodiscard]] std::string module_of(const CallSite& site) const;
  // The modules below `top` that define a class or function of that name at their top level.
  Strings definers_of(const std::string& name, const std::string& top);
  // The top-level modules of the traceback, and those that its files import.
  Strings packages_in_sight();
  // The shortest path to it.
  std::string public_path(const Place& place);
  Modules& modules() { return modules_; }

 private:
  std::vector<Place> callees_of_frames();
  std::optional<Place> definition_in_frames(const std::string& dotted);
  std::vector<Place> definitions_of(const std::string& dotted, bool is_class);

  const Environment* environment_;
  std::vector<CallSite> sites_;
  std::vector<fs::path> roots_;
  Modules modules_;
  bool met_own_code_ = false;
  std::size_t files_searched_ = 0;
};

}  // namespace cuwhy::inline releases_layer
