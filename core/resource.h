#ifndef BERTH_CORE_RESOURCE_H_
#define BERTH_CORE_RESOURCE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace berth {

// A resource type, interned by one partition's TypeTable.
enum class TypeId : uint8_t {};

// Amounts by interned type, in type order. A missing type is not a zero: a
// limit that omits a type does not limit it. Sums never hold a zero.
class Resource {
 public:
  struct Amount {
    TypeId type;
    int64_t value;

    bool operator==(const Amount&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const Amount& amount) {
      return H::combine(std::move(state), amount.type, amount.value);
    }
  };

  auto begin() const { return amounts_.begin(); }
  auto end() const { return amounts_.end(); }
  bool empty() const { return amounts_.empty(); }

  std::optional<int64_t> Find(TypeId type) const {
    for (const Amount& amount : amounts_) {
      if (amount.type == type) return amount.value;
    }
    return std::nullopt;
  }

  // A missing type counts as 0.
  int64_t Get(TypeId type) const { return Find(type).value_or(0); }

  void Set(TypeId type, int64_t value);
  void Clear() { amounts_.clear(); }

  // Adds `times` × `other` and drops the types that come to 0. The caller has
  // ruled out overflow, as with FindOverflow().
  void Add(const Resource& other, int64_t times = 1) {
    // Mostly the two have the same types, and none comes to 0.
    Amount* sum = amounts_.data();
    const size_t common = std::min(amounts_.size(), other.amounts_.size());
    const Amount* part = other.amounts_.data();
    size_t i = 0;
    for (; i < common && sum[i].type == part[i].type; ++i) {
      const int64_t value = sum[i].value + part[i].value * times;
      if (value == 0) break;
      sum[i].value = value;
    }
    if (i < other.amounts_.size()) AddFrom(i, other, times);
  }
  void Subtract(const Resource& other, int64_t times = 1) {
    Add(other, -times);
  }

  // The first type for which Add(other, times) would overflow.
  std::optional<TypeId> FindOverflow(const Resource& other,
                                     int64_t times = 1) const;

  // Whether no amount exceeds `room`, where a type that it lacks counts as 0.
  bool FitsIn(const Resource& room) const {
    for (const Amount& amount : amounts_) {
      if (amount.value > room.Get(amount.type)) return false;
    }
    return true;
  }

  bool operator==(const Resource&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Resource& resource) {
    return H::combine(std::move(state), resource.amounts_);
  }

 private:
  using Amounts = absl::InlinedVector<Amount, 3>;

  // The amount of `type`, made as 0 if it was missing.
  Amounts::iterator Slot(TypeId type);
  void AddFrom(size_t first, const Resource& other, int64_t times);

  Amounts amounts_;
};

}  // namespace berth

#endif  // BERTH_CORE_RESOURCE_H_
