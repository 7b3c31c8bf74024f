#include <cstdint>

#include "app/built_in.h"
#include "base/error.h"
#include "inspect/prediction/requirement_facts.h"

// Any bytes, as `cuwhy check -r` reads and judges them. Every included file holds the same bytes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuwhy;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  const OpenFile open = [&](const std::string&) { return stream_of(bytes); };
  for (const char* name : {"requirements.txt", "environment.yml", "pyproject.toml"}) {
    try {
      Inspection inspection;
      inspection.record("gpu.capability", "8.6", "--gpu", "sm_86");
      add_requirement_facts(inspection, read_requirements(name, open), Fact{"3.10"},
                            built_in_knowledge().tables);
    } catch (const Error&) {
      continue;
    }
  }
  return 0;
}
