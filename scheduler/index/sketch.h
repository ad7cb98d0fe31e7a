#ifndef BERTH_SCHEDULER_INDEX_SKETCH_H_
#define BERTH_SCHEDULER_INDEX_SKETCH_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/resource.h"

// The fixed-size pieces that the node index and the backlog summarize with.
namespace berth {

// One bit for each of the shapes that are tracked exactly.
inline constexpr size_t kShapeBits = 256;

// std::bitset loops and branches where this is a few vector instructions.
class ShapeBits {
 public:
  bool operator[](size_t bit) const {
    return ((words_[bit / 64] >> (bit % 64)) & 1) != 0;
  }
  void Set(size_t bit, bool value = true) {
    const uint64_t mask = uint64_t{1} << (bit % 64);
    words_[bit / 64] =
        value ? words_[bit / 64] | mask : words_[bit / 64] & ~mask;
  }
  bool any() const {
    return (words_[0] | words_[1] | words_[2] | words_[3]) != 0;
  }

  // Calls `visit` with each bit that is set.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t word = 0; word < kShapeBits / 64; ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(64 * word + static_cast<size_t>(std::countr_zero(bits)));
    }
  }

  ShapeBits& operator|=(const ShapeBits& other) {
    words_ |= other.words_;
    return *this;
  }
  ShapeBits& operator&=(const ShapeBits& other) {
    words_ &= other.words_;
    return *this;
  }
  ShapeBits operator&(const ShapeBits& other) const {
    return ShapeBits(*this) &= other;
  }
  ShapeBits operator~() const {
    ShapeBits inverse;
    inverse.words_ = ~words_;
    return inverse;
  }
  bool operator==(const ShapeBits& other) const {
    ShapeBits different;
    different.words_ = words_ ^ other.words_;
    return !different.any();
  }

 private:
  using Words [[gnu::vector_size(kShapeBits / 8), gnu::aligned(8)]] = uint64_t;

  Words words_ = {};
};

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
    const int64_t exact = std::max<int64_t>(value, 0);
    const auto rounded = static_cast<float>(exact);
    // The next float up has the next bit pattern.
    const uint32_t step =
        rounded < 0x1p63F && static_cast<int64_t>(rounded) < exact ? 1 : 0;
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

  // No lane is ever NaN or −0.
  bool operator==(const Sketch& other) const {
    using Words = std::array<uint64_t, kLanes / 2>;
    const auto a = std::bit_cast<Words>(lanes_);
    const auto b = std::bit_cast<Words>(other.lanes_);
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3])) == 0;
  }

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
