#include "scheduler/books/claims.h"

#include <algorithm>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "scheduler/books/notifier.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

void List(Line& line, Reservation& reservation, int sign) {
  if (sign > 0) {
    line.emplace(reservation.turn, &reservation);
  } else {
    line.erase(reservation.turn);
  }
}

void AddTo(UsageTimeline& timeline, const Allocation& allocation, int sign) {
  const Expectation expectation = ExpectationOf(allocation.run_time);
  for (const auto& [type, amount] : allocation.size())
    timeline.Add(type, amount, expectation, sign);
}

// Holders do not wait for those behind them, or two could wait for each other.
bool IsBehind(const Reservation& claimer, const AskGroup& group) {
  return group.reservation != nullptr &&
         !(claimer.turn < group.reservation->turn);
}

// The first holder that `binds` accepts, of those for which the limit keeps its
// last place from `application`. That place is never lent, since nothing says
// when an application will end.
template <typename Binds>
const Reservation* FindLastStarter(Limit limit, const Application& application,
                                   const Binds& binds) {
  if (application.admitted() || StartsLeft(limit) != 1) return nullptr;
  for (const auto& [turn, holder] : HoldersOf(limit).starting) {
    if (!holder->group->application->admitted() && binds(*holder))
      return holder;
  }
  return nullptr;
}

}  // namespace

void Claims::Enter(Reservation& reservation, int sign) {
  count_ += sign;
  const Booking& booking = reservation.booking;
  if (reservation.line.has_value()) {
    Holders& holders = HoldersOf(*reservation.line);
    List(holders.waiting, reservation, sign);
    changed_limits_.erase(&holders);
    NoteLooser(*reservation.line);
  } else {
    List(nodes_line_, reservation, sign);
    nodes_line_changed_ = true;
  }
  if (sign < 0) {
    reviews_.erase({booking.review_at, reservation.turn});
  } else if (booking.review_at != kForever) {
    reviews_[{booking.review_at, reservation.turn}] = &reservation;
  }
  for (const Limit limit : booking.limits)
    List(HoldersOf(limit).claiming, reservation, sign);
  if (!reservation.placements.empty()) EnterNodes(reservation, sign);

  Application& application = *reservation.group->application;
  if (sign < 0 && (!booking.limits.empty() || !IsPastCounts(application)))
    notifier_.Notify(QuotaFreed{application});
}

void Claims::EnterNodes(Reservation& reservation, int sign) {
  if (sign < 0) {
    node_index_.RemoveClaimer(reservation);
    for (const Placement& placement : reservation.placements) {
      if (std::exchange(placement.node->claim, nullptr) != nullptr)
        notifier_.Notify(NodeReservationsChanged{*placement.node});
    }
    return;
  }
  for (auto& [node, size] :
       RoomByNode(*reservation.group, reservation.placements)) {
    node->claim = std::make_unique<NodeClaim>(
        NodeClaim{.node = node,
                  .reservation = &reservation,
                  .size = std::move(size),
                  .returning = Room(node->devices)});
    for (const Allocation* one : node->allocations) {
      if (reservation.booking.CountsOn(one->run_time))
        node->claim->returning.Add(one->size(), one->devices);
    }
    notifier_.Notify(NodeReservationsChanged{*node});
  }
  node_index_.AddClaimer(reservation);
}

void Claims::NoteWork(const Allocation& allocation, int sign) {
  NodeClaim* claim = allocation.node->claim.get();
  if (claim != nullptr &&
      claim->reservation->booking.CountsOn(allocation.run_time))
    claim->returning.Add(allocation.size(), allocation.devices, sign);
  if (!any_timeline_ || allocation.application == nullptr) return;
  ForEachLimit(*allocation.application, [&](Limit limit) {
    Holders& holders = HoldersOf(limit);
    if (holders.timeline == nullptr) return;
    if (++holders.changes_since_use > 2 * holders.timeline_cost + 64) {
      holders.timeline.reset();
    } else {
      AddTo(*holders.timeline, allocation, sign);
    }
  });
}

