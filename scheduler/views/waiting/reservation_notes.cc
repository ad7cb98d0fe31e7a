#include "scheduler/views/waiting/reservation_notes.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/placement.h"
#include "scheduler/planning/wait_reasons.h"

namespace berth {
namespace {

// These two give the latest end with which the group could borrow all that it
// lacks: kForever if it lacks nothing there, and 0 if no end is early enough.

Seconds LatestEndOnNodes(const AskGroup& group, const RoomSurvey& room) {
  if (room.pinned) return 0;
  std::vector<std::pair<Seconds, int64_t>> loans = {{kForever, room.offered}};
  for (const RoomSurvey::Kept& kept : room.kept) {
    if (kept.reservation->planned())
      loans.emplace_back(kept.reservation->booking.horizon, kept.slots);
  }
  std::ranges::sort(loans, std::greater());
  auto lacking = static_cast<int64_t>(CountOf(group));
  for (const auto& [horizon, slots] : loans) {
    lacking -= slots;
    if (lacking <= 0) return horizon;
  }
  return 0;
}

Seconds LatestEndUnderLimits(const Partition& partition,
                             const AskGroup& group) {
  const Application& application = *group.application;
  const Resource& size = TotalOf(group);
  // The last place for an application is never lent.
  const auto has_last_place = [](Limit limit) {
    return StartsLeft(limit).value_or(2) < 2;
  };
  if (CheckQuota(application, size, Claimant::kOrdinary).has_value() ||
      FindLimit(application, has_last_place).has_value())
    return 0;
  // Without its own reservation, those behind it would bind it too.
  if (group.reservation == nullptr &&
      !partition.claims.Check(group, size).has_value())
    return kForever;
  Seconds end = kForever;
  ForEachLimit(application, [&](Limit limit) {
    for (const auto& [turn, claimer] : HoldersOf(limit).claiming) {
      if (!partition.claims.MayBorrow(group, *claimer))
        end = std::min(end, claimer->booking.horizon);
    }
  });
  return end;
}

// A borrower gives each head that it overtakes a reservation. This is whether
// one of those might then claim what the group would have borrowed.
bool MayBeClaimedFirst(const Partition& partition, const AskGroup& group) {
  constexpr int kMostHeads = 64;
  const std::vector<Limit> limits =
      LimitsOn(*group.application, TotalOf(group));
  const auto is_shared = [&](Limit limit) {
    return std::ranges::count(limits, limit) > 0;
  };
  const Reservation* lead = partition.claims.FirstForNodes();
  int seen = 0;
  bool may = false;
  partition.walk.ForEachHead([&](const AskGroup& head) {
    may =
        &head != &group &&
        (++seen > kMostHeads ||
         FindLimit(*head.application, is_shared).has_value() ||
         (lead != nullptr && partition.reservations.TurnOf(head) < lead->turn));
    return !may;
  });
  return may;
}

// A known ask keeps its estimate, so it has to be sent anew. One that has
// claimed something would give that up.
std::string HowToBorrow(const Partition& partition, const AskGroup& group,
                        const RoomSurvey& room, absl::Time now) {
  // Some time will pass before that is done.
  constexpr Seconds kMargin = 30;
  const Reservation* own = group.reservation;
  if (own != nullptr &&
      (!own->placements.empty() || !own->booking.limits.empty()))
    return "";
  const Seconds end = std::min(LatestEndOnNodes(group, room),
                               LatestEndUnderLimits(partition, group));
  const int64_t minutes = (end - RoundUp(now) - kMargin) / 60;
  if (end == kForever || minutes < 1 || MayBeClaimedFirst(partition, group))
    return "";
  return absl::StrCat("; or, if it runs no longer, submit it again with ",
                      kExpectedDurationTag, "=",
                      absl::FormatDuration(absl::Minutes(minutes)));
}

std::string DescribeLoan(const Reservation& reservation, absl::Time now) {
  const Seconds left = reservation.booking.horizon - RoundUp(now);
  if (!reservation.planned() || left <= 0) return "";
  return absl::StrCat(", which lends the room to work that ends within ",
                      absl::FormatDuration(absl::Seconds(left)));
}

std::string DescribeKeepers(const RoomSurvey& room, absl::Time now) {
  if (room.kept.empty()) return "";
  const RoomSurvey::Kept& first = room.kept.front();
  std::string text = absl::StrCat(
      "; room on node ", Quoted(first.node->id), " is reserved for ",
      HolderOf(*first.reservation), DescribeLoan(*first.reservation, now));
  if (const size_t more = room.kept.size() - 1; more > 0) {
    absl::StrAppend(&text, ", and room elsewhere for ", more,
                    more == 1 ? " other" : " others");
  }
  return text;
}

std::string DescribeOwn(const Partition& partition, const Reservation& own) {
  const Reservation* first = own.line.has_value()
                                 ? HoldersOf(*own.line).waiting.begin()->second
                                 : partition.claims.FirstForNodes();
  const std::string line = absl::StrCat(
      "the line for ", own.line.has_value()
                           ? absl::StrCat("the maximum of ", OwnerOf(*own.line))
                           : "nodes");
  if (first == &own) return absl::StrCat("; it is first in ", line);
  return absl::StrCat("; it stands in ", line, ", where ", HolderOf(*first),
                      " is first");
}

}  // namespace

ReservationNotes DescribeReservations(const Partition& partition,
                                      const AskGroup& group,
                                      const RoomSurvey& room, absl::Time now) {
  const std::optional<Obstacle> limit =
      CheckAllLimits(partition, group, TotalOf(group));
  ReservationNotes notes{.remedy = HowToBorrow(partition, group, room, now)};
  // FindReason() has named the holder under a limit, and its own nodes.
  if (!limit.has_value()) {
    notes.message = DescribeKeepers(room, now);
  } else if (limit->kind == Obstacle::Kind::kClaimedHeadroom &&
             !HasReservedNodes(group)) {
    notes.message = DescribeLoan(*limit->claimer, now);
  }
  if (const Reservation* own = PlannedFor(group))
    notes.message += DescribeOwn(partition, *own);
  return notes;
}

}  // namespace berth
