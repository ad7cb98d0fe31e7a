#include "scheduler/views/invariants.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/partition.h"

namespace berth {
namespace {

// What an application, a subtree of queues or an account adds up to.
struct Sums {
  Resource allocated;
  Resource pending;
  int64_t running = 0;
  int64_t applications = 0;

  void Add(const Sums& other) {
    allocated.Add(other.allocated);
    pending.Add(other.pending);
    running += other.running;
    applications += other.applications;
  }
};

class Audit {
 public:
  explicit Audit(const Partition& partition) : partition_(partition) {}

  std::vector<std::string> Run() && {
    const Sums all = CheckQueue(partition_.root);
    for (const Allocation* allocation : partition_.foreign.All())
      CheckPlaced(*allocation);
    Resource total;
    size_t on_nodes = 0;
    for (const auto& entry : partition_.nodes) {
      CheckNode(*entry.second);
      total.Add(*entry.second->capacity);
      on_nodes += entry.second->allocations.size();
    }
    const auto expect = Of("partition", partition_.name);
    expect(total == partition_.root.total, "capacity is not that of its nodes");
    expect(on_nodes == placed_, "a node holds what no application does");
    expect(std::cmp_equal(placed_ - partition_.foreign.size(),
                          partition_.ledger.allocations()),
           "allocations are miscounted");
    expect(std::cmp_equal(partition_.applications.size(), all.applications),
           "an application is in no queue");
    expect(completing_ == partition_.completing.size(),
           "completion timers are miscounted");
    return std::move(faults_);
  }

 private:
  // Reports the faults of one object.
  struct Expect {
    std::vector<std::string>& faults;
    absl::string_view kind;
    absl::string_view name;

    void operator()(bool holds, absl::string_view fault) const {
      if (!holds)
        faults.push_back(absl::StrCat(kind, " ", Quoted(name), ": ", fault));
    }
  };

  Expect Of(absl::string_view kind, absl::string_view name) {
    return {faults_, kind, name};
  }

  void CheckPlaced(const Allocation& allocation) {
    ++placed_;
    const Node& node = *allocation.node;
    const auto expect = Of("allocation", allocation.key);
    expect(partition_.FindNode(node.id) == &node &&
               allocation.slot < node.allocations.size() &&
               node.allocations[allocation.slot] == &allocation,
           "its node does not hold it");
    expect(allocation.remaining == 0, "is placed and pending");
  }

  void CheckPending(const Allocation& ask) {
    const auto group = ask.shape->groups.find(ask.application);
    Of("ask", ask.key)(ask.remaining > 0 && group != ask.shape->groups.end() &&
                           group->second->hook.linked() &&
                           group->second->asks.contains(ask.rank()),
                       "is not in the backlog");
  }

  Sums CheckApplication(const Application& application) {
    Sums sums{.running = application.counted ? 1 : 0, .applications = 1};
    size_t asks = 0;
    for (const Allocation* allocation : application.allocations.All()) {
      if (allocation->pending()) {
        CheckPending(*allocation);
        sums.pending.Add(allocation->size(), allocation->remaining);
        ++asks;
      } else {
        CheckPlaced(*allocation);
        sums.allocated.Add(allocation->size());
      }
    }
    size_t in_backlog = 0;
    for (const AskGroup* group : application.groups.Elements())
      in_backlog += group->asks.size();
    const ApplicationState state = application.state;
    if (state == ApplicationState::kCompleting) ++completing_;

    const auto expect = Of("application", application.id);
    expect(sums.allocated == application.allocated, "usage is wrong");
    expect(sums.pending == application.pending, "pending is wrong");
    expect(asks == in_backlog, "the backlog holds asks that it does not");
    expect(application.hook.linked() == (asks > 0),
           "is misplaced in the backlog");
    expect(application.counted ==
               (application.started && state == ApplicationState::kRunning),
           "is miscounted as running");
    expect(application.allocations.empty() ==
               (state == ApplicationState::kNew ||
                state == ApplicationState::kCompleting),
           "its state does not match its work");
    for (const Account* account : application.accounts)
      accounts_[account].Add(sums);
    return sums;
  }

  Sums CheckQueue(const Queue& queue) {
    Sums sums;
    for (const auto& entry : queue.applications)
      sums.Add(CheckApplication(*entry.second));
    for (const auto& child : queue.children)
      sums.Add(CheckQueue(*child.second));
    const auto expect = Of("queue", queue.path);
    expect(sums.allocated == queue.allocated, "usage is wrong");
    expect(sums.pending == queue.pending, "pending is wrong");
    expect(sums.running == queue.running,
           "running applications are miscounted");
    if (!queue.is_root()) {
      expect(queue.hook.linked() != sums.pending.empty(),
             "is misplaced in the backlog");
      expect(
          sums.applications > 0 || (queue.config != nullptr && !queue.draining),
          "is empty and should have gone");
    }
    for (const auto& entry : queue.accounts) {
      const Account& account = entry.second;
      const Sums& charged = accounts_[&account];
      Of("user or group", account.name)(
          charged.allocated == account.allocated &&
              charged.running == account.running &&
              charged.applications == account.members && account.members > 0,
          absl::StrCat("usage in ", queue.path, " is wrong"));
    }
    return sums;
  }

  void CheckNode(const Node& node) {
    Resource allocated;
    Resource occupied;
    occupied.Add(*node.reported_occupied);
    for (const Allocation* allocation : node.allocations) {
      (allocation->application != nullptr ? allocated : occupied)
          .Add(allocation->size());
    }
    Resource free;
    free.Add(*node.capacity);
    free.Subtract(allocated);
    free.Subtract(occupied);
    const auto expect = Of("node", node.id);
    expect(allocated == node.allocated, "usage is wrong");
    expect(occupied == node.occupied, "foreign usage is wrong");
    expect(free == node.free, "free room is wrong");
    expect(node.stale || node.hook.linked() == node.schedulable,
           "is misplaced in the index");
  }

  const Partition& partition_;
  std::vector<std::string> faults_;
  absl::flat_hash_map<const Account*, Sums> accounts_;
  size_t placed_ = 0;
  size_t completing_ = 0;
};

}  // namespace

std::vector<std::string> CheckInvariants(const Partition& partition) {
  return Audit(partition).Run();
}

}  // namespace berth
