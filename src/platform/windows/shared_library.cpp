#include "platform/shared_library.h"

#include "platform/files.h"
#include "platform/shell_variables.h"
#include "platform/windows/system.h"

namespace cuwhy::inline platform_layer {

// Only from where a driver puts it, and never from the working folder. Before release 419, NVIDIA's
// driver kept NVML in a folder of its own.
SharedLibrary::SharedLibrary(const std::string& name) : handle_(nullptr), absent_(true) {
  const fs::path system = narrowed(fetched(::GetSystemDirectoryW));
  for (const auto& file : {system / name, fs::path(shell_variable("ProgramFiles")) /
                                              "NVIDIA Corporation/NVSMI" / name}) {
    if (!absent_ || !file.is_absolute() || !files::present(file)) continue;
    absent_ = false;
    handle_ = ::LoadLibraryExW(system_name(file).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!loaded()) error_ = error_in_words();
  }
  if (absent_) error_ = error_in_words(ERROR_MOD_NOT_FOUND);
}

std::string SharedLibrary::path() const {
  if (!loaded()) return "";
  return narrowed(fetched([&](auto* text, DWORD size) {
    return ::GetModuleFileNameW(static_cast<HMODULE>(handle_), text, size);
  }));
}

void* SharedLibrary::symbol(const char* name) const {
  return loaded() ? reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name))
                  : nullptr;
}

}  // namespace cuwhy::inline platform_layer
