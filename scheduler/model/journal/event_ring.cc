#include "scheduler/model/journal/event_ring.h"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace berth {
namespace {

// Most are so short that calling memcpy would take longer than copying.
inline void CopyName(absl::string_view name, char* into) {
  const auto ends = [&]<size_t kBytes>() {
    std::memcpy(into, name.data(), kBytes);
    std::memcpy(into + name.size() - kBytes, name.data() + name.size() - kBytes,
                kBytes);
  };
  if (name.size() < 4) {
    for (const char byte : name) *into++ = byte;
  } else if (name.size() <= 8) {
    ends.operator()<4>();
  } else if (name.size() <= 16) {
    ends.operator()<8>();
  } else {
    std::memcpy(into, name.data(), name.size());
  }
}

}  // namespace

void EventRing::SetCapacity(int64_t capacity) {
  capacity_ = capacity;
  Trim();
}

void EventRing::Add(EventKind kind, absl::Time time,
                    const EventNames<absl::string_view>& names,
                    const Size& amount) {
  if (!enabled()) return;
  if (blocks_.empty() || std::ssize(blocks_.back().slots) == kSlotsPerBlock)
    StartBlock();
  Block& block = blocks_.back();
  size_t bytes = names.object.size() + names.reference.size() +
                 names.note.size() + names.second_note.size();
  if (block.used + bytes > block.text.size())
    block.text.resize((block.used + bytes) * 5 / 4 + 1024);
  char* const text = block.text.data();
  uint32_t used = block.used;
  const auto append = [&](absl::string_view name) {
    CopyName(name, text + used);
    return used += static_cast<uint32_t>(name.size());
  };
  if (block.amounts.empty() || block.amounts.back() != amount) {
    block.amounts.push_back(amount);
    if (amount != nullptr) {
      for (const auto& entry : *amount) bytes += entry.first.size();
    }
  }
  if (block.times.empty() || block.times.back() != time)
    block.times.push_back(time);
  block.slots.push_back(
      {.ends = {append(names.object), append(names.reference),
                append(names.note), append(names.second_note)},
       .time = static_cast<uint8_t>(block.times.size() - 1),
       .amount = static_cast<uint8_t>(block.amounts.size() - 1),
       .kind = kind});
  block.used = used;
  block.text_bytes += static_cast<int64_t>(bytes);
  text_bytes_ += static_cast<int64_t>(bytes);
  lowest_ = std::max(lowest_, ++next_ - capacity_);
  if (text_bytes_ > kDefaultCapacity * kNameBytesPerEvent) Trim();
}

void EventRing::SetSource(int64_t life, const std::string& partition) {
  source_life_ = life;
  while (sources_.size() > 1 && sources_[1].first <= lowest_)
    sources_.pop_front();
  sources_.emplace_back(next_, std::make_shared<const std::string>(partition));
}

void EventRing::StartBlock() {
  Trim();
  // It will mostly need about as much text as the last.
  const size_t likely =
      blocks_.empty() ? 0 : std::min<size_t>(blocks_.back().used, kUsualText);
  Block& fresh = blocks_.emplace_back(std::exchange(spare_, {}));
  if (fresh.text.empty()) fresh.text.resize(likely + likely / 32);
  fresh.times.clear();
  fresh.slots.clear();
  fresh.slots.reserve(kSlotsPerBlock);
  fresh.used = 0;
  fresh.text_bytes = 0;
}

void EventRing::Trim() {
  lowest_ = std::max(lowest_, next_ - capacity_);
  const int64_t budget =
      std::max(capacity_, kDefaultCapacity) * kNameBytesPerEvent;
  while (!blocks_.empty()) {
    const int64_t end = first_ + std::ssize(blocks_.front().slots);
    if (end > lowest_ && text_bytes_ <= budget) break;
    text_bytes_ -= blocks_.front().text_bytes;
    blocks_.front().amounts.clear();
    // One that has held very long names would keep their room for good.
    if (blocks_.front().text.size() <= kUsualText)
      spare_ = std::move(blocks_.front());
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
  auto next_source = std::ranges::partition_point(
      sources_, [&](const auto& source) { return source.first <= start; });
  for (int64_t at = start - first_; at < end - first_; ++at) {
    while (next_source != sources_.end() && next_source->first <= first_ + at)
      ++next_source;
    const Block& block = blocks_[static_cast<size_t>(at / kSlotsPerBlock)];
    const auto place = static_cast<size_t>(at % kSlotsPerBlock);
    const Slot& slot = block.slots[place];
    const uint32_t first = place == 0 ? 0 : block.slots[place - 1].ends.back();
    const auto name = [&](size_t index) {
      const uint32_t from = index == 0 ? first : slot.ends[index - 1];
      return std::string(block.text.data() + from, slot.ends[index] - from);
    };
    records.push_back({.kind = slot.kind,
                       .time = block.times[slot.time],
                       .names = {name(0), name(1), name(2), name(3)},
                       .amount = block.amounts[slot.amount],
                       .partition = next_source == sources_.begin()
                                        ? nullptr
                                        : std::prev(next_source)->second});
  }
  return records;
}

}  // namespace berth
