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
  const auto add_file = [&](const char* name, std::string& path,
                            const char* help) {
    return command.add_option(name, path, help)
        ->type_name("FILE")
        ->check(NotEmpty());
  };
  CLI::Option* token =
      add_file("--token-file", options.token_file,
               "A copy of admin.token, or a token from `berth token add`")
          ->excludes(data_dir);
  CLI::Option* certificate =
      add_file("--cert", options.certificate,
               "An administrator's PEM certificate, in place of a token")
          ->excludes(token);
  certificate->needs(
      add_file("--key", options.key, "The key of that certificate")
          ->needs(certificate));
  add_file(
      "--ca", options.ca,
      "The PEM certificates to trust for https:// (default: the system's)");
}

void AddReasonOption(CLI::App& command, std::string& reason) {
  command.add_option("--reason", reason, "Why, for the audit trail")
      ->type_name("TEXT");
}

}  // namespace berth
