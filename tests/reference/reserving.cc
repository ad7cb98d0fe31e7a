#include "tests/reference/reserving.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "tests/reference/future.h"
#include "tests/reference/room.h"

namespace berth::reference {
namespace {

constexpr size_t kSixteen = 16;

std::vector<Limit> LimitsOf(const Application& application) {
  std::vector<Limit> limits;
  ForEachLimit(application, [&](Limit limit) { limits.push_back(limit); });
  return limits;
}

bool Has(const std::vector<Limit>& limits, Limit limit) {
  return std::ranges::count(limits, limit) > 0;
}

// The amounts of `size` that the limit's maximum names.
Resource Limited(const Resource& size, Limit limit) {
  Resource limited;
  for (const auto& [type, amount] : size) {
    if (MaxOf(limit).Find(type)) limited.Set(type, amount);
  }
  return limited;
}

bool KeepsLastPlace(const Unit& holder, Limit limit, const Unit& from) {
  return !from.application->admitted() && !holder.application->admitted() &&
         StartsLeft(limit) == 1 && Has(LimitsOf(*holder.application), limit);
}

bool TakesWhatItLacks(const Unit& later, const std::vector<Node*>& nodes,
                      const Unit& head, std::optional<Limit> line) {
  if (line) {
    return Has(LimitsOf(*later.application), *line) &&
           std::ranges::any_of(Limited(later.total, *line),
                               [&](Resource::Amount taken) {
                                 return head.total.Get(taken.type) > 0;
                               });
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto could_use = [&](const Allocation* ask) {
      return CapacityCovers(*nodes[i], *ask);
    };
    if (std::ranges::none_of(head.members, could_use)) continue;
    for (const auto& [type, taken] : later.members[i]->size()) {
      if (nodes[i]->room.free().Get(type) - taken < head.total.Get(type))
        return true;
    }
  }
  return false;
}

bool FitsOnNodesBeside(const Unit& unit, const Unit& later,
                       const std::vector<Node*>& nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const auto& [type, taken] : later.members[i]->size()) {
      if (nodes[i]->room.free().Get(type) - taken < unit.total.Get(type))
        return false;
    }
  }
  return true;
}

}  // namespace

Reserving::Reserving(const Partition& partition, const std::vector<Unit>& walk,
                     bool (*is_ready)(const Unit&), absl::Time now)
    : partition_(partition),
      walk_(walk),
      is_ready_(is_ready),
      time_(now),
      now_(absl::ToUnixSeconds(now)) {
  for (const Unit& unit : walk) {
    if (unit.planned() != nullptr) holders_.push_back(&unit);
  }
  std::ranges::sort(holders_, std::less(),
                    [](const Unit* unit) { return unit->planned()->turn; });
}

int64_t Reserving::UsedAfter(Limit limit, TypeId type, Seconds time) const {
  int64_t used = 0;
  for (const auto& [id, node] : partition_.nodes) {
    for (const Allocation* one : node->allocations) {
      if (one->application != nullptr && ExpectedEnd(*one, now_) > time &&
          Has(LimitsOf(*one->application), limit))
        used += one->size().Get(type);
    }
  }
  return used;
}

bool Reserving::TakesFrom(const Reservation& claimer, Limit limit,
                          const Resource& size) const {
  if (!Has(claimer.booking.limits, limit)) return false;
  return std::ranges::any_of(
      Limited(size, limit), [&](Resource::Amount wanted) {
        const TypeId type = wanted.type;
        const int64_t returning =
            UsageOf(limit).Get(type) -
            UsedAfter(limit, type, claimer.booking.horizon);
        const int64_t kept = claimer.size.Get(type) - returning;
        return kept > 0 &&
               wanted.value + kept > Headroom(limit, type, Claimant::kOrdinary);
      });
}

bool Reserving::Allows(const Unit& unit, const Resource& size) const {
  if (unit.reservation() != nullptr && unit.planned() == nullptr) return true;
  for (const Unit* holder : holders_) {
    if (holder == &unit) break;
    if (YieldsTo(unit, holder->first())) continue;
    for (const Limit limit : LimitsOf(*unit.application)) {
      if (!MayBorrow(unit, *holder->planned(), time_) &&
          TakesFrom(*holder->planned(), limit, size))
        return false;
      if (KeepsLastPlace(*holder, limit, unit)) return false;
    }
  }
  return true;
}

bool Reserving::IsServable(const Unit& unit) const {
  return std::ranges::all_of(
             LimitsOf(*unit.application),
             [&](Limit limit) {
               return Limited(unit.total, limit).FitsIn(MaxOf(limit));
             }) &&
         ChooseNodes(partition_, unit, Choice::kFirstWhenEmpty, std::nullopt,
                     now_);
}

