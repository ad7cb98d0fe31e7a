#include "scheduler/predicates/questions.h"

#include <algorithm>
#include <utility>

#include "core/limits.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/members.h"
#include "scheduler/gangs/replacement.h"
#include "scheduler/preemption/offer.h"

namespace berth {
namespace {

constexpr size_t kGrowth = 4;
constexpr size_t kMostChecks = 4096;
// Each has its list of victims.
constexpr size_t kMostPreemptionChecks = 256;

const Findings& OrNone(const Findings* findings) {
  static const Findings none;
  return findings != nullptr ? *findings : none;
}

bool IsRetry(const Vetting* vetting) {
  return vetting != nullptr && vetting->was_exhausted;
}

// A question as it grows.
class Inquiry {
 public:
  // `ask` is the one that the walk has met.
  Inquiry(const Step& step, Allocation& ask, Purpose purpose)
      : step_(step), ask_(ask), case_{.purpose = purpose} {
    const Vetting* vetting = step.partition.vettings.Find(ask);
    case_.retry = IsRetry(vetting);
    const size_t most =
        purpose == Purpose::kPreempt ? kMostPreemptionChecks : kMostChecks;
    if (vetting != nullptr && vetting->wary) {
      batch_ = std::clamp<size_t>(most / CountOf(*ask.group), 1,
                                  vetting->batch * kGrowth);
    }
  }

  // Starts on a member, whose chosen node is to be added next.
  void TurnTo(const Allocation& member) {
    // The placements of a counted ask need their alternatives only once.
    const bool repeats = member_ == &member;
    member_ = &member;
    left_ = repeats ? 1 : batch_;
    chosen_ = true;
    if (repeats) return;
    case_.asks.push_back({.application = member.application->id,
                          .key = member.key,
                          .arrival = member.arrival});
  }

  bool wants_more() const { return left_ > 0 && bytes_ < 2 * limits::kMiB; }

  void Add(const Node& node, bool allocate, const VictimOffer& offer = {}) {
    Check& check = question_.checks.emplace_back(
        Check{.application = member_->application->id,
              .key = member_->key,
              .node = node.id,
              .allocate = allocate});
    Docket::Asked& asked = case_.checks.emplace_back(
        Docket::Asked{.ask = case_.asks.size() - 1,
                      .node = node.id,
                      .allocate = allocate,
                      .chosen = std::exchange(chosen_, false),
                      .needed = offer.needed});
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
    question_.id = case_.id = id;
    const bool waits = case_.purpose != Purpose::kReserve;
    Vetting* vetting =
        waits ? &partition.vettings.Open(ask_) : partition.vettings.Find(ask_);
    if (vetting != nullptr) vetting->batch = batch_;
    const bool unsettled = case_.purpose == Purpose::kPlace;
    partition.docket.Add(std::move(case_));
    if (unsettled) partition.docket.AddMember(nullptr, ask_.shape);
    step_.Send(std::move(question_));
    if (waits) {
      vetting->awaited = id;
      partition.vettings.Suspend(ask_);
    }
    return true;
  }

