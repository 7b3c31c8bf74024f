#include <set>

#include "base/regex.h"
#include "inspect/binary/extensions.h"
#include "inspect/dll/dll_search.h"
#include "inspect/environment/environment_facts.h"
#include "inspect/loader/library_checks.h"
#include "inspect/loader/names.h"
#include "knowledge/compatibility.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {

namespace {

constexpr std::size_t kLongestDllSymbol = 200;

// "?empty@at@@YA..." is at::empty. Its parameters are left out.
std::string undecorated(const std::string& symbol) {
  static const Regex scoped(R"(^\?(\?[01])?((?:\w+@)+)@)");
  const auto found = scoped.search(symbol);
  if (!found) return clip(symbol, kLongestDllSymbol);
  auto parts = split((*found)[2].substr(0, (*found)[2].size() - 1), '@');
  std::ranges::reverse(parts);
  if (!(*found)[1].empty()) parts.push_back(((*found)[1] == "?1" ? "~" : "") + parts.back());
  return clip(join(parts, "::"), kLongestDllSymbol);
}

std::string kind_of_dll(const std::string& file) {
  static const Regex python(R"(^python3\d*t?\.dll$)");
  static const Regex bits(R"(64_[\w.]+$)");
  const auto name = lower(file);
  if (is_visual_cpp_runtime(name)) return "runtime";
  if (python.found_in(name)) return "python";
  if (name == "nvcuda.dll" || name == "nvml.dll" || name == "nvcuvid.dll") return "driver";
  if (is_torch_library(name)) return "torch";
  return is_cuda_library(bits.replace_all(file, "")) ? "cuda" : "other";
}

class DllFacts {
 public:
  DllFacts(Inspection& inspection, const Environment& environment, const fs::path& windows)
      : inspection_(&inspection),
        environment_(&environment),
        search_(environment, windows),
        files_(find_extensions(environment)) {}

  void add_all() {
    const auto python = search_.start_python();
    auto with_torch = python;
    if (const auto torch = environment_->folder_of("torch")) {
      const auto problems = search_.import_torch(with_torch, *torch, shipped_by(""));
      add(problems, "torch");
      if (problems.empty())
        inspection_->overview.push_back({tr("DLLs"), tr("torch finds all that it needs")});
    }
    // A package loads one of its variants, so only one that has no working variant is at fault.
    std::set<std::string> working;
    std::vector<std::pair<const Extension*, Problems>> failing;
    for (const auto& module : files_) {
      if (!is_worth_loading(module)) continue;
      auto problems =
          DllProcess(with_torch)
              .load(module.file, search_.folders_for(module.file), shipped_by(module.package));
      if (problems.empty()) working.insert(variant_key(module.file));
      if (!problems.empty()) failing.emplace_back(&module, std::move(problems));
    }
    for (const auto& [module, problems] : failing) {
      if (is_blamed(*module) || !working.contains(variant_key(module->file)))
        add(problems, module->package);
    }
  }

 private:
  // By the log: "DLL load failed while importing _ext", or "Could not find module 'x.dll'".
  [[nodiscard]] bool is_blamed(const Extension& module) const {
    const auto named = inspection_->facts.value("import.dll_failed.module");
    const std::string name = module.file.filename();
    const auto packages = inspection_->facts.all("failure.package");
    const auto holds_it = [&](const Fact& package) {
      return contains(module.file.string(), "/" + package.value + "/");
    };
    return (name == named || top_of(name) == named) &&
           (packages.empty() || named.size() > 4 || std::ranges::any_of(packages, holds_it));
  }

  // Others may be optional parts of their packages.
  [[nodiscard]] bool is_worth_loading(const Extension& module) const try {
    if (module.package == "torch" || !files::present(module.file)) return false;
    if (is_blamed(module)) return true;
    const std::string name = module.file.filename();
    if (!name.ends_with(".pyd") ||
        (contains(name, ".cp") && !contains(name, ".cp" + packed(environment_->python.series()))))
      return false;
    const auto imports = PeFile(*open_random_access(module.file)).imports();
    const auto needs = [&](const char* kind) {
      return std::ranges::any_of(imports, [&](auto& one) { return kind_of_dll(one.dll) == kind; });
    };
    // One that also needs what no package brings, such as FFmpeg, is a plug-in.
    return needs("torch") && std::ranges::none_of(imports, [](auto& one) {
             return contains(lower(one.dll), "ffmpeg") || one.dll.starts_with("av");
           });
  } catch (const Error&) {
    return false;
  }

  [[nodiscard]] const Extension* listed(const std::string& name, const std::string& package) const {
    const auto found = std::ranges::find_if(files_, [&](const Extension& file) {
      return lower(file.file.filename().string()) == lower(name) &&
             (package.empty() || file.package == package || file.package.starts_with("nvidia-"));
    });
    return found == files_.end() ? nullptr : &*found;
  }

