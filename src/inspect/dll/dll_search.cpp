#include "inspect/dll/dll_search.h"

#include "inspect/environment/metadata.h"
#include "inspect/environment/windows_layout.h"
#include "platform/files.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline inspect_layer {

DllSearch::DllSearch(const Environment& environment, fs::path windows)
    : environment_(&environment),
      windows_(std::move(windows)),
      system_(windows_ / "System32"),
      home_(home_of_python(environment.prefix)) {
  // conda's Python adds this one itself.
  if (files::is_folder(home_ / "conda-meta")) added_.push_back(home_ / "Library/bin");
}

// The order of a plain LoadLibrary.
Paths DllSearch::folders_with_path() const {
  Paths folders{home_, system_, windows_, files::tidy(".")};
  append(folders, added_);
  append(folders, folders_in_variable("PATH"));
  return folders;
}

// From 3.8, Python looks neither on PATH nor in the working folder.
Paths DllSearch::folders_for(const fs::path& module) const {
  Paths folders{module.parent_path()};
  if (environment_->python < version(3, 8)) {
    append(folders, folders_with_path());
    return folders;
  }
  folders.push_back(home_);
  append(folders, added_);
  folders.push_back(system_);
  return folders;
}

DllProcess DllSearch::start_python() const {
  DllProcess process(system_);
  const auto own = "python" + packed(environment_->python.series()) + ".dll";
  if (files::present(home_ / own)) {
    process.load(home_ / "python.exe", folders_with_path());
  } else {
    // The Store's Python keeps its files where no path of the environment leads.
    for (const auto& name : Strings{own, "python3.dll", "vcruntime140.dll", "vcruntime140_1.dll"})
      process.assume(name);
  }
  return process;
}

void DllSearch::add_torch_folders(const fs::path& torch) {
  const auto& prefix = environment_->prefix;
  const auto setting = [](const std::string& name, const std::string& usual) {
    const auto named = shell_variable(name.c_str());
    return fs::path(named.empty() ? shell_variable("ProgramFiles") + usual : named);
  };
  Paths folders{torch / "lib",
                prefix / "Library/bin",
                home_ / "Library/bin",
                windows_user_base() / "Library/bin",
                prefix / "bin",
                setting("NVTOOLSEXT_PATH", "/NVIDIA Corporation/NvToolsExt") / "bin/x64"};
  const auto has_runtime = [](const fs::path& folder) {
    return std::ranges::any_of(files::names_in(folder),
                               [](auto& name) { return name.starts_with("cudart64"); });
  };
  const auto cuda = assigned_string(files::head(torch / "version.py"), "cuda");
  if (!cuda.empty() && std::ranges::none_of(folders, has_runtime))
    folders.push_back(setting("CUDA_PATH_V" + replace_all(cuda, ".", "_"),
                              "/NVIDIA GPU Computing Toolkit/CUDA/v" + cuda) /
                      "bin");
  append(added_, filtered(folders, files::is_folder));
}

Problems DllSearch::import_torch(DllProcess& process, const fs::path& torch,
                                 const DllProcess::Fallback& shipped) {
  add_torch_folders(torch);
  const auto source = files::head(torch / "__init__.py", 1 << 20);
  // Later releases have NVIDIA's own finder load CUDA from its wheels.
  const auto fallback = contains(source, "cuda.pathfinder") ? shipped : nullptr;
  // Earlier ones load each of their DLLs, and after error 126 try again with PATH.
  const bool loads_each = contains(source, "'*.dll'") || contains(source, "\"*.dll\"");
  Problems problems;
  for (const auto& name : loads_each ? files::names_in(torch / "lib") : Strings{}) {
    if (!name.ends_with(".dll")) continue;
    auto folders = folders_for(torch / "lib" / name);
    append(folders, folders_with_path());
    append(problems, process.load(torch / "lib" / name, folders, fallback));
  }
  for (const auto& name : files::names_in(torch)) {
    if (name.starts_with("_C.") && name.ends_with(".pyd") &&
        contains(name, packed(environment_->python.series())))
      append(problems, process.load(torch / name, folders_for(torch / name), fallback));
  }
  return problems;
}

}  // namespace cuwhy::inline inspect_layer
