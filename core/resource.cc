#include "core/resource.h"

namespace berth {

Resource::Amounts::iterator Resource::Slot(TypeId type) {
  auto slot = amounts_.begin();
  while (slot != amounts_.end() && slot->type < type) ++slot;
  if (slot != amounts_.end() && slot->type == type) return slot;
  return amounts_.insert(slot, Amount{.type = type, .value = 0});
}

void Resource::Set(TypeId type, int64_t value) { Slot(type)->value = value; }

void Resource::AddFrom(size_t first, const Resource& other, int64_t times) {
  for (size_t i = first; i < other.amounts_.size(); ++i) {
    const auto [type, value] = other.amounts_[i];
    const auto slot = Slot(type);
    slot->value += value * times;
    if (slot->value == 0) amounts_.erase(slot);
  }
}

std::optional<TypeId> Resource::FindOverflow(const Resource& other,
                                             int64_t times) const {
  for (const auto& [type, value] : other) {
    int64_t result = 0;
    if (__builtin_mul_overflow(value, times, &result) ||
        __builtin_add_overflow(result, Get(type), &result)) {
      return type;
    }
  }
  return std::nullopt;
}

}  // namespace berth