std::vector<const Unit*> Reserving::Heads() const {
  std::vector<CohortKey> order;
  std::map<CohortKey, std::vector<const Unit*>> cohorts;
  for (const Unit& unit : walk_) {
    std::vector<const Unit*>& units = cohorts[CohortOf(unit)];
    if (units.empty()) order.push_back(CohortOf(unit));
    units.push_back(&unit);
  }
  std::vector<const Unit*> heads;
  for (const CohortKey& cohort : order) {
    const auto may_reserve = [&](const Unit* unit) {
      const auto goes_before = [&](const Unit* holder) {
        return CohortOf(*holder) == cohort && !YieldsTo(*unit, holder->first());
      };
      return unit->reservation() == nullptr && !unit->pinned() &&
             time_ - unit->first().created >= absl::Seconds(2) &&
             std::ranges::none_of(holders_, goes_before) && is_ready_(*unit) &&
             WithinLimits(*unit->application, {}, /*holder=*/false) &&
             IsServable(*unit);
    };
    const auto head = std::ranges::find_if(cohorts[cohort], may_reserve);
    if (head != cohorts[cohort].end()) heads.push_back(*head);
  }
  return heads;
}

Turn Reserving::TurnOf(const Unit& unit) const {
  if (unit.planned() != nullptr) return unit.planned()->turn;
  int64_t priority = unit.first().traits.priority;
  for (const Queue* queue : Side(unit.application->queue, &partition_.root))
    priority = Shown(*queue, priority);
  if (!partition_.root.policy().priority_first) priority = 0;
  if (unit.application->queue->policy().scavenger) priority -= Turn::kScavenger;
  return {.priority = priority, .number = UINT64_MAX};
}

bool Reserving::MustWaitFor(const Unit& unit, Limit limit) const {
  const Reservation* own = unit.planned();
  const bool has_lent =
      own != nullptr && !own->line && Has(own->booking.limits, limit);
  const auto lacks = [&](Resource::Amount wanted) {
    return wanted.value > Headroom(limit, wanted.type, Claimant::kOrdinary);
  };
  return (!has_lent &&
          std::ranges::any_of(Limited(unit.total, limit), lacks)) ||
         std::ranges::any_of(holders_, [&](const Unit* holder) {
           return TurnOf(*holder) < TurnOf(unit) &&
                  (TakesFrom(*holder->planned(), limit, unit.total) ||
                   KeepsLastPlace(*holder, limit, unit));
         });
}

std::optional<Limit> Reserving::LineOf(const Unit& unit) const {
  for (const Limit limit : LimitsOf(*unit.application)) {
    if (MustWaitFor(unit, limit)) return limit;
  }
  return std::nullopt;
}

std::vector<const Unit*> Reserving::InLine(std::optional<Limit> line) const {
  std::vector<const Unit*> found = holders_;
  std::erase_if(found, [&](const Unit* holder) {
    return holder->planned()->line != line;
  });
  return found;
}

std::vector<const Unit*> Reserving::WithTurnOnNodes() const {
  std::vector<const Unit*> line = InLine(std::nullopt);
  line.resize(std::min(line.size(), kSixteen));
  std::vector<const Unit*> found;
  std::set<const Queue*> leaves;
  Resource tenfold;
  for (const Unit* holder : line) {
    Resource sum = tenfold;
    if (holder != line.front()) sum.Add(holder->total, 10);
    if (!sum.FitsIn(partition_.root.total) ||
        !leaves.insert(holder->application->queue).second)
      continue;
    tenfold = sum;
    found.push_back(holder);
  }
  return found;
}

const Unit* Reserving::NextToBook() const {
  const auto due = std::ranges::min_element(
      holders_, {},
      [](const Unit* holder) { return holder->planned()->booking.review_at; });
  if (due != holders_.end() && (*due)->planned()->booking.review_at <= now_)
    return *due;
  const std::vector<const Unit*> with_turn = WithTurnOnNodes();
  for (const Unit* holder : holders_) {
    const Booking& booking = holder->planned()->booking;
    if (!holder->planned()->placements.empty() &&
        (std::ranges::count(with_turn, holder) == 0 ||
         (now_ < booking.deadline &&
          partition_.claims.ends() >= booking.review_after_ends)))
      return holder;
  }
  for (const Unit* holder : with_turn) {
    if (holder->planned()->placements.empty() &&
        (holder == with_turn.front() ||
         !holder->planned()->booking.crowded_out))
      return holder;
  }
  for (const Unit* holder : holders_) {
    const std::optional<Limit> line = holder->planned()->line;
    if (line && InLine(line).front() == holder &&
        !(Has(holder->planned()->booking.limits, *line) &&
          MustWaitFor(*holder, *line)))
      return holder;
  }
  return nullptr;
}

