#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/domains.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/packing.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

// On how many nodes a single ask looks for victims that also free its quota.
constexpr size_t kMostNodesForQuota = 16;
// A gang compares its plans in as many domains as place this many members, and
// in no fewer than that.
constexpr size_t kMembersToCompare = 512;
constexpr size_t kFewestDomains = 4;

// A plan as it grows. It stands in a Trial, so that each choice sees those
// before it.
class PreemptionPlan {
 public:
  PreemptionPlan(const Partition& partition, const AskGroup& group,
                 const VictimScope& scope, const Domain* domain)
      : partition_(partition),
        group_(group),
        scope_(scope),
        domain_(domain),
        all_at_once_(group.kind != GroupKind::kGang && !scope.quota.empty()),
        trial_(partition.notifier) {}

  bool FindNodes() {
    const auto clear = [&](const Allocation& member, size_t /*index*/,
                           Trial& /*trial*/) { return ClearNodeFor(member); };
    auto placements = PlanGang(partition_, group_, {clear}, trial_);
    if (!placements.has_value()) return false;
    placements_ = *std::move(placements);
    return true;
  }

  // Takes more victims, from any node, if a limit still blocks.
  bool FindQuota() {
    const Lacks quota = LacksUnderLimits(*group_.application, TotalOf(group_));
    if (quota.empty()) return true;
    // The member of the lowest priority.
    const VictimSearch search{partition_, scope_,
                              *group_.asks.rbegin()->second->shape};
    const auto choice =
        search.VictimsFor(quota, nullptr, search.GatherFor(quota));
    if (choice.has_value()) Evict(*choice);
    return choice.has_value();
  }

  // A later victim, of another member or for the quota, may make up for an
  // earlier.
  void Spare() {
    for (const Placement& placement : placements_)
      chosen_.insert(placement.node);
    absl::flat_hash_map<const Application*, bool> gangs;
    trial_.SpareIf([&](Allocation& victim) {
      const Application& application = *victim.application;
      if (!application.stops_whole) return CanSpare({&victim});
      const auto [verdict, is_new] = gangs.try_emplace(&application);
      if (is_new)
        verdict->second =
            CanSpare(partition_.victim_cache.GangOf(application).members);
      return verdict->second;
    });
  }

  Preempt result() const {
    return {&group_.first(), placements_, trial_.Victims()};
  }
  // With the victims that were spared.
  const VictimCost& cost() const { return cost_; }

 private:
  using Choice = std::pair<Node*, VictimChoice>;

  void Evict(const VictimChoice& choice) {
    cost_.Add(choice.cost);
    for (Allocation* victim : AllocationsOf(partition_, choice))
      trial_.Evict(*victim);
  }

  // They are of one application.
  bool CanSpare(absl::Span<Allocation* const> victims) const {
    Resource size;
    absl::flat_hash_map<const Node*, Room> on_chosen;
    for (const Allocation* victim : victims) {
      size.Add(victim->size());
      if (const Node* node = victim->node; chosen_.contains(node))
        on_chosen.try_emplace(node, node->devices)
            .first->second.Add(victim->size(), victim->devices);
    }
    // The plan's own members are among the promises.
    for (const auto& [node, kept] : on_chosen) {
      if (!node->room.KeepsPromisesWithout(kept)) return false;
    }
    // What the limits would lack if these counted against each of them.
    Resource both = TotalOf(group_);
    for (const auto& amount : TotalOf(group_))
      both.Set(amount.type, amount.value + size.Get(amount.type));
    const Victim victim{.first = victims.front(), .size = &size};
    return std::ranges::none_of(
        LacksUnderLimits(*group_.application, both),
        [&](const Lack& lack) { return ReliefOf(victim, lack) > 0; });
  }

  std::optional<Choice> ChooseAmong(
      const VictimSearch& search,
      absl::FunctionRef<bool(const Node&)> accept) const {
    const auto may_use = [&](const Node& node) {
      return MayPreemptOn(partition_, group_, node) && accept(node);
    };
    if (!all_at_once_) return ChoiceOn(search.FindCheapest(may_use), search);

    // A node's own victims cost no more than all that it takes.
    const std::vector<Allocation*> gathered = search.GatherFor(scope_.quota);
    std::optional<Choice> best;
    size_t tried = 0;
    search.FindCheapest([&](Node& node) {
      const std::optional<VictimChoice> own =
          may_use(node) ? search.VictimsOn(node) : std::nullopt;
      if (!own.has_value()) return false;
      if (best.has_value() && best->second.cost <= own->cost) return true;
      std::optional<VictimChoice> all =
          search.VictimsFor(scope_.quota, &node, gathered);
      if (all.has_value() &&
          (!best.has_value() || all->cost < best->second.cost))
        best.emplace(&node, *std::move(all));
      return own->victims.empty() || ++tried == kMostNodesForQuota;
    });
    return best;
  }

  static std::optional<Choice> ChoiceOn(Node* node,
                                        const VictimSearch& search) {
    std::optional<VictimChoice> choice =
        node == nullptr ? std::nullopt : search.VictimsOn(*node);
    if (!choice.has_value()) return std::nullopt;
    return Choice(node, *std::move(choice));
  }

