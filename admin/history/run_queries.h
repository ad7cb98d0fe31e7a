#ifndef BERTH_ADMIN_HISTORY_RUN_QUERIES_H_
#define BERTH_ADMIN_HISTORY_RUN_QUERIES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "admin/json/json.h"
#include "scheduler/model/run_update.h"
#include "store/sql.h"

namespace berth {

// Reads the history of runs, as the routes show it. Times are the wall clock's.
// These scan, so they belong in Database::Read().

// Whatever is empty lets any run through.
struct RunFilter {
  absl::Time since = absl::InfinitePast();
  absl::Time until = absl::InfiniteFuture();
  // Bare or `[rm]name`.
  std::string partition;
  // In lower case. It takes in the queues below it.
  std::string queue;
  std::string user;
  std::string application;
  // In lower case. Each must be in its name, queue or user.
  std::vector<std::string> words;

  // For all but the times.
  bool Admits(const std::string& its_partition, const std::string& its_queue,
              const std::string& its_user,
              const std::string& its_application) const;
};

// The newest `limit` runs that were live at some time of the period, of those
// with an id below `before`. An open run that belongs to none of the `present`
// lives is in no known state.
JsonList ListRuns(SQLite::Database& sqlite, const RunFilter& filter,
                  int64_t before, int64_t limit,
                  const std::vector<int64_t>& present);

enum class Grouping : uint8_t { kQueue, kUser };

// What was used within the period, by name. With `splits`, which rise, also in
// each of the parts that those divide it into.
JsonList SumUsage(SQLite::Database& sqlite, const RunFilter& filter,
                  Grouping grouping, const std::vector<absl::Time>& splits);

// The tasks that were submitted within the period: those that have ended, and
// those of `running`, whose times are steady ones. Fails past a limit.
absl::StatusOr<JsonList> ListTasks(SQLite::Database& sqlite,
                                   const RunFilter& filter,
                                   const std::vector<RunUpdate>& running);

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_RUN_QUERIES_H_
