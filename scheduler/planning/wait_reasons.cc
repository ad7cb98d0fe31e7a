#include "scheduler/planning/wait_reasons.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/gang.h"
#include "scheduler/planning/placement.h"

namespace berth {
namespace {

std::string Written(const Partition& partition, const Resource& size) {
  return FormatResource(partition.types.Named(size));
}

std::string Written(const PoolNeed& need) {
  return absl::StrCat(
      need.count == 1 ? "a token" : absl::StrCat(need.count, " tokens"),
      " of pool ", Quoted(need.pool));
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
          .message = "waits for " +
                     absl::StrJoin(ask.shape->terms.scope.needs, " and ",
                                   [](std::string* out, const PoolNeed& need) {
                                     *out += Written(need);
                                   }),
          .remedy = "if this lasts, check the store"};
}

// For an ask that its pool refuses.
Reason TokenReason(const Partition& partition, const Allocation& ask) {
  const TokenVerdict refusal = *partition.tokens.RefusalOf(ask);
  const TokenScope& scope = ask.shape->terms.scope;
  const PoolNeed& lacking = partition.tokens.RefusedNeed(ask);
  const std::string need = "needs " + Written(lacking);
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
              ? absl::StrFormat(
                    "%s, which has %s its quota of %d", need,
                    lacking.count == 1 ? "given out" : "too few left of",
                    partition.options.pools.at(lacking.pool))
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
  return OwnerOf({obstacle.queue, obstacle.account});
}

const char* ByOwner(const Obstacle& obstacle, const char* queue,
                    const char* user, const char* group) {
  if (obstacle.account == nullptr) return queue;
  return obstacle.account->kind == AccountKind::kUser ? user : group;
}

Reason CountReason(const Obstacle& obstacle) {
  const Account* account = obstacle.account;
  return {
      .code = ByOwner(obstacle, "queue_applications", "user_applications",
                      "group_applications"),
      .message = absl::StrFormat(
          "cannot start: %s has reached its maximum of %d running applications",
          LimitOwner(obstacle),
          account != nullptr ? account->limit->max_applications
                             : obstacle.queue->settings.max_applications),
      .remedy = kWaitForTurn};
}

Reason HeadroomReason(const Partition& partition, const Obstacle& obstacle,
                      const Resource& size) {
  const Limit limit{obstacle.queue, obstacle.account};
  const std::string& type = partition.types.name(obstacle.type);
  const auto text = [&](int64_t amount) {
    return FormatQuantity(type, amount);
  };
  const int64_t wanted = size.Get(obstacle.type);
  const int64_t used = UsageOf(limit).Get(obstacle.type);
  const std::string needs = absl::StrCat("needs ", type, " ", text(wanted));
  if (obstacle.IsOverflow()) {
    return {.code = "partition_full",
            .message = absl::StrCat(needs, "; the partition has ", text(used),
                                    " in use, and the sum would overflow"),
            .remedy = "release the work that was replayed with such sizes"};
  }

  const int64_t max = MaxOf(limit).Get(obstacle.type);
  Reason reason{
      .code = ByOwner(obstacle, "queue_maximum", "user_limit", "group_limit"),
      .message = absl::StrFormat("%s; %s has %s of its maximum %s in use",
                                 needs, OwnerOf(limit), text(used), text(max)),
      .remedy = wanted > max ? kAskForLess : kWaitForTurn};
  const int64_t kept = std::max<int64_t>(max - used, 0) - obstacle.headroom;
  if (obstacle.claimer != nullptr) {
    reason.code = "quota_reserved";
    absl::StrAppend(&reason.message, ", and ", text(kept), " is reserved for ",
                    HolderOf(*obstacle.claimer));
  } else if (kept > 0) {
    absl::StrAppend(&reason.message, " and ", text(kept),
                    " promised to asks that have preempted");
  }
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
  if (obstacle.kind == Obstacle::Kind::kClaimedStart) {
    return {.code = "start_reserved",
            .message = absl::StrFormat(
                "cannot start: %s has a place for one more running "
                "application, which is reserved for %s",
                LimitOwner(obstacle), HolderOf(*obstacle.claimer)),
            .remedy = kWaitForTurn};
  }
  if (obstacle.account != nullptr &&
      obstacle.account->kind == AccountKind::kReplay)
    return RecoveryReason(partition, obstacle, size);
  return obstacle.kind == Obstacle::Kind::kApplicationCount
             ? CountReason(obstacle)
             : HeadroomReason(partition, obstacle, size);
}

Reason RequiredNodeReason(const Partition& partition, const Allocation& ask) {
  const Shape& shape = *ask.shape;
  if (auto fault = FindFaultOfRequiredNode(partition, shape))
    return *std::move(fault);
  Reason reason{
      .code = "required_node_full",
      .message = absl::StrCat(
          "requires node ", Quoted(shape.terms.required_node),
          ", which does not have ", Written(partition, shape.size), " free"),
      .remedy =
          "wait for work there to end; the ask can preempt only work of "
          "no higher priority that is not pinned"};
  const auto& others =
      partition.FindNode(shape.terms.required_node)->reservations;
  const auto promised = std::ranges::find_if(others, [&](const auto* other) {
    return other->group != ask.group && other->waits_until.has_value();
  });
  if (promised != others.end()) {
    absl::StrAppend(&reason.message, " beside what is reserved for ",
                    HolderOf(**promised));
  }
  return reason;
}

Reason SingleReason(const Partition& partition, const Allocation& ask,
                    NodeReasons of_nodes) {
  const std::optional<Obstacle> too_low = FindTooLowMaximum(*ask.group);
  const auto outcome = too_low.has_value() ? *too_low : TryAsk(partition, ask);
  const Obstacle* obstacle = std::get_if<Obstacle>(&outcome);
  if (obstacle == nullptr) return OuterReason(partition, ask);
  if (obstacle->kind != Obstacle::Kind::kNoNode)
    return LimitReason(partition, *obstacle, ask.size());
  if (auto refused = RefusalReason(partition, ask)) return *std::move(refused);
  return ask.shape->pinned() ? RequiredNodeReason(partition, ask)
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
  const std::optional<Obstacle> too_low = FindTooLowMaximum(group);
  if (!too_low.has_value() && !gang.IsComplete())
    return IncompleteReason(partition, gang);
  const auto outcome =
      too_low.has_value() ? *too_low : TryGang(partition, group);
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
  constexpr size_t kMostNames = 3;
  absl::flat_hash_set<const Node*> nodes;
  std::vector<std::string> names;
  for (const Placement& placement : reservation.placements) {
    if (nodes.insert(placement.node).second && names.size() < kMostNames)
      names.push_back(Quoted(placement.node->id));
  }
  if (nodes.size() == 1) return absl::StrCat("node ", names.front());
  return absl::StrCat(nodes.size(), " nodes (", absl::StrJoin(names, ", "),
                      nodes.size() > kMostNames ? ", ...)" : ")");
}

Reason BriefForSingle(const Partition& partition, const Shape& shape) {
  return {.code = "no_room",
          .message = absl::StrCat(
              "needs ", Written(partition, shape.size),
              " free on a schedulable, unreserved node",
              shape.selector.empty()
                  ? ""
                  : absl::StrCat(" that matches ",
                                 Quoted(SelectorText(shape.terms))))};
}

Reason BriefForGang(const Partition& /*partition*/, const AskGroup& group) {
  const Locality* locality = LocalityOf(group);
  const bool in_one = locality != nullptr && !locality->required.empty();
  return {.code = in_one ? "domain_no_room" : "gang_no_room",
          .message = absl::StrFormat(
              "needs room for all %d placeholders of its gang at once%s",
              CountOf(group),
              in_one ? ", in one " + Printable(locality->required) : "")};
}

}  // namespace

