#ifndef BERTH_ADMIN_HTTP_ROUTER_H_
#define BERTH_ADMIN_HTTP_ROUTER_H_

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "admin/http/access.h"
#include "admin/http/message.h"
#include "admin/http/target.h"

namespace berth {

// A request that has found its route.
struct Call {
  const HttpRequest& request;
  // What each `{name}` of the route's path matched, decoded.
  absl::btree_map<std::string, std::string> path;
  // Without `reason`, if the route changes things.
  Query query;
  // Of such a route: the Caller's name, and why it makes the change.
  std::string caller;
  std::string reason;

  std::optional<std::string> Parameter(absl::string_view name) const;
};

struct Route {
  using Access = RouteAccess;

  std::string method = "GET";
  // Such as `/ws/v1/partition/{partition}/queues`.
  std::string path;
  // May block, and runs on several threads at once. An error becomes an
  // ErrorResponse().
  std::function<absl::StatusOr<HttpResponse>(const Call&)> handler;
  Access access = Access::kRead;
  // Whether the handler answers for HttpRequest::body_fault, in place of a 413.
  bool handles_body_fault = false;
};

// One change that was made through the API.
struct AuditEntry {
  std::string caller;
  std::string peer;
  // Whether it is a call of a workload, as opposed to an administrator's.
  bool workload = false;
  std::string change;
  std::string reason;
};

// Sends each request to its route, and does what all routes have in common:
// access, errors, the audit trail, CORS and compression. Thread-safe once the
// routes are added.
class Router {
 public:
  // Is told of each change before its response goes out. It may block.
  using Auditor = std::function<void(AuditEntry)>;

  explicit Router(AccessPolicy policy, Auditor auditor = nullptr)
      : policy_(std::move(policy)), auditor_(std::move(auditor)) {}

  void Add(Route route);
  HttpResponse Handle(const HttpRequest& request) const;

 private:
  struct Entry {
    Route route;
    std::vector<std::string> segments;
  };

  HttpResponse Run(const Entry& entry, const HttpRequest& request,
                   const Target& target) const;

  AccessPolicy policy_;
  Auditor auditor_;
  std::vector<Entry> entries_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_ROUTER_H_
