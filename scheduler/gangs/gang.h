#ifndef BERTH_SCHEDULER_GANGS_GANG_H_
#define BERTH_SCHEDULER_GANGS_GANG_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "core/type_table.h"
#include "scheduler/asks/ask_group.h"
#include "scheduler/events.h"
#include "scheduler/index/sketch.h"

namespace berth {

// What became of the placeholders of a task group.
struct PlaceholderTally {
  // Of the first. Null while there has been none.
  Size size;
  int64_t count = 0;
  int64_t replaced = 0;
  int64_t timed_out = 0;
};

// The placeholders and real asks of one application that share a taskGroupName.
struct TaskGroup {
  // With those that are held.
  int64_t pending_placeholders = 0;
  // The placed ones that are not being released, oldest first, and how many of
  // them have each shape.
  absl::btree_map<std::pair<absl::Time, uint64_t>, Allocation*> idle;
  absl::flat_hash_map<const Shape*, int64_t> idle_shapes;

  // The pending real asks. Those that found no node are stranded until the next
  // round of retries.
  absl::btree_map<AskRank, Allocation*> asks;
  absl::btree_map<AskRank, Allocation*> stranded;

  // The last idle one whose node the shim has been asked about.
  std::pair<absl::Time, uint64_t> asked_up_to = {absl::InfinitePast(), 0};

  // Whether its real asks wait for a placeholder.
  bool holds_asks = false;
  // Its key in TaskGroups, while a replacement may start.
  std::optional<AskRank> ready_as;
  PlaceholderTally tally;
};

// An application's placeholders. It is a gang proper if `wanted` is not empty.
// Gangs keeps all of it but the clock.
struct Gang {
  // The `placeholderAsk`, without zeros.
  HeldResource wanted;
  // Whether Berth has placed it, or replays have covered `wanted`.
  bool was_placed = false;
  std::optional<absl::Time> deadline;

  // Sums, and counts of placements.
  Resource pending;
  Resource placed;
  int64_t pending_count = 0;
  int64_t placed_count = 0;
  // Those of the placed that await the shim's consent.
  int64_t held_count = 0;
  // Whether it has had a Vetting.
  bool vetted = false;

  // Of the pending ones of a gang proper: their group; how many have each
  // shape, and how many may not preempt or have a required node; and no more
  // than the least of each type.
  std::unique_ptr<AskGroup> group;
  absl::flat_hash_map<Shape*, int64_t> shapes;
  int64_t meek = 0;
  int64_t pinned = 0;
  Sketch smallest = Sketch::Unbounded();

  std::map<std::string, TaskGroup> task_groups;

  bool all_or_none() const { return !wanted->empty(); }
  // Whether its placeholders add up to `wanted` in every type that they name.
  bool IsComplete() const;
  bool IsCoveredByPlaced() const;
  // Whether the pending ones have one shape and no required node. Then only a
  // node that gains room can help them.
  bool IsUniform() const;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_GANGS_GANG_H_
