#include "scheduler/journal/event_ring.h"

#include <algorithm>
#include <iterator>

namespace berth {

void EventRing::SetCapacity(int64_t capacity) {
  capacity_ = capacity;
  Trim();
}

void EventRing::Add(EventKind kind, absl::Time time,
                    const EventNames<absl::string_view>& names,
                    const Size& amount) {
  if (!enabled()) return;
  if (blocks_.empty() || std::ssize(blocks_.back().slots) == kSlotsPerBlock) {
    const size_t usual = blocks_.empty() ? 0 : blocks_.back().text.size();
    Block& fresh = blocks_.emplace_back();
    fresh.slots.reserve(kSlotsPerBlock);
    fresh.text.reserve(usual + usual / 8);
  }
  Block& block = blocks_.back();
  const auto append = [&](absl::string_view name) {
    if (!name.empty()) block.text.append(name.data(), name.size());
    return static_cast<uint32_t>(block.text.size());
  };
  const Slot& slot = block.slots.emplace_back(
      Slot{.time = time,
           .edges = {append({}), append(names.object), append(names.reference),
                     append(names.note), append(names.second_note)},
           .kind = kind,
           .amount = amount});
  text_bytes_ += slot.edges.back() - slot.edges.front();
  ++next_;
  Trim();
}

void EventRing::Trim() {
  lowest_ = std::max(lowest_, next_ - capacity_);
  const int64_t budget =
      std::max(capacity_, kDefaultCapacity) * kNameBytesPerEvent;
  while (!blocks_.empty()) {
    const int64_t end = first_ + std::ssize(blocks_.front().slots);
    if (end > lowest_ && text_bytes_ <= budget) break;
    text_bytes_ -= std::ssize(blocks_.front().text);
    blocks_.pop_front();
    first_ = end;
    lowest_ = std::max(lowest_, end);
  }
}

std::vector<EventRecord> EventRing::Read(int64_t start, int64_t count) const {
  std::vector<EventRecord> records;
  if (start < lowest_ || start >= next_) return records;
  const int64_t end = start + std::min(count, next_ - start);
  records.reserve(static_cast<size_t>(end - start));
  for (int64_t at = start - first_; at < end - first_; ++at) {
    const Block& block = blocks_[static_cast<size_t>(at / kSlotsPerBlock)];
    const Slot& slot = block.slots[static_cast<size_t>(at % kSlotsPerBlock)];
    const auto name = [&](size_t index) {
      return block.text.substr(slot.edges[index],
                               slot.edges[index + 1] - slot.edges[index]);
    };
    records.push_back({.kind = slot.kind,
                       .time = slot.time,
                       .names = {name(0), name(1), name(2), name(3)},
                       .amount = slot.amount});
  }
  return records;
}

}  // namespace berth
