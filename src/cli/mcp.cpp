#include "cli/commands.h"
#include "mcp/server.h"

namespace cuwhy::inline cli_layer {

Subcommand mcp_command() {
  return {"mcp",
          tr("Serve a coding agent by the Model Context Protocol, on standard input and output"),
          {},
          [](const OutputOptions& output) {
            serve_mcp(CUWHY_VERSION, output.style.language);
            return kNothingWrong;
          }};
}

}  // namespace cuwhy::inline cli_layer
