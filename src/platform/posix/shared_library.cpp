#include "platform/shared_library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>

#include "platform/files.h"

namespace cuwhy::inline platform_layer {

SharedLibrary::SharedLibrary(const std::string& name) {
  const rlimit no_core{0, 0};  // a driver that crashes is to leave no file behind
  ::setrlimit(RLIMIT_CORE, &no_core);
  handle_ = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (loaded()) return;
  error_ = ::dlerror();
  // For a file that it found, the loader begins with the whole path, or with a dependency's name.
  absent_ = error_.starts_with(name + ":");
}

std::string SharedLibrary::path() const {
  link_map* entry = nullptr;
  if (!loaded() || ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) != 0) return "";
  return files::real(entry->l_name);
}

void* SharedLibrary::symbol(const char* name) const {
  return loaded() ? ::dlsym(handle_, name) : nullptr;
}

}  // namespace cuwhy::inline platform_layer
