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
#include "admin/http/responses.h"
#include "admin/json/cluster_json.h"
#include "admin/routes/forecasts.h"
#include "admin/routes/listings.h"
#include "admin/routes/parameters.h"
#include "admin/routes/routes.h"
#include "core/text.h"
#include "rmproxy/clock.h"
#include "scheduler/views/views.h"

namespace berth {
namespace {

constexpr std::array<absl::string_view, 6> kLiveStates = {
    "new", "accepted", "running", "completing", "failing", "resuming"};

// An empty one, unless the call has the parameter `forecast`.
absl::StatusOr<std::shared_ptr<const Forecast>> ForecastFor(
    Forecasts& forecasts, PartitionReader& reader, const Call& call) {
  const absl::StatusOr<bool> wanted = ParseFlagParameter(
      "forecast", call.Parameter("forecast").value_or("false"));
  if (!wanted.ok()) return wanted.status();
  return *wanted ? forecasts.Get(reader) : std::make_shared<const Forecast>();
}

// A forecast may be older than the view.
JsonObject WithForecast(JsonObject json, const ApplicationView& application,
                        const Forecast& forecast) {
  if (!application.pending.empty())
    SetForecast(json, forecast.Of(application.id), SteadyNow());
  return json;
}

// The live applications of the route's queue, or of all if it names none.
absl::StatusOr<HttpResponse> ListLive(Forecasts& forecasts,
                                      PartitionReader& reader,
                                      const Call& call) {
  const std::string status =
      absl::AsciiStrToLower(call.Parameter("status").value_or(""));
  if (!status.empty() && std::ranges::count(kLiveStates, status) == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the status ", Quoted(status), " is not one of ",
                     absl::StrJoin(kLiveStates, ", ")));
  }
  const absl::StatusOr<ListOptions> options = ReadListOptions(call);
  if (!options.ok()) return options.status();
  LiveFilter filter = {.status = status};
  if (call.path.contains("queue")) filter.queue = call.path.at("queue");
  const auto forecast = ForecastFor(forecasts, reader, call);
  if (!forecast.ok()) return forecast.status();
  JsonList list;
  const absl::StatusOr<size_t> total =
      ListLiveApplications(reader, filter, *options, **forecast, list);
  return PageResponse(std::move(list), total);
}

absl::StatusOr<HttpResponse> ListByState(Forecasts& forecasts,
                                         PartitionReader& reader,
                                         const Call& call) {
  const std::string state = absl::AsciiStrToLower(call.path.at("state"));
  if (state == "active") return ListLive(forecasts, reader, call);
  if (state != "rejected" && state != "completed") {
    return absl::InvalidArgumentError(absl::StrCat(
        "the state ", Quoted(state), " is not active, rejected or completed"));
  }
  const absl::StatusOr<ListOptions> options = ReadListOptions(call);
  if (!options.ok()) return options.status();
  JsonList list;
  const absl::StatusOr<size_t> total = ListEndedApplications(
      reader,
      state == "rejected" ? EndedKind::kRejected : EndedKind::kCompleted,
      *options, list);
  return PageResponse(std::move(list), total);
}

absl::StatusOr<HttpResponse> ListOfQueue(Forecasts& forecasts,
                                         PartitionReader& reader,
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
  return ListLive(forecasts, reader, call);
}

