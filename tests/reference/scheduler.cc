#include "tests/reference/scheduler.h"

#include <algorithm>
#include <tuple>

#include "tests/reference/order.h"
#include "tests/reference/preemption.h"
#include "tests/reference/room.h"

namespace berth::reference {
namespace {

using Outcome = std::optional<Decision>;

bool IsPinned(const Unit& unit) {
  return !unit.gang && unit.first().shape->pinned();
}

bool WaitsForVictims(const Unit& unit) {
  return unit.reservation() != nullptr &&
         unit.reservation()->waits_until.has_value();
}

// Those of a real ask's task group that are pending, or placed and staying;
// oldest first.
std::vector<Allocation*> PlaceholdersFor(const Allocation& ask) {
  std::vector<Allocation*> found;
  if (ask.traits.placeholder || !ask.has_task_group()) return found;
  for (Allocation* one : ask.application->allocations.All()) {
    if (one->traits.placeholder && one->departure == Departure::kNone &&
        one->details->task_group == ask.details->task_group) {
      found.push_back(one);
    }
  }
  std::ranges::sort(found, {}, [](const Allocation* one) {
    return std::pair(one->created, one->arrival);
  });
  return found;
}

bool IsComplete(const Unit& unit) {
  if (!unit.gang || unit.application->gang->was_placed) return true;
  Resource sum = unit.total;
  for (const Allocation* one : unit.application->allocations.All()) {
    if (one->traits.placeholder && one->placed()) sum.Add(one->size());
  }
  return std::ranges::all_of(sum, [&](const Resource::Amount& amount) {
    return amount.value >= unit.application->gang->wanted->Get(amount.type);
  });
}

class Scheduler {
 public:
  Scheduler(const Partition& partition, absl::Time now)
      : partition_(partition), now_(now), walk_(Walk(partition)) {}

  Outcome Run() const {
    if (Outcome ended = EndReservations()) return ended;
    for (const Unit& unit : walk_) {
      if (unit.reservation() == nullptr) continue;
      if (Outcome placed = Place(unit)) return placed;
    }
    if (partition_.root.leaving.empty() &&
        std::ranges::any_of(walk_, WaitsForVictims))
      return EndWaits{};
    if (Outcome replaced = Replace()) return replaced;
    for (const Unit& unit : walk_) {
      if (Outcome acted = Visit(unit)) return acted;
    }
    return std::nullopt;
  }

 private:
  Outcome EndReservations() const {
    Unreserve ended;
    for (const Unit& unit : walk_) {
      if (unit.reservation() != nullptr && !WaitsForVictims(unit) &&
          !WithinQuota(*unit.application, unit.total, /*holder=*/false)) {
        ended.asks.push_back(&unit.first());
      }
    }
    SortByArrival(ended.asks);
    return ended.asks.empty() ? Outcome() : ended;
  }

  bool IsAllowed(const Unit& unit, const Resource& size, bool pinned) const {
    const bool holder = unit.reservation() != nullptr;
    return WithinQuota(*unit.application, size, holder) &&
           (pinned || WithinMaximum(partition_.root, size, holder));
  }

  Outcome Place(const Unit& unit) const {
    const auto fits_alone = [&](const Allocation* ask) {
      return IsAllowed(unit, ask->size(), ask->shape->pinned()) &&
             Floor(partition_, unit).NodeFor(*ask) != nullptr;
    };
    if (unit.gang && !unit.application->gang->deadline &&
        std::ranges::any_of(unit.members, fits_alone)) {
      return StartGangClock{unit.application};
    }
    if (!IsComplete(unit) || !IsAllowed(unit, unit.total, IsPinned(unit)))
      return std::nullopt;
    const auto nodes = Floor(partition_, unit).Place();
    if (!nodes) return std::nullopt;
    if (unit.gang) return PlaceGang{&unit.first(), On(*nodes)};
    return PlaceAsk{&unit.first(), {nodes->front()}};
  }

  Outcome Replace() const {
    std::vector<const Unit*> units;
    for (const Unit& unit : walk_) {
      if (unit.first().has_task_group()) units.push_back(&unit);
    }
    std::ranges::sort(units, AskBefore,
                      [](const Unit* unit) { return &unit->first(); });

    for (const Unit* unit : units) {
      Allocation& ask = unit->first();
      std::vector<Allocation*> idle = PlaceholdersFor(ask);
      std::erase_if(idle, [](const Allocation* one) { return !one->placed(); });
      if (idle.empty()) continue;

      DropPlaceholders drop{&ask, idle};
      std::erase_if(drop.placeholders, [&](const Allocation* one) {
        return ask.size().FitsIn(one->size());
      });
      if (!drop.placeholders.empty()) return drop;
      for (Allocation* one : idle) {
        if ((!ask.shape->pinned() ||
             ask.shape->terms.required_node == one->node->id) &&
            ask.shape->selector.Matches(one->node->attributes)) {
          return StartReplacement{&ask, one, {one->node}};
        }
      }
      if (Node* node = Floor(partition_, *unit).NodeFor(ask))
        return StartReplacement{&ask, idle.front(), {node}};
    }
    return std::nullopt;
  }

