#include "admin/http/router.h"

#include <algorithm>
#include <memory>

#include "absl/container/btree_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "admin/http/gzip.h"
#include "admin/http/responses.h"
#include "core/limits.h"
#include "core/text.h"

namespace berth {
namespace {

bool IsVariable(absl::string_view segment) {
  return absl::StartsWith(segment, "{");
}

bool Matches(const std::string& pattern, const std::string& segment) {
  return IsVariable(pattern) || pattern == segment;
}

// Has `finish` work on the response: now, or when it is made.
HttpResponse Then(HttpResponse response,
                  const std::function<void(HttpResponse&)>& finish) {
  if (!response.later) {
    finish(response);
    return response;
  }
  return {.later = [finish, start = std::move(response.later)](
                       const HttpResume& resume) {
    start([finish, resume](std::function<HttpResponse()> make) {
      resume([finish, make = std::move(make)] { return Then(make(), finish); });
    });
  }};
}

// For a path that has routes, but none for the request's method.
HttpResponse ListMethods(const HttpRequest& request, const std::string& list) {
  HttpResponse response = {.status = 204};
  if (request.method != "OPTIONS") {
    response =
        ErrorResponse(405, absl::StrCat("this route takes ", list, ", not ",
                                        Quoted(request.method)));
  }
  response.headers.emplace_back("Allow", list);
  return response;
}

}  // namespace

std::optional<std::string> Call::Parameter(absl::string_view name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  return found->second;
}

void Router::Add(Route route) {
  std::vector<std::string> segments =
      absl::StrSplit(route.path, '/', absl::SkipEmpty());
  entries_.push_back({std::move(route), std::move(segments)});
}

HttpResponse Router::Handle(const HttpRequest& request) const {
  const absl::StatusOr<Target> target = ParseTarget(request.target);
  const std::string authority = target.ok() ? target->authority : "";
  for (const absl::string_view host :
       {FindHeader(request.headers, "Host"), absl::string_view(authority)}) {
    if (auto refusal = RefuseHost(policy_, host)) return *std::move(refusal);
  }

  // The server leaves out the body.
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const Entry* chosen = nullptr;
  absl::btree_set<std::string> methods;
  for (const Entry& entry : entries_) {
    if (target.ok() &&
        std::ranges::equal(entry.segments, target->segments, Matches)) {
      methods.insert(entry.route.method);
      if (entry.route.method == method) chosen = &entry;
    }
  }
  const bool known_path = !methods.empty();
  if (methods.contains("GET")) methods.insert("HEAD");
  methods.insert("OPTIONS");
  const std::string list = absl::StrJoin(methods, ", ");

  HttpResponse response;
  if (!target.ok()) {
    response = ErrorResponse(target.status());
  } else if (!known_path) {
    response = ErrorResponse(
        404, absl::StrCat("there is no route ", Quoted(request.target)));
  } else if (chosen == nullptr) {
    response = ListMethods(request, list);
  } else {
    response = Run(*chosen, request, *target);
  }
  return Then(
      std::move(response),
      [this, list,
       head = HttpRequest{.method = request.method,
                          .headers = request.headers}](HttpResponse& made) {
        AllowOrigin(policy_, head, list, made);
        CompressIfAccepted(head, made);
      });
}

HttpResponse Router::Run(const Entry& entry, const HttpRequest& request,
                         const Target& target) const {
  const Route& route = entry.route;
  if (auto refusal = RefuseToken(policy_, route.access, request)) {
    return *std::move(refusal);
  }
  if (!request.body_fault.ok() && !route.handles_body_fault) {
    return ErrorResponse(413, request.body_fault.message());
  }
  Call call = {.request = request, .query = target.query};
  for (size_t i = 0; i < entry.segments.size(); ++i) {
    const std::string& pattern = entry.segments[i];
    if (IsVariable(pattern)) {
      call.path[pattern.substr(1, pattern.size() - 2)] = target.segments[i];
    }
  }
  const bool changes =
      route.method != "GET" && (route.access == RouteAccess::kAdmin ||
                                route.access == RouteAccess::kWorkload);
  if (changes) {
    call.caller = Identify(policy_, request).name;
    call.reason = call.Parameter("reason").value_or("");
    call.query.erase("reason");
    if (call.reason.size() > limits::kAuditTextBytes)
      return ErrorResponse(400,
                           absl::StrCat("the reason is past the limit of ",
                                        limits::kAuditTextBytes, " bytes"));
  }
  absl::StatusOr<HttpResponse> response = route.handler(call);
  if (!response.ok()) return ErrorResponse(response.status());
  if (!changes || !auditor_) return *std::move(response);
  const AuditEntry pending{
      .caller = call.caller,
      .peer = request.peer,
      .workload = route.access == RouteAccess::kWorkload,
      .change =
          absl::StrCat(route.method, " /", absl::StrJoin(target.segments, "/"),
                       FormatQuery(call.query)),
      .reason = call.reason};
  return Then(*std::move(response), [this, pending](HttpResponse& made) {
    AuditEntry done = pending;
    done.change = made.change.value_or(done.change);
    if (made.status == 200 && !done.change.empty()) auditor_(std::move(done));
  });
}

}  // namespace berth
