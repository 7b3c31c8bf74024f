#include "platform/output_file.h"

#include "platform/files.h"

namespace cuwhy::inline platform_layer {

ScratchFolder::ScratchFolder(const fs::path& parent)
    : path_(make_private_folder(parent, "cuwhy-")) {}

ScratchFolder::~ScratchFolder() { files::discard(path_); }

}  // namespace cuwhy::inline platform_layer
