#ifndef BERTH_SCHEDULER_NODES_NODE_ENTRIES_H_
#define BERTH_SCHEDULER_NODES_NODE_ENTRIES_H_

#include "scheduler/events.h"
#include "scheduler/partition.h"

namespace berth {

// Applies one entry of a node request, or rejects it with nothing changed.
void HandleNode(const Step& step, NodeEntry entry);

}  // namespace berth

#endif  // BERTH_SCHEDULER_NODES_NODE_ENTRIES_H_
