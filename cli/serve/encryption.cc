#include "cli/serve/encryption.h"

#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "admin/http/address.h"

namespace berth {
namespace {

// For a port without TLS. `port` is "grpc" or "http", as in the flags.
absl::Status CheckExposure(absl::string_view port, const std::string& address,
                           absl::string_view tls_flags) {
  const absl::StatusOr<HostPort> parsed = ParseHostPort(address);
  if (!parsed.ok()) return parsed.status();
  if (IsLoopback(parsed->host)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrFormat(
      "--%s %s is not a loopback address, and would be open to the network "
      "without encryption; add %s, or --insecure-%s if that is what you want",
      port, address, tls_flags, port));
}

// Of a file that OpenSSL has just loaded.
std::string PemText(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

absl::StatusOr<Encryption> SetUpEncryption(const ServeOptions& options) {
  const bool https = !options.tls_cert.empty() && !options.insecure_http;
  const bool grpc_tls = !options.tls_client_ca.empty();
  absl::Status fault;
  if (!https && !options.insecure_http) {
    fault = CheckExposure("http", options.http, "--tls-cert and --tls-key");
  }
  if (!grpc_tls && !options.insecure_grpc &&
      !absl::StartsWith(options.grpc, kUnixScheme)) {
    fault.Update(CheckExposure("grpc", options.grpc,
                               "--tls-cert, --tls-key and --tls-client-ca"));
  }
  if (!fault.ok()) return fault;
  if (options.tls_cert.empty()) return Encryption();
  if (!https && !grpc_tls) {
    return absl::FailedPreconditionError(
        "no port would use --tls-cert; leave out --insecure-http, or add "
        "--tls-client-ca for gRPC");
  }

  // For gRPC too, which would not say what is wrong with a file.
  absl::StatusOr<TlsContext> context =
      LoadServerTls(options.tls_cert, options.tls_key);
  if (!context.ok()) return context.status();
  Encryption encryption;
  if (!options.tls_admin_ca.empty()) {
    fault = TrustClients(*context, options.tls_admin_ca);
    if (!fault.ok()) return fault;
    if (grpc_tls &&
        PemText(options.tls_admin_ca) == PemText(options.tls_client_ca))
      return absl::FailedPreconditionError(
          "--tls-admin-ca is the same as --tls-client-ca, which would make "
          "every shim an administrator; use an authority of its own");
  }
  if (https) encryption.http = *std::move(context);
  if (grpc_tls) {
    fault = LoadClientTls(options.tls_client_ca).status();
    if (!fault.ok()) return fault;
    encryption.grpc = {.certificate = PemText(options.tls_cert),
                       .key = PemText(options.tls_key),
                       .client_ca = PemText(options.tls_client_ca)};
  }
  return encryption;
}

}  // namespace berth
