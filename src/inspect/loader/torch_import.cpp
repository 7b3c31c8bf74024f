#include "base/regex.h"
#include "inspect/environment/metadata.h"
#include "inspect/loader/library_checks.h"
#include "inspect/loader/names.h"
#include "inspect/loader/torch_preload.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// As a shell's wildcards: "*", "?" and sets such as [0-9].
bool fits_wildcards(const std::string& name, const std::string& pattern) {
  static const Regex plain(R"(^(?:[\w.*?-]|\[(?:0-9|\w)+\])+$)");
  if (!plain.found_in(pattern)) return name == pattern;
  return Regex("^" +
               replace_all(replace_all(replace_all(pattern, ".", "\\."), "*", ".*"), "?", ".") +
               "$")
      .found_in(name);
}

struct Wheels {
  const std::vector<fs::path>& sites;
  std::string cuda_major;

  [[nodiscard]] std::optional<Place> find(const WheelLibrary& library) const {
    for (const auto& site : sites) {
      for (const auto& root : {site / "nvidia" / library.folder,
                               site / "nvidia" / ("cu" + cuda_major), site / library.folder}) {
        for (const auto& name : files::names_in(root / "lib")) {
          if (fits_wildcards(name, library.pattern)) {
            return Place{root / "lib" / name, Route::Torch};
          }
        }
      }
    }
    return std::nullopt;
  }
};

// torch swallows errors here: what failed is unloaded, and left to the ordinary search.
void preload_after_success(Process& process, const TorchPreload& preload, const Wheels& wheels) {
  const auto& loaded = process.libraries();
  if (std::ranges::none_of(loaded, [&](const LoadedLibrary& library) {
        return contains(library.file->real.native(), preload.condition);
      })) {
    return;
  }
  for (const auto& library : preload.on_success) {
    const auto place = wheels.find(library);
    if (!place && preload.skips_absent) continue;
    Process attempt = process;
    if (!place || !attempt.open(*place).empty()) return;
    process = std::move(attempt);
  }
}

// torch decides by looking for the libraries' names in the loader's message.
bool is_about(const Problem& problem, const std::vector<WheelLibrary>& libraries) {
  std::string message = problem.subject;
  if (problem.kind != Problem::Kind::Missing) {
    message += problem.user.filename().string() + problem.provider.filename().string();
  }
  return std::ranges::any_of(libraries, [&](const WheelLibrary& library) {
    return contains(message, library.pattern.substr(0, library.pattern.find('.')));
  });
}

Problems load_global_deps(Process& process, const Environment& environment, const fs::path& torch) {
  const Place global_deps{torch / "lib/libtorch_global_deps.so"};
  const auto source = files::head(torch / "__init__.py");  // the loading code comes first
  if (!files::present(global_deps.file) && !contains(source, "libtorch_global_deps")) return {};
  if (contains(files::head(torch / "_utils_internal.py"), "USE_GLOBAL_DEPS = False")) return {};
  const auto preload = read_torch_preload(source);
  const auto cuda = assigned_string(files::head(torch / "version.py"), "cuda");
  const Wheels wheels{environment.sites, cuda.substr(0, cuda.find('.'))};

  Process retry = process;
  auto problems = process.open(global_deps, Process::Visibility::Global);
  if (problems.empty()) preload_after_success(process, preload, wheels);
  if (problems.empty() || !is_about(problems.front(), preload.on_failure)) return problems;

  problems.clear();
  for (const auto& library : preload.on_failure) {
    if (const auto place = wheels.find(library)) append(problems, retry.open(*place));
  }
  append(problems, retry.open(global_deps, Process::Visibility::Global));
  process = std::move(retry);
  return problems;
}

// torch._C, or without it the libraries that it would have led to.
std::vector<fs::path> entry_points(const fs::path& torch, const Version& python) {
  for (const auto& name : files::names_in(torch)) {
    if (name.starts_with("_C.") && name.ends_with(".so") && suits_python(name, python)) {
      return {torch / name};
    }
  }
  std::vector<fs::path> libraries;
  for (const char* name :
       {"libc10.so", "libc10_cuda.so", "libtorch_cpu.so", "libtorch_cuda.so", "libtorch.so"}) {
    if (files::present(torch / "lib" / name)) libraries.push_back(torch / "lib" / name);
  }
  return libraries;
}

// cuDNN 9 tries its full version first. Outside a wheel, that is in its own file's name.
Problems open_cudnn_part(Process& process, const std::string& caller, const std::string& part) {
  const auto suffix_of = [](const std::string& name) {
    return name.substr(std::min(name.find(".so."), name.size()));
  };
  const auto plain = "libcudnn_" + part + suffix_of(caller);
  const auto full = "libcudnn_" + part + suffix_of(process.find(caller)->file->real.filename());
  if (full != plain && caller.ends_with(".9")) {
    auto problems = process.open_from(caller, full);
    if (process.find(full) != nullptr) return problems;
  }
  return process.open_from(caller, plain);
}

void open_cudnn_parts(Process& process, const std::string& caller, const Strings& parts,
                      Problems& problems) {
  const LoadedLibrary* loaded = process.find(caller);
  if (loaded == nullptr) return;
  const auto imports = loaded->file->symbols.imports();
  if (std::ranges::none_of(imports, [](const Import& import) { return import.name == "dlopen"; })) {
    return;
  }
  for (const auto& part : parts) append(problems, open_cudnn_part(process, caller, part));
}

}  // namespace

Problems import_torch(Process& process, const Environment& environment, const fs::path& folder) {
  const auto entries = entry_points(folder, environment.python);
  if (entries.empty()) return {};
  auto problems = load_global_deps(process, environment, folder);
  for (const auto& file : entries) append(problems, process.open({file}));
  return problems;
}

Problems use_gpu(Process& process, const fs::path& folder) {
  Problems problems;
  for (const char* name : {"libcaffe2_nvrtc.so", "libtorch_cuda_linalg.so"}) {
    const auto file = folder / "lib" / name;
    if (files::present(file)) append(problems, process.open({file}));
  }
  // Since version 8, libcudnn is a small front that opens its parts at its first calls.
  open_cudnn_parts(process, "libcudnn.so.8",
                   {"ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"},
                   problems);
  open_cudnn_parts(process, "libcudnn.so.9", {"graph", "ops", "cnn", "adv"}, problems);
  open_cudnn_parts(process, "libcudnn_graph.so.9",
                   {"engines_precompiled", "engines_runtime_compiled", "heuristic"}, problems);
  return problems;
}

}  // namespace cuwhy::inline inspect_layer
