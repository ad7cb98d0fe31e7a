#include "scheduler/model/node_room.h"

namespace berth {

Room NodeRoom::AfterVictims() const {
  Room room = free_;
  room.Add(leaving_);
  return room.Without(promised_);
}

absl::int128 NodeRoom::DeficitOf(TypeId type, int64_t wanted) const {
  return absl::int128(wanted) + promised_.Get(type) - free_.Get(type) -
         leaving_.Get(type);
}

absl::int128 NodeRoom::DeficitOn(size_t device, int64_t wanted) const {
  return absl::int128(wanted) + promised_.devices()[device] -
         free_.devices()[device] - leaving_.devices()[device];
}

bool NodeRoom::KeepsPromisesWithout(const Room& kept) const {
  for (size_t device = 0; device < kept.devices().size(); ++device) {
    if (promised_.devices()[device] > 0 &&
        DeficitOn(device, kept.devices()[device]) > 0)
      return false;
  }
  return std::ranges::all_of(
      promised_.amounts(), [&](Resource::Amount promised) {
        return DeficitOf(promised.type, kept.Get(promised.type)) <= 0;
      });
}

void NodeRoom::SetLayout(const DeviceLayout& layout) {
  free_ = Room(layout, free_.amounts());
  for (Room* sum : {&leaving_, &promised_}) {
    const Resource amounts = sum->amounts();
    *sum = Room(layout);
    sum->Add(amounts, /*on=*/0);
  }
}

}  // namespace berth
