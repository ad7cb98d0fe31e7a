#include "shims/session/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <initializer_list>
#include <memory>
#include <sstream>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "shims/session/address_list.h"

namespace berth::client {
namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path,
                                    absl::string_view label) {
  if (path.empty()) return "";
  std::ifstream file(path);
  if (!file) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read ", path, ": ", std::strerror(errno)));
  }
  std::ostringstream text;
  text << file.rdbuf();
  if (absl::StrContains(text.str(), absl::StrCat(label, "-----")))
    return text.str();
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds no ", label, " in PEM form"));
}

template <typename Object>
auto ParsePem(const std::string& text,
              Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
              void (*free)(Object*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(text.c_str(), -1), BIO_free);
  // Without a password, OpenSSL would ask the terminal for one.
  char password[] = "";
  return std::unique_ptr<Object, void (*)(Object*)>(
      read(source.get(), nullptr, nullptr, password), free);
}

bool IsKeyOf(const std::string& key_text, const std::string& certificate_text) {
  const auto key = ParsePem(key_text, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  const auto certificate =
      ParsePem(certificate_text, PEM_read_bio_X509, X509_free);
  const bool matches =
      key != nullptr && certificate != nullptr &&
      X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  return matches;
}

}  // namespace

absl::StatusOr<grpc::SslCredentialsOptions> ReadTls(const TlsOptions& tls) {
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    return absl::InvalidArgumentError(
        "a client certificate needs both cert_file and key_file");
  }
  const auto authority = ReadPem(tls.ca_file, "CERTIFICATE");
  const auto key = ReadPem(tls.key_file, "PRIVATE KEY");
  const auto certificate = ReadPem(tls.cert_file, "CERTIFICATE");
  for (const auto* text : {&authority, &key, &certificate}) {
    if (!text->ok()) return text->status();
  }
  if (!key->empty() && !IsKeyOf(*key, *certificate)) {
    return absl::InvalidArgumentError(
        absl::StrCat(tls.key_file, " is not the key of ", tls.cert_file,
                     ", or is encrypted"));
  }
  return grpc::SslCredentialsOptions{.pem_root_certs = *authority,
                                     .pem_private_key = *key,
                                     .pem_cert_chain = *certificate};
}

// gRPC reports every failure to connect as UNAVAILABLE, so its words must tell.
absl::Status ExplainTlsFailure(absl::string_view message) {
  const auto says = [message](std::initializer_list<absl::string_view> signs) {
    return std::ranges::any_of(signs, [message](absl::string_view sign) {
      return absl::StrContains(message, sign);
    });
  };
  // A server that is merely down or dying cannot cause these.
  if (says({"certificate verify failed", "wrong version number", " alert ",
            "Peer name"})) {
    return absl::UnauthenticatedError(
        absl::StrCat("the TLS handshake failed: ", message));
  }
  if (says({"Socket closed", "Broken pipe", "Connection reset"}))
    return absl::UnavailableError(absl::StrCat(kHungUp, ": ", message));
  return absl::UnavailableError(message);
}

}  // namespace berth::client
