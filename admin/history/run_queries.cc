#include "admin/history/run_queries.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "admin/history/amounts.h"
#include "core/limits.h"

namespace berth {
namespace {

constexpr int64_t kMostListedPreemptions = 1000;

// What is not JSON reads as null.
boost::json::value ReadColumn(const std::string& text) {
  return ParseJson(text).value_or(nullptr);
}

void SetWallTime(JsonObject& json, const char* name,
                 std::optional<absl::Time> time) {
  if (time.has_value()) json.Always(name, absl::ToUnixNanos(*time));
}

// Returns the last, or New.
std::string SetStates(JsonObject& json, const std::string& text) {
  std::string last = StateName(ApplicationState::kNew);
  std::vector<JsonObject> log;
  const boost::json::value states = ReadColumn(text);
  for (const boost::json::value& entry :
       states.is_array() ? states.get_array() : boost::json::array()) {
    const boost::json::array* pair = entry.if_array();
    if (pair == nullptr || pair->size() != 2 || !pair->front().is_int64() ||
        !pair->back().is_string())
      continue;
    last = std::string(pair->back().get_string());
    SetWallTime(log.emplace_back(), "time",
                absl::FromUnixMillis(pair->front().get_int64()));
    log.back().Always("applicationState", last);
  }
  json.Set("stateLog", std::move(log));
  return last;
}

void SetPreemptions(JsonObject& json, Sql& rows) {
  std::vector<JsonObject> list;
  int64_t count = 0;
  while (rows.Next()) {
    if (++count > kMostListedPreemptions) continue;
    JsonObject& one = list.emplace_back();
    SetWallTime(one, "time", rows.Time(0));
    one.Always("allocationKey", rows.Text(1));
    one.Always("nodeId", rows.Text(2));
    one.Add("resource", ReadColumn(rows.Text(3)));
    one.Always("cause", rows.Text(4));
    one.Always("forQueue", rows.Text(5));
    one.Set("forApplication", rows.Text(6));
    one.Set("forKey", rows.Text(7));
  }
  json.Always("preemptionCount", count);
  json.Set("preemptions", std::move(list));
}

// Sums spans by name, in the parts of a period.
class UsageSums {
 public:
  UsageSums(const RunFilter& filter, const std::vector<absl::Time>& splits)
      : edges_{filter.since} {
    for (const absl::Time split : splits)
      edges_.push_back(std::clamp(split, filter.since, filter.until));
    edges_.push_back(filter.until);
  }

  // `used` is taken to be spread evenly.
  void Add(const std::string& name, absl::Time from, absl::Time to,
           const ResourceSeconds& used) {
    to = std::max(to, from + absl::Milliseconds(1));
    for (size_t part =
             std::max<ptrdiff_t>(
                 std::ranges::upper_bound(edges_, from) - edges_.begin(), 1) -
             1;
         part + 1 < edges_.size() && edges_[part] < to; ++part) {
      const double share = absl::FDivDuration(
          std::min(to, edges_[part + 1]) - std::max(from, edges_[part]),
          to - from);
      if (share > 0 && !used.empty())
        AddTimes(
            used, share,
            sums_.try_emplace(name, edges_.size() - 1).first->second[part]);
    }
  }

  JsonList Json() const {
    JsonList list;
    for (const auto& [name, parts] : sums_) {
      ResourceSeconds total;
      std::vector<JsonObject> each;
      for (const ResourceSeconds& part : parts) {
        AddTimes(part, 1, total);
        each.push_back(RoundedJson(part));
      }
      JsonObject json;
      json.Always("name", name);
      json.Always("resource_seconds", RoundedJson(total));
      if (parts.size() > 1) json.Always("parts", std::move(each));
      list.Add(json);
    }
    return list;
  }

