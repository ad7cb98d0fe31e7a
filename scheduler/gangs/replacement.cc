#include "scheduler/gangs/replacement.h"

#include <algorithm>
#include <utility>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/counted_asks.h"
#include "scheduler/asks/releases.h"

namespace berth {

namespace {

bool Suits(const Node& node, const Shape& shape) {
  return (!shape.pinned() || shape.terms.required_node == node.id) &&
         Matches(node, shape);
}

}  // namespace

std::optional<Decision> PlanReplacement(Partition& partition, Allocation& ask) {
  const TaskGroup& group = TaskGroupOf(ask);
  const auto too_small = [&](const Shape& shape) {
    return !ask.size().FitsIn(shape.size);
  };
  if (std::ranges::any_of(group.idle_shapes, [&](const auto& entry) {
        return too_small(*entry.first);
      })) {
    DropPlaceholders drop;
    for (const auto& [age, placeholder] : group.idle) {
      if (too_small(*placeholder->shape))
        drop.placeholders.push_back(placeholder);
    }
    return drop;
  }

  for (const auto& [age, placeholder] : group.idle) {
    if (Suits(*placeholder->node, *ask.shape))
      return StartReplacement{&ask, placeholder, placeholder->node};
  }
  Node* node = FindNodeFor(partition, ask);
  if (node == nullptr) return std::nullopt;
  return StartReplacement{&ask, group.idle.begin()->second, node};
}

void BeginReplacement(const Step& step, Allocation& ask,
                      Allocation& placeholder, Node& node) {
  Partition& partition = step.partition;
  Allocation& real = SplitOff(partition, ask);
  partition.ledger.AddPending(ask, -1);
  DropIfSpent(ask, real);
  real.partner = &placeholder;
  placeholder.partner = &real;
  if (&node != placeholder.node) {
    partition.ledger.SetDestination(real, &node);
    if (real.shape->pinned()) partition.reservations.ClearForPinned(node);
  }
  Recall(step, placeholder, Termination::kPlaceholderReplaced,
         "replaced by a real ask");
}

void FinishReplacement(const Step& step, Allocation& placeholder) {
  Partition& partition = step.partition;
  Allocation& real = *placeholder.partner;
  Node& node =
      real.destination != nullptr ? *real.destination : *placeholder.node;
  ++TaskGroupOf(placeholder).tally.replaced;
  BreakOffReplacement(partition, real);
  Delete(step, placeholder, Ending::kReplaced);

  GiveId(partition, real);
  real.placed_at = step.now;
  real.replaced_placeholder = true;
  partition.ledger.Charge(real, node);
  partition.recorder.NotePlacement(real);
  SendPlaced(step, real);
  NoteAllocation(step, real);
}

void BreakOffReplacement(Partition& partition, Allocation& ask) {
  std::exchange(ask.partner, nullptr)->partner = nullptr;
  partition.ledger.SetDestination(ask, nullptr);
}

void UndoReplacement(const Step& step, Allocation& ask) {
  BreakOffReplacement(step.partition, ask);
  PutBack(step, ask);
}

}  // namespace berth
