#include "scheduler/model/shape.h"

#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/model/input.h"

namespace berth {

Terms TermsOf(const AllocationEntry& entry) {
  Terms terms;
  if (entry.foreign != Foreign::kNo) return terms;
  terms.priority = entry.traits.priority;
  terms.may_preempt = entry.traits.allow_preempt_other;
  if (entry.details == nullptr) return terms;
  const Tags& tags = entry.details->tags;
  if (const std::string* selector = FindTag(tags, kNodeSelectorTag))
    terms.selector = *selector;
  if (const std::string* node = FindTag(tags, kRequiredNodeTag))
    terms.required_node = *node;
  return terms;
}

std::string SelectorText(const Terms& terms, bool domain) {
  std::vector<std::string> parts = {terms.selector, terms.confinement.queue};
  for (const auto& [key, values, negated] :
       terms.confinement.domain.requirements()) {
    if (domain)
      parts.push_back(absl::StrCat(negated ? "!" : "", key,
                                   values.empty() ? "" : "=",
                                   absl::StrJoin(values, "")));
  }
  std::erase_if(parts, [](const std::string& part) {
    return absl::StripAsciiWhitespace(part).empty();
  });
  return absl::StrJoin(parts, ",");
}

size_t ShapeTable::RecentSlot(const Size& size, int32_t priority) const {
  return (std::bit_cast<uintptr_t>(size.get()) +
          static_cast<uint32_t>(priority)) %
         recent_.size();
}

absl::StatusOr<ShapeRef> ShapeTable::InternPlain(const Size& size,
                                                 const AskTraits& traits) {
  const auto& [known, shape] = recent_[RecentSlot(size, traits.priority)];
  if (size == known && shape->plain &&
      shape->terms.priority == traits.priority &&
      shape->terms.may_preempt == traits.allow_preempt_other)
    return ShapeRef(*shape);
  return Intern(size, {.priority = traits.priority,
                       .may_preempt = traits.allow_preempt_other});
}

absl::StatusOr<ShapeRef> ShapeTable::Intern(const Size& size,
                                            const Terms& terms) {
  const size_t recent_slot = RecentSlot(size, terms.priority);
  Recent& recent = recent_[recent_slot];
  if (size == recent.size && terms == recent.shape->terms)
    return ShapeRef(*recent.shape);

  if (absl::Status fault = CheckQuantities(*size); !fault.ok()) return fault;
  absl::StatusOr<HeldResource> written = types_.Intern(*size);
  if (!written.ok()) return written.status();

  const auto [slot, is_new] = shapes_.try_emplace({**written, terms});
  std::unique_ptr<Shape>& shape = slot->second;
  if (is_new) {
    absl::StatusOr<NodeSelector> selector =
        NodeSelector::Parse(terms.confinement.queue.empty()
                                ? terms.selector
                                : SelectorText(terms, /*domain=*/false));
    if (!selector.ok()) {
      shapes_.erase(slot);
      return selector.status();
    }
    shape = std::make_unique<Shape>();
    shape->selector = *std::move(selector);
    for (const auto& requirement : terms.confinement.domain.requirements())
      shape->selector.Add(requirement);
    if (!shape->selector.empty())
      shape->shared_selector = &selectors_.Use(shape->selector);
    shape->terms = terms;
    shape->plain = terms == Terms{.priority = terms.priority,
                                  .may_preempt = terms.may_preempt};
    shape->size.Add(**written);
    shape->sketch = Sketch(shape->size);
    shape->written = *std::move(written);
    shape->named = size;
    shape->table = this;
    shape->number = numbering_.Add(*shape);
  }
  ForgetRecent(*shape);
  shape->recent_slot = recent_slot;
  recent = {.size = size, .shape = shape.get()};
  return ShapeRef(*shape);
}

ShapeRef ShapeTable::Adjusted(const Shape& shape, int32_t priority,
                              Confinement confinement) {
  Terms terms = shape.terms;
  terms.priority = priority;
  terms.confinement = std::move(confinement);
  return Intern(shape.named, terms).value();
}

bool ShapeTable::GrantBit(Shape& shape) {
  auto slot = std::ranges::find(holders_, nullptr);
  if (slot == holders_.end()) {
    slot = std::ranges::find_if(
        holders_, [](const Shape* holder) { return holder->groups.empty(); });
    if (slot == holders_.end()) return false;
    (*slot)->bit.reset();
  }
  *slot = &shape;
  shape.bit = slot - holders_.begin();
  bits_used_ = std::max(bits_used_, *shape.bit + 1);
  ++bits_version_;
  return true;
}

void ShapeTable::ForgetRecent(const Shape& shape) {
  if (Recent& recent = recent_[shape.recent_slot]; recent.shape == &shape)
    recent = {};
}

void ShapeTable::Free(Shape& shape) {
  if (shape.bit.has_value()) holders_[*shape.bit] = nullptr;
  ForgetRecent(shape);
  if (shape.shared_selector != nullptr)
    selectors_.Release(*shape.shared_selector);
  numbering_.Remove(shape.number);
  shapes_.erase(shapes_.find({*shape.written, shape.terms}));
}

}  // namespace berth
