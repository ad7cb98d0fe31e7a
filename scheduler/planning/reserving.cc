#include "scheduler/planning/reserving.h"

#include <algorithm>
#include <utility>

#include "scheduler/model/members.h"
#include "scheduler/planning/nodes_to_claim.h"
#include "scheduler/planning/wait_reasons.h"

namespace berth {
namespace {

// How many heads one decision looks at.
constexpr size_t kMostHeads = 16;

bool IsServable(const Partition& partition, const AskGroup& group) {
  if (partition.walk.IsKnownServable(group)) return true;
  if (FindTooLowMaximum(group).has_value() || !FitsEmptyNodes(partition, group))
    return false;
  partition.walk.NoteServable(group);
  return true;
}

// Why a head may not reserve after all, in which case another becomes the head.
std::optional<Setback> Disqualify(const Partition& partition, AskGroup& head) {
  Allocation& ask = head.first();
  if (partition.predicates.AwaitsAnswer(ask)) return AwaitsPredicates{&ask};
  if (partition.tokens.IsRefused(ask)) return AwaitsPool{&ask};
  if (const auto count = CheckLimits(*head.application, {}))
    return Blocked{&head, *count};
  if (!IsServable(partition, head)) return Unservable{&head};
  return std::nullopt;
}

JoinLine LineFor(const Partition& partition, const AskGroup& group) {
  return {&group.first(), partition.claims.FindLine(
                              group, partition.reservations.TurnOf(group))};
}

// The most that one ask could have on the node afterwards, of the types that
// `ask` takes.
Resource LeftAfter(const Allocation& ask, Placement placement) {
  Room room = placement.node->room.free();
  room.Add(ask.size(), placement.devices, -1);
  const Resource largest = room.Largest();
  Resource left;
  for (const auto& [type, taken] : ask.size())
    left.Set(type, largest.Get(type));
  return left;
}

// Whether placing `later` takes something that `head` lacks, in its line.
bool Overtakes(const AskGroup& later, absl::Span<const Placement> placements,
               const AskGroup& head, std::optional<Limit> line) {
  const Resource& wanted = TotalOf(head);
  if (line.has_value()) {
    const auto is_shared = [&](Limit limit) { return limit == *line; };
    return FindLimit(*later.application, is_shared).has_value() &&
           std::ranges::any_of(TotalOf(later), [&](Resource::Amount taken) {
             return wanted.Get(taken.type) > 0 &&
                    MaxOf(*line).Find(taken.type).has_value();
           });
  }
  return !AllMembers(later, [&](const Allocation& ask, size_t index) {
    return wanted.IsWithin(LeftAfter(ask, placements[index])) ||
           !CoversAnyMember(*placements[index].node, head);
  });
}

Seconds PatienceOf(const AskGroup& group) {
  const absl::Duration patience =
      group.application->queue->policy().patience.value_or(std::min(
          absl::Seconds(EstimateOf(group)), QueuePolicy::kLongestPatience));
  return std::min(absl::ToInt64Seconds(patience), kLongestEstimate);
}

// Sets the times of a booking whose `start` is known.
void SetTimes(const Partition& partition, const Reservation& reservation,
              Booking& booking) {
  const Seconds now = booking.made_at;
  const Seconds start = booking.start;
  const Seconds deadline =
      booking.deadline.value_or(start + PatienceOf(*reservation.group));
  booking.deadline = deadline;
  // If borrowers keep outliving their estimates, each new start would let in
  // more of them. So the later the holder is, the less it lends and the longer
  // it keeps its nodes, until these have drained.
  const Seconds margin = std::max<Seconds>(now - deadline, 0) / 4;
  booking.horizon = std::max(start, deadline) - margin;
  booking.review_at = start > now
                          ? start + margin
                          : now + std::max<Seconds>(now - reservation.since, 1);
  // Booking costs a few steps for each member, which these ends pay for.
  booking.review_after_ends =
      partition.claims.ends() + CountOf(*reservation.group) + 1;
}

}  // namespace

bool ProtectOvertaken(const Partition& partition, const AskGroup& later,
                      absl::Span<const Placement> placements, Plan& plan) {
  const auto least_left = [&] {
    Resource least;
    AllMembers(later, [&](const Allocation& ask, size_t index) {
      for (const auto& [type, left] : LeftAfter(ask, placements[index]))
        least.LowerTo(type, left);
      return true;
    });
    return least;
  };
  std::optional<JoinLine> first;
  size_t seen = 0;
  partition.walk.ForEachRival(later, least_left, [&](AskGroup& head) {
    if (std::optional<Setback> setback = Disqualify(partition, head)) {
      plan.setbacks.push_back(*setback);
      return false;
    }
    const JoinLine join = LineFor(partition, head);
    if (seen++ == 0) first = join;
    if (Overtakes(later, placements, head, join.line)) {
      plan.decision = join;
    } else if (seen > kMostHeads) {
      // That takes it out of the way, so that none behind it goes unseen.
      plan.decision = *first;
    }
    return !plan.decision.has_value();
  });
  return plan.decision.has_value() || !plan.setbacks.empty();
}

bool ReserveForFirst(const Partition& partition, Plan& plan) {
  // Where a line moves quickly, booking for each of its asks would be in vain.
  if (partition.claims.holder_started_at() == partition.claims.now())
    return false;
  const Reservation* lead = partition.claims.FirstForNodes();
  const std::optional<int32_t> highest = partition.walk.HighestHead();
  if (!highest.has_value() ||
      (lead != nullptr &&
       (partition.root.policy().priority_first ? *highest : 0) <=
           lead->turn.priority))
    return false;
  size_t seen = 0;
  partition.walk.ForEachHead([&](AskGroup& head) {
    if (std::optional<Setback> setback = Disqualify(partition, head)) {
      plan.setbacks.push_back(*setback);
      return false;
    }
    const JoinLine join = LineFor(partition, head);
    if (!join.line.has_value() &&
        (lead == nullptr || partition.reservations.TurnOf(head) < lead->turn))
      plan.decision = join;
    return !plan.decision.has_value() && ++seen < kMostHeads;
  });
  return plan.decision.has_value() || !plan.setbacks.empty();
}

Decision Review(const Partition& partition, const Reservation& reservation) {
  const AskGroup& group = *reservation.group;
  if (!IsServable(partition, group)) return Unreserve{{&group.first()}};
  if (JoinLine join = LineFor(partition, group); join.line != reservation.line)
    return join;

  const Claims& claims = partition.claims;
  Book book{.ask = &group.first(),
            .booking = {.limits = reservation.booking.limits,
                        .made_at = claims.now(),
                        .start = claims.now(),
                        .deadline = reservation.booking.deadline}};
  Booking& booking = book.booking;
  if (const std::optional<Limit> line = reservation.line) {
    if (HoldersOf(*line).waiting.begin()->second == &reservation &&
        std::ranges::count(booking.limits, *line) == 0)
      booking.limits.push_back(*line);
  } else if (claims.HasTurnOnNodes(reservation)) {
    std::optional<NodesToClaim> nodes =
        FindNodesToClaim(partition, reservation);
    booking.crowded_out = !nodes.has_value();
    if (nodes.has_value()) {
      book.placements = std::move(nodes->placements);
      booking.start = nodes->start;
      booking.limits = LimitsOn(*group.application, reservation.size);
    }
  }
  for (const Limit limit : booking.limits)
    booking.start =
        std::max(booking.start, claims.FindStart(limit, reservation.size));

  if (!book.placements.empty() || !booking.limits.empty()) {
    SetTimes(partition, reservation, booking);
  } else {
    booking.review_at =
        booking.crowded_out
            ? claims.now() +
                  std::max<Seconds>(claims.now() - reservation.since, 1)
            : kForever;
  }
  return book;
}

}  // namespace berth
