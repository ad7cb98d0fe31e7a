#include "scheduler/model/node_room.h"

namespace berth {

void Deficit::RaiseTo(TypeId type, absl::int128 amount) {
  for (auto& [known, lacking] : amounts_) {
    if (known != type) continue;
    lacking = std::max(lacking, amount);
    return;
  }
  amounts_.emplace_back(type, amount);
}

bool Deficit::IsMetWithout(const Resource& size) const {
  return std::ranges::all_of(amounts_, [&](const auto& amount) {
    return amount.second + size.Get(amount.first) <= 0;
  });
}

bool NodeRoom::FitsAfter(const Resource& size, const Resource& taken) const {
  return std::ranges::all_of(size, [&](const Resource::Amount& amount) {
    return amount.value <= free_.Get(amount.type) - taken.Get(amount.type);
  });
}

bool NodeRoom::FitsBesidePromises(const Resource& size) const {
  return std::ranges::all_of(size, [&](const Resource::Amount& amount) {
    return free_.Get(amount.type) - amount.value >=
           promised_.Get(amount.type) - leaving_.Get(amount.type);
  });
}

Deficit NodeRoom::DeficitFor(const Resource& size) const {
  Deficit deficit;
  for (const auto& [type, wanted] : size) {
    deficit.RaiseTo(type, absl::int128(wanted) + promised_.Get(type) -
                              free_.Get(type) - leaving_.Get(type));
  }
  return deficit;
}

}  // namespace berth