std::string OwnerOf(Limit limit) {
  const Account* account = limit.account;
  if (account == nullptr) return absl::StrCat("queue ", limit.queue->path);
  return absl::StrCat(account->kind == AccountKind::kUser ? "user " : "group ",
                      account->name, " in ", limit.queue->path);
}

std::string HolderOf(const Reservation& reservation) {
  const AskGroup& group = *reservation.group;
  return absl::StrCat(group.kind == GroupKind::kGang
                          ? "the gang"
                          : absl::StrCat("ask ", Quoted(group.first().key)),
                      " of application ", Quoted(group.application->id));
}

std::optional<Obstacle> FindTooLowMaximum(const AskGroup& group) {
  std::optional<Obstacle> found;
  FindLimit(*group.application, [&](Limit limit) {
    for (const auto& [type, wanted] : TotalOf(group)) {
      if (wanted <= MaxOf(limit).Find(type).value_or(INT64_MAX)) continue;
      found = {.kind = Obstacle::Kind::kHeadroom,
               .queue = limit.queue,
               .account = limit.account,
               .type = type,
               .headroom = Headroom(limit, type, Claimant::kOrdinary)};
      return true;
    }
    return false;
  });
  return found;
}

std::optional<Reason> FindFaultOfRequiredNode(const Partition& partition,
                                              const Shape& shape) {
  const std::string name =
      absl::StrCat("requires node ", Quoted(shape.terms.required_node));
  const Node* node = partition.FindNode(shape.terms.required_node);
  if (node == nullptr) {
    return Reason{
        .code = "required_node_unknown",
        .message = absl::StrCat(name, ", which is unknown"),
        .remedy = "have the shim create that node, or withdraw the ask"};
  }
  if (!Covers(*node, shape)) {
    return Reason{
        .code = "required_node_unsuitable",
        .message = Matches(*node, shape)
                       ? absl::StrCat(name, ", whose capacity is only ",
                                      Written(partition, *node->capacity))
                       : absl::StrCat(name, ", which does not match ",
                                      Quoted(SelectorText(shape.terms))),
        .remedy = "waiting cannot help: change the ask or the node"};
  }
  return std::nullopt;
}

std::optional<Reason> FindControlReason(const Partition& partition,
                                        const AskGroup& group) {
  const Application& application = *group.application;
  // A gang that has its room goes on replacing its placeholders.
  if (!application.on_hold || (group.kind == GroupKind::kAwaitsPlaceholder &&
                               !TaskGroupOf(group.first()).idle.empty()))
    return std::nullopt;
  if (const ControlTerms* hold =
          partition.FindControl(ControlKind::kHold, application.id)) {
    return Reason{.code = "application_held",
                  .message = "is of an application that is " +
                             Describe(ControlKind::kHold, *hold),
                  .remedy = "release it, with berth release"};
  }
  const std::string& path = partition.FindPaused(application.queue)->path;
  return Reason{
      .code = "queue_paused",
      .message = absl::StrCat(
          "is in queue ", path, ", which is ",
          Describe(ControlKind::kPause,
                   *partition.FindControl(ControlKind::kPause, path))),
      .remedy = "resume the queue, with berth resume " + path};
}

Reason HoldReason(const Allocation& allocation) {
  return allocation.held == Held::kForToken ? AwaitsToken(allocation)
                                            : AwaitsShim();
}

Reason FindReason(const Partition& partition, const AskGroup& group,
                  NodeReasons of_nodes) {
  if (auto control = FindControlReason(partition, group))
    return *std::move(control);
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
