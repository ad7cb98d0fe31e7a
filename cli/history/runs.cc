#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "admin/json/json.h"
#include "cli/history/history.h"
#include "cli/inspect/human.h"
#include "cli/inspect/tables.h"
#include "cli/output.h"
#include "core/text.h"

namespace berth {
namespace {

// The latest entries of a route that gives pages, oldest first.
absl::StatusOr<boost::json::value> FetchLatest(const HistoryOptions& options,
                                               const char* route, Query query) {
  constexpr int64_t kPage = 20'000;
  // One more, to tell whether any are left out.
  const int64_t wanted = options.count == 0
                             ? INT64_MAX
                             : std::min(options.count, INT64_MAX - 1) + 1;
  boost::json::array all;
  for (bool more = true; more && std::ssize(all) < wanted;) {
    const int64_t limit = std::min(wanted - std::ssize(all), kPage);
    query["limit"] = absl::StrCat(limit);
    if (!all.empty())
      query["before"] = absl::StrCat(JsonView(all.back())["id"].Number());
    absl::StatusOr<boost::json::value> page = options.Fetch(route, query);
    if (!page.ok()) return page;
    if (!page->is_array())
      return absl::UnknownError("the server's answer is not a list");
    more = std::ssize(page->get_array()) == limit;
    for (boost::json::value& entry : page->get_array())
      all.push_back(std::move(entry));
  }
  if (std::ssize(all) == wanted) {
    all.pop_back();
    PrintNote(
        absl::StrCat("showing the latest ", options.count, "; -n 0 shows all"));
  }
  std::ranges::reverse(all);
  return all;
}

// From one time to another, or to now if that is absent.
std::string Between(JsonView from, JsonView to) {
  if (!from.present()) return "-";
  return HumanDuration(
      (to.present() ? absl::FromUnixNanos(to.Number()) : absl::Now()) -
      absl::FromUnixNanos(from.Number()));
}

std::string UsedText(JsonView run) {
  return OrDash(absl::StrJoin(
      run["resource_seconds"].Members(), ",",
      [](std::string* out, const auto& used) {
        absl::StrAppend(out, used.first, "=",
                        HoursText(HoursOf(used.first, used.second.Real())));
      }));
}

Rows RunRows(const std::vector<JsonView>& runs) {
  Rows rows = {{"APPLICATION", "QUEUE", "USER", "STATE", "SUBMITTED", "WAITED",
                "RAN", "PREEMPTED", "HOURS USED"}};
  for (const JsonView run : runs) {
    rows.push_back(
        {run["applicationID"].Text(), OrDash(run["queueName"].Text()),
         OrDash(run["user"].Text()), run["state"].Text(),
         HumanTime(run["submitted"]),
         Between(run["submitted"],
                 run[run["started"].present() ? "started" : "ended"]),
         Between(run["started"], run["ended"]),
         absl::StrCat(run["preemptionCount"].Number()), UsedText(run)});
  }
  return rows;
}

std::string PreemptionText(JsonView victim) {
  const std::string whom =
      victim["forApplication"].present()
          ? absl::StrCat("for ", victim["forKey"].Text(), " of ",
                         victim["forApplication"].Text(), " in ",
                         victim["forQueue"].Text())
          : absl::StrCat("for ", victim["forQueue"].Text());
  return absl::StrCat(victim["allocationKey"].Text(), " (",
                      HumanResource(victim["resource"]), ") on ",
                      victim["nodeId"].Text(), " is preempted ", whom, ", by ",
                      victim["cause"].Text());
}

// What happened to one run, in order.
std::string TimelineOf(JsonView run) {
  std::vector<std::pair<JsonView, std::string>> moments = {
      {run["submitted"], "submitted to " + run["partition"].Text()}};
  for (const JsonView state : run["stateLog"].List())
    moments.emplace_back(state["time"], state["applicationState"].Text());
  for (const JsonView victim : run["preemptions"].List())
    moments.emplace_back(victim["time"], PreemptionText(victim));
  if (run["ended"].present())
    moments.emplace_back(run["ended"],
                         absl::StrCat("ends as ", run["state"].Text(),
                                      run["reason"].present() ? ": " : "",
                                      run["reason"].Text()));
  std::ranges::stable_sort(
      moments, {}, [](const auto& moment) { return moment.first.Number(); });
  Rows rows;
  for (const auto& [time, what] : moments)
    rows.push_back({HumanTime(time), what});
  std::string text = "\n" + FormatColumns(std::move(rows));
  if (run["placements"].Number() > 0) {
    absl::StrAppend(
        &text, Counted(run["placements"].Number(), "ask"), " placed, after ",
        HumanDuration(absl::Seconds(run["meanWaitSeconds"].Real())),
        " on average and ",
        HumanDuration(absl::Seconds(run["longestWaitSeconds"].Real())),
        " at most; peak ", Printable(HumanResource(run["peak"])), "\n");
  }
  return text;
}

}  // namespace

absl::Status ListHistory(const HistoryOptions& options) {
  if (options.trace) return PrintTrace(options);
  absl::StatusOr<boost::json::value> answer =
      FetchLatest(options, "history", {});
  if (!answer.ok()) return answer.status();
  // Their ids are in the order in which they were first written.
  std::ranges::stable_sort(answer->get_array(), {},
                           [](const boost::json::value& run) {
                             return JsonView(run)["submitted"].Number();
                           });
  if (options.output == "json") return PrintResult(JsonText(*answer) + "\n");
  const std::vector<JsonView> runs = JsonView(*answer).List();
  std::string text = WithBoldHeadings(RunRows(runs));
  for (const JsonView run : runs) {
    if (!options.application.empty()) text += TimelineOf(run);
  }
  return PrintResult(text);
}

absl::Status ListAuditTrail(const HistoryOptions& options) {
  const absl::StatusOr<boost::json::value> answer =
      FetchLatest(options, "audit",
                  {{"caller", options.by},
                   {"workloads", options.administrators ? "false" : ""}});
  if (!answer.ok()) return answer.status();
  if (options.output == "json") return PrintResult(JsonText(*answer) + "\n");
  Rows rows = {{"TIME", "BY", "FROM", "CHANGE", "REASON"}};
  for (const JsonView entry : JsonView(*answer).List())
    rows.push_back({HumanTime(entry["time"]), entry["caller"].Text(),
                    OrDash(entry["peer"].Text()), entry["change"].Text(),
                    OrDash(entry["reason"].Text())});
  return PrintResult(WithBoldHeadings(std::move(rows)));
}

}  // namespace berth
