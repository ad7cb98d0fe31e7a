#include "scheduler/model/reservation.h"

#include <algorithm>

namespace berth {

bool IsOpen(const Node& node) {
  return node.schedulable &&
         std::ranges::none_of(node.reservations, [](const Reservation* one) {
           return one->waits_until.has_value();
         });
}

Room LendableRoom(const Node& node) {
  Room room = node.room.free().Positive();
  for (const Reservation* pinned : node.reservations) {
    Room kept(node.devices);
    kept.Add(pinned->size, pinned->placements.front().devices);
    room = room.Without(kept);
  }
  return room;
}

Room SpareRoom(const Node& node) {
  const NodeClaim* claim = node.claim.get();
  if (claim == nullptr) return LendableRoom(node);
  return LendableRoom(node).Without(claim->size.Without(claim->returning));
}

}  // namespace berth
