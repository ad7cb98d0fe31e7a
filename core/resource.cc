#include "core/resource.h"

#include <algorithm>

namespace berth {

std::optional<int64_t> Resource::FindSpilled(TypeId type) const {
  if (spill_ == nullptr) return std::nullopt;
  const auto slot = std::ranges::lower_bound(*spill_, type, {}, &Amount::type);
  if (slot == spill_->end() || slot->type != type) return std::nullopt;
  return slot->value;
}

void Resource::SetSpilled(TypeId type, int64_t value) {
  if (spill_ == nullptr) spill_ = std::make_unique<Spill>();
  const auto slot = std::ranges::lower_bound(*spill_, type, {}, &Amount::type);
  if (slot != spill_->end() && slot->type == type) {
    slot->value = value;
  } else {
    spill_->insert(slot, {.type = type, .value = value});
  }
}

void Resource::AddSpilled(const Spill& other, int64_t times) {
  // From the back, since `other` may be the spill itself.
  for (size_t i = other.size(); i-- > 0;) {
    const TypeId type = other[i].type;
    const int64_t sum = Get(type) + other[i].value * times;
    SetSpilled(type, sum);
    if (sum == 0)
      spill_->erase(std::ranges::find(*spill_, type, &Amount::type));
  }
  if (spill_->empty()) spill_.reset();
}

void Resource::CopySpill(const Resource& other) {
  spill_ = other.spill_ == nullptr ? nullptr
                                   : std::make_unique<Spill>(*other.spill_);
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
