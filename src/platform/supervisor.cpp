#include "platform/supervisor.h"

namespace cuwhy::inline platform_layer {

// By Linux's numbers, since a run that was saved there may be read anywhere.
std::string signal_name(int signal) {
  static const std::map<int, std::string> names{
      {1, "HUP"},   {2, "INT"},   {3, "QUIT"},  {4, "ILL"},   {5, "TRAP"},  {6, "ABRT"},
      {7, "BUS"},   {8, "FPE"},   {9, "KILL"},  {10, "USR1"}, {11, "SEGV"}, {12, "USR2"},
      {13, "PIPE"}, {14, "ALRM"}, {15, "TERM"}, {24, "XCPU"}, {25, "XFSZ"}};
  return "SIG" + (names.contains(signal) ? names.at(signal) : std::to_string(signal));
}

}  // namespace cuwhy::inline platform_layer
