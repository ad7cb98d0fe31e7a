#ifndef BERTH_SCHEDULER_BOOKS_TRIAL_H_
#define BERTH_SCHEDULER_BOOKS_TRIAL_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "scheduler/model/allocation.h"
#include "scheduler/model/node.h"

namespace berth {

class Notifier;

// A what-if on the books. Each step changes the real sums, so that the next
// choice sees it and the indexes answer for it. The destructor undoes them all.
//
// Nothing else may change the books while one lives. It wakes no waiting ask,
// and records no event.
class Trial {
 public:
  explicit Trial(const Notifier& notifier) : notifier_(notifier) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() { RollBack(0); }

  // Takes free room for `ask`.
  void Place(const Allocation& ask, Placement placement);
  // Keeps room that victims will leave for `ask`.
  void Promise(const Allocation& ask, Placement placement);
  // Supposes that `victim` has been told to stop.
  void Evict(Allocation& victim);

  // Undoes the steps since mark() returned `mark`.
  size_t mark() const { return steps_.size(); }
  void RollBack(size_t mark);
  // Undoes the evictions that `spare` accepts, from the last to the first. It
  // voids the marks.
  void SpareIf(absl::FunctionRef<bool(Allocation&)> spare);

  // In the order evicted.
  std::vector<Allocation*> Victims() const;

 private:
  struct Step {
    enum class Kind : uint8_t { kPlace, kPromise, kEvict };
    Kind kind;
    Node* node;
    DeviceSet devices;
    const Resource* size;
    Allocation* victim = nullptr;
  };

  void Add(const Step& step) { Apply(steps_.emplace_back(step), 1); }
  // A `sign` of -1 undoes it.
  void Apply(const Step& step, int sign);

  const Notifier& notifier_;
  std::vector<Step> steps_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_TRIAL_H_
