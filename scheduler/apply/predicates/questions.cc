#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/books/predicates/pending_calls.h"
#include "scheduler/books/predicates/predicate_state.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"

namespace berth {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kMostChecks = 4096;
// Each has its list of victims.
constexpr size_t kMostPreemptionChecks = 256;

const PredicateResults& OrNone(const PredicateResults* results) {
  static const PredicateResults none;
  return results != nullptr ? *results : none;
}

bool IsRetry(const AskPredicateState* state) {
  return state != nullptr && state->was_exhausted;
}

// A question as it grows.
class QuestionBuilder {
 public:
  // `ask` is the one that the walk has met.
  QuestionBuilder(const StepContext& step, Allocation& ask, Purpose purpose)
      : step_(step), ask_(ask), call_{.purpose = purpose} {
    const AskPredicateState* state =
        step.partition.predicates.state().Find(ask);
    call_.retry = IsRetry(state);
    const size_t most =
        purpose == Purpose::kPreempt ? kMostPreemptionChecks : kMostChecks;
    if (state != nullptr && state->was_refused) {
      batch_ = std::clamp<size_t>(most / CountOf(*ask.group), 1,
                                  state->batch * kGrowth);
    }
  }

  // Asks about the members that are on `placements`, by calling `add` for each
  // that `is_known` does not accept. A shim that judges them in turn hears of
  // all or none, since its word on one rests on those before.
  template <typename IsKnown, typename AddChecks>
  void AddMembers(const std::vector<Placement>& placements,
                  const IsKnown& is_known, const AddChecks& add) {
    const AskGroup& group = *ask_.group;
    if (step_.partition.predicates.JudgesInTurn(group)) {
      ForEachPlaced(group, placements,
                    [&](const Allocation& member, const Node& node) {
                      in_turn_ |= !is_known(member, node);
                    });
      if (!in_turn_) return;
    }
    ForEachPlaced(group, placements,
                  [&](const Allocation& member, const Node& node) {
                    const bool known = is_known(member, node);
                    if (known && !in_turn_) return;
                    TurnTo(member);
                    if (known || member.shape->pinned()) left_ = 1;
                    add(member, node);
                  });
  }

  // Starts on a member, whose chosen node is to be added next.
  void TurnTo(const Allocation& member) {
    if (in_turn_) ++turn_;
    // The placements of a counted ask need their alternatives only once.
    const bool repeats = member_ == &member;
    member_ = &member;
    left_ = repeats ? 1 : batch_;
    chosen_ = true;
    if (repeats) return;
    call_.asks.push_back({.application = member.application->id,
                          .key = member.key,
                          .arrival = member.arrival});
  }

  bool wants_more() const { return left_ > 0 && bytes_ < 2 * limits::kMiB; }

  void Add(const Node& node, bool allocate, const VictimOffer& offer = {}) {
    Check& check = question_.checks.emplace_back(
        Check{.application = member_->application->id,
              .key = member_->key,
              .node = node.id,
              .allocate = allocate,
              .member = turn_});
    PendingPredicateCalls::Asked& asked = call_.checks.emplace_back(
        PendingPredicateCalls::Asked{.ask = call_.asks.size() - 1,
                                     .node = node.id,
                                     .allocate = allocate,
                                     .chosen = std::exchange(chosen_, false),
                                     .needed = offer.needed,
                                     .member = turn_});
    for (const Allocation* victim : offer.victims) {
      check.victims.push_back(victim->key);
      asked.victims.push_back(victim->arrival);
    }
    check.start_index = static_cast<int32_t>(offer.needed) - 1;
    bytes_ += BytesOf(check);
    --left_;
  }

  // Returns false if there is nothing to ask.
  bool Send() {
    if (question_.checks.empty()) return false;
    Partition& partition = step_.partition;
    const uint64_t id = ++partition.shared.last_asked;
    question_.id = call_.id = id;
    const bool waits = call_.purpose != Purpose::kReserve;
    AskPredicateState* state = waits ? &partition.predicates.state().Open(ask_)
                                     : partition.predicates.state().Find(ask_);
    if (state != nullptr) state->batch = batch_;
    const bool unsettled = call_.purpose == Purpose::kPlace;
    partition.predicates.calls().Add(std::move(call_));
    if (unsettled) partition.predicates.calls().AddMember(nullptr, ask_.shape);
    step_.Send(std::move(question_));
    if (waits) {
      state->awaited = id;
      partition.predicates.state().Suspend(ask_);
    }
    return true;
  }

