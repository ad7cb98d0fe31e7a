#ifndef BERTH_ADMIN_HISTORY_RUN_WRITER_H_
#define BERTH_ADMIN_HISTORY_RUN_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/model/run_update.h"
#include "store/sql.h"

namespace berth {

// How this process's numbers and times become those of the tables.
struct LifeNumbering {
  // Above the lives of all earlier processes.
  int64_t first_life = 0;
  // As LastingClockSteps().
  absl::Duration clock_steps;
};

// Writes the history of runs, within one transaction. It keeps nothing in
// memory between two, so one that fails can simply be repeated.
//
// Each stretch of a run's time is counted once. While a run is open, its row
// says what it has held since when, and its life says until when that is known.
// A later life that brings the run back counts on from there.
class RunWriter {
 public:
  RunWriter(SQLite::Database& sqlite, LifeNumbering numbering);

  static int64_t FindFirstLife(SQLite::Database& sqlite);

  void Write(const RunUpdate& update);
  // Returns whether any run is open. If none is, it writes nothing.
  bool Mark(const std::vector<LifeMark>& present);
  // After the clock has been set, by that much.
  void ShiftOpenRuns(absl::Duration step);

  // Ends the open runs that no shim has brought back, and deletes those that
  // ended before `oldest`: `most` of each. Returns whether there may be more.
  bool Tidy(const std::vector<LifeMark>& present, absl::Time now,
            absl::Time oldest, int64_t most);

 private:
  struct Run;

  std::optional<Run> FindOpen(const std::string& partition,
                              const std::string& application);
  Run Begin(const RunUpdate& update);
  // Counts what it held up to `until`, in which it then holds nothing.
  void CountUntil(Run& run, absl::Time until);
  void CountReplays(Run& run, const RunUpdate& update);
  void AddSpan(Run& run, absl::Time from, absl::Time to,
               const ResourceSeconds& used);
  void WriteDetails(const Run& run, const RunUpdate& update);
  void Lose(Run run);
  void Save(const Run& run);
  absl::Time Stored(absl::Time steady) const;

  SQLite::Database& sqlite_;
  const LifeNumbering numbering_;
  Sql find_open_;
  Sql find_former_;
  Sql insert_run_;
  Sql update_run_;
  Sql put_open_;
  Sql delete_open_;
  Sql last_span_;
  Sql put_span_;
  Sql add_tasks_;
  Sql add_preemption_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_RUN_WRITER_H_
