#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "admin/quota/body.h"
#include "admin/quota/quota_routes.h"
#include "admin/quota/workload_route.h"
#include "core/config/duration.h"
#include "core/text.h"
#include "quota/jobs/job_admission.h"
#include "quota/kube_quantity.h"

namespace berth {
namespace {

constexpr absl::Duration kLongestWait = absl::Seconds(60);
constexpr char kSecondsBetweenPolls[] = "5";

Quantities AsQuantities(const NamedResource& amounts) {
  Quantities quantities;
  for (const auto& [resource, amount] : amounts)
    quantities[resource] = FormatKubeAmount(resource, amount);
  return quantities;
}

JsonObject QuotaJson(const QuotaRecord& quota) {
  JsonObject json;
  json.Always("namespace", quota.name_space);
  json.Always("name", quota.name);
  json.Always("hard", AsQuantities(quota.hard));
  json.Always("used", AsQuantities(quota.used));
  return json;
}

JsonObject LackJson(const JobDemand& demand) {
  const JobLimit& limit = demand.limit;
  JsonObject json;
  json.Always("limit",
              limit.kind == JobLimit::Kind::kQuota ? "quota" : "queue");
  json.Always("name", limit.name);
  json.Always("resource", limit.resource);
  json.Always("requested", FormatKubeAmount(limit.resource, demand.requested));
  json.Always("available", FormatKubeAmount(limit.resource, demand.available));
  json.Always("max", FormatKubeAmount(limit.resource, demand.max));
  json.Set("overdrawn", demand.overdrawn);
  return json;
}

// The first obstacle, in a line.
std::string ReasonOf(const JobObstacles& obstacles) {
  if (!obstacles.queue.ok()) return std::string(obstacles.queue.message());
  if (!obstacles.held_back_by.empty()) {
    return absl::StrCat("held back by the starving job ",
                        obstacles.held_back_by);
  }
  if (obstacles.lacking.empty()) return "";
  const JobDemand& demand = obstacles.lacking.front();
  const JobLimit& limit = demand.limit;
  const std::string owner = absl::StrCat(
      limit.kind == JobLimit::Kind::kQuota ? "quota " : "queue ", limit.name);
  const auto text = [&](int64_t amount) {
    return FormatKubeAmount(limit.resource, amount);
  };
  if (demand.overdrawn)
    return absl::StrCat(owner, " is used beyond its ", text(demand.max), " ",
                        limit.resource);
  return absl::StrCat(
      "needs ", text(demand.requested), " ", limit.resource, "; ", owner,
      demand.requested > demand.max
          ? absl::StrCat(" allows only ", text(demand.max))
          : absl::StrCat(" has ", text(demand.available), " left"));
}

JsonObject JobJson(const JobView& view) {
  const JobRecord& job = view.job;
  JsonObject json;
  json.Always("id", job.id);
  json.Always("state", JobStateName(job.state));
  json.Always("namespace", job.spec.name_space);
  json.Always("tenant", job.spec.tenant);
  json.Always("priority", job.spec.priority);
  json.Always("partition", job.spec.partition);
  json.Set("queue", job.spec.queue);
  json.Set("applicationId", job.spec.application);
  Quantities request;
  Quantities limits;
  for (const auto& [name, amount] : job.spec.request) {
    absl::string_view resource = name;
    if (name == kPods) {
      json.Always("pods", amount);
    } else {
      Quantities& side =
          absl::ConsumePrefix(&resource, kLimitsPrefix) ? limits : request;
      side[resource] = FormatKubeAmount(name, amount);
    }
  }
  json.Always("request", request);
  json.Set("limits", limits);
  json.Always("arrived", job.arrived);
  json.Set("admitted", job.admitted);
  json.Set("chargedUntil", job.charged_until);
  json.Set("finished", job.finished);
  json.Set("reason", ReasonOf(view.obstacles));
  std::vector<JsonObject> lacking;
  lacking.reserve(view.obstacles.lacking.size());
  for (const JobDemand& demand : view.obstacles.lacking)
    lacking.push_back(LackJson(demand));
  json.Set("lacking", std::move(lacking));
  json.Set("heldBackBy", view.obstacles.held_back_by);
  return json;
}

HttpResponse RenderOne(const AdmissionView& view) {
  return JsonResponse(view.jobs.empty() ? QuotaJson(view.quotas.at(0))
                                        : JobJson(view.jobs.front()));
}

HttpResponse RenderAll(const AdmissionView& view) {
  JsonList list;
  for (const JobView& job : view.jobs) list.Add(JobJson(job));
  for (const QuotaRecord& quota : view.quotas) list.Add(QuotaJson(quota));
  return JsonResponse(std::move(list));
}

std::function<HttpResponse(const AdmissionView&)> RenderDeleted(
    const std::string& name) {
  return
      [name](const AdmissionView& /*view*/) { return DeletedResponse(name); };
}

JobBook::QuotaKey QuotaKeyOf(const Call& call) {
  return {call.path.at("namespace"), call.path.at("name")};
}

absl::StatusOr<HttpResponse> PutQuota(JobAdmission& admission,
                                      const Call& call) {
  const absl::StatusOr<boost::json::value> json = ParseJson(call.request.body);
  if (!json.ok()) return json.status();
  absl::Status fault;
  const BodyObject body(*json, "the body", {"hard", "used"}, fault);
  const absl::StatusOr<NamedResource> hard =
      ParseAmounts(body.QuantitiesIn("hard"));
  const absl::StatusOr<NamedResource> used =
      ParseAmounts(body.QuantitiesIn("used"));
  fault.Update(hard.status());
  fault.Update(used.status());
  if (!fault.ok()) return fault;
  const QuotaRecord quota = {call.path.at("namespace"), call.path.at("name"),
                             *hard, *used};
  return WhenDone<AdmissionView>(
      [&](auto done) { admission.PutQuota(quota, std::move(done)); },
      RenderOne);
}

absl::StatusOr<JobSpec> ReadJobSpec(const std::string& text) {
  const absl::StatusOr<boost::json::value> json = ParseJson(text);
  if (!json.ok()) return json.status();
  absl::Status fault;
  const BodyObject body(*json, "the body",
                        {"namespace", "groups", "tenant", "priority",
                         "partition", "queue", "applicationId"},
                        fault);
  const int64_t priority = body.Integer("priority").value_or(0);
  if (!std::in_range<int32_t>(priority))
    return absl::InvalidArgumentError("priority must fit in 32 bits");
  JobSpec spec{.name_space = body.Text("namespace"),
               .tenant = body.Text("tenant"),
               .priority = static_cast<int32_t>(priority),
               .partition = body.Text("partition"),
               .queue = body.Text("queue"),
               .application = body.Text("applicationId")};
  std::vector<PodGroup> groups;
  for (const boost::json::value* entry : body.List("groups")) {
    const BodyObject group(*entry, "each of groups",
                           {"name", "count", "spot", "requests", "limits"},
                           fault);
    if (!fault.ok()) break;
    groups.push_back({.count = group.Integer("count").value_or(1),
                      .spot = group.Integer("spot").value_or(0),
                      .requests = group.QuantitiesIn("requests"),
                      .limits = group.QuantitiesIn("limits")});
  }
  absl::StatusOr<NamedResource> request = SumRequests(groups);
  fault.Update(request.status());
  if (!fault.ok()) return fault;
  spec.request = *std::move(request);
  return spec;
}

absl::StatusOr<HttpResponse> PutJob(JobAdmission& admission, const Call& call) {
  const absl::StatusOr<JobSpec> spec = ReadJobSpec(call.request.body);
  if (!spec.ok()) return spec.status();
  return WhenDone<AdmissionView>(
      [&](auto done) {
        admission.PutJob(call.path.at("id"), *spec, std::move(done));
      },
      RenderOne);
}

absl::StatusOr<HttpResponse> GetJob(JobAdmission& admission, const Call& call) {
  if (absl::Status fault = CheckParameters(call, {"wait"}); !fault.ok())
    return fault;
  const std::string text = call.Parameter("wait").value_or("0");
  const std::optional<absl::Duration> wait = ParseGoDuration(text);
  if (!wait.has_value() || *wait < absl::ZeroDuration()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "wait must be a duration such as 30s, not ", Quoted(text)));
  }
  const absl::Duration longest =
      call.request.may_wait ? kLongestWait : absl::ZeroDuration();
  const bool must_poll = !call.request.may_wait && *wait > longest;
  return WhenDone<AdmissionView>(
      [&](auto done) {
        admission.GetJob(call.path.at("id"), std::min(*wait, longest),
                         std::move(done));
      },
      [must_poll](const AdmissionView& view) {
        HttpResponse response = RenderOne(view);
        if (must_poll && view.jobs.front().job.state == JobState::kQueued)
          response.headers.emplace_back("Retry-After", kSecondsBetweenPolls);
        return response;
      });
}

