#ifndef BERTH_SHIMS_SESSION_TLS_H_
#define BERTH_SHIMS_SESSION_TLS_H_

#include <grpcpp/security/credentials.h>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "shims/session_options.h"

namespace berth::client {

// Reads and checks the files of `tls`. The error names the one at fault.
absl::StatusOr<grpc::SslCredentialsOptions> ReadTls(const TlsOptions& tls);

// For gRPC's `message` about a failure to connect: UNAUTHENTICATED if trying
// again will not mend it, and otherwise UNAVAILABLE.
absl::Status ExplainTlsFailure(absl::string_view message);

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_TLS_H_
