#pragma once

#include <functional>

#include "inspect/loader/search.h"

namespace cuwhy::inline inspect_layer {

// Something at which the real loader would stop.
struct Problem {
  enum class Kind { Missing, Damaged, Version, Symbol };
  Kind kind = Kind::Missing;
  std::string subject;  // the name of the library, version or symbol
  fs::path user = {};   // the file that needs it
  // The damaged file, or the one that should have had the version or symbol, where that is known.
  fs::path provider = {};
  std::string remark = {};  // what the damage is, or the provider's newest version
  Strings searched = {};    // where a missing library was looked for
};

using Problems = std::vector<Problem>;

struct LoadedLibrary {
  std::shared_ptr<const Library> file;
  Place place;
  Strings names;           // what it answers to
  std::size_t loader = 0;  // the library that needed it; the executable if it was opened
  std::vector<std::size_t> needs = {};
  Strings lacks = {};  // needed, but missing or damaged
};

// The libraries in which a newly loaded one may find its symbols.
using Scope = std::vector<const LoadedLibrary*>;

// Adds the symbol versions and symbols that `user` needs and `scope` lacks, but none that a
// missing or damaged library might have had.
void check_bindings(const Library& user, const Scope& scope, Problems& problems);

// The libraries of a Python process as glibc's loader would map them. Nothing is run. Unlike the
// real loader, it goes on past a problem, so that one fault hides no other. Copies are cheap.
class Process {
 public:
  enum class Visibility { Local, Global };
  // Gives a file for a name that no search finds, or an empty path.
  using Fallback = std::function<fs::path(const std::string& name)>;

  // Starts the executable, with its libraries and LD_PRELOAD. Throws Error if it cannot be read.
  explicit Process(const fs::path& executable);

  // dlopen with RTLD_NOW, of a file.
  Problems open(const Place& place, Visibility visibility = Visibility::Local);
  // The same for a bare name, called from the loaded library `caller`.
  Problems open_from(const std::string& caller, const std::string& name);
  void set_fallback(Fallback fallback) { fallback_ = std::move(fallback); }

  [[nodiscard]] const std::vector<LoadedLibrary>& libraries() const { return libraries_; }
  [[nodiscard]] const LoadedLibrary* find(std::string_view name) const;

 private:
  using Index = std::size_t;

  std::optional<Index> map(const std::string& name, Index asker, Problems& problems);
  std::optional<Index> map_first(const std::vector<Place>& places, const std::string& name,
                                 Index asker, Problems& problems);
  std::optional<Index> map_file(const Place& place, const std::string& name, Index asker);
  void map_needs(Index first_new, Problems& problems);
  void link(Index root, Index first_new, Visibility visibility, Problems& problems);
  [[nodiscard]] std::vector<const Library*> askers_from(Index asker) const;
  [[nodiscard]] std::vector<Index> scope_of(Index root) const;

  std::shared_ptr<const LibrarySearch> search_;
  std::vector<LoadedLibrary> libraries_;
  std::vector<Index> global_;
  Fallback fallback_;
};

}  // namespace cuwhy::inline inspect_layer
