#include "admin/history/history_routes.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "admin/history/history_service.h"
#include "admin/history/run_queries.h"
#include "admin/quota/body.h"
#include "admin/quota/workload_route.h"
#include "admin/routes/listings.h"
#include "admin/routes/parameters.h"
#include "core/config/duration.h"

namespace berth {
namespace {

constexpr int64_t kMostRows = 100'000;
constexpr size_t kMostSplits = 400;

// Reads the parameters of a call, and keeps the first fault.
class Parameters {
 public:
  Parameters(const Call& call, config::Words known)
      : call_(call), fault_(CheckParameters(call, known)) {}

  const absl::Status& fault() const { return fault_; }
  void Refuse(const char* name, absl::string_view wanted) {
    fault_.Update(BadParameter(name, Text(name), wanted));
  }

  std::string Text(const char* name) const {
    return call_.Parameter(name).value_or("");
  }

  int64_t Number(const char* name, int64_t otherwise, int64_t most) {
    int64_t number = otherwise;
    if (call_.query.contains(name) &&
        (!absl::SimpleAtoi(Text(name), &number) || number < 1 || number > most))
      Refuse(name, absl::StrCat("a whole number from 1 to ", most));
    return number;
  }

  absl::Time Time(const char* name, absl::string_view text) {
    const std::optional<absl::Time> time =
        ParseTimeOrAge(text, now_, absl::UTCTimeZone());
    if (!time.has_value())
      Refuse(name, "an age such as 7d, or a time such as 2027-01-31T03:00:00Z");
    return time.value_or(now_);
  }

  std::pair<absl::Time, absl::Time> Period() {
    const absl::Time since = call_.query.contains("since")
                                 ? Time("since", Text("since"))
                                 : absl::InfinitePast();
    const absl::Time until = call_.query.contains("until")
                                 ? Time("until", Text("until"))
                                 : absl::InfiniteFuture();
    if (until <= since) Refuse("until", "later than since");
    return {since, until};
  }

  RunFilter Filter() {
    const auto [since, until] = Period();
    return {since,
            until,
            Text("partition"),
            absl::AsciiStrToLower(Text("queue")),
            Text("user"),
            Text("application"),
            absl::StrSplit(absl::AsciiStrToLower(Text("q")), ' ',
                           absl::SkipWhitespace())};
  }

