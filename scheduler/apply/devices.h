#ifndef BERTH_SCHEDULER_APPLY_DEVICES_H_
#define BERTH_SCHEDULER_APPLY_DEVICES_H_

#include "scheduler/books/partition.h"

namespace berth {

// The devices of work that Berth has not chosen a node for. It is charged on
// those that the shim names. Failing that Berth guesses, and revises a guess
// when it comes to overfill a device.

// Charges an allocation to `node`, on the devices in `known` if those are as
// many as it takes.
void ChargeOn(Partition& partition, Allocation& allocation, Node& node,
              DeviceSet known);

// For a copy of a placement, which may be older than its node's devices: those
// `devices` if they are as many as `size` takes, and else others.
Placement RestoredPlacement(Node& node, const Resource& size,
                            DeviceSet devices);

// Gives the node other devices. Its work keeps the numbers that still exist,
// and its reservations end. The types of both layouts must be interned.
void ChangeLayout(Partition& partition, Node& node, DeviceLayout layout);

}  // namespace berth

#endif  // BERTH_SCHEDULER_APPLY_DEVICES_H_
