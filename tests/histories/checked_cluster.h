#ifndef BERTH_TESTS_HISTORIES_CHECKED_CLUSTER_H_
#define BERTH_TESTS_HISTORIES_CHECKED_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "scheduler/cluster_context.h"
#include "scheduler/planning/decision.h"
#include "tests/scheduler/harness/entries.h"

namespace berth::testing {

// One partition whose every decision is checked before it is carried out, and
// whose books are checked after it. A check that fails throws.
class CheckedCluster {
 public:
  static constexpr char kPartition[] = "[rm]default";

  // With a retry interval of zero, each decision must be the reference
  // scheduler's. With any other, retries come later than that one would make
  // them.
  // With pools, only the books are checked: the reference knows of no answers.
  // Nor does it know of `machines`, where machine_laws.h stands in for it.
  CheckedCluster(const std::string& queues, const SchedulerOptions& options,
                 ShimOffers offers = {}, bool machines = false);

  // These apply the change but decide nothing.
  void Send(Input event);
  void Reload(const std::string& queues);

  // Makes all decisions that are due.
  void Settle();
  // Settles at each deadline on the way.
  void Advance(absl::Duration duration);
  // Goes to `time`, or to the next deadline if that is sooner. Decides nothing.
  void JumpTowards(absl::Time time);

  // It is shown each decision before that is carried out.
  void Watch(std::function<void(const Decision&)> watcher) {
    watcher_ = std::move(watcher);
  }
  // What the reference scheduler would do next, or "nothing".
  std::string NextForReference();

  std::vector<Reply> TakeReplies() { return std::exchange(out_.replies, {}); }
  std::vector<TokenRequest> TakeTokenRequests() {
    return std::exchange(out_.token_requests, {});
  }
  absl::Time now() const { return now_; }
  Partition& partition() {
    return Mutable(*context_.FindPartition(kPartition));
  }
  // How many decisions of each kind there have been.
  const std::map<std::string, int64_t>& tally() const { return tally_; }

 private:
  void SettleUnchecked();
  void CheckPlan(const Preempt& plan);
  void CheckGangs(const Decision& decision, size_t first_reply);
  // Plans and explains without acting. Returns the plan's decision.
  std::optional<Decision> Look();
  void CheckBooks();

  ClusterContext context_;
  bool machines_;
  // Whether all that can be decided is, at once.
  bool eager_;
  absl::Time now_;
  Output out_;
  std::function<void(const Decision&)> watcher_;
  std::map<std::string, int64_t> tally_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_HISTORIES_CHECKED_CLUSTER_H_
