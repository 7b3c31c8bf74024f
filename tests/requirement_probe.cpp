// Answers questions on versions and markers, one a line, for cli/test_versions.py to compare with
// those of `packaging`. Fields are separated by tabs.
#include <iostream>

#include "inspect/requirements/marker.h"
#include "inspect/requirements/reading.h"

namespace cuwhy {
namespace {

// version REQUIREMENT CANDIDATE, or marker REQUIREMENT SYSTEM ARM PYTHON EXTRA
std::optional<bool> answer(const Strings& fields) {
  const auto pin = parse_pip_pin(fields.at(1), {});
  if (!pin) return std::nullopt;
  if (fields[0] == "marker") {
    return marker_holds(
        pin->marker, {static_cast<Platform::System>(std::stoi(fields.at(2))), fields.at(3) == "1",
                      Version::parse(fields.at(4)).value(), fields.at(5)});
  }
  const auto candidate = PackageVersion::parse(fields.at(2));
  const auto rewritten = VersionRange::parse(pin->range.str(), VersionRange::Dialect::Pep440);
  if (!candidate || !rewritten || rewritten->allows(*candidate) != pin->range.allows(*candidate))
    return std::nullopt;
  return pin->range.allows(*candidate);
}

}  // namespace
}  // namespace cuwhy

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const auto holds = cuwhy::answer(cuwhy::split(line, '\t'));
    std::cout << (!holds ? "None" : *holds ? "True" : "False") << '\n';
  }
}
