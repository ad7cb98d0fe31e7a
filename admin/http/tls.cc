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

absl::Status TrustClients(const TlsContext& server, const std::string& ca) {
  if (SSL_CTX_load_verify_file(server.get(), ca.c_str()) != 1)
    return CannotLoadPem(ca, "one or more certificates in PEM form");
  SSL_CTX_set_client_CA_list(server.get(), SSL_load_client_CA_file(ca.c_str()));
  SSL_CTX_set_verify(server.get(), SSL_VERIFY_PEER, nullptr);
  // Without this, OpenSSL refuses to resume a session.
  constexpr unsigned char kContext[] = "berth";
  SSL_CTX_set_session_id_context(server.get(), kContext, sizeof kContext);
  return absl::OkStatus();
}

std::string SubjectOfPeer(const ssl_st* session) {
  const X509* certificate = SSL_get0_peer_certificate(session);
  if (certificate == nullptr || SSL_get_verify_result(session) != X509_V_OK)
    return "";
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new(BIO_s_mem()),
                                                       BIO_free);
  X509_NAME_print_ex(text.get(), X509_get_subject_name(certificate), 0,
                     XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  char* start = nullptr;
  const long size = BIO_get_mem_data(text.get(), &start);
  return size > 0 ? std::string(start, size) : "CN=";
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