 private:
  const Step& step_;
  Allocation& ask_;
  Docket::Case case_;
  Question question_;
  size_t batch_ = 1;
  size_t bytes_ = 0;
  const Allocation* member_ = nullptr;
  size_t left_ = 0;
  bool chosen_ = false;
};

// Asks about `chosen`, and about other nodes that have room for `member`.
void AddNodesWithRoom(Partition& partition, const Allocation& member,
                      const Node& chosen, Inquiry& inquiry) {
  const Findings& known = OrNone(partition.vettings.FindingsOf(member));
  inquiry.TurnTo(member);
  inquiry.Add(chosen, /*allocate=*/true);
  if (member.shape->pinned() || !inquiry.wants_more()) return;
  partition.node_index.FindNode(
      *member.shape, /*since=*/0, [&](const Node& node) {
        if (&node != &chosen && !BarsUse(&known, node) &&
            !known.passed.Contains(node))
          inquiry.Add(node, /*allocate=*/true);
        return !inquiry.wants_more();
      });
}

// The real asks of a task group are asked about at once, so each starts from
// another placeholder.
const Node& NextPlaceholderNode(const StartReplacement& decision) {
  TaskGroup& group = TaskGroupOf(*decision.ask);
  const auto next = group.idle.upper_bound(group.asked_up_to);
  if (next == group.idle.end() ||
      !Suits(*next->second->node, *decision.ask->shape))
    return *decision.node;
  group.asked_up_to = next->first;
  return *next->second->node;
}

// Whether the shim's word on the node still holds. If so, adds the victims that
// it counts on to the plan.
bool AdoptClearance(const Findings& known, const Node& node,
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

}  // namespace

void Propose(const Step& step, const std::vector<Allocation*>& members) {
  Partition& partition = step.partition;
  const bool retry = IsRetry(partition.vettings.Find(*members.front()));
  Proposal proposal{.id = ++partition.shared.last_asked};
  partition.docket.Add({.id = proposal.id, .retry = retry});
  proposal.members.reserve(members.size());
  for (Allocation* member : members) {
    partition.docket.AddMember(member, member->shape);
    if (AffordReply(step, *member))
      proposal.members.push_back(PlacedOf(partition, *member));
  }

  step.Send(std::move(proposal));
}

bool AskBeforePlacing(const Step& step, Allocation& ask,
                      const std::vector<Node*>& nodes) {
  Partition& partition = step.partition;
  const Vetting* vetting = partition.vettings.Find(ask);
  if (vetting == nullptr || !vetting->wary) return false;
  // A holder that stood aside would lose what victims have just left it.
  const Reservation* own = ask.group->reservation;
  if (own != nullptr && (own->waits_until.has_value() || own->nodes == nodes))
    return false;

  Inquiry inquiry(step, ask, Purpose::kPlace);
  ForEachChosen(*ask.group, nodes,
                [&](const Allocation& member, const Node& node) {
                  if (!member.shape->pinned() &&
                      !OrNone(partition.vettings.FindingsOf(member))
                           .passed.Contains(node))
                    AddNodesWithRoom(partition, member, node, inquiry);
                });
  return inquiry.Send();
}

bool AskBeforeReplacing(const Step& step, const StartReplacement& decision) {
  Allocation& ask = *decision.ask;
  const Findings* findings = step.partition.vettings.FindingsOf(ask);
  const Findings& known = OrNone(findings);
  const bool elsewhere = decision.node != decision.placeholder->node;
  if ((elsewhere ? known.passed : known.suitable).Contains(*decision.node))
    return false;

  Inquiry inquiry(step, ask, Purpose::kReplace);
  if (elsewhere) {
    AddNodesWithRoom(step.partition, ask, *decision.node, inquiry);
    return inquiry.Send();
  }
  const Node& first =
      findings == nullptr ? NextPlaceholderNode(decision) : *decision.node;
  inquiry.TurnTo(ask);
  inquiry.Add(first, /*allocate=*/false);
  NodeSet added;
  added.Insert(first);
  for (const auto& [age, placeholder] : TaskGroupOf(ask).idle) {
    if (!inquiry.wants_more()) break;
    const Node& node = *placeholder->node;
    if (added.Contains(node) || BarsUse(&known, node) ||
        !Suits(node, *ask.shape))
      continue;
    inquiry.Add(node, /*allocate=*/false);
    added.Insert(node);
  }
  return inquiry.Send();
}

bool AskBeforePreempting(const Step& step, Preempt& decision) {
  Partition& partition = step.partition;
  const AskGroup& group = *decision.ask->group;
  Inquiry inquiry(step, *decision.ask, Purpose::kPreempt);
  std::vector<Allocation*> further;
  ForEachChosen(
      group, decision.nodes, [&](const Allocation& member, Node& node) {
        const Findings& known = OrNone(partition.vettings.FindingsOf(member));
        const VictimOffer offer = OfferOfPlan(group, node, decision.victims);
        if (AdoptClearance(known, node, offer, further)) return;

        inquiry.TurnTo(member);
        inquiry.Add(node, /*allocate=*/false, offer);
        if (member.shape->pinned() || !inquiry.wants_more()) return;
        ForEachOtherOffer(
            partition, group, *member.shape,
            [&](const Node& other) {
              return &other != &node && !BarsPreempting(&known, other) &&
                     !known.clearable.contains(other.number);
            },
            [&](const Node& other, const VictimOffer& its_offer) {
              inquiry.Add(other, /*allocate=*/false, its_offer);
              return inquiry.wants_more();
            });
      });
  if (inquiry.Send()) return true;

  decision.victims.insert(decision.victims.end(), further.begin(),
                          further.end());
  for (auto& [key, findings] : partition.vettings.Find(*decision.ask)->members)
    findings.clearable.clear();
  return false;
}

void AskAfterReserving(const Step& step, const Reserve& decision) {
  Partition& partition = step.partition;
  Inquiry inquiry(step, *decision.ask, Purpose::kReserve);
  ForEachChosen(
      *decision.ask->group, decision.nodes,
      [&](const Allocation& member, const Node& chosen) {
        const Findings& known = OrNone(partition.vettings.FindingsOf(member));
        if (known.suitable.Contains(chosen)) return;
        inquiry.TurnTo(member);
        inquiry.Add(chosen, /*allocate=*/false);
        if (member.shape->pinned() || !inquiry.wants_more()) return;
        partition.node_index.FindReservable(
            *member.shape, [&](const Node& node) {
              if (!BarsUse(&known, node) && !known.suitable.Contains(node))
                inquiry.Add(node, /*allocate=*/false);
              return !inquiry.wants_more();
            });
      });
  inquiry.Send();
}

}  // namespace berth
