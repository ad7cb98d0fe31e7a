#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_

// The laws of preemption between queues, as docs/scheduling.md states them.
// Each is about the queues below the nearest common ancestor of an ask and a
// victim.

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "scheduler/model/queue.h"

namespace berth {

enum class Law : uint8_t {
  kOtherQueue,
  kFence,
  kEntitled,
  kSurplus,
  kPriority,
  kMaximum,
};

// Where an ask may look for victims, by the laws that concern its own side:
// Fence, Entitled and Maximum.
struct VictimScope {
  const Queue* leaf = nullptr;
  // The depths that the common ancestor may have.
  size_t shallowest = 0;
  size_t deepest = 0;
  // What the maximums above the leaf lack. Every victim in scope is under all
  // that lack anything.
  Deficit quota;
};

// Nothing if it may look nowhere.
std::optional<VictimScope> FindVictimScope(const Queue& leaf,
                                           const Resource& size);

// Which of those three keeps `ancestor`, which is above the leaf, out of that
// scope. Nothing if it is in.
std::optional<Law> FindLawAgainst(const Queue& leaf, const Resource& size,
                                  const Queue& ancestor);

// The common ancestor, if the law Other queue allows victims in `victim_queue`
// and they are in scope; else null.
const Queue* FindCommonAncestor(const VictimScope& scope,
                                const Queue& victim_queue);

// Whether every law but Surplus allows `victim` to an ask of `priority`.
bool IsInScope(const VictimScope& scope, int32_t priority,
               const Allocation& victim);

// The law Surplus, for victims in scope that are taken one after another.
class Surplus {
 public:
  // Told of each threshold of a queue's net usage that an answer rested on.
  using Watcher = std::function<void(Queue&, TypeId, absl::int128 threshold)>;

  Surplus(const VictimScope& scope, const Resource& ask,
          Watcher watcher = nullptr)
      : scope_(scope), ask_(ask), watcher_(std::move(watcher)) {}

  // Whether the law allows it. If so, it counts as gone from now on.
  bool Take(const Allocation& victim);

 private:
  bool KeepsGuarantee(Queue& queue, const Resource& victim);
  Resource& TakenFrom(const Queue& queue);

  const VictimScope& scope_;
  const Resource& ask_;
  Watcher watcher_;
  absl::InlinedVector<std::pair<const Queue*, Resource>, 4> taken_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_
