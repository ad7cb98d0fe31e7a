#ifndef BERTH_SCHEDULER_GANGS_REPLACEMENT_H_
#define BERTH_SCHEDULER_GANGS_REPLACEMENT_H_

#include <optional>

#include "scheduler/decision.h"
#include "scheduler/partition.h"

// The handshake by which a real ask takes the place of a placeholder: Berth
// releases the placeholder, the shim confirms, and Berth places the real ask.

namespace berth {

// Whether a real ask of `shape` may take a placeholder's place on `node`.
bool Suits(const Node& node, const Shape& shape);

// For a real ask whose task group has an idle placeholder. Nothing if no
// placeholder's node suits it and no other node has room.
std::optional<Decision> PlanReplacement(Partition& partition, Allocation& ask);

void BeginReplacement(const Step& step, Allocation& ask,
                      Allocation& placeholder, Node& node);

// Deletes the placeholder, without a word to the shim, and places its partner.
void FinishReplacement(const Step& step, Allocation& placeholder);

// Parts a real ask from its placeholder, which is still being released. The ask
// is then on no books: make it pending, place it or delete it.
void BreakOffReplacement(Partition& partition, Allocation& ask);

// The same, and the ask is pending again. It may be deleted, as by PutBack().
void UndoReplacement(const Step& step, Allocation& ask);

}  // namespace berth

#endif  // BERTH_SCHEDULER_GANGS_REPLACEMENT_H_