  // A node that the shim has agreed to comes before a cheaper one, or else
  // steady change could keep the ask asking.
  std::optional<Choice> Choose(const Allocation& ask) const {
    const VictimSearch search{partition_, scope_, *ask.shape, domain_};
    const NodeVerdicts verdicts = partition_.predicates.VerdictsOn(ask);
    if (ask.shape->pinned()) {
      Node* node = partition_.FindNode(ask.shape->terms.required_node);
      return node != nullptr && IsIn(*node, domain_) &&
                     verdicts.AllowsPreempting(*node)
                 ? ChoiceOn(node, search)
                 : std::nullopt;
    }
    if (verdicts.AgreesToPreemptAnywhere()) {
      auto agreed = ChooseAmong(search, [&](const Node& node) {
        return verdicts.AgreesToPreempt(node) &&
               verdicts.AllowsPreempting(node);
      });
      if (agreed.has_value()) return agreed;
    }
    return ChooseAmong(search, [&](const Node& node) {
      return verdicts.AllowsPreempting(node) &&
             !partition_.predicates.IsInQuestion(node);
    });
  }

  std::optional<Placement> ClearNodeFor(const Allocation& ask) {
    const std::optional<Choice> choice = Choose(ask);
    if (!choice.has_value()) return std::nullopt;
    Evict(choice->second);
    Node& node = *choice->first;
    const Placement placement{
        &node,
        node.devices.empty() ? 0 : node.room.AfterVictims().Choose(ask.size())};
    trial_.Promise(ask, placement);
    return placement;
  }

  const Partition& partition_;
  const AskGroup& group_;
  const VictimScope& scope_;
  // Null for anywhere.
  const Domain* const domain_;
  // Whether the victims for the node and for the quota are chosen together.
  const bool all_at_once_;
  Trial trial_;
  std::vector<Placement> placements_;
  VictimCost cost_;
  absl::flat_hash_set<const Node*> chosen_;
};

struct CostedPlan {
  Preempt plan;
  VictimCost cost;
};

std::optional<CostedPlan> PlanIn(const Partition& partition,
                                 const AskGroup& group,
                                 const VictimScope& scope,
                                 const Domain* domain) {
  PreemptionPlan plan(partition, group, scope, domain);
  if (!plan.FindNodes() || !plan.FindQuota()) return std::nullopt;
  plan.Spare();
  // With no victim at all there would be nothing to wait for.
  if (partition.root.leaving.empty()) return std::nullopt;
  return CostedPlan{plan.result(), plan.cost()};
}

// The cheapest plan within one domain of that depth, of those that seem
// cheapest. It goes on to the others only while it has none.
std::optional<CostedPlan> PlanAtDepth(const Partition& partition,
                                      const AskGroup& group,
                                      const VictimScope& scope, size_t depth) {
  if (depth == 0) return PlanIn(partition, group, scope, nullptr);
  const MainShape main = MainShapeOf(partition, group);
  const VictimSearch search{partition, scope, *main.shape};
  std::optional<CostedPlan> best;
  size_t tried = 0;
  for (size_t most =
           std::max(kMembersToCompare / CountOf(group), kFewestDomains);
       !best.has_value(); most *= 4) {
    const auto domains = search.FindCheapestDomains(depth, main.count, most);
    for (; tried < domains.size(); ++tried) {
      const auto& [at_least, domain] = domains[tried];
      if (best.has_value() && at_least >= best->cost) break;
      std::optional<CostedPlan> plan = PlanIn(partition, group, scope, domain);
      if (plan.has_value() && (!best.has_value() || plan->cost < best->cost))
        best = std::move(plan);
    }
    if (domains.size() < most) break;
  }
  return best;
}

// A preferred level is worth more lost work, but not victims of a higher class
// or priority.
bool TakesLowerRanks(VictimCost wider, VictimCost narrower) {
  wider.lost = narrower.lost;
  wider.count = narrower.count;
  return wider < narrower;
}

bool HasVictimsIn(const Partition& partition, const VictimScope& scope) {
  return scope.leaf->policy().preempts_within ||
         std::ranges::any_of(
             partition.victim_index.queues(), [&](const auto& entry) {
               return !FindLawAgainst(scope, scope.quota, *entry.second)
                           .has_value();
             });
}

std::optional<Preempt> PlanVictims(const Partition& partition,
                                   const AskGroup& group, bool any_will_do) {
  const Application& application = *group.application;
  const Resource& size = TotalOf(group);
  if (CheckLimits(application, {}).has_value() ||
      CheckOverflow(application, size).has_value() ||
      partition.claims.Check(group, size).has_value())
    return std::nullopt;
  VictimScope scope = FindVictimScope(application, size);
  // Under a quota or in a gang, one choice may rule out the next.
  scope.any_will_do =
      any_will_do && scope.quota.empty() && group.kind != GroupKind::kGang;
  if (!scope.has_ground ||
      (partition.root.leaving.empty() && !HasVictimsIn(partition, scope)))
    return std::nullopt;

  std::optional<CostedPlan> best;
  for (const size_t depth : DepthsToTry(group)) {
    std::optional<CostedPlan> plan =
        PlanAtDepth(partition, group, scope, depth);
    if (plan.has_value() &&
        (!best.has_value() || TakesLowerRanks(plan->cost, best->cost)))
      best = std::move(plan);
  }
  if (!best.has_value()) return std::nullopt;
  if (LocalityOf(group) != nullptr)
    LineUp(partition, group, best->plan.placements);
  return std::move(best->plan);
}

}  // namespace

std::optional<Preempt> PlanPreemption(const Partition& partition,
                                      const AskGroup& group) {
  return PlanVictims(partition, group, /*any_will_do=*/false);
}

bool CouldPreempt(const Partition& partition, const AskGroup& group) {
  return PlanVictims(partition, group, /*any_will_do=*/true).has_value();
}

}  // namespace berth
