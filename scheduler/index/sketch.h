#ifndef BERTH_SCHEDULER_INDEX_SKETCH_H_
#define BERTH_SCHEDULER_INDEX_SKETCH_H_

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/resource.h"

// The fixed-size pieces that the node index and the backlog summarize with.
namespace berth {

// One bit for each of the shapes that are tracked exactly.
inline constexpr size_t kShapeBits = 256;
using ShapeBits = std::bitset<kShapeBits>;

// A resource, roughly: its first few types, as floats, rounded up and none
// below 0. Rounding keeps order, so if a resource fits in another then so does
// its sketch. The reverse need not hold.
class Sketch {
 public:
  Sketch() = default;

  explicit Sketch(const Resource& resource) {
    for (const auto& [type, value] : resource) Set(type, value);
  }

  static Sketch Unbounded() {
    Sketch sketch;
    sketch.lanes_.fill(std::numeric_limits<float>::infinity());
    return sketch;
  }

  void Set(TypeId type, int64_t value) {
    const auto lane = static_cast<size_t>(type);
    if (lane >= kLanes) return;
    const auto exact = static_cast<uint64_t>(std::max<int64_t>(value, 0));
    const auto rounded = static_cast<float>(exact);
    // The next float up has the next bit pattern.
    const uint32_t step = static_cast<uint64_t>(rounded) < exact ? 1 : 0;
    lanes_[lane] =
        std::bit_cast<float>(std::bit_cast<uint32_t>(rounded) + step);
  }

  // No less than the amount that was set.
  double AtMost(TypeId type) const {
    const auto lane = static_cast<size_t>(type);
    return lane < kLanes ? lanes_[lane]
                         : std::numeric_limits<double>::infinity();
  }

  // The copies below tell the compiler that nothing overlaps, which lets it
  // use vector instructions.
  void RaiseTo(const Sketch& other) {
    const Lanes theirs = other.lanes_;
    for (size_t i = 0; i < kLanes; ++i) {
      lanes_[i] = lanes_[i] > theirs[i] ? lanes_[i] : theirs[i];
    }
  }

  void LowerTo(const Sketch& other) {
    const Lanes theirs = other.lanes_;
    for (size_t i = 0; i < kLanes; ++i) {
      lanes_[i] = lanes_[i] < theirs[i] ? lanes_[i] : theirs[i];
    }
  }

  bool FitsIn(const Sketch& room) const {
    int over = 0;
    for (size_t i = 0; i < kLanes; ++i) {
      over |= lanes_[i] > room.lanes_[i] ? 1 : 0;
    }
    return over == 0;
  }

  bool operator==(const Sketch&) const = default;

 private:
  static constexpr size_t kLanes = 8;
  using Lanes = std::array<float, kLanes>;

  Lanes lanes_ = {};
};

// Orders the changes that could unblock an ask against the searches that found
// nothing. 0 is before all of them.
using Stamp = uint64_t;

class StampClock {
 public:
  Stamp now() const { return now_; }
  Stamp Advance() { return ++now_; }

 private:
  Stamp now_ = 1;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_SKETCH_H_
