#ifndef BERTH_SCHEDULER_BOOKS_USAGE_METER_H_
#define BERTH_SCHEDULER_BOOKS_USAGE_METER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/books/changes.h"
#include "scheduler/model/journal/journal.h"

namespace berth {

// Measures the time-weighted mean allocation of each leaf from one sample to
// the next. It costs nothing until the first.
class UsageMeter {
 public:
  UsageMeter(const TypeTable& types, const Queue& root, const NodesById& nodes,
             const Journal& journal)
      : types_(types), root_(root), nodes_(nodes), journal_(journal) {}

  void On(UsageWillChange change) {
    if (started_.has_value()) Advance(change.leaf, journal_.now);
  }
  // All but its names. Without `always`, it measures only if some queue orders
  // its children by history.
  UsageSample TakeSample(bool always);

 private:
  // It outlives a dynamic leaf.
  struct Integral {
    std::string name;
    absl::Time up_to;
    absl::btree_map<std::string, double> unit_seconds;
  };

  void Advance(const Queue& leaf, absl::Time now);

  const TypeTable& types_;
  const Queue& root_;
  const NodesById& nodes_;
  const Journal& journal_;
  std::optional<absl::Time> started_;
  // By the queue's number.
  absl::btree_map<uint64_t, Integral> integrals_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_USAGE_METER_H_
