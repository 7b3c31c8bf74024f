#include "inspect/loader/library_checks.h"
#include "inspect/loader/names.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

constexpr std::size_t kLongestSymbolShown = 300;

std::string name_of(const fs::path& file) { return file.filename(); }
std::string shown(const fs::path& file) { return file.empty() ? file : files::tidy(file); }
std::string package_of(const Extension* file) { return file == nullptr ? "" : file->package; }
std::string version_of(const Extension* file) { return file == nullptr ? "" : file->version; }

// A symbol's function, without its parameters.
std::string short_subject(const Problem& problem) {
  const auto text = demangled(problem.subject);
  return clip(text.substr(0, text.find('(', 1)), kLongestSymbolShown / 3);
}

class ProblemFacts {
 public:
  ProblemFacts(Inspection& inspection, const std::string& package, const Inventory& inventory,
               const Process* process)
      : inspection_(inspection), package_(package), inventory_(inventory), process_(process) {}

  void add(const Problem& problem) {
    if (problem.kind == Problem::Kind::Missing) return add_missing(problem);
    if (problem.kind == Problem::Kind::Damaged) return add_damaged(problem);
    add_unmet(problem);
  }

 private:
  void add_missing(const Problem& problem) {
    const auto name = name_of(problem.subject);
    // The driver belongs to the machine, and a login node rightly has none.
    if (is_driver_library(name)) return;
    const Extension* listed = inventory_.named(name, package_);
    const bool deleted = listed != nullptr && !files::present(listed->file);
    const auto proof = tr("needs {0}, which the loader cannot find", name);
    if (is_torch_library(name) && !deleted && package_ != "torch") {
      add_torch_mismatch(problem, tr("needs {0}, which this torch lacks", name), "library");
    } else if (!is_cuda_library(name) && (deleted || is_torch_library(name))) {
      record("library.deleted"_fact, name, deleted ? listed->file : problem.user,
             deleted ? tr("is listed as installed, but absent") : proof,
             {{"package", deleted ? listed->package : package_}, {"version", version_of(listed)}});
    } else {
      record(is_cuda_library(name) ? "library.missing"_fact : "library.missing_system"_fact, name,
             problem.user, proof,
             {{"user", package_},
              {"searched", join(problem.searched, ", ")},
              {"package", deleted ? listed->package : ""},
              {"version", deleted ? listed->version : ""},
              {"folder", listed != nullptr && !deleted ? listed->file.parent_path() : ""}});
    }
  }

  void add_damaged(const Problem& problem) {
    const Extension* owner = inventory_.owner(problem.provider);
    record("library.damaged"_fact, name_of(problem.provider), problem.provider, problem.remark,
           {{"package", package_of(owner)},
            {"version", version_of(owner)},
            {"path", shown(problem.provider)}});
  }

  void add_unmet(const Problem& problem) {
    // No reinstall adds a function to the driver. Its version is judged against torch's CUDA
    // instead.
    if (package_ == "torch" && is_driver_symbol(problem.subject)) return;
    const auto provider = name_of(problem.provider);
    const auto user = name_of(problem.user);
    const auto subject = clip(demangled(problem.subject), kLongestSymbolShown);
    auto proof = problem.kind == Problem::Kind::Version ? tr("needs version {0}", subject)
                                                        : tr("undefined symbol {0}", subject);
    if (!provider.empty()) proof = tr("{0} from {1}", proof, shown(problem.provider));

    if (is_runtime_library(provider)) {
      const bool of_glibc = problem.subject.starts_with("GLIBC_") || library_stem(provider) == "c";
      record("runtime.unmet"_fact, short_subject(problem), problem.user, proof,
             {{"user", package_},
              {"provider", shown(problem.provider)},
              {"route", route_name(route_to(problem.provider))},
              {"newest", problem.remark},
              {"glibc", of_glibc ? "true" : ""}});
    } else if (is_cuda_library(provider) || is_cuda_library(user) ||
               is_cuda_symbol(problem.subject)) {
      add_wrong_library(problem, proof);
    } else if (is_python_symbol(problem.subject)) {
      record("extension.python_symbol"_fact, problem.subject, problem.user, proof,
             {{"package", package_}});
    } else if (package_ == "torch") {
      record("torch.unbound"_fact, short_subject(problem), problem.user, proof,
             {{"user", user}, {"stranger", foreign_torch_library()}});
    } else if (is_torch_symbol(problem.subject)) {
      add_torch_mismatch(problem, proof, reason_for_torch_symbol(problem.subject));
    } else {
      record("extension.unbound"_fact, short_subject(problem), problem.user, proof,
             {{"package", package_}});
    }
  }

