#ifndef BERTH_SCHEDULER_MODEL_JOURNAL_TALLIES_H_
#define BERTH_SCHEDULER_MODEL_JOURNAL_TALLIES_H_

// The plain counts that metrics are made from. No decision reads them.

#include <array>
#include <cstdint>

#include "scheduler/model/output.h"

namespace berth {

// One value for each enumerator up to `kLast`.
template <auto kLast, typename Value = int64_t>
class PerEnumerator {
 public:
  using Key = decltype(kLast);

  Value& operator[](Key key) { return values_[static_cast<size_t>(key)]; }
  const Value& operator[](Key key) const {
    return values_[static_cast<size_t>(key)];
  }

  PerEnumerator& operator+=(const PerEnumerator& other) {
    for (size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
    return *this;
  }

 private:
  std::array<Value, static_cast<size_t>(kLast) + 1> values_ = {};
};

// Durations, counted by the first of `kBounds` that they do not exceed.
template <const auto& kBounds>
struct Histogram {
  void Observe(double seconds) {
    size_t bucket = 0;
    while (bucket < kBounds.size() && seconds > kBounds[bucket]) ++bucket;
    ++counts[bucket];
    sum += seconds;
  }

  // The last is for those above all bounds.
  std::array<uint64_t, kBounds.size() + 1> counts = {};
  double sum = 0;
};

inline constexpr std::array<double, 8> kLatencyBounds = {
    0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000};
inline constexpr std::array<double, 12> kWaitBounds = {
    0.001, 0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 14400, 86400};
using LatencyHistogram = Histogram<kLatencyBounds>;
using WaitHistogram = Histogram<kWaitBounds>;

using PerState = PerEnumerator<ApplicationState::kExpired>;

enum class PreemptionCause : uint8_t {
  kGuarantee,
  kPriority,
  kScavenger,
  kRequiredNode,
  kMaximum
};

// Of the applications of one queue, without those of its children.
struct QueueTally {
  // How many are in each state, and how many have ever entered it.
  PerState live;
  PerState entered;
  int64_t allocated = 0;
  int64_t released = 0;
  PerEnumerator<PreemptionCause::kMaximum> victims;
  // From an ask's creation to its placement.
  WaitHistogram waits;
};

// What is timed.
enum class Phase : uint8_t {
  // One RM's turn on the loop; and the deciding in it, if that placed anything.
  kCycle,
  kPlacingPass,
  // Finding a placement and carrying it out.
  kPlacement,
  kNodeSearch,
  kPreemptionAttempt,
  kApplicationSort,
  kQueueSort,
};

// Of all RMs since the start, those that have gone included.
struct ClusterTally {
  PerState entered;
  int64_t allocated = 0;
  int64_t released = 0;
  int64_t rejected_allocations = 0;
  int64_t rejected_nodes = 0;
  int64_t decommissioned_nodes = 0;
  PerEnumerator<Phase::kQueueSort, LatencyHistogram> latencies;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_JOURNAL_TALLIES_H_
