#include "scheduler/decide.h"

#include <utility>

#include "scheduler/asks/members.h"
#include "scheduler/gangs/replacement.h"
#include "scheduler/gangs/trial.h"
#include "scheduler/holds/pursue.h"
#include "scheduler/preemption/between_queues.h"
#include "scheduler/preemption/for_required_node.h"
#include "scheduler/reservations/choose_nodes.h"
#include "scheduler/timers.h"

namespace berth {

namespace {

// Each function here returns a decision, or else parks what it was given.
using Outcome = std::optional<Decision>;

void Park(Partition& partition, AskGroup& group, const Obstacle& obstacle) {
  partition.recorder.NoteObstacle(group, obstacle);
  partition.backlog.Park(group, obstacle);
  partition.vettings.NoteNoNode(group.first(), partition.backlog.now());
}

// Sets the group aside if it waits for something outside the partition. A
// holder asks its pool regardless, rather than sit on its node.
bool StandsAside(Partition& partition, AskGroup& group, absl::Time now) {
  Allocation& ask = group.first();
  if (partition.shared.offers.predicates &&
      partition.vettings.AwaitsAnswer(ask)) {
    partition.vettings.Suspend(ask);
    return true;
  }
  if (!NeedsToken(ask) || group.reservation != nullptr ||
      partition.tokens.MayRequest(ask))
    return false;
  partition.tokens.Wait(ask, now);
  return true;
}

// Whether one placeholder alone could be placed.
bool FindsRoomForOne(Partition& partition, AskGroup& group) {
  const std::optional<std::vector<Obstacle>> obstacles =
      TryEachAlone(partition, group);
  if (!obstacles.has_value()) return true;
  for (const Obstacle& obstacle : *obstacles) Park(partition, group, obstacle);
  return false;
}

// Sets `lacks_nodes` if the group is within its quota and could have no nodes.
Outcome TryToPlaceGang(Partition& partition, AskGroup& group,
                       bool& lacks_nodes) {
  const Gang& gang = *group.application->gang;
  if (!gang.deadline.has_value() && FindsRoomForOne(partition, group)) {
    return StartGangClock{group.application};
  }
  if (!gang.IsComplete()) return std::nullopt;
  auto outcome = partition.journal.Time(
      Phase::kNodeSearch, [&] { return TryGang(partition, group); });
  if (auto* nodes = std::get_if<std::vector<Node*>>(&outcome)) {
    return PlaceGang{&group.first(), std::move(*nodes)};
  }
  lacks_nodes = std::get<Obstacle>(outcome).kind == Obstacle::Kind::kNoNode;
  Park(partition, group, std::get<Obstacle>(outcome));
  return std::nullopt;
}

Outcome TryToPlace(Partition& partition, AskGroup& group, bool& lacks_nodes) {
  if (group.role == Role::kGang)
    return TryToPlaceGang(partition, group, lacks_nodes);
  const std::variant<Node*, Obstacle> outcome = partition.journal.Time(
      Phase::kNodeSearch, [&] { return TryAsk(partition, group.first()); });
  if (Node* const* node = std::get_if<Node*>(&outcome))
    return PlaceAsk{&group.first(), *node};
  lacks_nodes = std::get<Obstacle>(outcome).kind == Obstacle::Kind::kNoNode;
  Park(partition, group, std::get<Obstacle>(outcome));
  return std::nullopt;
}

Outcome ReserveNodes(Partition& partition, AskGroup& group, Ground ground) {
  if (auto nodes = ChooseNodesToReserve(partition, group)) {
    return Reserve{&group.first(), ground, *std::move(nodes)};
  }
  Park(partition, group, {.kind = Obstacle::Kind::kNoNodeToReserve});
  return std::nullopt;
}

bool MustWaitForItsTurn(const Partition& partition, const AskGroup& group) {
  return group.role == Role::kGang && partition.reservations.gang_holds();
}

// For a group that lacks only nodes.
Outcome TryToReserve(Partition& partition, AskGroup& group) {
  Allocation& ask = group.first();
  if (IsPinned(group)) {
    Node* node = partition.FindNode(ask.shape->terms.required_node);
    if (node == nullptr || !Covers(*node, *ask.shape) ||
        BarsUse(partition.vettings.FindingsOf(ask), *node))
      return std::nullopt;
    return Reserve{&ask, Ground::kRequiredNode, {node}};
  }
  if (!Backlog::MayReserve(group) || MustWaitForItsTurn(partition, group))
    return std::nullopt;
  if (const auto full = CheckRootHeadroom(partition.root, TotalOf(group),
                                          Footing::kOrdinary)) {
    Park(partition, group, *full);
    return std::nullopt;
  }
  return ReserveNodes(partition, group, Ground::kFragments);
}

Outcome TryToPreempt(Partition& partition, AskGroup& group, absl::Time now) {
  if (!partition.backlog.MayPreempt(group)) return std::nullopt;
  auto plan = partition.journal.Time(Phase::kPreemptionAttempt, [&] {
    return IsPinned(group) ? PlanForRequiredNode(partition, group.first())
                           : PlanBetweenQueues(partition, group);
  });
  if (plan.has_value()) return *std::move(plan);
  if (IsPinned(group)) partition.recorder.NoteNoVictim(group);
  if (group.tried_in != 0) partition.retries.NoteRetry(now);
  partition.backlog.NoteFailedPreemption(group);
  partition.vettings.NoteNoNode(group.first(), now);
  return std::nullopt;
}

// Gives an earlier ask that `later` would overtake on `node` its reservation.
Outcome ProtectOvertaken(Partition& partition, const AskGroup& later,
                         const Node& node) {
  const auto could_use_node = [&](const AskGroup& group) {
    if (MustWaitForItsTurn(partition, group) || !CoversAnyMember(node, group) ||
        partition.tokens.IsRefused(group.first()) ||
        BarsUse(partition.vettings.FindingsOf(group.first()), node) ||
        partition.vettings.AwaitsAnswer(group.first()))
      return false;
    // One that only root's headroom holds back has no use for a reservation.
    return group.role == Role::kGang ||
           FindNodeFor(partition, group.first()) == nullptr;
  };
  while (AskGroup* group = partition.backlog.FindOvertaken(
             partition.root, later, node, could_use_node)) {
    if (const auto obstacle = CheckQuota(*group->application, TotalOf(*group),
                                         Footing::kOrdinary)) {
      Park(partition, *group, *obstacle);
    } else if (Outcome reserved =
                   ReserveNodes(partition, *group, Ground::kOvertaken)) {
      return reserved;
    }
  }
  return std::nullopt;
}

Outcome ProtectOvertaken(Partition& partition, const AskGroup& later,
                         const Decision& decision) {
  if (const auto* single = std::get_if<PlaceAsk>(&decision)) {
    return ProtectOvertaken(partition, later, *single->node);
  }
  if (const auto* gang = std::get_if<PlaceGang>(&decision)) {
    for (const Node* node : gang->nodes) {
      if (Outcome reserved = ProtectOvertaken(partition, later, *node))
        return reserved;
    }
  }
  return std::nullopt;
}

Outcome TryToReplace(Partition& partition, Allocation& ask, absl::Time now) {
  if (ask.token_request != 0 || partition.vettings.AwaitsAnswer(ask)) {
    partition.gangs.Strand(ask);
    return std::nullopt;
  }
  Outcome outcome = PlanReplacement(partition, ask);
  if (!outcome.has_value()) {
    partition.gangs.Strand(ask);
    partition.vettings.NoteNoNode(ask, now);
  } else if (const auto* drop = std::get_if<DropPlaceholders>(&*outcome)) {
    partition.recorder.NoteTooLarge(ask, *drop->placeholders.front());
  }
  return outcome;
}

// Step 3, for one group.
Outcome Visit(Partition& partition, AskGroup& group, absl::Time now) {
  if (StandsAside(partition, group, now)) return std::nullopt;
  if (group.reservation == nullptr) {
    bool lacks_nodes = false;
    if (Outcome placed = TryToPlace(partition, group, lacks_nodes)) {
      Outcome reserved = ProtectOvertaken(partition, group, *placed);
      return reserved.has_value() ? std::move(reserved) : std::move(placed);
    }
    if (partition.tokens.IsRefused(group.first())) {
      partition.tokens.Wait(group.first(), now);
      return std::nullopt;
    }
    if (Outcome reserved =
            lacks_nodes ? TryToReserve(partition, group) : std::nullopt)
      return reserved;
  }
  return TryToPreempt(partition, group, now);
}

// Returns whether there was one.
bool MakeOneDecision(const Step& step, int64_t& steps) {
  if (step.partition.docket.full()) return false;
  Journal& journal = step.partition.journal;
  const int64_t start = journal.StartSample(Phase::kPlacement);
  Outcome decision = FindDecision(step.partition, step.now, steps);
  if (!decision.has_value() || !Pursue(step, *decision)) return false;
  if (std::holds_alternative<PlaceAsk>(*decision) ||
      std::holds_alternative<PlaceGang>(*decision)) {
    journal.StopTiming(Phase::kPlacement, start);
  }
  return true;
}

}  // namespace

std::optional<Decision> FindDecision(Partition& partition, absl::Time now,
                                     int64_t& steps) {
  Reservations& reservations = partition.reservations;
  const auto next_holder = [&] {
    return reservations.size() == 0
               ? nullptr
               : partition.backlog.NextHolder(partition.root);
  };
  while (steps > 0) {
    Outcome outcome;
    if (auto refused = reservations.TakeOutOfQuota(); !refused.empty()) {
      outcome = Unreserve{std::move(refused)};
    } else if (AskGroup* holder = next_holder()) {
      bool lacks_nodes = false;
      if (!StandsAside(partition, *holder, now))
        outcome = TryToPlace(partition, *holder, lacks_nodes);
    } else if (reservations.any_waits() && partition.root.leaving.empty()) {
      outcome = EndWaits{};
    } else if (Allocation* ask = partition.gangs.NextToReplace()) {
      outcome = TryToReplace(partition, *ask, now);
    } else if (AskGroup* group = partition.backlog.Next(partition.root)) {
      outcome = Visit(partition, *group, now);
    } else {
      break;
    }
    --steps;
    if (outcome.has_value()) return outcome;
  }
  return std::nullopt;
}

bool Decide(const Step& step, int64_t steps) {
  // A decision may itself make a round of retries due.
  do {
    FireTimers(step);
    while (MakeOneDecision(step, steps)) {
    }
    step.partition.backlog.Flush();
  } while (steps > 0 && NextDeadline(step.partition) <= step.now);
  return steps > 0;
}

}  // namespace berth
