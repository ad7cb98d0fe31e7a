#ifndef BERTH_ADMIN_HTTP_ACCESS_H_
#define BERTH_ADMIN_HTTP_ACCESS_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "admin/http/message.h"

namespace berth {

enum class RouteAccess {
  // Tells nothing of the cluster, and so never needs a token.
  kPublic,
  // A read. It needs the admin token if reads are private.
  kRead,
  // A read that takes the client token too, if reads are private.
  kWorkloadRead,
  // Needs the admin token or the client token.
  kWorkload,
  kAdmin,
};

// Who may do what over HTTP.
struct AccessPolicy {
  // Opens the routes that change something. If empty, nothing does.
  std::string admin_token;
  // Opens only the routes for workloads.
  std::string client_token;
  // The name of a further administrator's token, or empty. It must not wait.
  // May be null.
  std::function<std::string(absl::string_view token)> name_of_token;
  bool private_reads = false;
  // The origins whose pages may read, such as `https://ui.example.com`.
  std::vector<std::string> cors_origins;
  // Whether `Host` must be a loopback name. A page can point a name of its own
  // at 127.0.0.1, and would then read the server as its own origin.
  bool loopback_only = true;
  // Further names that `Host` may then have, such as that of a proxy.
  std::vector<std::string> allowed_hosts;
};

// Who has made a request.
struct Caller {
  enum class Role { kNone, kWorkload, kAdmin };

  Role role = Role::kNone;
  // `admin.token`, `client.token`, the name of a token, or the subject of a
  // certificate.
  std::string name;
};

Caller Identify(const AccessPolicy& policy, const HttpRequest& request);

// Each returns the refusal, or nothing if the request may go on.
std::optional<HttpResponse> RefuseHost(const AccessPolicy& policy,
                                       absl::string_view host);
std::optional<HttpResponse> RefuseToken(const AccessPolicy& policy,
                                        RouteAccess access,
                                        const HttpRequest& request);

// Whether the request has any token or certificate.
bool HasToken(const AccessPolicy& policy, const HttpRequest& request);

// Adds the CORS headers, with `methods`, if the policy names the request's
// origin.
void AllowOrigin(const AccessPolicy& policy, const HttpRequest& request,
                 absl::string_view methods, HttpResponse& response);

// Whether `text` has the form of an `Origin` header, and so could match one.
absl::Status CheckOrigin(absl::string_view text);

// Likewise for a name in `Host`, without its port.
absl::Status CheckHostName(absl::string_view text);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_ACCESS_H_
