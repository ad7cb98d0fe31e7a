#include "scheduler/books/reservations.h"

#include "scheduler/books/ledger.h"
#include "scheduler/books/notifier.h"
#include "scheduler/model/members.h"

namespace berth {
namespace {

void ListIn(Holders& holders, Reservation& reservation, int sign) {
  for (const auto& [type, amount] : reservation.size) {
    const std::tuple key(type, -amount, reservation.number);
    if (sign > 0) {
      holders.by_amount.emplace(key, &reservation);
    } else {
      holders.by_amount.erase(key);
    }
  }
  if (sign < 0) {
    holders.unstarted.erase(reservation.number);
  } else if (!reservation.group->application->started) {
    holders.unstarted.emplace(reservation.number, &reservation);
  }
}

template <typename Limit>
void FindRefused(Limit& limit, std::vector<Allocation*>& refused) {
  Holders& holders = limit.holders;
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
  if (!HasAllItsApplications(limit)) return;
  absl::erase_if(holders.unstarted, [&](const auto& entry) {
    const AskGroup& group = *entry.second->group;
    if (!group.application->admitted()) refused.push_back(&group.first());
    return group.application->started;
  });
}

// Whether the node's capacity still covers all that is reserved on it.
bool CanServe(const Node& node, const Reservation& reservation) {
  if (!node.schedulable &&
      reservation.reason != ReservationReason::kRequiredNode)
    return false;
  bool suits = true;
  Resource sum;
  ForEachPlaced(*reservation.group, reservation.placements,
                [&](const Allocation& ask, const Node& kept) {
                  if (&kept != &node) return;
                  sum.Add(ask.size());
                  suits &= Matches(node, *ask.shape);
                });
  return suits && sum.FitsIn(*node.capacity);
}

}  // namespace

void Reservations::Make(Allocation& ask, ReservationReason reason,
                        std::vector<Placement> placements,
                        std::optional<absl::Time> waits_until) {
  if (ask.group->reservation != nullptr) End(*ask.group->reservation);
  if (ask.group->kind != GroupKind::kGang)
    backlog_.SingleOut(ask, GroupKind::kHolder);

  AskGroup& group = *ask.group;
  std::unique_ptr<Reservation>& reservation = all_[++made_];
  reservation = std::make_unique<Reservation>(
      Reservation{.number = made_,
                  .group = &group,
                  .reason = reason,
                  .placements = std::move(placements),
                  .size = TotalOf(group),
                  .waits_until = waits_until});
  group.reservation = reservation.get();
  backlog_.Unpark(group);
  Enter(*group.reservation, 1);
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
  const AskGroup& group = *reservation.group;
  recorder_.NoteReservation(reservation, sign);
  Reservation* const entered = sign > 0 ? &reservation : nullptr;
  for (const Placement& placement : reservation.placements) {
    Node* node = placement.node;
    std::vector<Reservation*>& held = node->reservations;
    if (sign < 0) {
      std::erase(held, &reservation);
    } else if (held.empty() || held.back() != &reservation) {
      held.push_back(&reservation);
    }
    node->open_above.reset();
    if (sign > 0 && reservation.reason == ReservationReason::kOvertaken) {
      node->open_above = group.rank().priority;
    }
    notifier_.Notify(NodeReservationsChanged{*node});
  }
  if (reservation.reason == ReservationReason::kOvertaken) {
    Queue& leaf = *group.application->queue;
    leaf.overtaken = entered;
    backlog_.Refresh(*group.application);
  }
  if (group.kind == GroupKind::kGang && !reservation.waits_until.has_value()) {
    gang_ = entered;
    backlog_.SetGangsMayReserve(sign < 0);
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
  const Application& application = *reservation.group->application;
  for (Queue* queue = application.queue; queue != nullptr;
       queue = queue->parent) {
    ListIn(queue->holders, reservation, sign);
    if (queue->holders.by_amount.empty()) tighter_queues_.erase(queue);
  }
  for (Account* account : application.accounts) {
    ListIn(account->holders, reservation, sign);
    if (account->holders.by_amount.empty()) tighter_accounts_.erase(account);
  }
}

void Reservations::ListAll(int sign) {
  for (const auto& entry : all_) {
    Reservation& reservation = *entry.second;
    if (reservation.waits_until.has_value()) continue;
    List(reservation, sign);
    if (sign > 0) On(QuotaTaken{*reservation.group->application});
  }
}

void Reservations::ClearForPinned(Node& node) {
  // Any other reservation has its node to itself.
  if (!node.reservations.empty() &&
      node.reservations.front()->reason != ReservationReason::kRequiredNode) {
    End(*node.reservations.front());
  }
}

void Reservations::On(NodeUpdated change) {
  const Node& node = change.node;
  for (Reservation* reservation : std::vector(node.reservations)) {
    if (!CanServe(node, *reservation)) End(*reservation);
  }
  RetryHolders(node);
}

void Reservations::RetryHolders(const Node& node) {
  for (const Reservation* reservation : node.reservations) {
    backlog_.RetryNodes(*reservation->group);
  }
}

void Reservations::NoteTighter(Queue& queue) {
  if (!queue.holders.by_amount.empty()) tighter_queues_.insert(&queue);
}

void Reservations::On(QuotaTaken change) {
  if (all_.empty()) return;
  for (Queue* queue = change.application.queue; queue != nullptr;
       queue = queue->parent)
    NoteTighter(*queue);
  for (Account* account : change.application.accounts) {
    if (!account->holders.by_amount.empty()) tighter_accounts_.insert(account);
  }
}

std::vector<Allocation*> Reservations::FindOutOfQuota() const {
  std::vector<Allocation*> refused;
  if (tighter_queues_.empty() && tighter_accounts_.empty()) return refused;
  for (Queue* queue : tighter_queues_) FindRefused(*queue, refused);
  for (Account* account : tighter_accounts_) FindRefused(*account, refused);
  if (refused.empty()) {
    tighter_queues_.clear();
    tighter_accounts_.clear();
  }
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
