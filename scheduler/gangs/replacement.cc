#include "scheduler/gangs/replacement.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/counted_asks.h"
#include "scheduler/asks/releases.h"

namespace berth {

namespace {

// The oldest idle placeholder of its task group on a node that the shim has
// called suitable, or null.
Allocation* FindVettedPlaceholder(const Partition& partition,
                                  const Allocation& ask,
                                  const Findings& findings) {
  Allocation* oldest = nullptr;
  findings.suitable.ForEach([&](uint32_t number) {
    const Node* node = partition.node_index.NodeNumbered(number);
    if (node == nullptr || BarsUse(&findings, *node) ||
        !Suits(*node, *ask.shape))
      return;
    for (Allocation* one : node->allocations) {
      if (one->application == ask.application && one->is_placeholder() &&
          !one->is_held() && one->departure == Departure::kNone &&
          one->details->task_group == ask.details->task_group &&
          (oldest == nullptr ||
           std::tie(one->created, one->arrival) <
               std::tie(oldest->created, oldest->arrival))) {
        oldest = one;
      }
    }
  });
  return oldest;
}

}  // namespace

bool Suits(const Node& node, const Shape& shape) {
  return (!shape.pinned() || shape.terms.required_node == node.id) &&
         Matches(node, shape);
}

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

  const Findings* findings = partition.vettings.FindingsOf(ask);
  if (findings != nullptr) {
    if (Allocation* vetted = FindVettedPlaceholder(partition, ask, *findings))
      return StartReplacement{&ask, vetted, vetted->node};
  }
  for (const auto& [age, placeholder] : group.idle) {
    if (Suits(*placeholder->node, *ask.shape) &&
        !BarsUse(findings, *placeholder->node))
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
  partition.vettings.Close(real);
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
