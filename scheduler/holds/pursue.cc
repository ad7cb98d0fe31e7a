#include "scheduler/holds/pursue.h"

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/allocation_entries.h"
#include "scheduler/asks/members.h"
#include "scheduler/carry_out.h"
#include "scheduler/gangs/replacement.h"
#include "scheduler/holds/holds.h"
#include "scheduler/predicates/questions.h"

namespace berth {
namespace {

bool HasPredicates(const Step& step) {
  return step.partition.shared.offers.predicates;
}

// What is to become of a placement that the shim must agree to.
enum class Turn { kNow, kSetAside, kStall };

Turn FindTurn(const Step& step, Allocation& ask,
              const std::vector<Node*>& nodes) {
  Partition& partition = step.partition;
  if (AskBeforePlacing(step, ask, nodes)) return Turn::kSetAside;
  AskGroup& group = *ask.group;
  if (group.reservation != nullptr) return Turn::kNow;

  Docket::Rival rival = Docket::Rival::kNone;
  ForEachChosen(group, nodes, [&](const Allocation& member, const Node& node) {
    rival = std::max(rival, partition.docket.FindRival(*member.shape, node));
  });
  if (rival == Docket::Rival::kNone) return Turn::kNow;
  // Retries may go on for ever, so they hold up only one another.
  const Vetting* vetting = partition.vettings.Find(ask);
  if (vetting == nullptr || !vetting->was_exhausted)
    return rival == Docket::Rival::kFresh ? Turn::kStall : Turn::kNow;
  partition.vettings.Defer(group);
  return Turn::kSetAside;
}

bool Seek(const Step& step, PlaceAsk& decision) {
  Allocation& ask = *decision.ask;
  if (HasPredicates(step)) {
    const Turn turn = FindTurn(step, ask, {decision.node});
    if (turn != Turn::kNow) return turn != Turn::kStall;
  }
  // The token is first, since the shim acts on its own yes at once.
  if (NeedsToken(ask)) {
    step.partition.tokens.Request(
        TakeRoom(step, ask, *decision.node, Held::kForToken), step.now);
  } else if (HasPredicates(step)) {
    Propose(step, {&TakeRoom(step, ask, *decision.node, Held::kForShim)});
  } else {
    CarryOut(step, decision);
  }
  return true;
}

bool Seek(const Step& step, PlaceGang& decision) {
  if (!HasPredicates(step)) {
    CarryOut(step, decision);
    return true;
  }
  const Turn turn = FindTurn(step, *decision.ask, decision.nodes);
  if (turn != Turn::kNow) return turn != Turn::kStall;
  const Gang& gang = *decision.ask->application->gang;
  std::vector<Allocation*> members;
  members.reserve(decision.nodes.size());
  for (Node* node : decision.nodes)
    members.push_back(
        &TakeRoom(step, gang.group->first(), *node, Held::kForShim));
  Propose(step, members);
  return true;
}

// The placeholder holds the room while a token is awaited.
bool Seek(const Step& step, StartReplacement& decision) {
  Partition& partition = step.partition;
  Allocation& ask = *decision.ask;
  if (HasPredicates(step) && AskBeforeReplacing(step, decision)) return true;
  if (!NeedsToken(ask) || ask.has_token) {
    CarryOut(step, decision);
  } else if (partition.tokens.MayRequest(ask)) {
    partition.tokens.Request(ask, step.now);
    partition.gangs.Strand(ask);
  } else {
    partition.tokens.Wait(ask, step.now);
  }
  return true;
}

bool Seek(const Step& step, Reserve& decision) {
  CarryOut(step, decision);
  if (HasPredicates(step)) AskAfterReserving(step, decision);
  return true;
}

bool Seek(const Step& step, Preempt& decision) {
  if (HasPredicates(step)) {
    if (!step.partition.docket.has_room_for_preemption()) return false;
    if (AskBeforePreempting(step, decision)) return true;
  }
  CarryOut(step, decision);
  return true;
}

template <typename Other>
bool Seek(const Step& step, Other& decision) {
  CarryOut(step, decision);
  return true;
}

// A pending ask keeps no token: it starts its replacement now, or asks again.
void ResumeReplacement(const Step& step, Allocation& ask) {
  Partition& partition = step.partition;
  if (ask.group->role != Role::kUnderstudy) return partition.tokens.Return(ask);
  partition.gangs.Unstrand(ask);
  if (ask.has_token && !TaskGroupOf(ask).idle.empty() &&
      !partition.vettings.AwaitsAnswer(ask)) {
    const std::optional<Decision> plan = PlanReplacement(partition, ask);
    const auto* start =
        plan.has_value() ? std::get_if<StartReplacement>(&*plan) : nullptr;
    if (start != nullptr &&
        !(HasPredicates(step) && AskBeforeReplacing(step, *start)))
      return CarryOut(step, *plan);
  }
  partition.tokens.Return(ask);
}

void AfterTokenRequest(const Step& step, Allocation& ask) {
  if (ask.pending()) return ResumeReplacement(step, ask);
  if (!ask.has_token) return CancelHold(step, ask);
  if (HasPredicates(step)) {
    ask.held = Held::kForShim;
    return Propose(step, {&ask});
  }
  Commit(step, ask);
  SendPlaced(step, ask);
  NoteAllocation(step, ask);
}

}  // namespace

bool Pursue(const Step& step, Decision& decision) {
  return std::visit([&](auto& one) { return Seek(step, one); }, decision);
}

void HandleTokenAnswer(const Step& step, const TokenAnswer& answer) {
  if (Allocation* ask = step.partition.tokens.TakeAnswer(answer))
    AfterTokenRequest(step, *ask);
}

void FireTokenTimers(const Step& step) {
  TokenDesk& tokens = step.partition.tokens;
  while (Allocation* ask = tokens.TakeOverdue(step.now))
    AfterTokenRequest(step, *ask);
  tokens.Wake(step.now);
}

}  // namespace berth
