#ifndef BERTH_ADMIN_QUOTA_WORKLOAD_ROUTE_H_
#define BERTH_ADMIN_QUOTA_WORKLOAD_ROUTE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "admin/http/responses.h"
#include "admin/http/router.h"
#include "quota/watchdog.h"

// What the routes for workloads have in common.
namespace berth {

// `path` is under /berth/v1. The client token opens it.
inline void AddWorkloadRoute(
    Router& router, const std::string& method, const std::string& path,
    std::function<absl::StatusOr<HttpResponse>(const Call&)> handler) {
  router.Add({.method = method,
              .path = "/berth/v1" + path,
              .handler = std::move(handler),
              .access = method == "GET" ? RouteAccess::kWorkloadRead
                                        : RouteAccess::kWorkload});
}

// The answer to a DELETE that has succeeded.
inline HttpResponse DeletedResponse(const std::string& name) {
  JsonObject json;
  json.Always("deleted", name);
  return JsonResponse(json);
}

// Makes a call that waits for the store, and holds no thread meanwhile. `start`
// runs now, and `render` later, on one of the server's workers.
template <typename T>
HttpResponse WhenDone(const std::function<void(Done<T>)>& start,
                      std::function<HttpResponse(const T&)> render) {
  // The answer and the server's request for it come in either order.
  struct Meeting {
    std::mutex mutex;
    std::function<HttpResponse()> make;
    HttpResume resume;
  };
  const auto meeting = std::make_shared<Meeting>();
  start([meeting, render = std::move(render)](absl::StatusOr<T> result) {
    const std::lock_guard lock(meeting->mutex);
    meeting->make = [render, result = std::move(result)] {
      return result.ok() ? render(*result) : ErrorResponse(result.status());
    };
    if (meeting->resume) meeting->resume(std::move(meeting->make));
  });
  return {.later = [meeting](HttpResume resume) {
    const std::lock_guard lock(meeting->mutex);
    meeting->resume = std::move(resume);
    if (meeting->make) meeting->resume(std::move(meeting->make));
  }};
}

}  // namespace berth

#endif  // BERTH_ADMIN_QUOTA_WORKLOAD_ROUTE_H_
