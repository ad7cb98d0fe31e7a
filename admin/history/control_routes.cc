#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "admin/history/admin_tokens.h"
#include "admin/history/control_actions.h"
#include "admin/history/history_routes.h"
#include "admin/history/history_service.h"
#include "admin/monitoring/exposition.h"
#include "admin/quota/body.h"
#include "admin/quota/workload_route.h"
#include "admin/routes/parameters.h"
#include "store/data_directory.h"

namespace berth {
namespace {

// It refuses unknown parameters: a misspelt `partition` must not reach another
// cluster.
absl::StatusOr<Control> ReadControl(const ControlAction& action,
                                    const Call& call) {
  const char* value_name = action.kind == ControlKind::kPriority ? "value"
                           : action.kind == ControlKind::kMove   ? "queue"
                                                                 : "partition";
  if (absl::Status fault = CheckParameters(call, {"partition", value_name});
      !fault.ok())
    return fault;
  if (!call.request.body.empty())
    return absl::InvalidArgumentError(
        "this route takes parameters, and no body");
  const std::string value = call.Parameter(value_name).value_or("");
  Control control{{call.Parameter("partition").value_or(""), action.kind,
                   call.path.at("name")}};
  if (action.lifts || (action.kind == ControlKind::kPriority && value == "own"))
    return control;
  ControlTerms& terms =
      control.terms.emplace(ControlTerms{.by = call.caller,
                                         .reason = call.reason,
                                         .time = ToWallTime(SteadyNow())});
  if (action.kind == ControlKind::kPriority &&
      !absl::SimpleAtoi(value, &terms.priority))
    return BadParameter(value_name, value,
                        "a whole number of 32 bits, or own for the priorities "
                        "that the shim has given");
  if (action.kind != ControlKind::kMove) return control;
  if (value.empty())
    return BadParameter(value_name, value, "the path of a leaf queue");
  terms.queue = value;
  return control;
}

std::string DescribeChange(const ControlAction& action,
                           const Control& control) {
  const std::string object =
      absl::StrCat(NounOf(action.kind), " ", Quoted(control.key.name), " of ",
                   Printable(control.key.partition));
  if (action.kind == ControlKind::kMove)
    return absl::StrCat("move ", object, " to ", control.terms->queue);
  if (action.kind != ControlKind::kPriority)
    return absl::StrCat(action.verb, " ", object);
  return absl::StrCat("set the priority of ", object, " to ",
                      control.terms.has_value()
                          ? absl::StrCat(control.terms->priority)
                          : "its own");
}

HttpResponse ChangeResponse(JsonObject json, std::string change) {
  json.Always("changed", !change.empty());
  json.Set("change", change);
  HttpResponse response = JsonResponse(json);
  response.change = std::move(change);
  return response;
}

absl::StatusOr<HttpResponse> Act(HistoryService& history,
                                 const ControlAction& action,
                                 const Call& call) {
  const absl::StatusOr<Control> wanted = ReadControl(action, call);
  if (!wanted.ok()) return wanted.status();
  const absl::StatusOr<std::optional<Control>> done =
      history.SetControl(*wanted);
  if (!done.ok()) return done.status();
  return ChangeResponse(
      {}, done->has_value() ? DescribeChange(action, **done) : "");
}

Controls ReadControls(ClusterAdmin& cluster) {
  Controls controls;
  cluster.Inspect(
      [&](ClusterContext& context) { controls = context.controls(); });
  return controls;
}

HttpResponse ListControls(ClusterAdmin& cluster) {
  JsonList list;
  for (const auto& [key, terms] : ReadControls(cluster)) {
    JsonObject json;
    json.Always("partition", key.partition);
    json.Always("control", VerbOf(key.kind));
    json.Always("name", key.name);
    if (key.kind == ControlKind::kPriority)
      json.Always("priority", terms.priority);
    json.Set("queue", terms.queue);
    json.Always("caller", terms.by);
    json.Set("reason", terms.reason);
    json.Always("time", absl::ToUnixNanos(terms.time));
    list.Add(json);
  }
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ChangeToken(AdminTokens& tokens,
                                         const Call& call) {
  // Otherwise one administrator could act in another's name.
  if (call.caller != kAdminTokenFile)
    return ErrorResponse(403,
                         "only admin.token itself adds and removes tokens");
  const std::string& name = call.path.at("name");
  if (call.request.method == "DELETE") {
    if (absl::Status fault = tokens.Remove(name); !fault.ok()) return fault;
    return ChangeResponse({}, "remove the token " + Quoted(name));
  }
  const absl::StatusOr<std::string> token = tokens.Add(name);
  if (!token.ok()) return token.status();
  JsonObject json;
  json.Always("token", *token);
  return ChangeResponse(std::move(json), "add the token " + Quoted(name));
}

HttpResponse ListTokens(const AdminTokens& tokens) {
  JsonList list;
  for (const auto& [name, made] : tokens.List()) {
    JsonObject json;
    json.Always("name", name);
    json.Always("time", absl::ToUnixNanos(made));
    list.Add(json);
  }
  return JsonResponse(std::move(list));
}

}  // namespace

void AddControlRoutes(Router& router, HistoryService& history,
                      ClusterAdmin& cluster) {
  for (const ControlAction& action : kControlActions) {
    router.Add({.method = "POST",
                .path = absl::StrCat("/berth/v1/", NounOf(action.kind),
                                     "s/{name}/", action.verb),
                .handler = std::bind_front(Act, std::ref(history), action),
                .access = RouteAccess::kAdmin});
  }
  router.Add({.path = "/berth/v1/controls",
              .handler = [&cluster](const Call& /*call*/) {
                return ListControls(cluster);
              }});
}

void AddTokenRoutes(Router& router, AdminTokens& tokens) {
  for (const char* method : {"POST", "DELETE"})
    router.Add({.method = method,
                .path = "/berth/v1/tokens/{name}",
                .handler = std::bind_front(ChangeToken, std::ref(tokens)),
                .access = RouteAccess::kAdmin});
  router.Add(
      {.path = "/berth/v1/tokens",
       .handler =
           [&tokens](const Call& /*call*/) { return ListTokens(tokens); },
       .access = RouteAccess::kAdmin});
}

void AddHistoryMetrics(const HistoryService& history, ClusterAdmin& cluster,
                       Exposition& out) {
  out.Counter({"berth_history_write_failures_total",
               "Writes of the history and the audit trail that failed, and "
               "will be repeated."},
              {}, history.failed_writes());
  out.Counter({"berth_history_dropped_total",
               "Applications and calls of workloads that were left out, since "
               "too much waited for the disk."},
              {}, history.dropped());
  const MetricName controls{"berth_controls",
                            "Controls that administrators have in force."};
  for (const ControlAction& action : kControlActions)
    out.Gauge(controls, {{"control", VerbOf(action.kind)}}, int64_t{0});
  for (const auto& [key, terms] : ReadControls(cluster))
    out.Gauge(controls, {{"control", VerbOf(key.kind)}}, int64_t{1});
}

}  // namespace berth
