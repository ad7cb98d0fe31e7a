#include "scheduler/planning/wait_reasons.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"

namespace berth {
namespace {

std::string Written(const Partition& partition, const Resource& size) {
  return FormatResource(partition.types.Named(size));
}

Reason Ready() {
  return {.code = kReady,
          .message = "is about to be placed",
          .remedy =
              "if this lasts, check that its shim is connected and reads its "
              "responses"};
}

Reason AwaitsShim() {
  return {.code = "awaits_predicates",
          .message = "waits for the shim's predicates to answer",
          .remedy = "if this lasts, see what keeps the shim's callbacks busy"};
}

Reason AwaitsToken(const Allocation& ask) {
  return {.code = "awaits_token",
          .message = absl::StrCat("waits for a token of pool ",
                                  Quoted(ask.shape->terms.scope.pool)),
          .remedy = "if this lasts, check the store"};
}

// For an ask that its pool refuses.
Reason TokenReason(const Partition& partition, const Allocation& ask) {
  const TokenVerdict refusal = *partition.tokens.RefusalOf(ask);
  const TokenScope& scope = ask.shape->terms.scope;
  const std::string need =
      absl::StrCat("needs a token of pool ", Quoted(scope.pool));
  if (refusal == TokenVerdict::kStoreDown) {
    return {.code = "store_unavailable",
            .message = absl::StrCat(need, ", and the store does not answer"),
            .remedy = "bring the store back; Berth's log has the cause"};
  }
  const bool whole = refusal == TokenVerdict::kPoolFull;
  const bool project = refusal == TokenVerdict::kProjectFull;
  return {
      .code = "pool_exhausted",
      .message =
          whole
              ? absl::StrFormat("%s, which has given out its quota of %d", need,
                                partition.options.pools.at(scope.pool))
              : absl::StrCat(
                    need, ", in which ",
                    project ? "" : "domain " + Quoted(scope.domain) + " of ",
                    "project ", Quoted(scope.project), " has reached its cap"),
      .remedy =
          absl::StrCat("wait for a token to be released, or raise the pool's ",
                       whole     ? "quota"
                       : project ? "projectCap"
                                 : "domainCap")};
}

// Whether the shim's refusals are part of why it has no node.
std::optional<Reason> RefusalReason(const Partition& partition,
                                    const Allocation& ask) {
  const auto refusal = partition.predicates.RefusalOf(ask);
  if (!refusal.has_value()) return std::nullopt;
  return Reason{.code = "refused_by_shim",
                .message = absl::StrCat(
                    "has no node with room that the shim's predicates accept",
                    refusal->reason.empty() ? "" : "; they last said: ",
                    Printable(refusal->reason)),
                .remedy =
                    "change what the shim objects to, or make room on a node "
                    "that it accepts"};
}

// For an ask that nothing inside the partition blocks.
Reason OuterReason(const Partition& partition, const Allocation& ask) {
  if (partition.tokens.IsRefused(ask)) return TokenReason(partition, ask);
  // A retry is no news.
  const auto refusal = partition.predicates.RefusalOf(ask);
  if (refusal.has_value() && refusal->was_exhausted)
    return *RefusalReason(partition, ask);
  if (partition.predicates.has_open_calls()) return AwaitsShim();
  return NeedsToken(ask) ? AwaitsToken(ask) : Ready();
}

std::string LimitOwner(const Obstacle& obstacle) {
  const Account* account = obstacle.account;
  if (account == nullptr) return absl::StrCat("queue ", obstacle.queue->path);
  return absl::StrCat(account->kind == AccountKind::kUser ? "user " : "group ",
                      account->name, " in ", obstacle.queue->path);
}

const char* ByOwner(const Obstacle& obstacle, const char* queue,
                    const char* user, const char* group) {
  if (obstacle.account == nullptr) return queue;
  return obstacle.account->kind == AccountKind::kUser ? user : group;
}

Reason CountReason(const Obstacle& obstacle) {
  const Account* account = obstacle.account;
  const int64_t running =
      account != nullptr ? account->running : obstacle.queue->running;
  return {
      .code = ByOwner(obstacle, "queue_applications", "user_applications",
                      "group_applications"),
      .message = absl::StrFormat(
          "cannot start: %s has reached its maximum of %d running applications",
          LimitOwner(obstacle),
          account != nullptr ? account->limit->max_applications
                             : obstacle.queue->settings.max_applications),
      .remedy = absl::StrFormat(
          "wait for one to end, or raise maxapplications to %d", running + 1)};
}

Reason HeadroomReason(const Partition& partition, const Obstacle& obstacle,
                      const Resource& size) {
  const Account* account = obstacle.account;
  const Queue& queue = *obstacle.queue;
  const std::string& type = partition.types.name(obstacle.type);
  const auto text = [&](int64_t amount) {
    return FormatQuantity(type, amount);
  };
  const int64_t wanted = size.Get(obstacle.type);
  const int64_t max =
      (account != nullptr ? *account->max : queue.max()).Get(obstacle.type);
  const int64_t used =
      (account != nullptr ? account->allocated : queue.allocated)
          .Get(obstacle.type);
  const int64_t promised = std::max<int64_t>(max - used, 0) - obstacle.headroom;
  const bool full = obstacle.IsOverflow();

  Reason reason{.code = full ? "partition_full"
                             : ByOwner(obstacle, "queue_maximum", "user_limit",
                                       "group_limit")};
  reason.message = absl::StrFormat(
      "needs %s %s; %s has %s of its %s %s in use", type, text(wanted),
      full ? "the partition" : LimitOwner(obstacle), text(used),
      full ? "capacity" : "maximum", text(max));
  if (promised > 0)
    absl::StrAppend(&reason.message, " and ", text(promised),
                    " promised to asks that have preempted");

  // Saturates: both parts may be near the largest quantity.
  const int64_t above = std::max<int64_t>(used - max, 0);
  const std::string missing =
      text(above + std::min(wanted - obstacle.headroom, INT64_MAX - above));
  const std::string change =
      full ? absl::StrFormat("add nodes with %s %s", type, missing)
           : absl::StrFormat("raise that maximum by %s", missing);
  reason.remedy =
      wanted > max
          ? absl::StrCat("waiting cannot help: ask for less, or ", change)
          : absl::StrFormat("wait for %s %s to be released there, or %s", type,
                            missing, change);
  return reason;
}

Reason RecoveryReason(const Partition& partition, const Obstacle& obstacle,
                      const Resource& size) {
  const Account& account = *obstacle.account;
  const std::string& type = partition.types.name(obstacle.type);
  const auto text = [&](const Resource& amounts) {
    return FormatQuantity(type, amounts.Get(obstacle.type));
  };
  return {.code = "recovery_limit",
          .message = absl::StrFormat(
              "needs %s %s; in %s its application may hold no more than it "
              "replayed, which is %s, and has %s in use",
              type, text(size), kRecoveryPath, text(*account.max),
              text(account.allocated)),
          .remedy =
              "submit the work again to a queue that takes it, or restore "
              "the application's queue and have its shim register again"};
}

Reason LimitReason(const Partition& partition, const Obstacle& obstacle,
                   const Resource& size) {
  if (obstacle.claimer != nullptr) {
    const Allocation& holder = obstacle.claimer->group->first();
    return {.code = "quota_reserved",
            .message = absl::StrFormat(
                "would take what ask %s of application %s has reserved under "
                "the limits of %s",
                Quoted(holder.key), Quoted(holder.application->id),
                LimitOwner(obstacle)),
            .remedy = "wait for that ask to start"};
  }
  if (obstacle.account != nullptr &&
      obstacle.account->kind == AccountKind::kReplay)
    return RecoveryReason(partition, obstacle, size);
  return obstacle.kind == Obstacle::Kind::kApplicationCount
             ? CountReason(obstacle)
             : HeadroomReason(partition, obstacle, size);
}

Reason RequiredNodeReason(const Partition& partition, const Shape& shape) {
  const std::string name =
      absl::StrCat("requires node ", Quoted(shape.terms.required_node));
  const Node* node = partition.FindNode(shape.terms.required_node);
  if (node == nullptr) {
    return {.code = "required_node_unknown",
            .message = absl::StrCat(name, ", which is unknown"),
            .remedy = "have the shim create that node, or withdraw the ask"};
  }
  if (!Covers(*node, shape)) {
    return {.code = "required_node_unsuitable",
            .message = Matches(*node, shape)
                           ? absl::StrCat(name, ", whose capacity is only ",
                                          Written(partition, *node->capacity))
                           : absl::StrCat(name, ", which does not match ",
                                          Quoted(shape.terms.selector)),
            .remedy = "waiting cannot help: change the ask or the node"};
  }
  return {.code = "required_node_full",
          .message = absl::StrCat(name, ", which does not have ",
                                  Written(partition, shape.size), " free"),
          .remedy =
              "wait for work there to end; the ask can preempt only work of no "
              "higher priority that is not pinned"};
}

Reason SingleReason(const Partition& partition, const Allocation& ask,
                    NodeReasons of_nodes) {
  const std::variant<Placement, Obstacle> outcome = TryAsk(partition, ask);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  if (obstacle == nullptr) return OuterReason(partition, ask);
  if (obstacle->kind != Obstacle::Kind::kNoNode)
    return LimitReason(partition, *obstacle, ask.size());
  if (auto refused = RefusalReason(partition, ask)) return *std::move(refused);
  return ask.shape->pinned() ? RequiredNodeReason(partition, *ask.shape)
                             : of_nodes.single(partition, *ask.shape);
}

Reason IncompleteReason(const Partition& partition, const Gang& gang) {
  const int64_t received = gang.pending_count + gang.placed_count;
  std::string message = absl::StrFormat(
      "is in an incomplete gang: %d placeholders received, which do not add up "
      "to %s",
      received, Written(partition, *gang.wanted));
  if (gang.shapes.size() == 1 && gang.placed_count == 0) {
    int64_t expected = 0;
    for (const auto& [type, amount] : gang.shapes.begin()->first->size) {
      expected = std::max(expected, (gang.wanted->Get(type) - 1) / amount + 1);
    }
    message = absl::StrFormat(
        "is in an incomplete gang: %d of %d placeholders received", received,
        expected);
  }
  return {.code = "gang_incomplete",
          .message = message,
          .remedy = "have the shim send the rest, or correct placeholderAsk"};
}

Reason GangReason(const Partition& partition, const AskGroup& group,
                  NodeReasons of_nodes) {
  const Gang& gang = *group.application->gang;
  if (!gang.IsComplete()) return IncompleteReason(partition, gang);
  const auto outcome = TryGang(partition, group);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  if (obstacle == nullptr) return OuterReason(partition, group.first());
  if (obstacle->kind == Obstacle::Kind::kNoNode) {
    std::optional<Reason> refused = RefusalReason(partition, group.first());
    return refused.has_value() ? *std::move(refused)
                               : of_nodes.gang(partition, group);
  }
  Reason reason = LimitReason(partition, *obstacle, gang.pending);
  reason.message.insert(0, "is in a gang that ");
  return reason;
}

Reason ReplacementReason(const Partition& partition, Allocation& ask) {
  if (TaskGroupOf(ask).idle.empty()) {
    return {.code = "awaits_placeholders",
            .message =
                absl::StrCat("waits for the placeholders of task group ",
                             Quoted(ask.details->task_group), " to be placed"),
            .remedy = "see why they wait"};
  }
  if (PlanReplacement(partition, ask).has_value())
    return OuterReason(partition, ask);
  if (auto refused = RefusalReason(partition, ask)) return *std::move(refused);
  return {.code = "replacement_no_node",
          .message =
              "may use no node that has a placeholder of its task group, and "
              "no other that it may use has room",
          .remedy =
              "make room on a node that its selector or required node allows"};
}

std::string ReservedNodes(const Reservation& reservation) {
  absl::flat_hash_set<const Node*> nodes;
  for (const Placement& placement : reservation.placements)
    nodes.insert(placement.node);
  const size_t count = nodes.size();
  return count == 1
             ? absl::StrCat("node ",
                            Quoted(reservation.placements.front().node->id))
             : absl::StrCat(count, " nodes");
}

Reason BriefForSingle(const Partition& partition, const Shape& shape) {
  return {
      .code = "no_room",
      .message = absl::StrCat(
          "needs ", Written(partition, shape.size),
          " free on a schedulable, unreserved node",
          shape.selector.empty()
              ? ""
              : absl::StrCat(" that matches ", Quoted(shape.terms.selector)))};
}

Reason BriefForGang(const Partition& /*partition*/, const AskGroup& group) {
  return {.code = "gang_no_room",
          .message = absl::StrFormat(
              "needs room for all %d placeholders of its gang at once",
              CountOf(group))};
}

}  // namespace

Reason HoldReason(const Allocation& allocation) {
  return allocation.held == Held::kForToken ? AwaitsToken(allocation)
                                            : AwaitsShim();
}

Reason FindReason(const Partition& partition, const AskGroup& group,
                  NodeReasons of_nodes) {
  if (group.kind == GroupKind::kAwaitsPlaceholder)
    return ReplacementReason(partition, group.first());
  Reason reason = group.kind == GroupKind::kGang
                      ? GangReason(partition, group, of_nodes)
                      : SingleReason(partition, group.first(), of_nodes);
  const Reservation* reservation = group.reservation;
  if (reservation == nullptr || reservation->placements.empty() ||
      reason.code == absl::string_view(kReady))
    return reason;
  if (!reservation->waits_until.has_value()) {
    absl::StrAppend(&reason.message, "; it has reserved ",
                    ReservedNodes(*reservation));
    return reason;
  }
  return {.code = "awaits_victims",
          .message =
              absl::StrCat("waits for preempted work to stop; it has reserved ",
                           ReservedNodes(*reservation)),
          .remedy =
              "the shim must stop the victims and confirm their releases; "
              "after --victim-wait the ask looks elsewhere"};
}

Reason FindBriefReason(const Partition& partition, const AskGroup& group) {
  return FindReason(partition, group,
                    {.single = BriefForSingle, .gang = BriefForGang});
}

}  // namespace berth
