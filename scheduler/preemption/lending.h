#ifndef BERTH_SCHEDULER_PREEMPTION_LENDING_H_
#define BERTH_SCHEDULER_PREEMPTION_LENDING_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/numeric/int128.h"
#include "absl/time/time.h"
#include "core/resource.h"

namespace berth {

struct Allocation;
struct Node;

// Which allocation is stopped first: by class (ordinary, originator, opted out,
// both), then lower priority, then younger, then key.
struct VictimOrder {
  // For a required node, opted-out tasks go before originators.
  bool originators_last = false;

  bool operator()(const Allocation* a, const Allocation* b) const;
};

using VictimSet = absl::btree_set<Allocation*, VictimOrder>;

// The nodes whose victims were chosen by looking at one queue's net usage, and
// how far that may move before they would be chosen otherwise.
struct SurplusWatch {
  struct Range {
    TypeId type;
    // From `low` up to, but without, `high`.
    absl::int128 low = std::numeric_limits<absl::int128>::min();
    absl::int128 high = std::numeric_limits<absl::int128>::max();
  };

  // It is void unless this is the epoch of the Prospects.
  uint64_t epoch = 0;
  absl::InlinedVector<Range, 1> ranges;
  absl::flat_hash_set<Node*> nodes;

  void Clear() {
    ranges.clear();
    nodes.clear();
  }
};

// What preemption keeps with each queue.
struct Lending {
  // Lenders keeps these. The set is made when it is needed, and dropped when
  // keeping it up has cost more than making it again would.
  bool listed = false;
  std::unique_ptr<VictimSet> victims;
  size_t changes_since_use = 0;

  SurplusWatch watch;

  // Overruns keeps these.
  bool enforced = false;
  bool unchecked = false;
  std::optional<absl::Time> over_since;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREEMPTION_LENDING_H_