Book Reserving::MakeBooking(const Unit& holder) const {
  const Reservation& own = *holder.planned();
  Booking booking{.limits = own.booking.limits,
                  .made_at = now_,
                  .start = now_,
                  .deadline = own.booking.deadline};
  if (own.line && InLine(own.line).front() == &holder &&
      !Has(booking.limits, *own.line))
    booking.limits.push_back(*own.line);

  std::vector<Node*> nodes;
  if (std::ranges::count(WithTurnOnNodes(), &holder) > 0) {
    auto chosen =
        ChooseNodes(partition_, holder, Choice::kSoonest, own.turn, now_);
    if (!chosen)
      chosen = ChooseNodes(partition_, holder, Choice::kFirstWhenEmpty,
                           own.turn, now_);
    nodes = NodesOf(own.placements);
    if (chosen && (nodes.empty() || StartOn(holder, *chosen, now_) <=
                                        StartOn(holder, nodes, now_)))
      nodes = *chosen;
    booking.crowded_out = nodes.empty();
  }
  if (!nodes.empty()) {
    booking.start = StartOn(holder, nodes, now_);
    booking.limits = LimitsOf(*holder.application);
    std::erase_if(booking.limits, [&](Limit limit) {
      return Limited(holder.total, limit).empty();
    });
  }
  std::set<Seconds> ends;
  for (const auto& [id, node] : partition_.nodes) {
    for (const Allocation* one : node->allocations)
      ends.insert(ExpectedEnd(*one, now_));
  }
  for (const Limit limit : booking.limits) {
    for (const auto& [type, wanted] : Limited(holder.total, limit)) {
      while (UsedAfter(limit, type, booking.start) + wanted >
             MaxOf(limit).Get(type))
        booking.start = *ends.upper_bound(booking.start);
    }
  }

  const Seconds twice_the_wait = now_ + std::max<Seconds>(now_ - own.since, 1);
  if (nodes.empty() && booking.limits.empty()) {
    booking.review_at = booking.crowded_out ? twice_the_wait : kForever;
    return {&holder.first(), {}, booking};
  }
  const std::optional<absl::Duration> patience =
      holder.application->queue->policy().patience;
  const Seconds deadline = booking.deadline.value_or(
      booking.start + (patience
                           ? absl::ToInt64Seconds(*patience)
                           : std::min(holder.estimate, Seconds{6} * 3600)));
  const Seconds margin = now_ > deadline ? (now_ - deadline) / 4 : 0;
  booking.deadline = deadline;
  booking.horizon = std::max(booking.start, deadline) - margin;
  booking.review_at =
      booking.start == now_ ? twice_the_wait : booking.start + margin;
  booking.review_after_ends =
      partition_.claims.ends() + holder.members.size() + 1;
  return {&holder.first(), On(nodes), booking};
}

std::optional<Decision> Reserving::Review() const {
  const Unit* holder = NextToBook();
  if (holder == nullptr) return std::nullopt;
  if (!IsServable(*holder)) return Unreserve{{&holder->first()}};
  if (LineOf(*holder) != holder->planned()->line)
    return JoinLine{&holder->first(), LineOf(*holder)};
  return MakeBooking(*holder);
}

bool Reserving::FitsLimitsBeside(const Unit& unit, const Unit& later) const {
  for (const Limit limit : LimitsOf(*later.application)) {
    if (!IsUnder(unit.application->queue, limit.queue)) continue;
    for (const auto& [type, wanted] : Limited(unit.total, limit)) {
      int64_t claimed = 0;
      for (const Unit* holder : holders_) {
        if (Has(holder->planned()->booking.limits, limit))
          claimed = std::max(claimed, holder->total.Get(type));
      }
      if (wanted > Headroom(limit, type, Claimant::kOrdinary) - claimed)
        return false;
    }
  }
  return true;
}

std::optional<Decision> Reserving::ProtectOvertaken(
    const Unit& later, const std::vector<Node*>& nodes) const {
  if (&later == walk_.data()) return std::nullopt;
  std::vector<const Unit*> heads = Heads();
  std::erase_if(heads, [&](const Unit* head) {
    return head >= &later || std::ranges::all_of(walk_, [&](const Unit& unit) {
             return CohortOf(unit) != CohortOf(*head) ||
                    (FitsOnNodesBeside(unit, later, nodes) &&
                     FitsLimitsBeside(unit, later));
           });
  });
  for (size_t i = 0; i < heads.size(); ++i) {
    if (TakesWhatItLacks(later, nodes, *heads[i], LineOf(*heads[i])))
      return JoinLine{&heads[i]->first(), LineOf(*heads[i])};
    if (i == kSixteen) return JoinLine{&heads[0]->first(), LineOf(*heads[0])};
  }
  return std::nullopt;
}

std::optional<Decision> Reserving::ReserveForFirst() const {
  if (partition_.claims.holder_started_at() == now_) return std::nullopt;
  const std::vector<const Unit*> line = InLine(std::nullopt);
  std::vector<const Unit*> heads = Heads();
  heads.resize(std::min(heads.size(), kSixteen));
  for (const Unit* head : heads) {
    if (!LineOf(*head) &&
        (line.empty() || TurnOf(*head) < TurnOf(*line.front())))
      return JoinLine{&head->first(), std::nullopt};
  }
  return std::nullopt;
}

}  // namespace berth::reference