absl::StatusOr<HttpResponse> ShowApplication(Forecasts& forecasts,
                                             PartitionReader& reader,
                                             const Call& call) {
  const std::string& id = call.path.at("application");
  const auto queue = call.path.find("queue");
  const bool in_queue = queue != call.path.end();
  absl::Status fault =
      in_queue ? CheckQueuePath(queue->second) : absl::OkStatus();
  if (!fault.ok()) return fault;

  std::optional<ApplicationView> application;
  fault = reader.Read([&](const Partition& partition) {
    application = ViewApplication(partition, id);
  });
  if (!fault.ok()) return fault;
  if (!application.has_value()) return reader.Lacks("live application", id);
  if (in_queue && !absl::EqualsIgnoreCase(queue->second, application->queue)) {
    return absl::NotFoundError(
        absl::StrCat("application ", Quoted(id), " is in ", application->queue,
                     ", not in ", Quoted(queue->second)));
  }
  const auto forecast = ForecastFor(forecasts, reader, call);
  if (!forecast.ok()) return forecast.status();
  return JsonResponse(
      WithForecast(ApplicationJson(*application, reader.name(), SteadyNow()),
                   *application, **forecast));
}

}  // namespace

absl::StatusOr<size_t> ListLiveApplications(PartitionReader& reader,
                                            const LiveFilter& filter,
                                            const ListOptions& options,
                                            const Forecast& forecast,
                                            JsonList& list) {
  size_t total = 0;
  const auto choose = [&](const Partition& partition) -> PartitionReader::Ids {
    auto ids = filter.queue.has_value()
                   ? ApplicationIds(partition, *filter.queue)
                   : ApplicationIds(partition);
    if (!ids.has_value()) return reader.Lacks("queue", *filter.queue);
    if (!filter.status.empty()) {
      std::erase_if(*ids, [&](const std::string& id) {
        return !absl::EqualsIgnoreCase(filter.status,
                                       StateName(*ViewStateOf(partition, id)));
      });
    }
    total = options.Cut(*ids);
    return *std::move(ids);
  };
  // The state may have changed since the choice.
  const auto add = [&](const auto& view, const ApplicationView& application) {
    if (filter.status.empty() ||
        absl::EqualsIgnoreCase(filter.status, StateName(application.state))) {
      list.Add(WithForecast(ApplicationJson(view, reader.name(), SteadyNow()),
                            application, forecast));
    }
  };
  absl::Status fault;
  if (options.brief) {
    fault = reader.ReadEach<BriefApplicationView>(
        choose, ViewBriefApplication,
        [&](const BriefApplicationView& view) { add(view, view.application); });
  } else {
    fault = reader.ReadEach<ApplicationView>(
        choose, ViewApplication,
        [&](const ApplicationView& view) { add(view, view); });
  }
  if (!fault.ok()) return fault;
  return total;
}

absl::StatusOr<size_t> ListEndedApplications(PartitionReader& reader,
                                             EndedKind ending,
                                             const ListOptions& options,
                                             JsonList& list) {
  std::vector<std::shared_ptr<const ApplicationView>> ended;
  absl::Status fault = reader.Read([&](const Partition& partition) {
    ended = ViewEndedApplications(partition);
  });
  if (!fault.ok()) return fault;
  std::erase_if(ended, [&](const auto& application) {
    return (application->state == ApplicationState::kRejected) !=
           (ending == EndedKind::kRejected);
  });
  const size_t total = options.Cut(ended);
  const absl::Time now = SteadyNow();
  for (const auto& application : ended) {
    // An ended application has no work left to count.
    list.Add(
        options.brief
            ? ApplicationJson(BriefApplicationView{.application = *application},
                              reader.name(), now)
            : ApplicationJson(*application, reader.name(), now));
  }
  return total;
}

void AddApplicationRoutes(Router& router, ClusterAdmin& cluster,
                          const std::shared_ptr<Forecasts>& forecasts) {
  const auto add = [&](absl::string_view path, auto handler) {
    AddPartitionRoute(
        router, cluster, path,
        [forecasts, handler](PartitionReader& reader, const Call& call) {
          return handler(*forecasts, reader, call);
        });
  };
  add("applications/{state}", ListByState);
  add("application/{application}", ShowApplication);
  add("queue/{queue}/applications", ListOfQueue);
  add("queue/{queue}/applications/{state}", ListOfQueue);
  add("queue/{queue}/application/{application}", ShowApplication);
}

}  // namespace berth