UsageTimeline& Claims::TimelineOf(Limit limit) const {
  Holders& holders = HoldersOf(limit);
  holders.changes_since_use = 0;
  if (holders.timeline != nullptr) return *holders.timeline;
  any_timeline_ = true;
  holders.timeline = std::make_unique<UsageTimeline>();
  holders.timeline_cost = 0;
  ForEachQueue(*limit.queue, [&](const Queue& queue) {
    for (const auto& [arrival, application] : queue.applications) {
      ++holders.timeline_cost;
      if (application->allocated.empty() ||
          (limit.account != nullptr &&
           std::ranges::count(application->accounts, limit.account) == 0))
        continue;
      holders.timeline_cost += std::ssize(application->allocations);
      for (const Allocation* one : application->allocations.All()) {
        if (one->placed()) AddTo(*holders.timeline, *one, 1);
      }
    }
  });
  return *holders.timeline;
}

void Claims::NoteLooser(Limit limit) {
  const Holders& holders = HoldersOf(limit);
  if (!holders.waiting.empty()) changed_limits_.try_emplace(&holders, limit);
}

void Claims::NoteLooser(const Application& application) {
  if (count_ > nodes_line_.size())
    ForEachLimit(application, [&](Limit limit) { NoteLooser(limit); });
}

template <typename Visit>
void Claims::ForEachNearFront(const Visit& visit) const {
  absl::InlinedVector<const Queue*, kMostOnNodes> leaves;
  Resource others;
  size_t place = 0;
  for (const auto& [turn, holder] : nodes_line_) {
    if (place++ == kMostOnNodes) return;
    const Queue* leaf = holder->group->application->queue;
    const auto within_tenth = [&](const Resource::Amount& amount) {
      return amount.value <=
             root_.total.Get(amount.type) / 10 - others.Get(amount.type);
    };
    const bool has_turn =
        leaves.empty() || (std::ranges::count(leaves, leaf) == 0 &&
                           std::ranges::all_of(holder->size, within_tenth));
    if (has_turn && !leaves.empty()) others.Add(holder->size);
    if (has_turn) leaves.push_back(leaf);
    if (!visit(*holder, has_turn)) return;
  }
}

bool Claims::HasTurnOnNodes(const Reservation& reservation) const {
  bool found = false;
  ForEachNearFront([&](const Reservation& holder, bool has_turn) {
    found = has_turn && &holder == &reservation;
    return &holder != &reservation;
  });
  return found;
}

Reservation* Claims::NextToBook() const {
  if (count_ == 0) return nullptr;
  if (!reviews_.empty() && reviews_.begin()->first.first <= now())
    return reviews_.begin()->second;
  for (Reservation* claimer : node_index_.claimers()) {
    const Booking& booking = claimer->booking;
    if ((ends_ >= booking.review_after_ends && now() < booking.deadline) ||
        (nodes_line_changed_ && !HasTurnOnNodes(*claimer)))
      return claimer;
  }

  Reservation* next = nullptr;
  if (nodes_line_changed_) {
    ForEachNearFront([&](Reservation& holder, bool has_turn) {
      if (has_turn && holder.placements.empty() &&
          (!holder.booking.crowded_out || &holder == FirstForNodes()))
        next = &holder;
      return next == nullptr;
    });
    if (next != nullptr) return next;
    nodes_line_changed_ = false;
  }
  absl::erase_if(changed_limits_, [&](const auto& entry) {
    const auto& [turn, first] = *entry.first->waiting.begin();
    if (entry.first->claiming.contains(turn) &&
        MustWaitFor(entry.second, *first->group, turn))
      return true;
    if (next == nullptr || turn < next->turn) next = first;
    return false;
  });
  return next;
}

absl::Time Claims::NextDeadline() const {
  if (holder_started_at_ == now()) return absl::FromUnixSeconds(now() + 1);
  // One that is due may have to wait for the shim's answers, like any decision.
  const auto next = reviews_.lower_bound({now() + 1, {.priority = INT64_MAX}});
  return next == reviews_.end() ? absl::InfiniteFuture()
                                : absl::FromUnixSeconds(next->first.first);
}

