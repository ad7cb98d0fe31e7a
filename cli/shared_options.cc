#include "cli/shared_options.h"

#include <string>

#include "cli/validators.h"

namespace berth {

void AddOutputOption(CLI::App& command, std::string& form) {
  command.add_option("-o,--output", form, "The form of the result")
      ->type_name("FORM")
      ->check(CLI::IsMember({"text", "json"}));
}

void AddServerOptions(CLI::App& command, ServerOptions& options) {
  command
      .add_option("--server", options.server,
                  "The server's --http address; https://HOST:PORT for TLS")
      ->type_name("HOST:PORT")
      ->envname("BERTH_SERVER")
      ->capture_default_str()
      ->check(Passes(
          [](const std::string& text) { return ParseServer(text).status(); }));
  CLI::Option* data_dir =
      command
          .add_option("--data-dir", options.data_dir,
                      "Where admin.token is (default: $XDG_STATE_HOME/berth)")
          ->type_name("DIR")
          ->check(NotEmpty());
  command
      .add_option("--token-file", options.token_file, "A copy of admin.token")
      ->type_name("FILE")
      ->check(NotEmpty())
      ->excludes(data_dir);
  command
      .add_option("--ca", options.ca,
                  "The PEM certificates to trust for https:// (default: the "
                  "system's)")
      ->type_name("FILE")
      ->check(NotEmpty());
}

}  // namespace berth
