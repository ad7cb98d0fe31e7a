#include "tests/reference/scheduler.h"

#include <algorithm>
#include <tuple>

#include "tests/reference/order.h"
#include "tests/reference/packing.h"
#include "tests/reference/preemption.h"
#include "tests/reference/reserving.h"
#include "tests/reference/room.h"

namespace berth::reference {
namespace {

using Outcome = std::optional<Decision>;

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
  Resource running;
  for (const Allocation* one : unit.application->allocations.All()) {
    if (one->has_task_group() && one->placed())
      (one->traits.placeholder ? sum : running).Add(one->size());
  }
  return std::ranges::all_of(sum, [&](const Resource::Amount& amount) {
    return amount.value + running.Get(amount.type) >=
           unit.application->gang->wanted->Get(amount.type);
  });
}

class Scheduler {
 public:
  Scheduler(const Partition& partition, absl::Time now)
      : partition_(partition),
        now_(now),
        walk_(Walk(partition)),
        reserving_(partition, walk_, IsReady, now) {}

  Outcome Run() const {
    if (Outcome ended = EndReservations()) return ended;
    for (const Unit& unit : walk_) {
      if (unit.reservation() == nullptr || unit.planned() != nullptr) continue;
      if (Outcome placed = Place(unit)) return placed;
    }
    if (partition_.root.leaving.empty() &&
        std::ranges::any_of(walk_, WaitsForVictims))
      return EndWaits{};
    if (Outcome replaced = Replace()) return replaced;
    const auto [next, acted] = FirstToAct();
    for (const Unit& unit : walk_) {
      Outcome placed = unit.planned() != nullptr ? Place(unit) : std::nullopt;
      if (!placed) continue;
      return acted && YieldsTo(*next, unit.first())
                 ? UnlessOvertaking(*next, *acted)
                 : placed;
    }
    if (Outcome reviewed = reserving_.Review()) return reviewed;
    return acted ? UnlessOvertaking(*next, *acted)
                 : reserving_.ReserveForFirst();
  }

 private:
  Outcome EndReservations() const {
    Unreserve ended;
    for (const Unit& unit : walk_) {
      if (unit.reservation() != nullptr && !WaitsForVictims(unit) &&
          !WithinQuota(*unit.application,
                       unit.planned() != nullptr ? Resource() : unit.total,
                       /*holder=*/false)) {
        ended.asks.push_back(&unit.first());
      }
    }
    SortByArrival(ended.asks);
    return ended.asks.empty() ? Outcome() : ended;
  }

  bool IsAllowed(const Unit& unit, const Resource& size) const {
    const bool holder =
        unit.reservation() != nullptr && unit.planned() == nullptr;
    return WithinQuota(*unit.application, size, holder) &&
           reserving_.Allows(unit, size);
  }

  Outcome Place(const Unit& unit) const {
    const auto fits_alone = [&](const Allocation* ask) {
      return IsAllowed(unit, ask->size()) &&
             Floor(partition_, unit, now_).NodeFor(*ask) != nullptr;
    };
    if (unit.gang && !unit.application->gang->deadline) {
      const auto alone = std::ranges::find_if(unit.members, fits_alone);
      if (alone != unit.members.end()) {
        return StartGangClock{
            unit.application,
            {*alone, {Floor(partition_, unit, now_).NodeFor(**alone)}}};
      }
    }
    if (!IsComplete(unit) || !IsAllowed(unit, unit.total)) return std::nullopt;
    const auto nodes = Floor(partition_, unit, now_).Place();
    if (!nodes) return std::nullopt;
    if (unit.gang) return PlaceGang{&unit.first(), On(*nodes)};
    return PlaceAsk{&unit.first(), {nodes->front()}};
  }

  Outcome Replace() const {
    std::vector<const Unit*> units;
    // A gang that has its room goes on, even on hold.
    std::vector<Unit> all;
    for (const auto& entry : partition_.applications)
      std::ranges::move(UnitsOf(*entry.second), std::back_inserter(all));
    for (const Unit& unit : all) {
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
      if (Node* node = Floor(partition_, *unit, now_).NodeFor(ask))
        return StartReplacement{&ask, idle.front(), {node}};
    }
    return std::nullopt;
  }

  std::pair<const Unit*, Outcome> FirstToAct() const {
    for (const Unit* unit : WithBackfill(walk_)) {
      if (Outcome acted = Act(*unit)) return {unit, acted};
    }
    return {};
  }

  Decision UnlessOvertaking(const Unit& unit, const Decision& decision) const {
    std::vector<Node*> nodes;
    if (const auto* single = std::get_if<PlaceAsk>(&decision))
      nodes = {single->placement.node};
    if (const auto* gang = std::get_if<PlaceGang>(&decision))
      nodes = NodesOf(gang->placements);
    return nodes.empty()
               ? decision
               : reserving_.ProtectOvertaken(unit, nodes).value_or(decision);
  }

  Outcome PlaceOrReserve(const Unit& unit) const {
    if (Outcome placed = Place(unit); placed || !unit.pinned()) return placed;
    Node* node = partition_.FindNode(unit.first().shape->terms.required_node);
    if (node == nullptr || !CapacityCovers(*node, unit.first()) ||
        !IsAllowed(unit, unit.total))
      return std::nullopt;
    return ReserveRequiredNode{&unit.first(), {node}};
  }

  std::optional<Preempt> PreemptHardestFirst(const Unit& unit) const {
    std::vector<size_t> order;
    for (const std::vector<size_t>& kind : KindsOf(partition_, unit))
      order.insert(order.end(), kind.begin(), kind.end());
    Unit sorted = unit;
    for (size_t i = 0; i < order.size(); ++i)
      sorted.members[i] = unit.members[order[i]];
    std::optional<Preempt> plan = PreemptFor(partition_, sorted, now_);
    if (!plan) return std::nullopt;
    plan->ask = &unit.first();
    const std::vector<Placement> placements = plan->placements;
    for (size_t i = 0; i < order.size(); ++i)
      plan->placements[order[i]] = placements[i];
    return plan;
  }

  Outcome Act(const Unit& unit) const {
    if (unit.planned() != nullptr && Place(unit)) return std::nullopt;
    if (!PlaceholdersFor(unit.first()).empty() || WaitsForVictims(unit))
      return std::nullopt;
    if (unit.reservation() == nullptr) {
      if (Outcome acted = PlaceOrReserve(unit)) return acted;
    }

    std::optional<Preempt> plan;
    if (unit.pinned()) {
      if (unit.reservation() != nullptr)
        plan = PreemptForRequiredNode(partition_, unit, now_);
    } else if (partition_.config->preemption_enabled && IsComplete(unit) &&
               now_ - unit.first().created >=
                   unit.application->queue->policy().preemption_delay &&
               std::ranges::all_of(unit.members,
                                   [](const Allocation* ask) {
                                     return ask->traits.allow_preempt_other;
                                   }) &&
               reserving_.Allows(unit, unit.total)) {
      plan = PreemptHardestFirst(unit);
    }
    return plan ? Outcome(*plan) : std::nullopt;
  }

  const Partition& partition_;
  absl::Time now_;
  std::vector<Unit> walk_;
  Reserving reserving_;
};

}  // namespace

bool IsReady(const Unit& unit) {
  return IsComplete(unit) && PlaceholdersFor(unit.first()).empty();
}

std::optional<Decision> FindDecision(const Partition& partition,
                                     absl::Time now) {
  return Scheduler(partition, now).Run();
}

}  // namespace berth::reference
