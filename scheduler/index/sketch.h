#ifndef BERTH_SCHEDULER_INDEX_SKETCH_H_
#define BERTH_SCHEDULER_INDEX_SKETCH_H_

// The fixed-size pieces that the node index and the backlog summarize with.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string>

#include "absl/numeric/int128.h"
#include "core/resource.h"

namespace berth {

// The size of vector that every 64-bit processor has instructions for.
template <typename Lane>
struct Vector128 {
  using Type [[gnu::vector_size(16)]] = Lane;
};

template <typename Vector>
bool IsZero(Vector vector) {
  const auto words = std::bit_cast<Vector128<uint64_t>::Type>(vector);
  return (words[0] | words[1]) == 0;
}

// One bit for each of the shapes that are tracked exactly.
inline constexpr size_t kShapeBits = 256;

// std::bitset loops and branches where this is a few vector instructions.
class ShapeBits {
 public:
  bool operator[](size_t bit) const {
    return ((Word(bit / 64) >> (bit % 64)) & 1) != 0;
  }
  void Set(size_t bit, bool value = true) {
    const uint64_t mask = uint64_t{1} << (bit % 64);
    const uint64_t word = Word(bit / 64);
    halves_[bit / 128][bit / 64 % 2] = value ? word | mask : word & ~mask;
  }
  bool any() const { return !IsZero(halves_[0] | halves_[1]); }

  bool Contains(const ShapeBits& other) const {
    return !(other & ~*this).any();
  }

  // Whether `test` holds for a bit that is set.
  template <typename Test>
  bool AnyOf(const Test& test) const {
    if (!any()) return false;
    for (size_t word = 0; word < kShapeBits / 64; ++word) {
      for (uint64_t bits = Word(word); bits != 0; bits &= bits - 1) {
        if (test(64 * word + static_cast<size_t>(std::countr_zero(bits))))
          return true;
      }
    }
    return false;
  }
  // Calls `visit` with each bit that is set.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    AnyOf([&](size_t bit) {
      visit(bit);
      return false;
    });
  }

  ShapeBits& operator|=(const ShapeBits& other) {
    halves_ = {halves_[0] | other.halves_[0], halves_[1] | other.halves_[1]};
    return *this;
  }
  ShapeBits& operator&=(const ShapeBits& other) {
    halves_ = {halves_[0] & other.halves_[0], halves_[1] & other.halves_[1]};
    return *this;
  }
  ShapeBits operator&(const ShapeBits& other) const {
    return ShapeBits(*this) &= other;
  }
  ShapeBits operator|(const ShapeBits& other) const {
    return ShapeBits(*this) |= other;
  }
  ShapeBits operator^(const ShapeBits& other) const {
    ShapeBits differing;
    differing.halves_ = {halves_[0] ^ other.halves_[0],
                         halves_[1] ^ other.halves_[1]};
    return differing;
  }
  ShapeBits operator~() const {
    ShapeBits inverse;
    inverse.halves_ = {~halves_[0], ~halves_[1]};
    return inverse;
  }
  bool operator==(const ShapeBits& other) const {
    return !(*this ^ other).any();
  }

 private:
  uint64_t Word(size_t word) const { return halves_[word / 2][word % 2]; }

  std::array<Vector128<uint64_t>::Type, 2> halves_ = {};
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
    sketch.halves_.fill(Half{} + std::numeric_limits<float>::infinity());
    return sketch;
  }

  // Rounded down instead, so that a sketch fits in it only if its resource is
  // within `most`, which does not limit a type that it omits.
  static Sketch Within(const Resource& most) {
    Sketch sketch = Unbounded();
    for (const auto& [type, value] : most) {
      if (static_cast<size_t>(type) >= kLanes) {
        sketch.halves_.fill(Half{} - 1);
        break;
      }
      const int inexact = std::max(
          static_cast<int>(std::bit_width(static_cast<uint64_t>(value))) -
              std::numeric_limits<float>::digits,
          0);
      sketch.Set(type, value >> inexact << inexact);
    }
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
    halves_[lane / 4][lane % 4] =
        std::bit_cast<float>(std::bit_cast<uint32_t>(rounded) + step);
  }

  // No less than the amount that was set.
  double AtMost(TypeId type) const {
    const auto lane = static_cast<size_t>(type);
    return lane < kLanes ? halves_[lane / 4][lane % 4]
                         : std::numeric_limits<double>::infinity();
  }

  void RaiseTo(const Sketch& other) {
    const auto most = [](Half a, Half b) { return a > b ? a : b; };
    halves_ = {most(halves_[0], other.halves_[0]),
               most(halves_[1], other.halves_[1])};
  }

  void LowerTo(const Sketch& other) {
    const auto least = [](Half a, Half b) { return a < b ? a : b; };
    halves_ = {least(halves_[0], other.halves_[0]),
               least(halves_[1], other.halves_[1])};
  }

  bool FitsIn(const Sketch& room) const {
    return IsZero((halves_[0] > room.halves_[0]) |
                  (halves_[1] > room.halves_[1]));
  }

  bool FitsInSomeType(const Sketch& room) const {
    return !IsZero((halves_[0] <= room.halves_[0]) |
                   (halves_[1] <= room.halves_[1]));
  }

  bool operator==(const Sketch& other) const {
    return IsZero((halves_[0] != other.halves_[0]) |
                  (halves_[1] != other.halves_[1]));
  }

 private:
  static constexpr size_t kLanes = 8;
  using Half = Vector128<float>::Type;

  std::array<Half, 2> halves_ = {};
};

// A lower bound on a set of sizes.
//
// The least of each type alone says little: among asks for many cores and asks
// for much memory, it is small in both. So each size also counts under the one
// type that leads it, which may be any, and is best the one that is scarcest.
class LeastSizes {
 public:
  LeastSizes() = default;
  explicit LeastSizes(const Sketch& size) : each_(size) {}
  LeastSizes(const Sketch& size, Resource::Amount lead)
      : each_(size), leads_(Sketch::Unbounded()) {
    leads_.Set(lead.type, lead.value);
    // A sketch has no place for that type.
    if (leads_ == Sketch::Unbounded()) leads_ = {};
  }

  void Merge(const LeastSizes& other) {
    each_.LowerTo(other.each_);
    leads_.LowerTo(other.leads_);
  }
  // False only if none of them does.
  bool FitsIn(const Sketch& room) const {
    return each_.FitsIn(room) && leads_.FitsInSomeType(room);
  }
  bool operator==(const LeastSizes&) const = default;

 private:
  Sketch each_;
  Sketch leads_;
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

// The first 16 bytes of a name, as a number that sorts as they do. Ties are
// broken by name all the time, and this mostly spares reading the names.
inline absl::uint128 PrefixOf(const std::string& name) {
  absl::uint128 prefix = 0;
  for (size_t i = 0; i < sizeof(prefix); ++i)
    prefix = (prefix << 8) |
             (i < name.size() ? static_cast<unsigned char>(name[i]) : 0U);
  return prefix;
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_SKETCH_H_
