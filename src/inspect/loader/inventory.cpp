#include "inspect/loader/inventory.h"

#include "inspect/binary/elf_file.h"
#include "inspect/loader/names.h"
#include "platform/files.h"

namespace cuwhy::inline inspect_layer {
namespace {

// Others may be linker scripts or test data that are only named like libraries.
bool must_be_elf(const fs::path& file) {
  const std::string name = file.filename();
  return is_python_module(name) || is_torch_library(name) ||
         (is_cuda_library(name) && contains(name, ".so.")) || files::head(file, SELFMAG) == ELFMAG;
}

}  // namespace

Inventory::Inventory(const Environment& environment) {
  for (auto& extension : find_extensions(environment)) {
    std::string name = extension.file.filename();
    if (suits_python(name, environment.python)) examine(extension);
    by_name_.emplace(std::move(name), std::move(extension));
  }
}

void Inventory::examine(const Extension& extension) try {
  const auto bytes = open_random_access(extension.file);
  const ElfFile elf(*bytes);
  const std::string name = extension.file.filename();
  if (elf.lacks_tail()) {
    cut_short.push_back(extension.file);
  } else if (!name.starts_with("lib") || is_python_module(name) || name == "libtorch_python.so") {
    modules.push_back(extension);
  }
  if (extension.package == "torch" || extension.package.starts_with("nvidia-cu")) return;
  if (std::ranges::any_of(elf.dynamic_strings(DT_NEEDED), is_torch_library))
    torch_extensions.push_back(extension);
} catch (const CorruptFile& damage) {
  if (must_be_elf(extension.file)) {
    damaged.push_back(
        {Problem::Kind::Damaged, extension.file.filename(), {}, extension.file, damage.what()});
  }
} catch (const Error&) {
  // An absent or foreign file matters only if the loader comes to need it.
}

const Extension* Inventory::named(const std::string& name, std::string_view package) const {
  const Extension* found = nullptr;
  for (auto [each, end] = by_name_.equal_range(name); each != end; ++each) {
    if (found == nullptr || each->second.package == package) found = &each->second;
  }
  return found;
}

const Extension* Inventory::owner(const fs::path& file) const {
  for (auto [each, end] = by_name_.equal_range(file.filename()); each != end; ++each) {
    const auto& listed = each->second.file;
    if (listed == file.lexically_normal() || files::same(listed, file)) return &each->second;
  }
  return nullptr;
}

}  // namespace cuwhy::inline inspect_layer
