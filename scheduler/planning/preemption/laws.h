#ifndef BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_
#define BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "scheduler/model/journal/tallies.h"
#include "scheduler/model/quota.h"
#include "scheduler/model/victim.h"

namespace berth {

// The laws of preemption, as docs/scheduling.md states them. Those between
// queues are about the two sides: the queues below the nearest common ancestor
// of an ask and a victim.

enum class Law : uint8_t {
  kOtherQueue,
  kFence,
  kEntitled,
  kSurplus,
  kPriority,
  kMaximum,
  kScavenger,
  kMinimumRunTime,
  kWholeGang,
};

// What an ask lacks of one type, on a node or else under a limit.
struct Lack {
  const Node* node = nullptr;
  Limit limit;
  TypeId type = {};
  // Positive.
  absl::int128 amount;
  // If set, the lack is on this device, and of all such lacks of its type only
  // `needed` must be made up for.
  std::optional<size_t> device;
  size_t needed = 0;
};
using Lacks = absl::InlinedVector<Lack, 3>;

// These count on the victims that are expected to stop, and leave what is
// promised to others.
Lacks LacksUnderLimits(const Application& application, const Resource& size);
void AddLacksOn(const Node& node, const Resource& size, Lacks& lacks);
// Only those that are not on a device.
void AddLacksByType(const Node& node, const Resource& size, Lacks& lacks);

// What entitles an ask in `leaf` to work in `other`, if anything does.
PreemptionCause CauseBetween(const Queue& leaf, const Queue& other);

// Where an ask may look for victims, by the laws that concern its own side.
struct VictimScope {
  // A type, and the depth of a queue.
  using TypeAtDepth = std::pair<TypeId, size_t>;

  const Application* application = nullptr;
  const Queue* leaf = nullptr;
  // A common ancestor must be at least this deep, for the sake of that law.
  size_t shallowest = 0;
  Law closed_by = Law::kFence;
  // It is entitled if the ancestor is less deep than this, and it lacks no type
  // in which it is over a guarantee that is deeper than the ancestor.
  size_t entitled_above = 0;
  absl::InlinedVector<TypeAtDepth, 1> over;
  // The ancestors whose children are guaranteed more than there is.
  absl::InlinedVector<TypeAtDepth, 1> overcommitted;
  // As of when the scope was found.
  Lacks quota;

  // False if no law would allow it any victim.
  bool has_ground = false;
  // Whether it stands for any sibling of `leaf` with the same scope, which may
  // take work in `leaf` too.
  bool of_any_sibling = false;
  // Whether it is asked only if there are victims, so that they need not be the
  // cheapest.
  bool any_will_do = false;
};

VictimScope FindVictimScope(const Application& application,
                            const Resource& size);

// The first law that keeps all work in `other` from an ask with these lacks.
std::optional<Law> FindLawAgainst(const VictimScope& scope, const Lacks& lacks,
                                  const Queue& other);
// The law Priority, for work in `other`.
bool PriorityAllows(const VictimScope& scope, int32_t priority,
                    const Queue& other, int32_t its_priority);

// The law Surplus, for a set of victims that grows and shrinks like a stack.
// All other laws must allow them.
class Surplus {
 public:
  enum class Verdict : uint8_t { kAllows, kLastResort, kForbids };
  // Told of each threshold of a queue's net usage that an answer rested on.
  using Watcher = std::function<void(Queue&, TypeId, absl::int128 threshold)>;

  Surplus(const VictimScope& scope, const Lacks& lacks,
          Watcher watcher = nullptr)
      : scope_(scope), lacks_(lacks), watcher_(std::move(watcher)) {}

  // Adds the victim, whatever the verdict on the queues of its side.
  Verdict Push(const Victim& victim);
  void Pop();
  // Adds it only if the law allows that without a last resort.
  bool Take(const Victim& victim);

 private:
  // What the victims so far take from one queue with a guarantee.
  struct Taken {
    Queue* queue = nullptr;
    Resource sum;
    Resource largest;
    // The size of one victim for each set of guaranteed types that any holds.
    absl::InlinedVector<const Resource*, 2> kinds;
  };

  Verdict Judge(const Taken& taken, const Resource& kind,
                size_t ancestor_depth) const;
  bool Reaches(Queue& queue, TypeId type, absl::int128 threshold) const;

  const VictimScope& scope_;
  const Lacks& lacks_;
  Watcher watcher_;
  // A queue's last entry counts. Each victim's entries begin at its mark.
  std::vector<Taken> taken_;
  std::vector<size_t> marks_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PLANNING_PREEMPTION_LAWS_H_
