#include "scheduler/apply/devices.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace berth {
namespace {

DeviceSet OverfullDevices(const Node& node) {
  const absl::Span<const int64_t> free = node.room.free().devices();
  DeviceSet overfull = 0;
  for (size_t device = 0; device < free.size(); ++device)
    overfull |= free[device] < 0 ? DeviceSet{1} << device : 0;
  return overfull;
}

void ReviseGuesses(Partition& partition, Node& node) {
  const DeviceSet overfull = OverfullDevices(node);
  const auto is_beyond_help = [&](const DeviceBank& bank) {
    return node.room.free().Get(bank.type) < 0;
  };
  if (overfull == 0 || std::ranges::any_of(node.devices, is_beyond_help))
    return;
  std::vector<Allocation*> guessed;
  DeviceSet in_doubt = 0;
  for (Allocation* one : node.allocations) {
    if (!one->devices_guessed) continue;
    guessed.push_back(one);
    in_doubt |= one->devices;
  }
  if ((in_doubt & overfull) == 0) return;
  SortByArrival(guessed);
  Room room = node.room.free();
  std::vector<const Resource*> sizes;
  for (const Allocation* one : guessed) {
    room.Add(one->size(), one->devices);
    sizes.push_back(&one->size());
  }
  int64_t effort = 0;
  const auto chosen = room.ChooseForAll(sizes, effort);
  for (size_t i = 0; chosen.has_value() && i < guessed.size(); ++i)
    partition.ledger.SetDevices(*guessed[i], (*chosen)[i]);
}

// Sets `devices_guessed`.
DeviceSet KnownOrGuessed(Allocation& allocation, const Node& node,
                         DeviceSet known) {
  allocation.devices_guessed = false;
  if (AreDevicesFor(allocation.size(), known, node.devices)) return known;
  const DeviceSet guess = node.room.free().Choose(allocation.size(), known);
  allocation.devices_guessed = guess != 0;
  return guess;
}

}  // namespace

void ChargeOn(Partition& partition, Allocation& allocation, Node& node,
              DeviceSet known) {
  partition.ledger.Charge(allocation,
                          {&node, KnownOrGuessed(allocation, node, known)});
  if (allocation.devices != 0) ReviseGuesses(partition, node);
}

Placement RestoredPlacement(Node& node, const Resource& size,
                            DeviceSet devices) {
  return {&node, AreDevicesFor(size, devices, node.devices)
                     ? devices
                     : node.room.free().Choose(size, devices)};
}

void ChangeLayout(Partition& partition, Node& node, DeviceLayout layout) {
  if (layout == node.devices) return;
  partition.reservations.Vacate(node);
  std::vector<Allocation*> work = node.allocations;
  work.insert(work.end(), node.incoming.begin(), node.incoming.end());
  SortByArrival(work);
  std::vector<DeviceSet> known;
  for (Allocation* one : work) {
    // A replay may have named devices before its node had any.
    known.push_back(
        one->devices == 0 || one->devices_guessed
            ? ReadDevices(one->details.get(), layout, partition.types)
            : Translate(one->devices, node.devices, layout));
    partition.ledger.SetDevices(*one, 0);
  }
  Ledger::SetLayout(node, std::move(layout));
  for (size_t i = 0; i < work.size(); ++i)
    partition.ledger.SetDevices(*work[i],
                                KnownOrGuessed(*work[i], node, known[i]));
  ReviseGuesses(partition, node);
}

}  // namespace berth
