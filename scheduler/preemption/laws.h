#ifndef BERTH_SCHEDULER_PREEMPTION_LAWS_H_
#define BERTH_SCHEDULER_PREEMPTION_LAWS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "scheduler/applications/application.h"
#include "scheduler/preemption/victims.h"
#include "scheduler/queues/queue.h"

// The laws of preemption between queues, as docs/scheduling.md states them.
// Each is about the queues below the nearest common ancestor of an ask and a
// victim.

namespace berth {

// Usage without the victims that have yet to stop.
inline int64_t NetUsage(const Queue& queue, TypeId type) {
  return queue.allocated.Get(type) - queue.preempting.Get(type);
}

// False if no ask in `leaf` can be entitled to preempt.
bool HasUnusedGuarantee(const Queue& leaf);

// False if none of the queue's own allocations can be taken.
bool CanLend(const Queue& leaf);

// Where an ask may look for victims, by the laws that concern its own side:
// Fence, Entitled and Maximum.
struct Reach {
  const Queue* leaf = nullptr;
  // The depths that the common ancestor may have.
  size_t shallowest = 0;
  size_t deepest = 0;
  // What the maximums above the leaf lack. Every victim in reach is under all
  // that lack anything.
  Lack quota;
};

// Nothing if it may look nowhere.
std::optional<Reach> FindReach(const Queue& leaf, const Resource& size);

// The common ancestor, if the law Other queue allows victims in `lender` and
// they are in reach; else null.
const Queue* FindCommonAncestor(const Reach& reach, const Queue& lender);

// Whether every law but Surplus allows `victim` to an ask of `priority`.
bool IsInReach(const Reach& reach, int32_t priority, const Allocation& victim);

// The law Surplus, for victims in reach that are taken one after another.
class Surplus {
 public:
  // With `watcher`, each queue that is looked at gets that node in its watch.
  Surplus(const Reach& reach, const Resource& ask, Node* watcher = nullptr,
          uint64_t epoch = 0)
      : reach_(reach), ask_(ask), watcher_(watcher), epoch_(epoch) {}

  // Whether the law allows it. If so, it counts as gone from now on.
  bool Take(const Allocation& victim);

 private:
  bool KeepsGuarantee(Queue& queue, const Resource& victim);
  Resource& TakenFrom(const Queue& queue);
  void Watch(Queue& queue, TypeId type, absl::int128 needed, bool holds) const;

  const Reach& reach_;
  const Resource& ask_;
  Node* watcher_;
  uint64_t epoch_;
  absl::InlinedVector<std::pair<const Queue*, Resource>, 4> taken_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_LAWS_H_
