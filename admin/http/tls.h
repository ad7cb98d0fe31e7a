#ifndef BERTH_ADMIN_HTTP_TLS_H_
#define BERTH_ADMIN_HTTP_TLS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

// OpenSSL's SSL_CTX and SSL.
struct ssl_ctx_st;
struct ssl_st;

namespace berth {

// The certificates of one end, for TLS 1.2 and later. Null means no TLS.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Both are PEM files: the server's certificate followed by its chain, and its
// key, without a passphrase.
absl::StatusOr<TlsContext> LoadServerTls(const std::string& certificate,
                                         const std::string& key);

// Has a server take the certificates of clients that come from an authority in
// the PEM file `ca`, and refuse others. Clients may still show none.
absl::Status TrustClients(const TlsContext& server, const std::string& ca);
// Such as `CN=alice`. Empty unless it has shown a certificate that was
// verified.
std::string SubjectOfPeer(const ssl_st* session);

// Trusts the certificates in the PEM file `ca`; if that is empty, the system's.
absl::StatusOr<TlsContext> LoadClientTls(const std::string& ca);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_TLS_H_