 private:
  const StepContext& step_;
  Allocation& ask_;
  PendingPredicateCalls::Call call_;
  Question question_;
  size_t batch_ = 1;
  size_t bytes_ = 0;
  const Allocation* member_ = nullptr;
  size_t left_ = 0;
  bool chosen_ = false;
  bool in_turn_ = false;
  uint32_t turn_ = 0;
};

// Asks about `chosen`, and about other nodes that have room for `member`.
void AddNodesWithRoom(Partition& partition, const Allocation& member,
                      const Node& chosen, QuestionBuilder& builder) {
  const PredicateResults& known =
      OrNone(partition.predicates.state().ResultsOf(member));
  builder.Add(chosen, /*allocate=*/true);
  if (member.shape->pinned() || !builder.wants_more()) return;
  absl::flat_hash_set<const Node*> added = {&chosen};
  const auto add = [&](const Node& node) {
    if (NodeVerdicts(&known).Allows(node) && !known.passed.Contains(node) &&
        added.insert(&node).second)
      builder.Add(node, /*allocate=*/true);
    return !builder.wants_more();
  };
  const Lenders lenders = partition.claims.LendersOf(*member.group);
  // Nodes in other domains are of no use while the gang tries this one.
  if (const Locality* locality = LocalityOf(*member.group);
      locality != nullptr && locality->required_depth > 0) {
    for (const Node* node :
         NodesIn(*DomainOf(chosen, locality->required_depth))) {
      if (NodeIndex::Offers(*node, *member.shape, lenders) && add(*node)) break;
    }
    return;
  }
  NodeIndex& nodes = partition.node_index;
  if (nodes.FindLent(*member.shape, lenders, add) == nullptr)
    nodes.FindNode(*member.shape, /*since=*/0, add);
}

// The real asks of a task group are asked about at once, so each starts from
// another placeholder.
const Node& NextPlaceholderNode(const StartReplacement& decision) {
  TaskGroup& group = TaskGroupOf(*decision.ask);
  const auto next = group.idle.upper_bound(group.asked_up_to);
  if (next == group.idle.end() ||
      !Suits(*next->second->node, *decision.ask->shape))
    return *decision.placement.node;
  group.asked_up_to = next->first;
  return *next->second->node;
}

// Whether the shim's word on the node still holds. If so, adds the victims that
// it counts on to the plan.
bool AdoptClearance(const PredicateResults& known, const Node& node,
                    const VictimOffer& offer,
                    std::vector<Allocation*>& victims) {
  const auto cleared = known.clearable.find(node.number);
  if (cleared == known.clearable.end()) return false;
  std::vector<Allocation*> further;
  for (Allocation* allocation : node.allocations) {
    if (!CanBeVictim(*allocation) ||
        std::ranges::count(cleared->second, allocation->arrival) == 0)
      continue;
    const auto place = std::ranges::find(offer.victims, allocation);
    if (place == offer.victims.end()) return false;
    if (std::cmp_greater_equal(place - offer.victims.begin(), offer.needed))
      further.push_back(allocation);
  }
  SortByArrival(further);
  victims.insert(victims.end(), further.begin(), further.end());
  return true;
}

// For an ask that has been refused before. Returns whether it has asked.
bool AskBeforePlacing(const StepContext& step, Allocation& ask,
                      const std::vector<Placement>& placements) {
  Partition& partition = step.partition;
  const AskPredicateState* state = partition.predicates.state().Find(ask);
  if (state == nullptr || !state->was_refused) return false;
  // A holder that stood aside would lose what victims have just left it.
  const Reservation* own = ask.group->reservation;
  if (own != nullptr &&
      (own->waits_until.has_value() || own->placements == placements))
    return false;

  QuestionBuilder builder(step, ask, Purpose::kPlace);
  const bool in_turn = partition.predicates.JudgesInTurn(*ask.group);
  builder.AddMembers(
      placements,
      [&](const Allocation& member, const Node& node) {
        return (member.shape->pinned() && !in_turn) ||
               OrNone(partition.predicates.state().ResultsOf(member))
                   .passed.Contains(node);
      },
      [&](const Allocation& member, const Node& node) {
        AddNodesWithRoom(partition, member, node, builder);
      });
  return builder.Send();
}

}  // namespace

void Propose(const StepContext& step, const std::vector<Allocation*>& members) {
  Partition& partition = step.partition;
  const bool retry =
      IsRetry(partition.predicates.state().Find(*members.front()));
  Proposal proposal{
      .id = ++partition.shared.last_asked,
      .in_turn = partition.shared.offers.assumptions && members.size() > 1};
  partition.predicates.calls().Add(
      {.id = proposal.id, .retry = retry, .in_turn = proposal.in_turn});
  proposal.members.reserve(members.size());
  for (Allocation* member : members) {
    partition.predicates.calls().AddMember(member, member->shape);
    if (AffordReply(step, *member))
      proposal.members.push_back(PlacedOf(partition, *member));
  }

  step.Send(std::move(proposal));
}

Readiness CheckReadiness(const StepContext& step, Allocation& ask,
                         const std::vector<Placement>& placements) {
  Partition& partition = step.partition;
  if (AskBeforePlacing(step, ask, placements)) return Readiness::kSuspended;
  AskGroup& group = *ask.group;
  if (ClaimantOf(ask) == Claimant::kHolder) return Readiness::kNow;

  const auto rival = partition.predicates.calls().FindRival(group, placements);
  if (rival == PendingPredicateCalls::Rival::kNone) return Readiness::kNow;
  // Retries may go on for ever, so they hold up only one another.
  const AskPredicateState* state = partition.predicates.state().Find(ask);
  if (state == nullptr || !state->was_exhausted)
    return rival == PendingPredicateCalls::Rival::kFresh ? Readiness::kStall
                                                         : Readiness::kNow;
  partition.predicates.state().Defer(group);
  return Readiness::kSuspended;
}

