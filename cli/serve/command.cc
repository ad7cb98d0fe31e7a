#include <CLI/CLI.hpp>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "admin/http/access.h"
#include "admin/http/address.h"
#include "cli/commands.h"
#include "cli/serve/serve.h"
#include "cli/validators.h"
#include "core/config/duration.h"
#include "core/text.h"

namespace berth {
namespace {

absl::Status CheckGrpcAddress(absl::string_view address) {
  if (address == kUnixScheme) {
    return absl::InvalidArgumentError("unix: must be followed by a path");
  }
  if (absl::StartsWith(address, kUnixScheme)) return absl::OkStatus();
  return ParseHostPort(address).status();
}

absl::Status CheckPositiveDuration(const std::string& text) {
  if (ParseGoDuration(text) > absl::ZeroDuration()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      Quoted(text), " is not a positive duration, such as 90s or 2m"));
}

void AddAccessOptions(CLI::App& serve, ServeOptions& options) {
  const auto add_file = [&](const char* name, std::string& path,
                            const char* help) {
    return serve.add_option(name, path, help)
        ->type_name("FILE")
        ->check(NotEmpty());
  };
  CLI::Option* cert =
      add_file("--tls-cert", options.tls_cert,
               "Serve HTTPS with this PEM certificate and its chain");
  CLI::Option* key =
      add_file("--tls-key", options.tls_key, "The key of that certificate");
  cert->needs(key);
  key->needs(cert);
  CLI::Option* client_ca =
      add_file("--tls-client-ca", options.tls_client_ca,
               "Serve gRPC with TLS, to shims whose certificate is from this "
               "authority and names their rmID")
          ->needs(cert);
  serve
      .add_flag("--insecure-grpc", options.insecure_grpc,
                "Serve gRPC without TLS, even beyond loopback")
      ->excludes(client_ca);
  CLI::Option* admin_ca = add_file("--tls-admin-ca", options.tls_admin_ca,
                                   "Take HTTPS clients whose certificate is "
                                   "from this authority for administrators")
                              ->needs(cert);
  serve
      .add_flag("--insecure-http", options.insecure_http,
                "Serve HTTP without TLS, even beyond loopback")
      ->excludes(admin_ca);
  serve.add_flag("--private-reads", options.private_reads,
                 "Ask for the admin token on HTTP reads too");
  serve
      .add_option("--cors-origin", options.cors_origins,
                  "Let the web pages of this origin read the API")
      ->type_name("ORIGIN")
      ->check(Passes(CheckOrigin));
  serve
      .add_option("--allow-host", options.allowed_hosts,
                  "On loopback, also answer to this name in Host, as a proxy "
                  "passes it on")
      ->type_name("NAME")
      ->check(Passes(CheckHostName));
}

}  // namespace

void AddServeCommand(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<ServeOptions>();
  CLI::App& serve = *app.add_subcommand("serve", "Run the scheduler");
  serve
      .add_option("--grpc", options->grpc, "Where shims connect, or unix:PATH")
      ->type_name("HOST:PORT")
      ->capture_default_str()
      ->check(Passes(CheckGrpcAddress));
  serve.add_option("--http", options->http, "Where the REST API is served")
      ->type_name("HOST:PORT")
      ->capture_default_str()
      ->check(Passes([](const std::string& text) {
        return ParseHostPort(text).status();
      }));
  serve
      .add_option("--data-dir", options->data_dir,
                  "Holds the database and the tokens "
                  "(default: $XDG_STATE_HOME/berth)")
      ->type_name("DIR")
      ->check(NotEmpty());
  serve
      .add_option("--queues", options->queues,
                  "A queues.yaml that outranks the shims' own; SIGHUP reads "
                  "it again")
      ->type_name("FILE")
      ->check(NotEmpty());
  serve
      .add_option("--settings", options->settings,
                  "A YAML file of token pools, the store, admission and "
                  "history; SIGHUP reads its pools again")
      ->type_name("FILE")
      ->check(NotEmpty());
  AddAccessOptions(serve, *options);
  serve
      .add_option("--log-level", options->log_level, "The least that is logged")
      ->type_name("LEVEL")
      ->capture_default_str()
      ->check(CLI::IsMember({"debug", "info", "warn", "error", "off"}));
  serve
      .add_option(
          "--victim-wait", options->victim_wait,
          "How long an ask keeps a node for preempted work that does not stop")
      ->type_name("DURATION")
      ->capture_default_str()
      ->check(Passes(CheckPositiveDuration));
  serve.callback(
      [&chosen, options] { chosen = [options] { return Serve(*options); }; });
}

}  // namespace berth