  void add_wrong_library(const Problem& problem, const Wording& proof) {
    // A symbol with no version names its library only by its prefix, as in ncclCommRegister.
    auto provider = problem.provider;
    for (const auto& library : process_->libraries()) {
      const auto name = library.file->name();
      if (provider.empty() && is_cuda_library(name) &&
          problem.subject.starts_with(
              replace_all(std::string(library_stem(name)), "cudart", "cuda"))) {
        provider = library.file->path;
      }
    }
    // The stranger can be either one: an outside libcublas may ask too much of our libcublasLt.
    const bool blame_user =
        provider.empty() || (!is_stranger(provider) && is_stranger(problem.user));
    const auto& blamed = blame_user ? problem.user : provider;
    const Extension* owner = inventory_.owner(blamed);
    record("library.wrong"_fact, short_subject(problem), problem.user, proof,
           {{"user", name_of(problem.user)},
            {"provider", name_of(provider)},
            {"path", shown(blamed)},
            {"route", route_name(route_to(blamed))},
            {"package", package_of(owner)},
            {"version", version_of(owner)}});
  }

  void add_torch_mismatch(const Problem& problem, const Wording& proof, const char* reason) {
    const bool companion = package_ == "torchvision" || package_ == "torchaudio";
    record(companion ? "companion.unloadable"_fact : "extension.unloadable"_fact,
           short_subject(problem), problem.user, proof,
           {{"package", package_},
            {"version", version_of(inventory_.owner(problem.user))},
            {"reason", reason}});
  }

  [[nodiscard]] const char* reason_for_torch_symbol(const std::string& symbol) const {
    constexpr const char* kCoreLibrary = "libc10.so";
    const LoadedLibrary* c10 = process_->find(kCoreLibrary);
    if (c10 == nullptr) return "release";
    const bool torch_is_new = c10->file->symbols.defines_any("_ZN3c10", "__cxx11");
    if (!torch_is_new && contains(symbol, "cxx11")) return "new-abi";
    if (torch_is_new && contains(demangled(symbol), "std::string")) return "old-abi";
    return "release";
  }

  // Brought in by the shell's variables, and no part of the environment.
  [[nodiscard]] bool is_stranger(const fs::path& file) const {
    return is_by_variable(route_to(file)) && inventory_.owner(file) == nullptr;
  }

  [[nodiscard]] std::string foreign_torch_library() const {
    for (const auto& library : process_->libraries()) {
      const auto& file = library.file->path;
      if (is_torch_library(name_of(file)) && is_stranger(file)) return shown(file);
    }
    return {};
  }

  [[nodiscard]] Route route_to(const fs::path& file) const {
    for (const auto& library : process_->libraries()) {
      if (library.file->path == file) return library.place.route;
    }
    return Route::Path;
  }

  void record(const std::string& fact, const std::string& value, const fs::path& source,
              const Wording& proof, ProblemParts parts) {
    record_problem(inspection_, package_, fact, value, source, proof, parts);
  }

  Inspection& inspection_;
  const std::string& package_;
  const Inventory& inventory_;
  const Process* process_;
};

}  // namespace

void add_problem_facts(Inspection& inspection, const Problems& problems, const std::string& package,
                       const Inventory& inventory, const Process* process) {
  ProblemFacts facts(inspection, package, inventory, process);
  for (const auto& problem : problems) facts.add(problem);
}

void record_problem(Inspection& inspection, const std::string& package, const std::string& fact,
                    const std::string& value, const fs::path& source, const Wording& proof,
                    ProblemParts parts) {
  // One line of evidence for each missing library, and for each file with unmet symbols.
  const bool by_name = fact.starts_with("library.missing"_fact) || fact == "dll.missing"_fact;
  const auto path = shown(source);
  const auto same = [&](const Fact& old) {
    return by_name ? old.value == value : old.origin.source == path;
  };
  if (std::ranges::any_of(inspection.facts.all(fact), same)) return;
  const bool first = !inspection.facts.known(fact);
  inspection.record(fact, value, path, proof, {SubjectKind::Package, package});
  for (const auto& [part, text] : parts) {
    if (first && !text.empty()) inspection.facts.derive(fact + "." + part, text);
  }
}

}  // namespace cuwhy::inline inspect_layer
