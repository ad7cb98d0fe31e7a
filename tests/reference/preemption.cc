#include "tests/reference/preemption.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "tests/reference/room.h"

namespace berth::reference {
namespace {

struct Option {
  VictimCost cost;
  Victims victims;
  Node* node = nullptr;
};

// One question: which targets to stop, after those in `gone`.
struct Question {
  // How much is still lacking if all these stop. 0 is enough, and a target that
  // does not lower it is of no use.
  std::function<int64_t(const Victims&)> shortfall;
  // Nothing if the laws forbid it.
  std::function<std::optional<VictimCost>(const std::vector<Target>&)> cost_of;
  Victims gone;
};

Victims Joined(Victims a, const Victims& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Tries every set that adds targets from `next` on to `taken`.
void TryAll(const Question& question, const std::vector<Target>& targets,
            size_t next, std::vector<Target>& taken,
            std::optional<Option>& best) {
  const std::optional<VictimCost> cost = question.cost_of(taken);
  if (!cost || (best && *cost >= best->cost)) return;
  const Victims all = Joined(question.gone, Flatten(taken));
  const int64_t shortfall = question.shortfall(all);
  if (shortfall == 0) best = Option{*cost, Flatten(taken)};
  for (; shortfall > 0 && next < targets.size(); ++next) {
    if (question.shortfall(Joined(all, targets[next])) == shortfall) continue;
    taken.push_back(targets[next]);
    TryAll(question, targets, next + 1, taken, best);
    taken.pop_back();
  }
}

// Of sets that cost the same, the one whose first targets are cheaper alone.
std::optional<Option> Cheapest(const Question& question,
                               std::vector<Target> targets) {
  std::erase_if(targets, [&](const Target& target) {
    return !question.cost_of({target});
  });
  if (question.shortfall(Joined(question.gone, Flatten(targets))) > 0)
    return std::nullopt;
  std::ranges::sort(targets, std::less(), [&](const Target& target) {
    VictimCost cost = *question.cost_of({target});
    cost.last_resort = false;
    const Allocation& first = *target.front();
    return std::tuple(cost, !first.traits.allow_preempt_self,
                      first.traits.originator, first.traits.priority,
                      absl::UnixEpoch() - first.created, first.key,
                      first.arrival);
  });
  std::vector<Target> taken;
  std::optional<Option> best;
  TryAll(question, targets, 0, taken, best);
  return best;
}

Resource LackOn(const Node& node, const Unit& unit,
                const std::vector<Node*>& nodes, const Victims& victims) {
  Resource lack;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i] == &node) lack.Add(unit.members[i]->size());
  }
  for (const auto& [type, wanted] : Resource(lack)) {
    int64_t room = node.room.free().Get(type) + node.room.leaving().Get(type) -
                   node.room.promised().Get(type);
    for (const Allocation* victim : victims)
      room += victim->node == &node ? victim->size().Get(type) : 0;
    lack.Set(type, wanted - room);
  }
  return lack.Positive();
}

// On the last of `nodes`. A gang's member lacks only the types that it names.
Resource LackOfLast(const Unit& unit, const std::vector<Node*>& nodes,
                    const Victims& victims) {
  Resource lack;
  for (const auto& [type, amount] :
       LackOn(*nodes.back(), unit, nodes, victims)) {
    if (unit.members[nodes.size() - 1]->size().Get(type) > 0)
      lack.Set(type, amount);
  }
  return lack;
}

int64_t SumOf(const Resource& amounts) {
  int64_t sum = 0;
  for (const auto& amount : amounts) sum += amount.value;
  return sum;
}

class Planner {
 public:
  Planner(const Partition& partition, const Unit& unit, absl::Time now)
      : partition_(partition),
        unit_(unit),
        now_(now),
        quota_types_(ShortOfQuota(unit, {})) {
    for (const auto& entry : partition.nodes)
      anywhere_ = Joined(anywhere_, entry.second->allocations);
  }

  std::optional<Preempt> Run() {
    while (nodes_.size() < unit_.members.size()) {
      const std::optional<Option> choice = ChooseNode();
      if (!choice) return std::nullopt;
      nodes_.push_back(choice->node);
      gone_ = Joined(gone_, choice->victims);
    }
    const std::optional<Option> more =
        Choose(*unit_.members.back(), nullptr, /*for_quota=*/true);
    if (!more) return std::nullopt;
    gone_ = Joined(gone_, more->victims);

    std::vector<Target> targets = TargetsAmong(gone_, {});
    for (size_t i = targets.size(); i-- > 0;) {
      std::vector<Target> without = targets;
      without.erase(without.begin() + static_cast<std::ptrdiff_t>(i));
      if (CanRun(unit_, nodes_, Flatten(without))) targets = without;
    }
    if (targets.empty() && partition_.root.leaving.empty()) return std::nullopt;
    return Preempt{&unit_.first(), On(nodes_), Flatten(targets)};
  }

 private:
  bool MayUse(const Node& node, const Allocation& ask) const {
    return node.schedulable && CapacityCovers(node, ask) &&
           node.reservations.empty() &&
           (ask.shape->pinned()
                ? ask.shape->terms.required_node == node.id
                : node.claim == nullptr ||
                      MayBorrow(unit_, *node.claim->reservation, now_)) &&
           std::ranges::none_of(node.allocations, [](const Allocation* one) {
             return one->departure == Departure::kOverdue;
           });
  }