 private:
  std::vector<absl::Time> edges_;
  absl::btree_map<std::string, std::vector<ResourceSeconds>> sums_;
};

// Whose tasks they are.
struct TaskOwner {
  std::string application;
  std::string queue;
  std::string user;
  boost::json::value groups;
};

JsonObject TasksJson(const TaskOwner& owner, const TaskBatch& tasks) {
  JsonObject json;
  json.Always("applicationID", owner.application);
  json.Always("queueName", owner.queue);
  json.Always("user", owner.user);
  json.Add("groups", owner.groups);
  SetWallTime(json, "submitted", tasks.submitted);
  json.Always("count", tasks.count);
  json.Add("meanSeconds",
           RoundedJson(tasks.seconds / static_cast<double>(tasks.count)));
  json.Always("resource", *tasks.size);
  json.Set("priority", tasks.priority);
  json.Set("gang", tasks.gang);
  json.Set("selector", tasks.selector);
  return json;
}

// Batched as they will be once they have ended.
std::vector<TaskBatch> BatchesOf(const std::vector<TaskBatch>& singles) {
  std::map<
      std::tuple<int64_t, int64_t, std::string, std::string, int32_t, bool>,
      TaskBatch>
      batches;
  for (const TaskBatch& task : singles) {
    const auto [place, is_new] = batches.try_emplace(
        {task.minute(), task.length_class(), AmountsText(*task.size),
         task.selector, task.priority, task.gang},
        task);
    if (!is_new) place->second.Add(task);
  }
  std::vector<TaskBatch> list;
  list.reserve(batches.size());
  for (auto& [key, batch] : batches) list.push_back(std::move(batch));
  return list;
}

}  // namespace

bool RunFilter::Admits(const std::string& its_partition,
                       const std::string& its_queue,
                       const std::string& its_user,
                       const std::string& its_application) const {
  absl::string_view below = its_queue;
  return (partition.empty() || partition == its_partition ||
          absl::EndsWith(its_partition, "]" + partition)) &&
         (queue.empty() || (absl::ConsumePrefix(&below, queue) &&
                            (below.empty() || below.front() == '.'))) &&
         (user.empty() || user == its_user) &&
         (application.empty() || application == its_application) &&
         std::ranges::all_of(words, [&](const std::string& word) {
           return absl::StrContains(
               absl::AsciiStrToLower(absl::StrCat(its_application, " ",
                                                  its_queue, " ", its_user)),
               word);
         });
}

JsonList ListRuns(SQLite::Database& sqlite, const RunFilter& filter,
                  int64_t before, int64_t limit,
                  const std::vector<int64_t>& present) {
  const std::string query = absl::StrCat(
      "SELECT id, partition_name, queue, user_name, application, user_groups, "
      "submitted_ms, started_ms, ended_ms, outcome, reason, placements, "
      "waited_s, longest_wait_s, peak, used, states FROM runs WHERE "
      "+submitted_ms < ? AND coalesce(ended_ms >= ?, 1) AND id < ? AND ",
      filter.application.empty() ? "? = ''" : "application = ?",
      " ORDER BY id DESC");
  Sql row(sqlite, query.c_str());
  Sql open(sqlite,
           "SELECT life, running, max(coalesce(until_ms, 0) - since_ms, 0) "
           "FROM open_runs LEFT JOIN lives ON lives.id = life WHERE run = ?");
  Sql preemptions(sqlite,
                  "SELECT time_ms, allocation_key, node, size, cause, "
                  "for_queue, for_application, for_key FROM run_preemptions "
                  "WHERE run = ? ORDER BY rowid");
  JsonList list;
  for (row.With(filter.until, filter.since, before, filter.application);
       limit > 0 && row.Next();) {
    if (!filter.Admits(row.Text(1), row.Text(2), row.Text(3), row.Text(4)))
      continue;
    JsonObject json;
    json.Always("id", row.Number(0));
    json.Always("applicationID", row.Text(4));
    json.Always("partition", row.Text(1));
    json.Always("queueName", row.Text(2));
    json.Always("user", row.Text(3));
    json.Add("groups", ReadColumn(row.Text(5)));
    SetWallTime(json, "submitted", row.Time(6));
    SetWallTime(json, "started", row.Time(7));
    SetWallTime(json, "ended", row.Time(8));
    const std::string last_state = SetStates(json, row.Text(16));
    std::string state = row.Text(9);
    ResourceSeconds used = ReadSeconds(row.Text(15));
    if (open.With(row.Number(0)).Next()) {
      AddTimes(ReadAmounts(open.Text(1)), open.Real(2) / 1000, used);
      state = std::ranges::count(present, open.Number(0)) == 0      ? "unknown"
              : last_state == StateName(ApplicationState::kFailing) ? "failing"
              : last_state == StateName(ApplicationState::kCompleting)
                  ? "completing"
              : ReadAmounts(open.Text(1)).empty() ? "waiting"
                                                  : "running";
    }
    json.Always("state", state);
    json.Set("reason", row.Text(10));
    json.Always("placements", row.Number(11));
    if (row.Number(11) > 0) {
      json.Add("meanWaitSeconds", RoundedJson(row.Real(12) / row.Real(11)));
      json.Add("longestWaitSeconds", RoundedJson(row.Real(13)));
    }
    json.Add("peak", ReadColumn(row.Text(14)));
    json.Always("resource_seconds", RoundedJson(used));
    SetPreemptions(json, preemptions.With(row.Number(0)));
    list.Add(json);
    --limit;
  }
  return list;
}

JsonList SumUsage(SQLite::Database& sqlite, const RunFilter& filter,
                  Grouping grouping, const std::vector<absl::Time>& splits) {
  UsageSums sums(filter, splits);
  const int name = grouping == Grouping::kQueue ? 1 : 2;
  const auto admits = [&](const Sql& row) {
    return filter.Admits(row.Text(0), row.Text(1), row.Text(2), row.Text(3));
  };
  // No span of a run ends after the run does, so the index leaves out most of a
  // long history.
  Sql span(
      sqlite,
      "SELECT partition_name, u.queue, user_name, application, from_ms, to_ms, "
      "u.used FROM runs CROSS JOIN run_usage AS u ON run = id WHERE (ended_ms "
      ">= ?1 OR ended_ms IS NULL) AND to_ms >= ?1 AND from_ms < ?2");
  for (span.With(filter.since, filter.until); span.Next();) {
    if (admits(span))
      sums.Add(span.Text(name), *span.Time(4), *span.Time(5),
               ReadSeconds(span.Text(6)));
  }
  Sql open(
      sqlite,
      "SELECT o.partition_name, queue, user_name, o.application, since_ms, "
      "until_ms, running FROM open_runs AS o JOIN runs ON runs.id = run JOIN "
      "lives ON lives.id = life WHERE until_ms > since_ms");
  while (open.Next()) {
    if (!admits(open)) continue;
    ResourceSeconds used;
    AddTimes(ReadAmounts(open.Text(6)),
             absl::ToDoubleSeconds(*open.Time(5) - *open.Time(4)), used);
    sums.Add(open.Text(name), *open.Time(4), *open.Time(5), used);
  }
  return sums.Json();
}

absl::StatusOr<JsonList> ListTasks(SQLite::Database& sqlite,
                                   const RunFilter& filter,
                                   const std::vector<RunUpdate>& running) {
  JsonList list;
  size_t count = 0;
  Sql row(sqlite,
          "SELECT partition_name, queue, user_name, application, user_groups, "
          "size, selector, priority, gang, t.submitted_ms, count, seconds FROM "
          "runs CROSS JOIN run_tasks AS t ON run = id WHERE (ended_ms >= ?1 OR "
          "ended_ms IS NULL) AND t.submitted_ms >= ?1 AND t.submitted_ms < ?2");
  for (row.With(filter.since, filter.until); row.Next();) {
    if (!filter.Admits(row.Text(0), row.Text(1), row.Text(2), row.Text(3)))
      continue;
    if (++count > limits::kTraceRows)
      return absl::FailedPreconditionError(
          absl::StrCat("the trace would pass the limit of ", limits::kTraceRows,
                       " rows; name a shorter period, or one queue"));
    list.Add(TasksJson(
        {row.Text(3), row.Text(1), row.Text(2), ReadColumn(row.Text(4))},
        {.size =
             std::make_shared<const NamedResource>(ReadAmounts(row.Text(5))),
         .selector = row.Text(6),
         .priority = static_cast<int32_t>(row.Number(7)),
         .gang = row.Number(8) != 0,
         .submitted = *row.Time(9),
         .count = row.Number(10),
         .seconds = row.Real(11)}));
  }
  for (const RunUpdate& run : running) {
    const auto& [user, groups] = run.submitter;
    if (!filter.Admits(run.partition, run.queue, user, run.application))
      continue;
    for (TaskBatch& tasks : BatchesOf(run.tasks)) {
      tasks.submitted = ToWallTime(tasks.submitted);
      if (tasks.submitted < filter.since || tasks.submitted >= filter.until)
        continue;
      JsonObject json =
          TasksJson({run.application, run.queue, user,
                     boost::json::array(groups.begin(), groups.end())},
                    tasks);
      json.Set("running", true);
      list.Add(json);
    }
  }
  return list;
}

}  // namespace berth
