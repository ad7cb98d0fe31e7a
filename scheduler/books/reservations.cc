#include "scheduler/books/reservations.h"

#include <algorithm>
#include <limits>

#include "scheduler/books/ledger.h"
#include "scheduler/books/notifier.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

void ListIn(Holders& holders, Reservation& reservation, int sign) {
  const bool unstarted = sign > 0 && !reservation.group->application->started;
  const auto list = [&](auto& map, const auto& key, bool present) {
    if (present) {
      map.emplace(key, &reservation);
    } else {
      map.erase(key);
    }
  };
  if (reservation.planned())
    return list(holders.starting, reservation.turn, unstarted);
  list(holders.unstarted, reservation.number, unstarted);
  for (const auto& [type, amount] : reservation.size)
    list(holders.by_amount, std::tuple(type, -amount, reservation.number),
         sign > 0);
}

bool CanRefuseAny(const Holders& holders) {
  return !holders.by_amount.empty() || !holders.starting.empty();
}

void FindRefused(Limit limit, std::vector<Allocation*>& refused) {
  Holders& holders = HoldersOf(limit);
  for (const auto& amount : MaxOf(limit)) {
    const int64_t headroom = Headroom(limit, amount.type, Claimant::kOrdinary);
    for (auto at = holders.by_amount.lower_bound(
             {amount.type, std::numeric_limits<int64_t>::min(), 0});
         at != holders.by_amount.end() &&
         std::get<0>(at->first) == amount.type &&
         -std::get<1>(at->first) > headroom;
         ++at) {
      refused.push_back(&at->second->group->first());
    }
  }
  if (StartsLeft(limit) != 0) return;
  const auto check = [&](const auto& entry) {
    const AskGroup& group = *entry.second->group;
    if (!group.application->admitted()) refused.push_back(&group.first());
    return group.application->started;
  };
  absl::erase_if(holders.unstarted, check);
  absl::erase_if(holders.starting, check);
}

// Whether the node is in the required domain of the reservation's others.
bool StaysInDomain(const Node& node, const Reservation& reservation) {
  const Locality* locality = LocalityOf(*reservation.group);
  return locality == nullptr ||
         std::ranges::all_of(reservation.placements, [&](Placement other) {
           return IsIn(*other.node, DomainOf(node, locality->required_depth));
         });
}

// Whether the node's capacity still covers all that is reserved on it.
bool CanServe(const Node& node, const Reservation& reservation) {
  if (!node.schedulable &&
      reservation.reason != ReservationReason::kRequiredNode)
    return false;
  bool suits = true;
  Resource room = *node.capacity;
  if (reservation.planned()) room.Subtract(*node.reported_occupied);
  ForEachPlaced(*reservation.group, reservation.placements,
                [&](const Allocation& ask, const Node& kept) {
                  if (&kept != &node) return;
                  suits = suits && ask.size().FitsIn(room) &&
                          Matches(node, *ask.shape);
                  if (suits) room.Subtract(ask.size());
                });
  return suits && StaysInDomain(node, reservation);
}

int64_t PriorityAtRoot(const AskGroup& group) {
  const Queue* leaf = group.application->queue;
  const Queue* root = leaf;
  while (!root->is_root()) root = root->parent;
  const int32_t shown = root->policy().priority_first
                            ? CarryUp(group.rank().priority, leaf, root)
                            : 0;
  return shown - (leaf->policy().scavenger ? Turn::kScavenger : 0);
}

}  // namespace

Reservation& Reservations::Add(Allocation& ask, ReservationReason reason) {
  if (ask.group->kind != GroupKind::kGang)
    backlog_.SingleOut(ask, GroupKind::kHolder);
  AskGroup& group = *ask.group;
  Reservation& reservation = *(all_[++made_] = std::make_unique<Reservation>());
  reservation.number = made_;
  reservation.group = &group;
  reservation.reason = reason;
  reservation.size = TotalOf(group);
  group.reservation = &reservation;
  changes_.Note(reservation);
  return reservation;
}

void Reservations::Make(Allocation& ask, ReservationReason reason,
                        std::vector<Placement> placements,
                        std::optional<absl::Time> waits_until) {
  if (ask.group->reservation != nullptr) End(*ask.group->reservation);
  Reservation& reservation = Add(ask, reason);
  reservation.placements = std::move(placements);
  reservation.waits_until = waits_until;
  backlog_.Unpark(*reservation.group);
  Enter(reservation, 1);
}

Turn Reservations::TurnOf(const AskGroup& group) const {
  const Reservation* planned = PlannedFor(group);
  return planned != nullptr ? planned->turn
                            : Turn{PriorityAtRoot(group), made_ + 1};
}

void Reservations::Join(Allocation& ask, std::optional<Limit> line) {
  if (Reservation* held = ask.group->reservation) {
    return Alter(*held, [&] {
      held->line = line;
      held->placements.clear();
      held->booking.review_at = 0;
    });
  }
  backlog_.Flush();
  if (AskGroup* former = Backlog::FindHolder(*ask.application->cohort))
    End(*former->reservation);
  Append(ask, line, claims_.now());
}

Reservation& Reservations::Append(Allocation& ask, std::optional<Limit> line,
                                  Seconds since) {
  const Turn turn = TurnOf(*ask.group);
  Reservation& reservation = Add(ask, ReservationReason::kPlanned);
  reservation.turn = turn;
  reservation.since = since;
  reservation.line = line;
  backlog_.Unpark(*reservation.group);
  Enter(reservation, 1);
  return reservation;
}

