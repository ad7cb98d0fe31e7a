#include "scheduler/nodes/shape_sieve.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace berth {

ShapeBits ShapeSieve::Fitting(const Resource& room) {
  if (bits_version_ != shapes_.bits_version()) Rebuild();
  ShapeBits fitting = all_;
  for (const Ladder& ladder : ladders_) {
    const auto above =
        std::ranges::upper_bound(ladder.amounts, room.Get(ladder.type));
    fitting &= ladder.within[above - ladder.amounts.begin()];
  }
  return fitting;
}

void ShapeSieve::Rebuild() {
  bits_version_ = shapes_.bits_version();
  all_ = selective_ = {};
  std::vector<std::tuple<TypeId, int64_t, size_t>> wants;
  for (size_t bit = 0; bit < shapes_.bits_used(); ++bit) {
    const Shape* shape = shapes_.bit_holders()[bit];
    if (shape == nullptr) continue;
    all_.Set(bit);
    selective_.Set(bit, !shape->selector.empty());
    for (const auto& [type, amount] : shape->size)
      wants.emplace_back(type, amount, bit);
  }

  // From the largest amount down, each rung leaves out more shapes.
  std::ranges::sort(wants, std::greater());
  ladders_.clear();
  for (const auto& [type, amount, bit] : wants) {
    if (ladders_.empty() || ladders_.back().type != type)
      ladders_.push_back({.type = type, .within = {all_}});
    Ladder& ladder = ladders_.back();
    if (ladder.amounts.empty() || ladder.amounts.back() != amount) {
      ladder.amounts.push_back(amount);
      ladder.within.push_back(ladder.within.back());
    }
    ladder.within.back().Set(bit, false);
  }
  for (Ladder& ladder : ladders_) {
    std::ranges::reverse(ladder.amounts);
    std::ranges::reverse(ladder.within);
  }
}

}  // namespace berth