absl::StatusOr<HttpResponse> SetJobState(JobAdmission& admission,
                                         const Call& call) {
  const absl::StatusOr<boost::json::value> json = ParseJson(call.request.body);
  if (!json.ok()) return json.status();
  absl::Status fault;
  const std::string word =
      BodyObject(*json, "the body", {"state"}, fault).Text("state");
  if (!fault.ok()) return fault;
  // Admission refuses QUEUED, and names the states that it takes.
  const JobState state = ParseJobState(word).value_or(JobState::kQueued);
  return WhenDone<AdmissionView>(
      [&](auto done) {
        admission.SetJobState(call.path.at("id"), state, std::move(done));
      },
      RenderOne);
}

// In the form of an application's explanation.
HttpResponse RenderExplanation(const std::string& name,
                               const AdmissionView& view) {
  if (view.jobs.empty())
    return ErrorResponse(
        404, absl::StrCat("there is no live application ", Quoted(name),
                          ", and no such job waits in admission"));
  const auto& [job, obstacles] = view.jobs.front();
  const bool too_large = std::ranges::any_of(
      obstacles.lacking,
      [](const JobDemand& demand) { return demand.requested > demand.max; });
  JsonObject wait;
  wait.Always("code", "awaits_admission");
  wait.Always("message",
              absl::StrCat("job ", Quoted(job.id),
                           " waits to be admitted: ", ReasonOf(obstacles)));
  wait.Always(
      "remedy",
      !obstacles.queue.ok() ? "restore that queue, or submit the job to another"
      : too_large ? "waiting cannot help: ask for less, or raise that limit"
                  : "wait for other jobs to end, or raise that limit");
  wait.Always("since", job.arrived);
  JsonObject json;
  json.Always("applicationID", name);
  json.Always("partition", job.spec.partition);
  json.Set("queueName", job.spec.queue);
  json.Always("applicationState", "Queued");
  json.Always("waits", std::vector{wait});
  json.Always("job", JobJson(view.jobs.front()));
  return JsonResponse(json);
}

