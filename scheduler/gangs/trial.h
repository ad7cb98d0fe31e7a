#ifndef BERTH_SCHEDULER_GANGS_TRIAL_H_
#define BERTH_SCHEDULER_GANGS_TRIAL_H_

#include <optional>
#include <variant>
#include <vector>

#include "scheduler/asks/obstacle.h"
#include "scheduler/partition.h"

// Whether a gang can be placed. Nothing here changes what any decision depends
// on.

namespace berth {

// A node for each of the gang's members, each chosen with those before it
// counted; or the first thing in the way of them all.
std::variant<std::vector<Node*>, Obstacle> TryGang(Partition& partition,
                                                   const AskGroup& group);

// Nothing if any one placeholder could be placed alone. Else the limits in
// their way or, if there are none, that they lack nodes.
std::optional<std::vector<Obstacle>> TryEachAlone(Partition& partition,
                                                  const AskGroup& group);

// Whether a uniform gang is known to need more placements than `room` has. Many
// gangs share a shape, and what one has found out spares the others their
// trial.
bool ExceedsKnownSlots(Partition& partition, const AskGroup& group, Room room);
// After a trial in which only `found` members had a node.
void NoteSlots(Partition& partition, const AskGroup& group, Room room,
               size_t found);

}  // namespace berth

#endif  // BERTH_SCHEDULER_GANGS_TRIAL_H_
