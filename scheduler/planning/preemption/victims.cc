#include "scheduler/planning/preemption/victims.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "scheduler/books/trial.h"
#include "scheduler/planning/preemption/preemption.h"

namespace berth {
namespace {

// How many candidates beyond the necessary are gathered for a quota, from each
// leaf and in all.
constexpr size_t kMoreCandidates = 64;
constexpr size_t kNodesToSample = 32;

// All but the work lost and the count.
VictimCost RankOf(const Queue& queue, const AskTraits& traits) {
  int32_t shown = traits.priority;
  for (const Queue* at = &queue; !at->is_root(); at = at->parent)
    shown = PriorityOf(*at, shown);
  return {.not_scavenged = !queue.policy().scavenger,
          .opted_out = !traits.allow_preempt_self,
          .originator = traits.originator,
          .priority = {shown, traits.priority}};
}

// Those that `judge` makes of the allocations, each whole gang once.
template <typename Judge>
std::vector<Victim> CandidatesAmong(const std::vector<Allocation*>& allocations,
                                    const Judge& judge) {
  std::vector<Victim> candidates;
  candidates.reserve(allocations.size());
  absl::flat_hash_set<const Application*> whole;
  for (Allocation* one : allocations) {
    if (!CanBeVictim(*one) || (one->application->stops_whole &&
                               !whole.insert(one->application).second))
      continue;
    if (const std::optional<Victim> victim = judge(*one))
      candidates.push_back(*victim);
  }
  return candidates;
}

std::vector<Victim> LawfulAmong(const std::vector<Allocation*>& allocations,
                                const VictimSearch& search,
                                const Lacks& lacks) {
  return CandidatesAmong(allocations, [&](Allocation& one) {
    const std::variant<Victim, Law> verdict = search.Judge(one, lacks);
    const Victim* victim = std::get_if<Victim>(&verdict);
    return victim != nullptr ? std::optional(*victim) : std::nullopt;
  });
}

// All of the scope that the laws read, and of an ask in it.
VictimCache::Key KeyOf(const VictimScope& scope, int32_t priority,
                       const Resource& size, const SharedSelector* selector,
                       bool exact) {
  const Queue& leaf = *scope.leaf;
  const Application* application = scope.application;
  const bool spares_itself = leaf.policy().preempts_within &&
                             RunsAsGang(*application) &&
                             !application->allocated.empty();
  const bool shared = scope.of_any_sibling;
  VictimCache::Key key = {
      (exact ? 1U : 0U) | (shared ? 2U : 0U) |
          (leaf.policy().scavenger ? 4U : 0U),
      shared ? leaf.parent->number : leaf.number,
      static_cast<uint64_t>(shared ? PriorityOf(leaf, priority) : priority),
      spares_itself ? application->arrival : 0,
      selector == nullptr ? 0 : selector->serial,
      scope.shallowest << 32U | scope.entitled_above};
  const auto add = [&](uint64_t list, TypeId type, size_t depth) {
    key.push_back(depth << 32U | list << 16U | static_cast<uint64_t>(type));
  };
  for (const auto& [type, depth] : scope.over) add(0, type, depth);
  for (const auto& [type, depth] : scope.overcommitted) add(1, type, depth);
  for (const Lack& lack : scope.quota) add(2, lack.type, 0);
  for (const auto& [type, amount] : size) {
    add(3, type, 0);
    key.push_back(static_cast<uint64_t>(amount));
  }
  return key;
}

// The cheapest on `node` for `lacks`, which begin with those of the scope. The
// law Surplus goes by `judged`.
std::optional<VictimChoice> ChooseOn(const VictimSearch& search, Node& node,
                                     const Lacks& lacks, const Lacks& judged) {
  const Lacks here(lacks.begin() + std::ssize(search.scope.quota), lacks.end());
  if (here.empty()) return VictimChoice();
  Surplus surplus(
      search.scope, judged,
      [&search, &node](Queue& queue, TypeId type, absl::int128 threshold) {
        search.partition.victim_cache.Watch(node, queue, type, threshold);
      });
  return ChooseCheapest(LawfulAmong(node.allocations, search, lacks), here,
                        &surplus);
}

std::optional<VictimCost> CostOf(const std::optional<VictimChoice>& choice) {
  return choice.has_value() ? std::optional(choice->cost) : std::nullopt;
}

struct ExactCost {
  const VictimSearch& search;