absl::StatusOr<HttpResponse> ListJobs(JobAdmission& admission,
                                      const Call& call) {
  if (absl::Status fault = CheckParameters(call, {"tenant"}); !fault.ok())
    return fault;
  std::optional<std::string> tenant = call.Parameter("tenant");
  if (tenant == "") tenant.reset();
  return WhenDone<AdmissionView>(
      [&](auto done) { admission.ListJobs(tenant, std::move(done)); },
      RenderAll);
}

}  // namespace

HttpResponse ExplainJob(JobAdmission& admission, const std::string& name) {
  return WhenDone<AdmissionView>(
      [&](auto done) { admission.FindQueuedJob(name, std::move(done)); },
      std::bind_front(RenderExplanation, name));
}

void AddJobRoutes(Router& router, JobAdmission& admission) {
  constexpr char kQuota[] = "/quotas/{namespace}/{name}";
  AddWorkloadRoute(router, "GET", "/quotas", [&](const Call& /*call*/) {
    return WhenDone<AdmissionView>(
        [&](auto done) { admission.ListQuotas(std::move(done)); }, RenderAll);
  });
  AddWorkloadRoute(router, "PUT", kQuota,
                   [&](const Call& call) { return PutQuota(admission, call); });
  AddWorkloadRoute(router, "GET", kQuota, [&](const Call& call) {
    return WhenDone<AdmissionView>(
        [&](auto done) {
          admission.GetQuota(QuotaKeyOf(call), std::move(done));
        },
        RenderOne);
  });
  AddWorkloadRoute(router, "DELETE", kQuota, [&](const Call& call) {
    return WhenDone<AdmissionView>(
        [&](auto done) {
          admission.DeleteQuota(QuotaKeyOf(call), std::move(done));
        },
        RenderDeleted(call.path.at("name")));
  });

  AddWorkloadRoute(router, "GET", "/jobs",
                   [&](const Call& call) { return ListJobs(admission, call); });
  AddWorkloadRoute(router, "PUT", "/jobs/{id}",
                   [&](const Call& call) { return PutJob(admission, call); });
  AddWorkloadRoute(router, "GET", "/jobs/{id}",
                   [&](const Call& call) { return GetJob(admission, call); });
  AddWorkloadRoute(router, "POST", "/jobs/{id}/state", [&](const Call& call) {
    return SetJobState(admission, call);
  });
  AddWorkloadRoute(router, "DELETE", "/jobs/{id}", [&](const Call& call) {
    const std::string& id = call.path.at("id");
    return WhenDone<AdmissionView>(
        [&](auto done) { admission.DeleteJob(id, std::move(done)); },
        RenderDeleted(id));
  });
}

}  // namespace berth
