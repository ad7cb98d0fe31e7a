#ifndef BERTH_CLI_SERVE_ENCRYPTION_H_
#define BERTH_CLI_SERVE_ENCRYPTION_H_

#include <optional>

#include "absl/status/statusor.h"
#include "admin/http/tls.h"
#include "cli/serve/serve.h"
#include "rmproxy/grpc/grpc_server.h"

namespace berth {

// The TLS of each port that has any.
struct Encryption {
  TlsContext http;
  std::optional<GrpcTls> grpc;
};

// Loads the files that `options` names. Refuses a port that would be open to
// the network without TLS, unless its --insecure flag is given.
absl::StatusOr<Encryption> SetUpEncryption(const ServeOptions& options);

}  // namespace berth

#endif  // BERTH_CLI_SERVE_ENCRYPTION_H_