  VictimCache::Query query() const {
    const Shape& shape = search.shape;
    return {KeyOf(search.scope, shape.terms.priority, shape.size,
                  shape.shared_selector, /*exact=*/true),
            *this};
  }
  std::optional<VictimCost> operator()(Node& node) const {
    return CostOf(search.VictimsOn(node));
  }
};

// No more than a node costs any ask whose amounts begin with the same binary
// digits. It leaves devices out, and takes the ask to lack every type, which is
// the most that the law Surplus can allow.
class LeastCost {
 public:
  // `selector` is null, or that of the search.
  LeastCost(const VictimSearch& search, int digits,
            const SharedSelector* selector)
      : search_(search), selector_(selector) {
    for (const auto& [type, amount] : search.shape.size) {
      const int cut = std::max(
          static_cast<int>(std::bit_width(static_cast<uint64_t>(amount))) -
              digits,
          0);
      size_.Set(type, amount >> cut << cut);
      all_types_.push_back({.type = type});
    }
  }

  VictimCache::Query query() const {
    return {KeyOf(search_.scope, search_.shape.terms.priority, size_, selector_,
                  /*exact=*/false),
            *this};
  }
  std::optional<VictimCost> operator()(Node& node) const {
    if (!MayHaveVictims(node) || !size_.FitsIn(*node.capacity) ||
        (selector_ != nullptr && !Matches(node, search_.shape)))
      return std::nullopt;
    Lacks lacks = search_.scope.quota;
    AddLacksByType(node, size_, lacks);
    return CostOf(ChooseOn(search_, node, lacks, all_types_));
  }