// Once a holder that claims a limit has come to wait for nodes, work that it
// has lent the room to does not send it back.
bool Claims::MustWaitFor(Limit limit, const AskGroup& group, Turn turn) const {
  const Resource& size = TotalOf(group);
  const Line& claiming = HoldersOf(limit).claiming;
  const bool has_lent =
      claiming.contains(turn) && !group.reservation->line.has_value();
  if (!has_lent && FindShortfall(limit, size, Claimant::kOrdinary).has_value())
    return true;
  const auto is_earlier = [&](const Reservation& one) {
    return one.turn < turn;
  };
  return FindLastStarter(limit, *group.application, is_earlier) != nullptr ||
         std::any_of(
             claiming.begin(), claiming.lower_bound(turn),
             [&](const auto& earlier) {
               return CheckClaim(limit, *earlier.second, size).has_value();
             });
}

std::optional<Limit> Claims::FindLine(const AskGroup& group, Turn turn) const {
  return FindLimit(*group.application, [&](Limit limit) {
    return MustWaitFor(limit, group, turn);
  });
}

Seconds Claims::FindStart(Limit limit, const Resource& size) const {
  Seconds start = now();
  for (const auto& [type, wanted] : size) {
    const std::optional<int64_t> max = MaxOf(limit).Find(type);
    if (!max.has_value()) continue;
    const int64_t excess = UsageOf(limit).Get(type) - (*max - wanted);
    if (excess > 0)
      start =
          std::max(start, TimelineOf(limit).TimeToFree(type, excess, now()));
  }
  return start;
}

bool Claims::MayBorrow(const AskGroup& group,
                       const Reservation& claimer) const {
  return claimer.group == &group ||
         RoundUp(backlog_.now()) + EstimateOf(group) <=
             claimer.booking.horizon ||
         Outranks(group, *claimer.group);
}

Lenders Claims::LendersOf(const AskGroup& group) const {
  Lenders lenders;
  for (Reservation* claimer : node_index_.claimers()) {
    if (MayBorrow(group, *claimer)) {
      lenders.insert(claimer->group == &group ? lenders.begin() : lenders.end(),
                     claimer);
    }
  }
  return lenders;
}

std::optional<Obstacle> Claims::CheckClaim(Limit limit,
                                           const Reservation& claimer,
                                           const Resource& size) const {
  for (const auto& [type, wanted] : size) {
    const int64_t claimed = claimer.size.Get(type);
    if (claimed == 0 || !MaxOf(limit).Find(type).has_value()) continue;
    const int64_t headroom = Headroom(limit, type, Claimant::kOrdinary);
    if (wanted <= headroom - claimed) continue;
    const int64_t kept =
        claimed - TimelineOf(limit).FreedBy(type, claimer.booking.horizon,
                                            claimed, now());
    if (kept == 0 || wanted <= headroom - kept) continue;
    return Obstacle{.kind = Obstacle::Kind::kClaimedHeadroom,
                    .queue = limit.queue,
                    .account = limit.account,
                    .type = type,
                    .headroom = std::max<int64_t>(headroom - kept, 0),
                    .claimer = &claimer};
  }
  return std::nullopt;
}

std::optional<Obstacle> Claims::CheckLimits(const AskGroup& group,
                                            const Resource& size) const {
  if (ClaimantOf(group.first()) == Claimant::kHolder) return std::nullopt;
  const Application& application = *group.application;
  std::optional<Obstacle> obstacle;
  FindLimit(application, [&](Limit limit) {
    for (const auto& [turn, claimer] : HoldersOf(limit).claiming) {
      if (IsBehind(*claimer, group) || MayBorrow(group, *claimer)) continue;
      obstacle = CheckClaim(limit, *claimer, size);
      if (obstacle.has_value()) return true;
    }
    const Reservation* starter =
        FindLastStarter(limit, application, [&](const Reservation& holder) {
          return !IsBehind(holder, group) && !Outranks(group, *holder.group);
        });
    if (starter == nullptr) return false;
    obstacle = {.kind = Obstacle::Kind::kClaimedStart,
                .queue = limit.queue,
                .account = limit.account,
                .claimer = starter};
    return true;
  });
  return obstacle;
}

}  // namespace berth