  bool MayReserve(const Unit& unit) const {
    if (unit.reservation() != nullptr || IsPinned(unit) ||
        now_ - unit.first().created < absl::Seconds(2) || !IsComplete(unit) ||
        !PlaceholdersFor(unit.first()).empty() ||
        !WithinQuota(*unit.application, unit.total, /*holder=*/false)) {
      return false;
    }
    if (!unit.gang)
      return Floor(partition_, unit).NodeFor(unit.first()) == nullptr;
    return std::ranges::none_of(walk_, [](const Unit& other) {
      return other.gang && other.reservation() != nullptr &&
             !WaitsForVictims(other);
    });
  }

  Outcome ReserveFor(const Unit& unit, ReservationReason reason) const {
    const auto nodes = Floor(partition_, unit).Reserve();
    return nodes ? Outcome(Reserve{&unit.first(), reason, On(*nodes)})
                 : std::nullopt;
  }

  Outcome ProtectThoseBefore(const Unit& later,
                             const std::vector<Node*>& nodes) const {
    std::vector<const Queue*> protected_leaves;
    for (const Unit& unit : walk_) {
      if (unit.reservation() != nullptr &&
          unit.reservation()->reason == ReservationReason::kOvertaken) {
        protected_leaves.push_back(unit.application->queue);
      }
    }
    for (const Node* node : nodes) {
      for (const Unit* unit = walk_.data(); unit != &later; ++unit) {
        if (std::ranges::count(protected_leaves, unit->application->queue) >
                0 ||
            std::ranges::none_of(unit->members,
                                 [&](const Allocation* ask) {
                                   return CapacityCovers(*node, *ask);
                                 }) ||
            !MayReserve(*unit)) {
          continue;
        }
        if (Outcome reserved = ReserveFor(*unit, ReservationReason::kOvertaken))
          return reserved;
      }
    }
    return std::nullopt;
  }

  Outcome PlaceOrReserve(const Unit& unit) const {
    if (Outcome placed = Place(unit)) {
      std::vector<Node*> nodes;
      if (const auto* single = std::get_if<PlaceAsk>(&*placed))
        nodes = {single->placement.node};
      if (const auto* gang = std::get_if<PlaceGang>(&*placed))
        nodes = NodesOf(gang->placements);
      Outcome reserved = ProtectThoseBefore(unit, nodes);
      return reserved ? reserved : placed;
    }
    if (IsPinned(unit)) {
      Node* node = partition_.FindNode(unit.first().shape->terms.required_node);
      if (node == nullptr || !CapacityCovers(*node, unit.first()) ||
          !IsAllowed(unit, unit.total, /*pinned=*/true))
        return std::nullopt;
      return Reserve{&unit.first(), ReservationReason::kRequiredNode,
                     On({node})};
    }
    if (!WithinMaximum(partition_.root, unit.total, /*holder=*/false) ||
        !MayReserve(unit))
      return std::nullopt;
    return ReserveFor(unit, ReservationReason::kFragments);
  }

  Outcome Visit(const Unit& unit) const {
    if (!PlaceholdersFor(unit.first()).empty() || WaitsForVictims(unit))
      return std::nullopt;
    if (unit.reservation() == nullptr) {
      if (Outcome acted = PlaceOrReserve(unit)) return acted;
    }

    std::optional<Preempt> plan;
    if (IsPinned(unit)) {
      if (unit.reservation() != nullptr) plan = PreemptForRequiredNode(unit);
    } else if (partition_.config->preemption_enabled && IsComplete(unit) &&
               now_ - unit.first().created >=
                   unit.application->queue->policy().preemption_delay &&
               std::ranges::all_of(unit.members, [](const Allocation* ask) {
                 return ask->traits.allow_preempt_other;
               })) {
      plan = PreemptBetweenQueues(partition_, unit);
    }
    return plan ? Outcome(*plan) : std::nullopt;
  }

  const Partition& partition_;
  absl::Time now_;
  std::vector<Unit> walk_;
};

}  // namespace

std::optional<Decision> FindDecision(const Partition& partition,
                                     absl::Time now) {
  return Scheduler(partition, now).Run();
}

}  // namespace berth::reference
