#include "app/built_in.h"

#ifdef _WIN32
#define CUWHY_BEGIN_CONSTANTS ".section .rdata,\"dr\"\n"
#define CUWHY_END_CONSTANTS ".text\n"
#else
#define CUWHY_BEGIN_CONSTANTS ".pushsection .rodata\n"
#define CUWHY_END_CONSTANTS ".popsection\n"
#endif

// As local labels, both would get the address of their section on aarch64.
asm(CUWHY_BEGIN_CONSTANTS
    ".globl cuwhy_knowledge_begin, cuwhy_knowledge_end\n"
    "cuwhy_knowledge_begin:\n.incbin \"" CUWHY_KNOWLEDGE_FILE
    "\"\ncuwhy_knowledge_end:\n" CUWHY_END_CONSTANTS);

// NOLINTBEGIN(modernize-avoid-c-arrays): these are the labels above
extern "C" const char cuwhy_knowledge_begin[];
extern "C" const char cuwhy_knowledge_end[];
// NOLINTEND(modernize-avoid-c-arrays)

namespace cuwhy::inline app_layer {

const Knowledge& built_in_knowledge() {
  // Never freed: taking it apart at exit would cost as much as reading a short log.
  static const auto* knowledge =
      new Knowledge(unpack({cuwhy_knowledge_begin, cuwhy_knowledge_end}));
  return *knowledge;
}

}  // namespace cuwhy::inline app_layer
