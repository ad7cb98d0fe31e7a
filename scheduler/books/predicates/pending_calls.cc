#include "scheduler/books/predicates/pending_calls.h"

#include <algorithm>

#include "scheduler/model/members.h"

namespace berth {

PendingPredicateCalls::Member& PendingPredicateCalls::AddMember(
    Allocation* allocation, const ShapeRef& shape) {
  Call& newest = calls_.back();
  ++newest.members;
  if (allocation != nullptr)
    allocation->ticket = first_ticket_ + static_cast<uint32_t>(members_.size());
  members_.push_back(
      {.allocation = allocation, .shape = shape, .call_id = newest.id});
  Count(shape, newest.retry, 1);
  return members_.back();
}

void PendingPredicateCalls::Add(Call added) {
  added.first_ticket = first_ticket_ + static_cast<uint32_t>(members_.size());
  Count(calls_.emplace_back(std::move(added)), 1);
}

void PendingPredicateCalls::Pop() {
  const Call& done = calls_.front();
  for (size_t i = 0; i < done.members; ++i) {
    Count(members_.front().shape, done.retry, -1);
    members_.pop_front();
    ++first_ticket_;
  }
  Count(done, -1);
  calls_.pop_front();
}

PendingPredicateCalls::Member& PendingPredicateCalls::Unlink(
    const Allocation& allocation) {
  Member& member = MemberOf(allocation);
  member.allocation = nullptr;
  return member;
}

ProposalSeat PendingPredicateCalls::SeatOf(const Allocation& allocation) const {
  const Member& member = members_[allocation.ticket - first_ticket_];
  const Call& call =
      *std::ranges::lower_bound(calls_, member.call_id, {}, &Call::id);
  return {.proposal = call.id,
          .index = allocation.ticket - call.first_ticket,
          .members = static_cast<uint32_t>(call.members),
          .released = member.released};
}

void PendingPredicateCalls::Count(const ShapeRef& shape, bool retry, int sign) {
  if (shape == ShapeRef()) return;
  const auto entry =
      unsettled_.try_emplace({shape->terms.priority, &*shape}).first;
  Unsettled& count = entry->second;
  (retry ? count.retries : count.fresh) += sign;
  if (count.retries + count.fresh == 0) unsettled_.erase(entry);
}

void PendingPredicateCalls::Count(const Call& counted, int sign) {
  checks_ += sign * counted.checks.size();
  if (counted.purpose != Purpose::kPreempt) return;
  preemptions_ += sign;
  for (const Asked& check : counted.checks) {
    if (!check.chosen) continue;
    const int64_t open = in_question_[check.node] += sign;
    if (open == 0) in_question_.erase(check.node);
  }
}

PendingPredicateCalls::Rival PendingPredicateCalls::FindRival(
    const AskGroup& group, const std::vector<Placement>& placements) const {
  const int32_t priority = group.rank().priority;
  Rival rival = Rival::kNone;
  if (unsettled_.empty() || unsettled_.begin()->first.first <= priority)
    return rival;
  for (const auto& [node, taken] : RoomByNode(group, placements)) {
    Room left = node->room.free();
    left.Add(taken, -1);
    for (const auto& [key, count] : unsettled_) {
      if (key.first <= priority) break;
      const Shape& higher = *key.second;
      if ((higher.pinned() && higher.terms.required_node != node->id) ||
          !Fits(*node, higher) || left.Fits(higher.size))
        continue;
      if (count.fresh > 0) return Rival::kFresh;
      rival = Rival::kRetry;
    }
  }
  return rival;
}

}  // namespace berth