void Reservations::Book(Reservation& reservation,
                        std::vector<Placement> placements, Booking booking) {
  for (const Placement& placement : placements) {
    const NodeClaim* claim = placement.node->claim.get();
    if (claim != nullptr && claim->reservation != &reservation)
      GiveUpNodes(*claim->reservation);
  }
  Alter(reservation, [&] {
    reservation.placements = std::move(placements);
    reservation.booking = std::move(booking);
  });
}

void Reservations::GiveUpNodes(Reservation& reservation) {
  Alter(reservation, [&] {
    reservation.placements.clear();
    reservation.booking.review_at = 0;
  });
}

template <typename Change>
void Reservations::Alter(Reservation& reservation, const Change& change) {
  const std::vector<Placement> former = reservation.placements;
  claims_.Enter(reservation, -1);
  change();
  changes_.Note(reservation);
  claims_.Enter(reservation, 1);
  if (reservation.placements != former) {
    recorder_.NoteReservation(*reservation.group, former, -1);
    recorder_.NoteReservation(*reservation.group, reservation.placements, 1);
  }
  backlog_.RetryNodes(*reservation.group);
}

void Reservations::End(Reservation& reservation) {
  AskGroup& group = *reservation.group;
  Enter(reservation, -1);
  group.reservation = nullptr;
  all_.erase(reservation.number);
  if (group.kind == GroupKind::kGang) {
    backlog_.Unpark(group);
  } else {
    Allocation& ask = group.first();
    backlog_.Regroup(ask, GroupKind::kSameShape);
    backlog_.Unpark(*ask.group);
  }
}

void Reservations::Enter(Reservation& reservation, int sign) {
  recorder_.NoteReservation(*reservation.group, reservation.placements, sign);
  if (reservation.planned()) {
    List(reservation, sign);
    return claims_.Enter(reservation, sign);
  }
  for (const Placement& placement : reservation.placements) {
    std::vector<Reservation*>& held = placement.node->reservations;
    if (sign < 0) {
      std::erase(held, &reservation);
    } else if (held.empty() || held.back() != &reservation) {
      held.push_back(&reservation);
    }
    notifier_.Notify(NodeReservationsChanged{*placement.node});
    if (const NodeClaim* claim = placement.node->claim.get())
      backlog_.RetryNodes(*claim->reservation->group);
  }
  if (!reservation.waits_until.has_value()) return List(reservation, sign);
  const std::pair key(*reservation.waits_until, reservation.number);
  if (sign > 0) {
    waits_.emplace(key, &reservation);
  } else {
    waits_.erase(key);
  }
  ledger_.Promise(reservation, sign);
}

void Reservations::List(Reservation& reservation, int sign) {
  ForEachLimit(*reservation.group->application, [&](Limit limit) {
    Holders& holders = HoldersOf(limit);
    ListIn(holders, reservation, sign);
    if (!CanRefuseAny(holders)) tighter_.erase(&holders);
  });
}

// A planned one keeps its nodes, its deadline and its number. It finds its line
// again at its review, which is due at once.
void Reservations::ListAll(int sign) {
  for (const auto& entry : all_) {
    Reservation& reservation = *entry.second;
    if (reservation.waits_until.has_value()) continue;
    const AskGroup& group = *reservation.group;
    if (reservation.planned() && sign > 0) {
      reservation.turn.priority = PriorityAtRoot(group);
      reservation.line.reset();
      reservation.booking.review_at = 0;
      reservation.booking.limits =
          reservation.placements.empty()
              ? std::vector<Limit>()
              : LimitsOn(*group.application, reservation.size);
    }
    List(reservation, sign);
    if (reservation.planned()) claims_.Enter(reservation, sign);
    if (sign > 0) On(QuotaTaken{*group.application});
  }
}

void Reservations::ClearForPinned(Node& node) {
  // Any other in that list has it to itself.
  if (!node.reservations.empty() &&
      node.reservations.front()->reason != ReservationReason::kRequiredNode) {
    End(*node.reservations.front());
  }
}

void Reservations::Vacate(Node& node) {
  while (!node.reservations.empty()) End(*node.reservations.back());
  if (node.claim != nullptr) GiveUpNodes(*node.claim->reservation);
}

void Reservations::On(NodeUpdated change) {
  const Node& node = change.node;
  for (Reservation* reservation : std::vector(node.reservations)) {
    if (!CanServe(node, *reservation)) End(*reservation);
  }
  if (node.claim != nullptr && !CanServe(node, *node.claim->reservation))
    GiveUpNodes(*node.claim->reservation);
  RetryHolders(node);
}

void Reservations::RetryHolders(const Node& node) {
  for (const Reservation* reservation : node.reservations)
    backlog_.RetryNodes(*reservation->group);
  if (node.claim != nullptr)
    backlog_.RetryNodes(*node.claim->reservation->group);
}

void Reservations::NoteTighter(Limit limit) {
  const Holders& holders = HoldersOf(limit);
  if (CanRefuseAny(holders)) tighter_.try_emplace(&holders, limit);
}

void Reservations::On(QuotaTaken change) {
  if (all_.empty()) return;
  ForEachLimit(change.application, [&](Limit limit) { NoteTighter(limit); });
}

std::vector<Allocation*> Reservations::FindOutOfQuota() const {
  std::vector<Allocation*> refused;
  if (tighter_.empty()) return refused;
  for (const auto& entry : tighter_) FindRefused(entry.second, refused);
  if (refused.empty()) tighter_.clear();
  SortByArrival(refused);
  refused.erase(std::unique(refused.begin(), refused.end()), refused.end());
  return refused;
}

void Reservations::EndWaits(absl::Time now) {
  while (!waits_.empty() && NextDeadline() <= now) End(*waits_.begin()->second);
}

absl::Time Reservations::NextDeadline() const {
  return waits_.empty() ? absl::InfiniteFuture() : waits_.begin()->first.first;
}

}  // namespace berth