  // The victims for the next member on `node`, if there is one, and for the
  // quota.
  std::optional<Option> Choose(const Allocation& ask, Node* node,
                               bool for_quota) const {
    std::vector<Node*> nodes = nodes_;
    nodes.push_back(node);
    const auto on_node = [&](const Victims& victims) {
      return node == nullptr ? Resource() : LackOfLast(unit_, nodes, victims);
    };
    Types lacking = quota_types_;
    for (const auto& amount : on_node(gone_)) lacking.insert(amount.type);
    const Question question{
        .shortfall =
            [&](const Victims& victims) {
              return SumOf(on_node(victims)) +
                     (for_quota ? QuotaShortfall(unit_, victims) : 0);
            },
        .cost_of =
            [&](const std::vector<Target>& targets) {
              const std::optional<bool> last_resort =
                  IsLastResort(unit_, lacking, targets, gone_);
              VictimCost cost = CostOf(partition_, targets, gone_, now_);
              cost.last_resort = last_resort == true;
              return last_resort ? std::optional(cost) : std::nullopt;
            },
        .gone = gone_};
    if (question.shortfall(gone_) == 0) return Option{.node = node};
    std::vector<Target> targets =
        TargetsAmong(for_quota ? anywhere_ : node->allocations, gone_);
    std::erase_if(targets, [&](const Target& target) {
      return !BrokenLaw(unit_, ask.traits.priority, lacking, target, now_)
                  .empty();
    });
    std::optional<Option> choice = Cheapest(question, targets);
    if (choice) choice->node = node;
    return choice;
  }

  std::optional<Option> ChooseNode() const {
    const Allocation& ask = *unit_.members[nodes_.size()];
    std::vector<Option> choices;
    for (const auto& [id, node] : partition_.nodes) {
      if (!MayUse(*node, ask)) continue;
      if (auto choice = Choose(ask, node.get(), /*for_quota=*/false))
        choices.push_back(*choice);
    }
    std::ranges::sort(choices, std::less(), [](const Option& one) {
      return std::tie(one.cost, one.node->id);
    });
    if (choices.empty()) return std::nullopt;
    if (unit_.gang || quota_types_.empty()) return choices.front();
    std::optional<Option> best;
    for (const Option& own : choices) {
      if (best && best->cost <= own.cost) break;
      const std::optional<Option> all =
          Choose(ask, own.node, /*for_quota=*/true);
      if (all && (!best || all->cost < best->cost)) best = all;
      if (own.victims.empty()) break;
    }
    return best;
  }

  const Partition& partition_;
  const Unit& unit_;
  absl::Time now_;
  Types quota_types_;
  Victims anywhere_;
  std::vector<Node*> nodes_;
  Victims gone_;
};

}  // namespace

Types ShortOn(const Node& node, const Unit& unit,
              const std::vector<Node*>& nodes, const Victims& victims) {
  Types types;
  for (const auto& amount : LackOn(node, unit, nodes, victims))
    types.insert(amount.type);
  return types;
}

bool CanRun(const Unit& unit, const std::vector<Node*>& nodes,
            const Victims& victims) {
  return ShortOfQuota(unit, victims).empty() &&
         std::ranges::all_of(nodes, [&](const Node* node) {
           return ShortOn(*node, unit, nodes, victims).empty();
         });
}

std::optional<Preempt> PreemptFor(const Partition& partition, const Unit& unit,
                                  absl::Time now) {
  if (!WithinLimits(*unit.application, {}, /*holder=*/false) ||
      !HasGround(partition, unit))
    return std::nullopt;
  return Planner(partition, unit, now).Run();
}

std::optional<Preempt> PreemptForRequiredNode(const Partition& partition,
                                              const Unit& unit,
                                              absl::Time now) {
  const std::vector<Node*> nodes = NodesOf(unit.reservation()->placements);
  std::vector<Target> targets = TargetsAmong(nodes.front()->allocations, {});
  std::erase_if(targets, [&](const Target& target) {
    const Application& its = *target.front()->application;
    if (its.stops_whole && &its == unit.application) return true;
    if (its.queue->policy().scavenger &&
        !unit.application->queue->policy().scavenger)
      return false;
    return std::ranges::any_of(target, [&](const Allocation* one) {
      return one->traits.priority > unit.first().traits.priority;
    });
  });
  const Question question{.shortfall =
                              [&](const Victims& victims) {
                                return SumOf(LackOfLast(unit, nodes, victims));
                              },
                          .cost_of =
                              [&](const std::vector<Target>& taken) {
                                VictimCost cost =
                                    CostOf(partition, taken, {}, now);
                                std::swap(cost.opted_out, cost.originator);
                                return std::optional(cost);
                              }};
  const std::optional<Option> choice = Cheapest(question, targets);
  if (!choice || (choice->victims.empty() &&
                  nodes.front()->room.leaving().amounts().empty()))
    return std::nullopt;
  return Preempt{&unit.first(), On(nodes), choice->victims};
}

}  // namespace berth::reference
