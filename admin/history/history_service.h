#ifndef BERTH_ADMIN_HISTORY_HISTORY_SERVICE_H_
#define BERTH_ADMIN_HISTORY_HISTORY_SERVICE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "admin/history/audit_table.h"
#include "admin/history/run_writer.h"
#include "quota/settings.h"
#include "quota/store_health.h"
#include "quota/watchdog.h"
#include "rmproxy/cluster_admin.h"
#include "rmproxy/event_loop.h"
#include "store/database.h"

namespace berth {

// Keeps in the database what has happened: the runs of applications, the
// controls in force, and the audit trail. One thread writes, in groups, and
// another runs queries, so the scheduler's loop waits for neither.
//
// Thread-safe. No call may be made from that loop.
class HistoryService {
 public:
  // Puts the stored controls in force. Call it before any shim registers. The
  // arguments must outlive the result.
  static absl::StatusOr<std::unique_ptr<HistoryService>> Start(
      HistorySettings settings, Database& database, ClusterAdmin& cluster);
  // Writes what is left.
  ~HistoryService();

  const HistorySettings& settings() const { return settings_; }

  // For an administrator's change it waits for the disk. If that fails, the
  // entry is written later.
  void Audit(AuditEntry entry);

  // Checks the control, stores it and carries it out. Returns it with its
  // partition, or nothing if things were so already.
  absl::StatusOr<std::optional<Control>> SetControl(const Control& wanted);

  // Runs `query` once all that has happened is written. It is also given the
  // ids of the present lives.
  using Query = std::function<absl::StatusOr<std::string>(
      SQLite::Database&, const std::vector<int64_t>&)>;
  void Read(Query query, Done<std::string> done);

  int64_t failed_writes() const { return failed_writes_; }
  // Applications and calls that were left out, since too much was waiting for
  // the disk.
  int64_t dropped() const { return dropped_runs_ + dropped_calls_; }

 private:
  HistoryService(HistorySettings settings, Database& database,
                 ClusterAdmin& cluster, int64_t first_life);

  // These run on the writer.
  // Writes all that has happened so far.
  absl::Status WriteAll();
  absl::Status WriteBatch(const std::vector<LifeMark>* present);
  void Tidy();
  void Tick();
  // Has the next tick come once more news has had time to gather.
  void NoteNews();
  void TickBy(absl::Time time);

  const HistorySettings settings_;
  Database& database_;
  ClusterAdmin& cluster_;

  std::mutex mutex_;
  std::vector<TimedEntry> unwritten_calls_;
  std::atomic<int64_t> failed_writes_ = 0;
  std::atomic<int64_t> dropped_runs_ = 0;
  std::atomic<int64_t> dropped_calls_ = 0;

  // These are the writer's.
  LifeNumbering numbering_;
  // What has been taken, until it is written.
  std::optional<HistoryBatch> batch_;
  std::vector<TimedEntry> calls_;
  std::vector<LifeMark> present_;
  bool has_open_runs_ = false;
  absl::Time rests_until_ = absl::InfinitePast();
  absl::Time next_tidy_ = absl::InfinitePast();
  absl::Time next_tick_ = absl::InfiniteFuture();
  FailureLog log_{"history"};
  std::shared_ptr<const std::function<void()>> on_news_;

  EventLoop reader_{"berth-reports"};
  EventLoop writer_{"berth-history"};
};

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_HISTORY_SERVICE_H_