bool MayAskAboutPreempting(Partition& partition) {
  return partition.predicates.calls().has_room_for_preemption();
}

bool AskBeforeStartingClock(const StepContext& step, const PlaceAsk& alone) {
  PredicateState& state = step.partition.predicates.state();
  Allocation& member = *alone.ask;
  const Node& node = *alone.placement.node;
  if (OrNone(state.ResultsOf(member)).passed.Contains(node)) {
    // Gangs without a state share what they find out about the nodes.
    if (!state.Find(member)->was_refused) state.CloseGang(member);
    return false;
  }
  QuestionBuilder builder(step, member, Purpose::kPlace);
  builder.TurnTo(member);
  AddNodesWithRoom(step.partition, member, node, builder);
  return builder.Send();
}

bool AskBeforeReplacing(const StepContext& step,
                        const StartReplacement& decision) {
  Allocation& ask = *decision.ask;
  const PredicateResults* results =
      step.partition.predicates.state().ResultsOf(ask);
  const PredicateResults& known = OrNone(results);
  const bool elsewhere = decision.placement.node != decision.placeholder->node;
  if ((elsewhere ? known.passed : known.suitable)
          .Contains(*decision.placement.node))
    return false;

  QuestionBuilder builder(step, ask, Purpose::kReplace);
  if (elsewhere) {
    builder.TurnTo(ask);
    AddNodesWithRoom(step.partition, ask, *decision.placement.node, builder);
    return builder.Send();
  }
  const Node& first = results == nullptr ? NextPlaceholderNode(decision)
                                         : *decision.placement.node;
  builder.TurnTo(ask);
  builder.Add(first, /*allocate=*/false);
  NodeSet added;
  added.Insert(first);
  for (const auto& [age, placeholder] : TaskGroupOf(ask).idle) {
    if (!builder.wants_more()) break;
    const Node& node = *placeholder->node;
    if (added.Contains(node) || !NodeVerdicts(&known).Allows(node) ||
        !Suits(node, *ask.shape))
      continue;
    builder.Add(node, /*allocate=*/false);
    added.Insert(node);
  }
  return builder.Send();
}

bool AskBeforePreempting(const StepContext& step, Preempt& decision) {
  Partition& partition = step.partition;
  const AskGroup& group = *decision.ask->group;
  QuestionBuilder builder(step, *decision.ask, Purpose::kPreempt);
  std::vector<Allocation*> further;
  builder.AddMembers(
      decision.placements,
      [&](const Allocation& member, const Node& node) {
        return AdoptClearance(
            OrNone(partition.predicates.state().ResultsOf(member)), node,
            OfferOfPlan(partition, group, node, decision.victims), further);
      },
      [&](const Allocation& member, const Node& node) {
        const PredicateResults& known =
            OrNone(partition.predicates.state().ResultsOf(member));
        builder.Add(node, /*allocate=*/false,
                    OfferOfPlan(partition, group, node, decision.victims));
        if (!builder.wants_more()) return;
        ForEachOtherOffer(
            partition, group, *member.shape,
            [&](const Node& other) {
              return &other != &node &&
                     NodeVerdicts(&known).AllowsPreempting(other) &&
                     !known.clearable.contains(other.number);
            },
            [&](const Node& other, const VictimOffer& its_offer) {
              builder.Add(other, /*allocate=*/false, its_offer);
              return builder.wants_more();
            });
      });
  if (builder.Send()) return true;

  decision.victims.insert(decision.victims.end(), further.begin(),
                          further.end());
  for (auto& [key, results] :
       partition.predicates.state().Find(*decision.ask)->members)
    results.clearable.clear();
  return false;
}

void AskAfterReserving(const StepContext& step, Allocation& holder) {
  Partition& partition = step.partition;
  QuestionBuilder builder(step, holder, Purpose::kReserve);
  const auto ask_about = [&](const Allocation& member, const Node& chosen) {
    const PredicateResults& known =
        OrNone(partition.predicates.state().ResultsOf(member));
    builder.Add(chosen, /*allocate=*/false);
    if (!builder.wants_more()) return;
    partition.outlook.ForEachCovering(
        *member.shape, partition.claims.now(), [&](const Node& node) {
          if (&node != &chosen && NodeVerdicts(&known).Allows(node) &&
              !known.suitable.Contains(node))
            builder.Add(node, /*allocate=*/false);
          return builder.wants_more();
        });
  };
  const auto is_known = [&](const Allocation& member, const Node& node) {
    return OrNone(partition.predicates.state().ResultsOf(member))
        .suitable.Contains(node);
  };
  builder.AddMembers(holder.group->reservation->placements, is_known,
                     ask_about);
  builder.Send();
}

}  // namespace berth