 private:
  const Call& call_;
  absl::Status fault_;
  const absl::Time now_ = ToWallTime(SteadyNow());
};

absl::StatusOr<HttpResponse> Answer(HistoryService& history,
                                    const Parameters& parameters,
                                    const HistoryService::Query& query) {
  if (!parameters.fault().ok()) return parameters.fault();
  return WhenDone<std::string>(
      [&](auto done) { history.Read(query, std::move(done)); },
      [](const std::string& json) { return JsonTextResponse(json); });
}

absl::StatusOr<HttpResponse> ShowRuns(HistoryService& history,
                                      ClusterAdmin& /*cluster*/,
                                      const Call& call) {
  Parameters parameters(call, {"since", "until", "partition", "queue", "user",
                               "application", "q", "before", "limit"});
  const RunFilter filter = parameters.Filter();
  const int64_t before = parameters.Number("before", INT64_MAX, INT64_MAX);
  const int64_t limit = parameters.Number("limit", 1000, kMostRows);
  return Answer(
      history, parameters,
      [=](SQLite::Database& sqlite, const std::vector<int64_t>& present) {
        return ListRuns(sqlite, filter, before, limit, present).Text();
      });
}

absl::StatusOr<HttpResponse> ShowReport(HistoryService& history,
                                        ClusterAdmin& /*cluster*/,
                                        const Call& call) {
  Parameters parameters(call, {"since", "until", "partition", "queue", "user",
                               "application", "by", "splitAt"});
  const RunFilter filter = parameters.Filter();
  const std::string by = call.Parameter("by").value_or("queue");
  if (by != "queue" && by != "user") parameters.Refuse("by", "queue or user");
  std::vector<absl::Time> splits;
  for (const std::string& text : std::vector<std::string>(
           absl::StrSplit(parameters.Text("splitAt"), ',', absl::SkipEmpty())))
    splits.push_back(parameters.Time("splitAt", text));
  if (splits.size() > kMostSplits || !std::ranges::is_sorted(splits))
    parameters.Refuse("splitAt", absl::StrCat("up to ", kMostSplits,
                                              " times, in rising order"));
  return Answer(
      history, parameters,
      [=](SQLite::Database& sqlite, const std::vector<int64_t>& /*present*/) {
        return SumUsage(sqlite, filter,
                        by == "user" ? Grouping::kUser : Grouping::kQueue,
                        splits)
            .Text();
      });
}

// A partition that goes meanwhile has none.
std::vector<RunUpdate> ReadRunningTasks(ClusterAdmin& cluster) {
  std::vector<RunUpdate> running;
  const absl::Time now = SteadyNow();
  for (const PartitionView& partition : ViewPartitions(cluster)) {
    PartitionReader(cluster, partition)
        .ReadEach<RunUpdate>(
            [](const Partition& whole) { return ApplicationIds(whole); },
            [now](const Partition& whole, absl::string_view id) {
              return ViewRunningTasks(whole, id, now);
            },
            [&](RunUpdate view) { running.push_back(std::move(view)); })
        .IgnoreError();
  }
  return running;
}

absl::StatusOr<HttpResponse> ShowTasks(HistoryService& history,
                                       ClusterAdmin& cluster,
                                       const Call& call) {
  Parameters parameters(
      call, {"since", "until", "partition", "queue", "user", "application"});
  const RunFilter filter = parameters.Filter();
  return Answer(history, parameters,
                [filter, &cluster](SQLite::Database& sqlite,
                                   const std::vector<int64_t>& /*present*/)
                    -> absl::StatusOr<std::string> {
                  // This fixes the moment that the query sees, so that no task
                  // is both running and ended.
                  Sql(sqlite, "SELECT count(*) FROM lives").Count();
                  absl::StatusOr<JsonList> list =
                      ListTasks(sqlite, filter, ReadRunningTasks(cluster));
                  if (!list.ok()) return list.status();
                  return std::move(*list).Text();
                });
}

absl::StatusOr<HttpResponse> ShowAudit(HistoryService& history,
                                       const Call& call) {
  Parameters parameters(
      call, {"since", "until", "caller", "workloads", "before", "limit"});
  const auto [since, until] = parameters.Period();
  const absl::StatusOr<bool> workloads =
      ParseFlagParameter("workloads", parameters.Text("workloads"));
  if (!workloads.ok()) return workloads.status();
  const AuditFilter filter{since, until, parameters.Text("caller"), *workloads};
  const int64_t before = parameters.Number("before", INT64_MAX, INT64_MAX);
  const int64_t limit = parameters.Number("limit", 1000, kMostRows);
  return Answer(
      history, parameters,
      [=](SQLite::Database& sqlite, const std::vector<int64_t>& /*present*/) {
        return ListAudit(sqlite, filter, before, limit).Text();
      });
}

}  // namespace

void AddHistoryRoutes(Router& router, HistoryService& history,
                      ClusterAdmin& cluster) {
  const auto add = [&](const char* path, auto* show) {
    router.Add({.path = path,
                .handler = [&history, &cluster, show](const Call& call)
                    -> absl::StatusOr<HttpResponse> {
                  // What it has would pass for all that has run.
                  if (!history.settings().enabled)
                    return absl::FailedPreconditionError(
                        "no history is kept, since history.enabled is false in "
                        "the server's settings");
                  return show(history, cluster, call);
                }});
  };
  add("/berth/v1/history", ShowRuns);
  add("/berth/v1/history/report", ShowReport);
  add("/berth/v1/history/tasks", ShowTasks);
  router.Add({.path = "/berth/v1/audit",
              .handler = std::bind_front(ShowAudit, std::ref(history))});
}

}  // namespace berth
