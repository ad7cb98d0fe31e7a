#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "admin/http/responses.h"
#include "admin/json/application_json.h"
#include "admin/routes/partition_reader.h"
#include "admin/routes/routes.h"
#include "core/text.h"

namespace berth {
namespace {

constexpr std::array<absl::string_view, 6> kLiveStates = {
    "new", "accepted", "running", "completing", "failing", "resuming"};

// The live applications of the route's queue, or of all if it names none.
absl::StatusOr<HttpResponse> ListLive(PartitionReader& reader,
                                      const Call& call) {
  const std::string status =
      absl::AsciiStrToLower(call.Parameter("status").value_or(""));
  if (!status.empty() && std::ranges::count(kLiveStates, status) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the status ", Quoted(status), " is not one of ",
                     absl::StrJoin(kLiveStates, ", ")));
  }
  JsonList list;
  absl::Status fault = reader.ReadEach<ApplicationView>(
      [&](Partition& partition) -> PartitionReader::Ids {
        if (!call.path.contains("queue")) return ApplicationIds(partition);
        const std::string& queue = call.path.at("queue");
        auto ids = ApplicationIds(partition, queue);
        if (!ids.has_value()) return reader.Lacks("queue", queue);
        return *std::move(ids);
      },
      ViewApplication,
      [&](const ApplicationView& application) {
        if (status.empty() ||
            absl::EqualsIgnoreCase(status, StateName(application.state))) {
          list.Add(ApplicationJson(application, reader.name(), absl::Now()));
        }
      });
  if (!fault.ok()) return fault;
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ListByState(PartitionReader& reader,
                                         const Call& call) {
  const std::string state = absl::AsciiStrToLower(call.path.at("state"));
  if (state == "active") return ListLive(reader, call);
  if (state != "rejected" && state != "completed") {
    return absl::InvalidArgumentError(absl::StrCat(
        "the state ", Quoted(state), " is not active, rejected or completed"));
  }
  std::vector<std::shared_ptr<const ApplicationView>> ended;
  absl::Status fault = reader.Read(
      [&](Partition& partition) { ended = ViewEndedApplications(partition); });
  if (!fault.ok()) return fault;
  JsonList list;
  for (const auto& application : ended) {
    const bool rejected = application->state == ApplicationState::kRejected;
    if (rejected == (state == "rejected")) {
      list.Add(ApplicationJson(*application, reader.name(), absl::Now()));
    }
  }
  return JsonResponse(std::move(list));
}

absl::StatusOr<HttpResponse> ListOfQueue(PartitionReader& reader,
                                         const Call& call) {
  absl::Status fault = CheckQueuePath(call.path.at("queue"));
  if (!fault.ok()) return fault;
  if (const auto state = call.path.find("state");
      state != call.path.end() &&
      !absl::EqualsIgnoreCase(state->second, "active")) {
    return absl::InvalidArgumentError(
        absl::StrCat("a queue lists only its active applications, not ",
                     Quoted(state->second)));
  }
  return ListLive(reader, call);
}

absl::StatusOr<HttpResponse> ShowApplication(PartitionReader& reader,
                                             const Call& call) {
  const std::string& id = call.path.at("application");
  const auto queue = call.path.find("queue");
  const bool in_queue = queue != call.path.end();
  absl::Status fault =
      in_queue ? CheckQueuePath(queue->second) : absl::OkStatus();
  if (!fault.ok()) return fault;

  std::optional<ApplicationView> application;
  fault = reader.Read([&](Partition& partition) {
    application = ViewApplication(partition, id);
  });
  if (!fault.ok()) return fault;
  if (!application.has_value()) return reader.Lacks("live application", id);
  if (in_queue && !absl::EqualsIgnoreCase(queue->second, application->queue)) {
    return absl::NotFoundError(
        absl::StrCat("application ", Quoted(id), " is in ", application->queue,
                     ", not in ", Quoted(queue->second)));
  }
  return JsonResponse(
      ApplicationJson(*application, reader.name(), absl::Now()));
}

}  // namespace

void AddApplicationRoutes(Router& router, ClusterAdmin& cluster) {
  const auto add = [&](absl::string_view path, PartitionHandler handler) {
    AddPartitionRoute(router, cluster, path, handler);
  };
  add("applications/{state}", ListByState);
  add("application/{application}", ShowApplication);
  add("queue/{queue}/applications", ListOfQueue);
  add("queue/{queue}/applications/{state}", ListOfQueue);
  add("queue/{queue}/application/{application}", ShowApplication);
}

}  // namespace berth
