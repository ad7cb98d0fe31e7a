#include "scheduler/preemption/between_queues.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/asks/members.h"
#include "scheduler/preemption/laws.h"

namespace berth {

namespace {

// A plan as it grows. The books suppose it carried out, so that each choice
// sees those before it; the destructor puts them back.
class Plan {
 public:
  Plan(Partition& partition, const AskGroup& group, const Reach& reach)
      : partition_(partition),
        group_(group),
        reach_(reach),
        quota_(reach.quota) {
    NoteOwnNodes();
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  ~Plan() {
    for (Allocation* victim : victims_)
      partition_.ledger.SupposePreempted(*victim, -1);
    ForEachChosen(group_, nodes_, [&](const Allocation& ask, Node& node) {
      partition_.ledger.SupposePromised(ask.size(), node, -1);
    });
    NoteOwnNodes();
  }

  bool FindNodes() {
    nodes_ =
        ChooseForMembers(group_, [&](const Allocation& ask, size_t /*index*/) {
          return ClearNodeFor(ask);
        });
    return nodes_.size() == CountOf(group_);
  }

  // Takes more victims, from any node, while a maximum still blocks.
  bool FindQuota() {
    if (quota_.met()) return true;
    std::vector<Cursor> heap = OpenLenders();
    const auto later = [](const Cursor& a, const Cursor& b) {
      return VictimOrder()(*b.at, *a.at);
    };
    std::ranges::make_heap(heap, later);

    const int32_t priority = group_.role == Role::kGang
                                 ? group_.asks.rbegin()->first.priority
                                 : group_.rank().priority;
    while (!quota_.met() && !heap.empty()) {
      std::ranges::pop_heap(heap, later);
      Cursor& cursor = heap.back();
      Allocation& candidate = **cursor.at;
      if (quota_.IsReducedBy(candidate.size()) &&
          IsInReach(reach_, priority, candidate) &&
          Surplus(reach_, TotalOf(group_)).Take(candidate)) {
        Take(candidate);
      }
      if (++cursor.at == cursor.end ||
          !CanLend(*candidate.application->queue)) {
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
    for (auto at = victims_.rbegin(); at != victims_.rend(); ++at) {
      Allocation& victim = **at;
      const Node& node = *victim.node;
      Resource needed = node.promised;
      for (const auto& amount : node.promised) needed.Set(amount.type, 0);
      const bool ours = chosen_.contains(&node);
      if (!quota_.IsMetWithout(victim.size()) ||
          (ours && !LackOn(node, needed).IsMetWithout(victim.size())))
        continue;
      quota_.Reduce(victim.size(), -1);
      partition_.ledger.SupposePreempted(victim, -1);
      *at = nullptr;
    }
    std::erase(victims_, nullptr);
  }

  Preempt result() const { return {&group_.first(), nodes_, victims_}; }

 private:
  struct Cursor {
    VictimSet::const_iterator at;
    VictimSet::const_iterator end;
  };

  void NoteOwnNodes() {
    if (group_.reservation == nullptr) return;
    for (Node* node : group_.reservation->nodes)
      partition_.prospects.NoteChange(*node);
  }

  // One that the shim has agreed to comes before a cheaper one, or else steady
  // change could keep the ask asking.
  Node* ChooseNode(const Allocation& ask) {
    Shape& shape = *ask.shape;
    const Findings* findings = partition_.vettings.FindingsOf(ask);
    if (shape.pinned()) {
      Node* node = partition_.FindNode(shape.terms.required_node);
      return node == nullptr || BarsPreempting(findings, *node) ? nullptr
                                                                : node;
    }
    const auto best = [&](absl::FunctionRef<bool(Node&)> accept) {
      return partition_.prospects.FindBest(reach_, shape, group_.reservation,
                                           accept);
    };
    if (findings != nullptr && !findings->clearable.empty()) {
      Node* agreed = best([&](const Node& node) {
        return findings->clearable.contains(node.number) &&
               !BarsPreempting(findings, node);
      });
      if (agreed != nullptr) return agreed;
    }
    return best([&](const Node& node) {
      return !BarsPreempting(findings, node) &&
             !partition_.docket.IsInQuestion(node);
    });
  }

  Node* ClearNodeFor(const Allocation& ask) {
    const Shape& shape = *ask.shape;
    Prospects& prospects = partition_.prospects;
    Node* node = ChooseNode(ask);
    if (node == nullptr) return nullptr;
    const auto victims =
        prospects.VictimsOn(*node, reach_, shape, group_.reservation);
    if (!victims.has_value()) return nullptr;
    for (Allocation* victim : *victims) Take(*victim);
    partition_.ledger.SupposePromised(shape.size, *node, 1);
    chosen_.insert(node);
    return node;
  }

  void Take(Allocation& victim) {
    victims_.push_back(&victim);
    quota_.Reduce(victim.size());
    partition_.ledger.SupposePreempted(victim, 1);
  }

  std::vector<Cursor> OpenLenders() const {
    std::vector<Cursor> cursors;
    for (const auto& [number, lender] : partition_.lenders.all()) {
      if (FindCommonAncestor(reach_, *lender) == nullptr) continue;
      const VictimSet& victims = Lenders::VictimsIn(*lender);
      if (!victims.empty()) cursors.push_back({victims.begin(), victims.end()});
    }
    return cursors;
  }

  Partition& partition_;
  const AskGroup& group_;
  const Reach& reach_;
  Lack quota_;
  std::vector<Node*> nodes_;
  absl::flat_hash_set<const Node*> chosen_;
  std::vector<Allocation*> victims_;
};

bool HasLenderIn(const Partition& partition, const Reach& reach) {
  return std::ranges::any_of(partition.lenders.all(), [&](const auto& entry) {
    return FindCommonAncestor(reach, *entry.second) != nullptr;
  });
}

}  // namespace

std::optional<Preempt> PlanBetweenQueues(Partition& partition,
                                         const AskGroup& group) {
  const Application& application = *group.application;
  if (CheckLimits(application, TotalOf(group)).has_value()) return std::nullopt;
  const std::optional<Reach> reach =
      FindReach(*application.queue, TotalOf(group));
  if (!reach.has_value()) return std::nullopt;
  if (partition.root.leaving.empty() && !HasLenderIn(partition, *reach))
    return std::nullopt;

  Plan plan(partition, group, *reach);
  if (!plan.FindNodes() || !plan.FindQuota()) return std::nullopt;
  plan.Spare();
  // With no victim at all there would be nothing to wait for.
  if (partition.root.leaving.empty()) return std::nullopt;
  return plan.result();
}

}  // namespace berth
