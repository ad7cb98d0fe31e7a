#ifndef BERTH_QUOTA_USAGE_USAGE_LEDGER_H_
#define BERTH_QUOTA_USAGE_USAGE_LEDGER_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "quota/batcher.h"
#include "quota/settings.h"
#include "quota/store_health.h"
#include "quota/usage/snapshot.h"
#include "rmproxy/clock.h"
#include "store/shared_store.h"

namespace berth {

// The usage reports and priorities of all clusters.
//
// Thread-safe, and no call waits. Each gives all clusters as they are after its
// commit, or fails with INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION for a
// report older than the stored one or, from the store, UNAVAILABLE.
class UsageLedger {
 public:
  using Snapshot = std::shared_ptr<const UsageSnapshot>;

  // It has `store` and `worker` to itself.
  UsageLedger(UsageSettings settings, SharedStore& store, Executor& worker,
              Watchdog& watchdog);

  void Report(const api::ClusterUsageReport& report, Done<Snapshot> done);
  void ReportLeases(const api::ClusterLeasedReport& report,
                    const std::string& pool, Done<Snapshot> done);
  void Forget(const std::string& cluster, Done<Snapshot> done);
  void Read(Done<Snapshot> done);

  // The last that the store gave. Never null.
  Snapshot Latest();
  // Reports are dated by the wall clock, since other processes write them too.
  absl::Time Now() { return worker_.Now() + LastingClockSteps(); }
  const UsageSettings& settings() const { return settings_; }

 private:
  // Changes the snapshot, or fails and leaves it. It is run again if another
  // server has written meanwhile. Null for a read.
  using Edit = std::function<absl::Status(UsageSnapshot&)>;
  using Results = std::vector<absl::StatusOr<Snapshot>>;

  absl::Status CheckTime(const absl::StatusOr<ReportDigest>& digest);
  Results Run(const std::vector<Edit>& edits);
  absl::StatusOr<UsageSnapshot> Load();
  void Publish(Snapshot snapshot);

  const UsageSettings settings_;
  SharedStore& store_;
  Executor& worker_;
  Watchdog& watchdog_;
  Batcher<Edit, Snapshot> batcher_;
  StoreHealth health_;

  std::mutex mutex_;
  Snapshot latest_ = std::make_shared<const UsageSnapshot>();
};

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_USAGE_LEDGER_H_