 private:
  const VictimSearch& search_;
  const SharedSelector* selector_;
  Resource size_;
  Lacks all_types_;
};

// One leaf's allocations, in victim order.
struct Cursor {
  VictimSet::const_iterator at;
  VictimSet::const_iterator end;
  size_t passed_over = 0;
};

bool IsLater(const Cursor& a, const Cursor& b) {
  const auto rank = [](const Allocation* one) {
    return RankOf(*one->application->queue, one->traits);
  };
  const auto order = rank(*a.at) <=> rank(*b.at);
  return order != 0 ? order > 0 : VictimOrder()(*b.at, *a.at);
}

}  // namespace

std::optional<Victim> VictimOf(const Partition& partition,
                               Allocation& allocation) {
  const Application& application = *allocation.application;
  VictimCache& cache = partition.victim_cache;
  const Seconds now = partition.claims.now();
  Victim victim{.first = &allocation,
                .size = &allocation.size(),
                .cost = RankOf(*application.queue, allocation.traits)};
  victim.cost.count = 1;
  if (!RunsAsGang(application)) {
    RunningWork work;
    work.Add(allocation);
    victim.cost.lost = cache.WorkOf(work, now);
    return victim;
  }
  const RunningGang& gang = cache.GangOf(application);
  if (application.stops_whole) {
    if (!gang.can_stop) return std::nullopt;
    victim = {gang.members.front(), &gang.size,
              RankOf(*application.queue, gang.traits)};
    victim.cost.count = gang.members.size();
  }
  // Else its work is lost already.
  if (application.stops_whole || application.victims == 0)
    victim.cost.lost = cache.WorkOf(gang, now);
  return victim;
}

absl::Span<Allocation* const> MembersOf(const Partition& partition,
                                        const Victim& victim) {
  if (!victim.whole()) return {&victim.first, 1};
  return partition.victim_cache.GangOf(victim.application()).members;
}

std::vector<Allocation*> AllocationsOf(const Partition& partition,
                                       const VictimChoice& choice) {
  std::vector<Allocation*> all;
  for (const Victim& victim : choice.victims) {
    const absl::Span<Allocation* const> members = MembersOf(partition, victim);
    all.insert(all.end(), members.begin(), members.end());
  }
  return all;
}

bool IsTooYoung(const Partition& partition, const Allocation& allocation) {
  const Application& application = *allocation.application;
  const absl::Duration least = application.queue->policy().min_runtime;
  if (least == absl::ZeroDuration()) return false;
  const absl::Time until =
      least + (application.stops_whole
                   ? partition.victim_cache.GangOf(application).last_started
                   : allocation.run_time.started);
  if (until <= partition.backlog.now()) return false;
  partition.victim_cache.Revisit(*allocation.node, until);
  return true;
}

std::variant<Victim, Law> VictimSearch::Judge(Allocation& allocation,
                                              const Lacks& lacks) const {
  const Application& application = *allocation.application;
  if (const auto law = FindLawAgainst(scope, lacks, *application.queue))
    return *law;
  const std::optional<Victim> victim = VictimOf(partition, allocation);
  if (!victim.has_value() ||
      (&application == scope.application && RunsAsGang(application)))
    return Law::kWholeGang;
  if (!PriorityAllows(scope, shape.terms.priority, *application.queue,
                      victim->cost.priority.second))
    return Law::kPriority;
  if (IsTooYoung(partition, allocation)) return Law::kMinimumRunTime;
  return *victim;
}

Lacks VictimSearch::LacksOn(const Node& node) const {
  Lacks lacks = scope.quota;
  AddLacksOn(node, shape.size, lacks);
  return lacks;
}

std::optional<VictimChoice> VictimSearch::VictimsOn(Node& node) const {
  if (!MayHaveVictims(node) || !Covers(node, shape)) return std::nullopt;
  const Lacks lacks = LacksOn(node);
  return ChooseOn(*this, node, lacks, lacks);
}

Node* VictimSearch::FindCheapest(absl::FunctionRef<bool(Node&)> accept) const {
  // That mostly spares making a table.
  size_t left = scope.any_will_do ? kNodesToSample : 0;
  for (Node* node = left > 0 ? partition.node_index.tree().first() : nullptr;
       node != nullptr && left-- > 0;
       node = SummaryTree<Node, Supply>::Next(*node)) {
    if (IsIn(*node, domain) && VictimsOn(*node).has_value() && accept(*node))
      return node;
  }
  VictimScope wider = scope;
  if (!scope.leaf->policy().preempts_within && !scope.leaf->is_root()) {
    wider.of_any_sibling = true;
    wider.application = nullptr;
  }
  const VictimSearch of_many{partition, wider, shape};
  const LeastCost coarse(of_many, /*digits=*/2, /*selector=*/nullptr);
  const LeastCost fine(of_many, /*digits=*/5, shape.shared_selector);
  const ExactCost exact{*this};
  return partition.victim_cache.FindCheapest(
      {coarse.query(), fine.query(), exact.query()}, partition.claims.now(),
      domain, accept);
}

std::vector<VictimCache::DomainCost> VictimSearch::FindCheapestDomains(
    size_t depth, int64_t members, size_t most) const {
  const ExactCost exact{*this};
  return partition.victim_cache.FindCheapestDomains(
      exact.query(), partition.claims.now(), depth, shape.size, members, most);
}

std::vector<Allocation*> VictimSearch::GatherFor(const Lacks& quota) const {
  std::vector<Cursor> heap;
  const auto open = [&](Queue& queue) {
    if (FindLawAgainst(scope, scope.quota, queue).has_value()) return;
    const VictimSet& victims = VictimIndex::VictimsIn(queue);
    if (!victims.empty()) heap.push_back({victims.begin(), victims.end()});
  };
  open(*scope.application->queue);
  for (const auto& [number, queue] : partition.victim_index.queues()) {
    if (queue != scope.leaf) open(*queue);
  }
  std::ranges::make_heap(heap, IsLater);

  std::vector<Allocation*> gathered;
  absl::flat_hash_set<const Allocation*> seen;
  Surplus surplus(scope, scope.quota);
  Lacks left = quota;
  // Those that relieve only what is made up for already.
  size_t unhelpful = 0;
  for (size_t more = 0; !heap.empty() && more < kMoreCandidates;) {
    std::ranges::pop_heap(heap, IsLater);
    Cursor& cursor = heap.back();
    Allocation& next = **cursor.at;
    const std::variant<Victim, Law> verdict =
        CanBeVictim(next) ? Judge(next, scope.quota) : Law::kOtherQueue;
    const Victim* victim = std::get_if<Victim>(&verdict);
    const auto is_relieved = [&](const Lack& lack) {
      return ReliefOf(*victim, lack) > 0;
    };
    if (victim != nullptr && std::ranges::any_of(quota, is_relieved) &&
        seen.insert(victim->first).second) {
      gathered.push_back(&next);
      if (left.empty()) {
        ++more;
      } else if (std::ranges::any_of(left, is_relieved) &&
                 surplus.Take(*victim)) {
        for (Lack& lack : left) lack.amount -= ReliefOf(*victim, lack);
        left.erase(
            std::remove_if(left.begin(), left.end(),
                           [](const Lack& lack) { return lack.amount <= 0; }),
            left.end());
      } else if (std::ranges::any_of(left, is_relieved)) {
        ++cursor.passed_over;
      } else if (++unhelpful > kMoreCandidates) {
        gathered.pop_back();
      }
    }
    if (++cursor.at == cursor.end || cursor.passed_over == kMoreCandidates) {
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, IsLater);
    }
  }
  return gathered;
}

