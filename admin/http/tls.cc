#include "admin/http/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/check.h"
#include "core/text.h"

namespace berth {
namespace {

TlsContext NewTlsContext(const SSL_METHOD* method) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  BERTH_CHECK(context != nullptr);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  // OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context.get(),
                                [](char*, int, int, void*) { return -1; });
  return context;
}

// Of the OpenSSL call that has just failed to load `path` as `wanted`.
absl::Status CannotLoadPem(const std::string& path, absl::string_view wanted) {
  const auto code = ERR_peek_error();
  std::string cause = "unknown error";
  if (ERR_SYSTEM_ERROR(code)) {
    cause = std::generic_category().message(ERR_GET_REASON(code));
  } else if (const char* reason = ERR_reason_error_string(code)) {
    cause = reason;
  }
  ERR_clear_error();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot load ", Printable(path), " (", cause, "); it must be ", wanted));
}

}  // namespace

absl::StatusOr<TlsContext> LoadServerTls(const std::string& certificate,
                                         const std::string& key) {
  TlsContext context = NewTlsContext(TLS_server_method());
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) !=
      1) {
    return CannotLoadPem(certificate, "a certificate in PEM form");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return CannotLoadPem(
        key, absl::StrCat("the key of ", Printable(certificate),
                          ", in PEM form and without a passphrase"));
  }
  return context;
}

absl::StatusOr<TlsContext> LoadClientTls(const std::string& ca) {
  TlsContext context = NewTlsContext(TLS_client_method());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  if (ca.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (SSL_CTX_load_verify_file(context.get(), ca.c_str()) != 1) {
    return CannotLoadPem(ca, "one or more certificates in PEM form");
  }
  return context;
}

}  // namespace berth
