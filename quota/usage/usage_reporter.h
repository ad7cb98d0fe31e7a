#ifndef BERTH_QUOTA_USAGE_USAGE_REPORTER_H_
#define BERTH_QUOTA_USAGE_USAGE_REPORTER_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "quota/usage/usage_ledger.h"
#include "rmproxy/executor.h"
#include "scheduler/model/usage.h"

namespace berth {

// Every `usage.interval`: reports what the scheduler's partitions have used,
// and tells them the history of their pools.
class UsageReporter {
 public:
  // As the two methods of ClusterAdmin. They may wait.
  struct Scheduler {
    std::function<std::vector<UsageSample>(bool all)> take_samples;
    std::function<void(const std::string& cluster, UsageHistory)> set_history;
  };

  // It takes the timer of `executor`, which must be stopped before it ends.
  UsageReporter(UsageLedger& ledger, Scheduler scheduler, Executor& executor);
  ~UsageReporter();

 private:
  // The way back for the ledger's answers, which may outlive the reporter.
  struct Door {
    void Post(std::function<void()> task);

    std::mutex mutex;
    Executor* executor = nullptr;
  };

  void Tick();
  void Warn(const absl::Status& refusal);
  void Inform(const std::vector<UsageSample>& samples);

  UsageLedger& ledger_;
  const Scheduler scheduler_;
  Executor& executor_;
  const std::shared_ptr<Door> door_ = std::make_shared<Door>();
  // Whether some queue ordered by history at the last tick.
  bool history_in_use_ = false;
  // When it last warned of a report that was refused.
  absl::Time warned_ = absl::InfinitePast();
};

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_USAGE_REPORTER_H_
