#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/history/history.h"
#include "cli/output.h"
#include "core/quantity.h"
#include "core/text.h"

namespace berth {
namespace {

// In the simulator's job list. `number` counts the rows of its application.
std::string TraceLine(JsonView tasks, int64_t number,
                      const std::vector<std::string>& types) {
  const std::string id = tasks["applicationID"].Text();
  std::vector<std::string> cells = {
      CsvCell(number == 1 ? id : absl::StrCat(id, "#", number)),
      absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ",
                       absl::FromUnixNanos(tasks["submitted"].Number()),
                       absl::UTCTimeZone()),
      absl::StrFormat("%.3f", tasks["meanSeconds"].Real()),
      CsvCell(tasks["queueName"].Text()),
      CsvCell(tasks["user"].Text()),
      CsvCell(absl::StrJoin(
          tasks["groups"].List(), " ",
          [](std::string* out, JsonView group) { *out += group.Text(); })),
      absl::StrCat(tasks["priority"].Number()),
      absl::StrCat(tasks["count"].Number()),
      tasks["gang"].Flag() ? "yes" : "no",
      CsvCell(tasks["selector"].Text())};
  for (const std::string& type : types) {
    const JsonView amount = tasks["resource"][type];
    // Only cores and memory take a unit in every column that the simulator
    // reads.
    cells.push_back(!amount.present() ? ""
                    : type == kVcore || type == kMemory
                        ? FormatQuantity(type, amount.Number())
                        : absl::StrCat(amount.Number()));
  }
  return absl::StrJoin(cells, ",") + "\n";
}

}  // namespace

absl::Status PrintTrace(const HistoryOptions& options) {
  const absl::StatusOr<boost::json::value> answer =
      options.Fetch("history/tasks", {});
  if (!answer.ok()) return answer.status();
  std::vector<JsonView> batches = JsonView(*answer).List();
  if (batches.empty())
    return absl::NotFoundError(
        "no work that was submitted in that period has run, so there is no "
        "trace");
  std::ranges::stable_sort(
      batches, {}, [](JsonView tasks) { return tasks["submitted"].Number(); });

  const std::vector<std::string> types = TypesIn(batches, "resource");
  std::string text =
      "name,submit,duration,queue,user,groups,priority,count,gang,selector";
  for (const std::string& type : types)
    absl::StrAppend(&text, ",", CsvCell(type));
  text += '\n';
  std::map<std::string, int64_t> rows_of;
  int64_t running = 0;
  for (const JsonView tasks : batches) {
    text += TraceLine(tasks, ++rows_of[tasks["applicationID"].Text()], types);
    if (tasks["running"].Flag()) running += tasks["count"].Number();
  }
  if (running > 0)
    PrintNote(absl::StrCat("the trace has ", Counted(running, "running task"),
                           ", cut off at the present"));
  return PrintResult(text);
}

}  // namespace berth