std::optional<VictimChoice> VictimSearch::VictimsFor(
    const Lacks& quota, const Node* node,
    std::vector<Allocation*> gathered) const {
  Lacks lacks = quota;
  if (node != nullptr) {
    AddLacksOn(*node, shape.size, lacks);
    std::erase_if(gathered,
                  [&](const Allocation* one) { return one->node == node; });
    gathered.insert(gathered.end(), node->allocations.begin(),
                    node->allocations.end());
  }
  const Lacks all = node != nullptr ? LacksOn(*node) : scope.quota;
  Surplus surplus(scope, all);
  return ChooseCheapest(LawfulAmong(gathered, *this, all), lacks, &surplus);
}

std::optional<Preempt> PlanForRequiredNode(const Partition& partition,
                                           Allocation& ask) {
  // The partition's sums could not hold it, so it could not be placed.
  if (CheckOverflow(*ask.application, ask.size()).has_value())
    return std::nullopt;
  Node& node = *ask.group->reservation->placements.front().node;
  if (!partition.predicates.VerdictsOn(ask).AllowsPreempting(node))
    return std::nullopt;
  const auto judge = [&](Allocation& one) {
    std::optional<Victim> victim = VictimOf(partition, one);
    if (!victim.has_value() ||
        (victim->whole() && one.application == ask.application) ||
        !YieldsToPinned(*one.application->queue, victim->cost.priority.second,
                        ask))
      return std::optional<Victim>();
    // Here, tasks that have opted out go before originators.
    std::swap(victim->cost.opted_out, victim->cost.originator);
    return victim;
  };
  Lacks lacks;
  AddLacksOn(node, ask.size(), lacks);
  const std::optional<VictimChoice> choice = ChooseCheapest(
      CandidatesAmong(node.allocations, judge), lacks, /*surplus=*/nullptr);
  if (!choice.has_value() ||
      (choice->victims.empty() && node.room.leaving().amounts().empty()))
    return std::nullopt;
  std::vector<Allocation*> victims = AllocationsOf(partition, *choice);
  Trial trial(partition.notifier);
  for (Allocation* victim : victims) trial.Evict(*victim);
  return Preempt{&ask,
                 {{&node, node.room.AfterVictims().Choose(ask.size())}},
                 std::move(victims)};
}

}  // namespace berth
