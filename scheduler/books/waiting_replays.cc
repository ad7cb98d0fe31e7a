#include "scheduler/books/waiting_replays.h"

#include <algorithm>

namespace berth {

bool WaitingReplays::full() const {
  return waiting_entries_ >= limits::kWaitingReplays;
}

void WaitingReplays::Add(AllocationEntry entry, absl::Time now) {
  const uint64_t number = ++arrivals_;
  Recorded<ReplayRecord>& replay = replays_[number];
  replay.number = number;
  replay.entry = std::move(entry);
  replay.deadline = now + kPatience;
  changes_.Note(replay);
  const AllocationEntry& kept = replay.entry;
  by_name_[{kept.application, kept.key, kept.id}] = number;
  if (!kept.id.empty()) by_id_[{kept.application, kept.id}] = number;
  by_node_.emplace(kept.node, number);
  ++waiting_entries_;
}

void WaitingReplays::Cancel(const AllocationEntry& entry) {
  if (empty()) return;
  if (!entry.id.empty()) {
    CancelById(entry.application, entry.id);
    return;
  }
  const auto found = by_name_.find({entry.application, entry.key, ""});
  if (found != by_name_.end()) Take(found->second);
}

void WaitingReplays::Cancel(const ReleaseEntry& release) {
  if (empty()) return;
  // Foreign work has no application, and is released by its key alone.
  const bool foreign = release.application.empty();
  if (!foreign && !release.id.empty()) {
    CancelById(release.application, release.id);
  } else if (!foreign || !release.key.empty()) {
    for (uint64_t number : WithKey(release.application, release.key)) {
      Take(number);
    }
  }
}

void WaitingReplays::CancelById(absl::string_view application,
                                absl::string_view id) {
  const auto found = by_id_.find({application, id});
  if (found != by_id_.end()) Take(found->second);
}

std::vector<uint64_t> WaitingReplays::OnNode(absl::string_view node) const {
  std::vector<uint64_t> numbers;
  for (auto it = by_node_.lower_bound({node, 0});
       it != by_node_.end() && it->first == node; ++it) {
    numbers.push_back(it->second);
  }
  return numbers;
}

std::vector<uint64_t> WaitingReplays::OfApplication(
    absl::string_view application) const {
  std::vector<uint64_t> numbers = WithKey(application, "");
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<uint64_t> WaitingReplays::WithKey(absl::string_view application,
                                              absl::string_view key) const {
  std::vector<uint64_t> numbers;
  for (auto it = by_name_.lower_bound({application, key, ""});
       it != by_name_.end() && std::get<0>(it->first) == application &&
       (key.empty() || std::get<1>(it->first) == key);
       ++it) {
    numbers.push_back(it->second);
  }
  return numbers;
}

const AllocationEntry& WaitingReplays::Peek(uint64_t number) const {
  return replays_.at(number).entry;
}

AllocationEntry WaitingReplays::Take(uint64_t number) {
  const auto replay = replays_.extract(number);
  AllocationEntry& entry = replay.mapped().entry;
  by_name_.erase({entry.application, entry.key, entry.id});
  by_id_.erase({entry.application, entry.id});
  by_node_.erase({entry.node, number});
  --waiting_entries_;
  return std::move(entry);
}

std::optional<AllocationEntry> WaitingReplays::TakeOverdue(absl::Time now) {
  if (NextDeadline() > now) return std::nullopt;
  return Take(replays_.begin()->first);
}

absl::Time WaitingReplays::NextDeadline() const {
  return empty() ? absl::InfiniteFuture() : replays_.begin()->second.deadline;
}

}  // namespace berth
