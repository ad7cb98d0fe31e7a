#ifndef BERTH_CORE_RESOURCE_H_
#define BERTH_CORE_RESOURCE_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace berth {

// A resource type, interned by one partition's TypeTable.
enum class TypeId : uint8_t {};

// Amounts by interned type, in type order. A missing type is not a zero: a
// limit that omits a type does not limit it. Sums never hold a zero.
//
// The first few types each have a fixed place, so that arithmetic on them
// neither searches nor allocates. The others spill into a sorted list.
class Resource {
 public:
  struct Amount {
    TypeId type;
    int64_t value;

    bool operator==(const Amount&) const = default;
  };

  // Any change to the resource invalidates it.
  class Iterator {
   public:
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using value_type = Amount;
    using difference_type = std::ptrdiff_t;
    using reference = Amount;
    using pointer = void;

    Iterator() = default;

    Amount operator*() const {
      if (left_ == 0) return *spilled_;
      const int place = std::countr_zero(left_);
      return {.type = static_cast<TypeId>(place), .value = fixed_[place]};
    }
    Iterator& operator++() {
      if (left_ == 0) ++spilled_;
      left_ &= left_ - 1;
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
    bool operator==(const Iterator& other) const {
      return left_ == other.left_ && spilled_ == other.spilled_;
    }

   private:
    friend class Resource;

    Iterator(const int64_t* fixed, uint32_t left, const Amount* spilled)
        : fixed_(fixed), spilled_(spilled), left_(left) {}

    const int64_t* fixed_ = nullptr;
    const Amount* spilled_ = nullptr;
    uint32_t left_ = 0;
  };

  Resource() = default;
  Resource(const Resource& other)
      : present_(other.present_), fixed_(other.fixed_) {
    if (other.spill_ != nullptr) CopySpill(other);
  }
  Resource& operator=(const Resource& other) {
    present_ = other.present_;
    fixed_ = other.fixed_;
    if (spill_ != other.spill_) CopySpill(other);
    return *this;
  }
  Resource(Resource&&) noexcept = default;
  Resource& operator=(Resource&&) noexcept = default;
  ~Resource() = default;

  Iterator begin() const {
    return {fixed_.data(), present_,
            spill_ == nullptr ? nullptr : spill_->data()};
  }
  Iterator end() const {
    return {fixed_.data(), 0,
            spill_ == nullptr ? nullptr : spill_->data() + spill_->size()};
  }
  bool empty() const { return present_ == 0 && spill_ == nullptr; }

  std::optional<int64_t> Find(TypeId type) const {
    const auto place = static_cast<size_t>(type);
    if (place >= kFixed) return FindSpilled(type);
    if (((present_ >> place) & 1) == 0) return std::nullopt;
    return fixed_[place];
  }

  // A missing type counts as 0.
  int64_t Get(TypeId type) const {
    const auto place = static_cast<size_t>(type);
    return place < kFixed ? fixed_[place] : FindSpilled(type).value_or(0);
  }

  void Set(TypeId type, int64_t value) {
    const auto place = static_cast<size_t>(type);
    if (place >= kFixed) return SetSpilled(type, value);
    present_ |= 1U << place;
    fixed_[place] = value;
  }
  // As a maximum: a type that it omits gets `value`.
  void LowerTo(TypeId type, int64_t value) {
    if (value <= Find(type).value_or(value)) Set(type, value);
  }
  void Clear() { *this = Resource(); }

  // Adds `times` × `other` and drops the types that come to 0. The caller has
  // ruled out overflow, as with FindOverflow().
  [[gnu::always_inline]] void Add(const Resource& other, int64_t times = 1) {
    uint32_t present = present_ | other.present_;
    for (uint32_t left = other.present_; left != 0; left &= left - 1) {
      const int place = std::countr_zero(left);
      fixed_[place] += other.fixed_[place] * times;
      if (fixed_[place] == 0) present &= ~(1U << place);
    }
    present_ = present;
    if (other.spill_ != nullptr) AddSpilled(*other.spill_, times);
  }
  void Subtract(const Resource& other, int64_t times = 1) {
    Add(other, -times);
  }

  // Without the amounts that are 0 or less.
  Resource Positive() const {
    Resource positive;
    for (const auto& [type, value] : *this) {
      if (value > 0) positive.Set(type, value);
    }
    return positive;
  }

  // The first type for which Add(other, times) would overflow.
  std::optional<TypeId> FindOverflow(const Resource& other,
                                     int64_t times = 1) const;

  // Whether no amount exceeds `room`, where a type that it lacks counts as 0.
  bool FitsIn(const Resource& room) const {
    for (const auto& [type, value] : *this) {
      if (value > room.Get(type)) return false;
    }
    return true;
  }

  // The same for a maximum, which does not limit a type that it omits.
  bool IsWithin(const Resource& max) const {
    for (const auto& [type, value] : *this) {
      if (value > max.Find(type).value_or(value)) return false;
    }
    return true;
  }

  bool operator==(const Resource& other) const {
    if (present_ != other.present_) return false;
    for (uint32_t left = present_; left != 0; left &= left - 1) {
      const int place = std::countr_zero(left);
      if (fixed_[place] != other.fixed_[place]) return false;
    }
    return spill_ == nullptr || other.spill_ == nullptr
               ? spill_ == other.spill_
               : *spill_ == *other.spill_;
  }
  template <typename H>
  friend H AbslHashValue(H state, const Resource& resource) {
    for (const auto& [type, value] : resource)
      state = H::combine(std::move(state), type, value);
    return H::combine(std::move(state), resource.present_);
  }

 private:
  static constexpr size_t kFixed = 8;
  using Spill = std::vector<Amount>;

  std::optional<int64_t> FindSpilled(TypeId type) const;
  void SetSpilled(TypeId type, int64_t value);
  void AddSpilled(const Spill& other, int64_t times);
  void CopySpill(const Resource& other);

  // Null rather than empty.
  std::unique_ptr<Spill> spill_;
  // A bit for each fixed place in use. The other places hold 0.
  uint32_t present_ = 0;
  std::array<int64_t, kFixed> fixed_ = {};
};

}  // namespace berth

#endif  // BERTH_CORE_RESOURCE_H_
