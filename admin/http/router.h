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
  Query query;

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

// Sends each request to its route, and does what all routes have in common:
// access, errors, CORS and compression. Thread-safe once the routes are added.
class Router {
 public:
  explicit Router(AccessPolicy policy) : policy_(std::move(policy)) {}

  void Add(Route route);
  HttpResponse Handle(const HttpRequest& request) const;

 private:
  struct Entry {
    Route route;
    std::vector<std::string> segments;
  };

  // Adds the CORS headers and compresses, now or when the response is made.
  HttpResponse Finish(const HttpRequest& request, const std::string& methods,
                      HttpResponse response) const;
  HttpResponse Run(const Entry& entry, const HttpRequest& request,
                   const Target& target) const;

  AccessPolicy policy_;
  std::vector<Entry> entries_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_ROUTER_H_
