#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/preemption/victims.h"

namespace berth {
namespace {

// A plan as it grows. It stands in a Trial, so that each choice sees those
// before it.
class PreemptionPlan {
 public:
  PreemptionPlan(const Partition& partition, const AskGroup& group,
                 const VictimScope& scope)
      : partition_(partition),
        group_(group),
        scope_(scope),
        quota_(scope.quota),
        trial_(partition.notifier) {}

  bool FindNodes() {
    const auto clear = [&](const Allocation& member, size_t /*index*/,
                           Trial& trial) {
      return ClearNodeFor(member, trial);
    };
    auto placements = PlanGang(partition_, group_, {clear}, trial_);
    if (!placements.has_value()) return false;
    placements_ = *std::move(placements);
    for (const Allocation* victim : trial_.Victims())
      quota_.Reduce(victim->size());
    return true;
  }

  // Takes more victims, from any node, while a maximum still blocks.
  bool FindQuota() {
    if (quota_.met()) return true;
    std::vector<Cursor> heap = OpenVictimQueues();
    const auto later = [](const Cursor& a, const Cursor& b) {
      return VictimOrder()(*b.at, *a.at);
    };
    std::ranges::make_heap(heap, later);

    const int32_t priority = group_.kind == GroupKind::kGang
                                 ? group_.asks.rbegin()->first.priority
                                 : group_.rank().priority;
    while (!quota_.met() && !heap.empty()) {
      std::ranges::pop_heap(heap, later);
      Cursor& cursor = heap.back();
      Allocation& candidate = **cursor.at;
      if (quota_.IsReducedBy(candidate.size()) &&
          IsInScope(scope_, priority, candidate) &&
          Surplus(scope_, TotalOf(group_)).Take(candidate)) {
        trial_.Evict(candidate);
        quota_.Reduce(candidate.size());
      }
      if (++cursor.at == cursor.end ||
          !IsPreemptible(*candidate.application->queue)) {
        heap.pop_back();
      } else {
        std::ranges::push_heap(heap, later);
      }
    }
    return quota_.met();
  }

  // A later victim, of another member or for the quota, may make up for an
  // earlier.
  void Spare() {
    absl::flat_hash_set<const Node*> chosen;
    for (const Placement& placement : placements_)
      chosen.insert(placement.node);
    trial_.SpareIf([&](const Allocation& victim) {
      // Nothing more in each type that is promised, the plan's own members
      // being among the promises.
      const NodeRoom& room = victim.node->room;
      Resource no_more;
      for (const auto& amount : room.promised()) no_more.Set(amount.type, 0);
      if (!quota_.IsMetWithout(victim.size()) ||
          (chosen.contains(victim.node) &&
           !room.DeficitFor(no_more).IsMetWithout(victim.size())))
        return false;
      quota_.Reduce(victim.size(), -1);
      return true;
    });
  }

  Preempt result() const {
    return {&group_.first(), placements_, trial_.Victims()};
  }

 private:
  struct Cursor {
    VictimSet::const_iterator at;
    VictimSet::const_iterator end;
  };

  // One that the shim has agreed to comes before a cheaper one, or else steady
  // change could keep the ask asking.
  Node* ChooseNode(const Allocation& ask, const VictimSearch& search) const {
    const NodeVerdicts verdicts = partition_.predicates.VerdictsOn(ask);
    if (ask.shape->pinned()) {
      Node* node = partition_.FindNode(ask.shape->terms.required_node);
      return node != nullptr && verdicts.AllowsPreempting(*node) ? node
                                                                 : nullptr;
    }
    if (verdicts.AgreesToPreemptAnywhere()) {
      Node* agreed = search.FindCheapest([&](const Node& node) {
        return verdicts.AgreesToPreempt(node) &&
               MayPreemptOn(partition_, group_, node) &&
               verdicts.AllowsPreempting(node);
      });
      if (agreed != nullptr) return agreed;
    }
    return search.FindCheapest([&](const Node& node) {
      return verdicts.AllowsPreempting(node) &&
             MayPreemptOn(partition_, group_, node) &&
             !partition_.predicates.IsInQuestion(node);
    });
  }

  std::optional<Placement> ClearNodeFor(const Allocation& ask,
                                        Trial& trial) const {
    const VictimSearch search{partition_, scope_, *ask.shape};
    const Placement placement{ChooseNode(ask, search)};
    if (placement.node == nullptr) return std::nullopt;
    const auto victims = search.VictimsOn(*placement.node);
    if (!victims.has_value()) return std::nullopt;
    for (Allocation* victim : *victims) trial.Evict(*victim);
    trial.Promise(ask, placement);
    return placement;
  }

  std::vector<Cursor> OpenVictimQueues() const {
    std::vector<Cursor> cursors;
    for (const auto& [number, victim_queue] :
         partition_.victim_index.queues()) {
      if (FindCommonAncestor(scope_, *victim_queue) == nullptr) continue;
      const VictimSet& victims = VictimIndex::VictimsIn(*victim_queue);
      if (!victims.empty()) cursors.push_back({victims.begin(), victims.end()});
    }
    return cursors;
  }

  const Partition& partition_;
  const AskGroup& group_;
  const VictimScope& scope_;
  Deficit quota_;
  Trial trial_;
  std::vector<Placement> placements_;
};

bool HasVictimsIn(const Partition& partition, const VictimScope& scope) {
  return std::ranges::any_of(
      partition.victim_index.queues(), [&](const auto& entry) {
        return FindCommonAncestor(scope, *entry.second) != nullptr;
      });
}

}  // namespace

std::optional<Preempt> PlanBetweenQueues(const Partition& partition,
                                         const AskGroup& group) {
  const Application& application = *group.application;
  const Resource& size = TotalOf(group);
  if (CheckLimits(application, size).has_value() ||
      CheckOverflow(application, size).has_value() ||
      partition.claims.Check(group, size).has_value())
    return std::nullopt;
  const std::optional<VictimScope> scope =
      FindVictimScope(*application.queue, size);
  if (!scope.has_value()) return std::nullopt;
  if (partition.root.leaving.empty() && !HasVictimsIn(partition, *scope))
    return std::nullopt;

  PreemptionPlan plan(partition, group, *scope);
  if (!plan.FindNodes() || !plan.FindQuota()) return std::nullopt;
  plan.Spare();
  // With no victim at all there would be nothing to wait for.
  if (partition.root.leaving.empty()) return std::nullopt;
  return plan.result();
}

}  // namespace berth
