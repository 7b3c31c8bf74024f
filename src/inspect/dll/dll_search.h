// Where Python and torch have the loader look, as their sources say.
#pragma once

#include "inspect/dll/dll_process.h"
#include "inspect/environment/environment.h"

namespace cuwhy::inline inspect_layer {

class DllSearch {
 public:
  // `windows` is the folder that SystemRoot names.
  DllSearch(const Environment& environment, fs::path windows);

  [[nodiscard]] const fs::path& system() const { return system_; }

  // With python.exe and its own DLLs loaded.
  [[nodiscard]] DllProcess start_python() const;
  Problems import_torch(DllProcess& process, const fs::path& torch,
                        const DllProcess::Fallback& shipped);
  // The folders for a compiled module that is imported now.
  [[nodiscard]] Paths folders_for(const fs::path& module) const;

 private:
  [[nodiscard]] Paths folders_with_path() const;
  void add_torch_folders(const fs::path& torch);

  const Environment* environment_;
  fs::path windows_;
  fs::path system_;
  fs::path home_;
  Paths added_;  // by os.add_dll_directory
};

}  // namespace cuwhy::inline inspect_layer
