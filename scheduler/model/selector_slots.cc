#include "scheduler/model/selector_slots.h"

#include <algorithm>
#include <bit>

namespace berth {
namespace {

bool MatchesAny(const std::vector<const SharedSelector*>& selectors,
                const Tags& attributes) {
  return std::ranges::any_of(selectors, [&](const SharedSelector* one) {
    return one->selector.Matches(attributes);
  });
}

}  // namespace

SharedSelector& SelectorSlots::Use(const NodeSelector& selector) {
  SharedSelector& shared = all_[selector.requirements()];
  if (shared.shapes++ == 0)
    shared = {.selector = selector, .serial = ++serials_, .shapes = 1};
  return shared;
}

void SelectorSlots::Release(SharedSelector& shared) {
  if (--shared.shapes > 0) return;
  Slot& slot = slots_[std::countr_zero(shared.mask)];
  slot.left += std::erase(slot.members, &shared);
  all_.erase(all_.find(shared.selector.requirements()));
}

SelectorMask SelectorSlots::MaskOf(const Tags& attributes) const {
  SelectorMask mask = kAnyNode;
  for (SelectorMask rest = granted_; rest != 0; rest &= rest - 1) {
    const int i = std::countr_zero(rest);
    if (MatchesAny(slots_[i].members, attributes)) mask |= SelectorMask{1} << i;
  }
  return mask;
}

SelectorSlots::Change SelectorSlots::Grant(SharedSelector& shared) {
  Slot& slot = *std::ranges::min_element(
      slots_.begin() + 1, slots_.end(), {},
      [](const Slot& one) { return one.members.size(); });
  shared.mask = SelectorMask{1} << (&slot - slots_.data());
  granted_ |= shared.mask;
  const bool renews = slot.left >= slot.members.size();
  slot.members.push_back(&shared);
  if (!renews) return {.slot = shared.mask, .added = {&shared}};
  slot.left = 0;
  return {.slot = shared.mask, .cleared = shared.mask, .added = slot.members};
}

SelectorMask SelectorSlots::Change::Of(SelectorMask former,
                                       const Tags& attributes) const {
  return (former & ~cleared) | (MatchesAny(added, attributes) ? slot : 0);
}

}  // namespace berth
