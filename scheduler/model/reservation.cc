#include "scheduler/model/reservation.h"

#include <algorithm>

namespace berth {
namespace {

// Leaves out what is not positive. No amount of `kept` is negative.
Resource Without(const Resource& room, const Resource& kept) {
  Resource left;
  for (const auto& [type, amount] : room) {
    if (amount > kept.Get(type)) left.Set(type, amount - kept.Get(type));
  }
  return left;
}

}  // namespace

bool IsOpen(const Node& node) {
  return node.schedulable &&
         std::ranges::none_of(node.reservations, [](const Reservation* one) {
           return one->waits_until.has_value();
         });
}

Resource LendableRoom(const Node& node) {
  Resource room = node.room.free().Positive();
  for (const Reservation* pinned : node.reservations)
    room = Without(room, pinned->size);
  return room;
}

Resource SpareRoom(const Node& node) {
  const NodeClaim* claim = node.claim.get();
  if (claim == nullptr) return LendableRoom(node);
  return Without(LendableRoom(node), Without(claim->size, claim->returning));
}

}  // namespace berth