  // Packages add their own folders, in Python code that is not read here.
  [[nodiscard]] DllProcess::Fallback shipped_by(const std::string& package) const {
    return [this, package](const std::string& name) {
      const Extension* file = listed(name, package.empty() ? "nvidia-" : package);
      return file != nullptr && files::present(file->file) ? file->file : fs::path();
    };
  }

  void add(const Problems& problems, const std::string& package) {
    for (const auto& problem : problems) {
      if (problem.kind == Problem::Kind::Missing) add_missing(problem, package);
      if (problem.kind == Problem::Kind::Symbol) add_lacking(problem, package);
      if (problem.kind != Problem::Kind::Damaged) continue;
      const Extension* owner = find_by(files_, &Extension::file, problem.provider);
      record_problem(*inspection_, package, "library.damaged"_fact, problem.provider.filename(),
                     problem.provider, problem.remark,
                     {{"package", owner != nullptr ? owner->package : ""},
                      {"version", owner != nullptr ? owner->version : ""},
                      {"path", problem.provider}});
    }
  }

  void add_mismatch(const Problem& problem, const std::string& package, const Text& proof,
                    const char* reason) {
    const bool companion = package == "torchvision" || package == "torchaudio";
    record_problem(*inspection_, package,
                   companion ? "companion.unloadable"_fact : "extension.unloadable"_fact,
                   undecorated(problem.subject), problem.user, proof,
                   {{"package", package},
                    {"version", environment_->package(package)->version},
                    {"reason", reason}});
  }

  // Where a copy lies that the loader does not see.
  [[nodiscard]] std::string unsearched_folder(const std::string& name) const {
    const DllProcess lookup(search_.system());
    for (const auto& folder : folders_in_variable("PATH")) {
      if (!lookup.find(name, folder).empty()) return folder;
    }
    const Extension* copy = listed(name, "");
    return copy != nullptr && files::present(copy->file) ? copy->file.parent_path().string() : "";
  }

  void add_missing(const Problem& problem, const std::string& package) {
    const auto& name = problem.subject;
    const auto kind = kind_of_dll(name);
    const auto proof = tr("needs {0}, which the loader cannot find", name);
    if (kind == "driver") return;  // that is the machine's matter
    if (const Extension* file = listed(name, package);
        file != nullptr && !files::present(file->file)) {
      record_problem(*inspection_, package, "library.deleted"_fact, name, file->file,
                     tr("is listed as installed, but absent"),
                     {{"package", file->package}, {"version", file->version}});
    } else if (kind == "torch" && package != "torch") {
      add_mismatch(problem, package, tr("needs {0}, which this torch lacks", name), "library");
    } else {
      record_problem(*inspection_, package, "dll.missing"_fact, name, problem.user, proof,
                     {{"user", package},
                      {"file", problem.user.filename()},
                      {"kind", kind},
                      {"folder", unsearched_folder(name)}});
    }
  }

  void add_lacking(const Problem& problem, const std::string& package) {
    const auto kind = kind_of_dll(problem.provider.filename());
    const auto proof =
        tr("{0} from {1}", tr("undefined symbol {0}", clip(problem.subject, kLongestDllSymbol)),
           problem.provider.string());
    if (kind == "torch" && package != "torch")
      return add_mismatch(problem, package, proof, "release");
    record_problem(*inspection_, package, "dll.lacking"_fact, undecorated(problem.subject),
                   problem.user, proof,
                   {{"user", package},
                    {"file", problem.user.filename()},
                    {"kind", kind},
                    {"provider", problem.provider}});
  }

  Inspection* inspection_;
  const Environment* environment_;
  DllSearch search_;
  std::vector<Extension> files_;
};

// torch 2.4.0 was linked with a DLL that only Visual Studio has, and 2.4.1 is the same without it.
// https://github.com/pytorch/pytorch/issues/131662
void add_mending_release(Inspection& inspection, const Environment& environment,
                         const Tables& tables) {
  const Package* torch = environment.package("torch");
  const auto builds = builds_of(tables, Version{{2, 4, 1}, 3});
  if (torch == nullptr || !torch->version.starts_with("2.4.0") ||
      inspection.facts.known("torch.conda") || builds.empty() ||
      !inspection.facts.value("dll.missing").starts_with("libomp140")) {
    return;
  }
  const auto label = torch->version.substr(5);
  for (const auto& [name, release] : {std::pair{"torch", builds[0]->torch},
                                      {"torchvision", builds[0]->torchvision},
                                      {"torchaudio", builds[0]->torchaudio}}) {
    if (environment.package(name) != nullptr)
      inspection.facts.add("dll.mended_by"_fact, {name + ("==" + release.str()) + label});
  }
}

}  // namespace

void add_dll_facts(Inspection& inspection, const Environment& environment, const Tables& tables) {
  const fs::path windows = variable_if_set("SystemRoot").value_or("C:/Windows");
  DllFacts(inspection, environment, windows).add_all();
  add_mending_release(inspection, environment, tables);
}

}  // namespace cuwhy::inline inspect_layer
