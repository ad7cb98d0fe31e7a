#include "scheduler/decide.h"

#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"

namespace berth {
namespace {

// The time of registration keeps it apart from the ids of an earlier life,
// which the shim may still replay.
std::string NewId(const Partition& partition, const Allocation& allocation) {
  std::string id =
      absl::StrCat(absl::Hex(absl::ToUnixNanos(partition.registered)), "-",
                   absl::Hex(allocation.arrival));
  while (allocation.application->allocations.FindById(id) != nullptr) id += '+';
  return id;
}

// An ask of the newer dialect becomes its own allocation. One of the older
// dialect yields a new allocation, and goes with the last.
void Place(const Step& step, Allocation& ask, Node& node) {
  Partition& partition = step.partition;
  Application& application = *ask.application;
  Allocation* allocation = &ask;
  if (ask.dialect == Dialect::kAsks) {
    auto copy = std::make_unique<Allocation>(ask);
    copy->remaining = 0;
    copy->arrival = ++partition.arrivals;
    copy->id = NewId(partition, *copy);
    allocation = &application.allocations.AddCounted(std::move(copy));
  }
  allocation->placed_at = step.now;
  partition.ledger.Place(ask, *allocation, node);
  if (allocation != &ask && ask.remaining == 0)
    application.allocations.Remove(ask);
  SendPlaced(step, *allocation);
  NoteAllocation(step, application);
}

}  // namespace

bool Decide(const Step& step, int64_t steps) {
  Partition& partition = step.partition;
  for (; steps > 0; --steps) {
    Allocation* ask = partition.backlog.Next(partition.root);
    if (ask == nullptr) return true;
    const std::variant<Node*, Obstacle> outcome =
        TryAsk(*ask, partition.node_index);
    if (Node* const* node = std::get_if<Node*>(&outcome)) {
      Place(step, *ask, **node);
    } else {
      partition.backlog.Park(*ask, std::get<Obstacle>(outcome));
    }
  }
  return false;
}

}  // namespace berth
