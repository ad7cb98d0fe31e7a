

#include "scheduler/views/explain.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/preemption/preemption.h"
#include "scheduler/planning/wait_reasons.h"

namespace berth {
namespace {

// Each node counts once, under the first of these that is true of it.
enum class Drawback {
  kNoMatch,
  kHasNone,
  kTooSmall,
  kDraining,
  kTooLittleFree,
  kReserved
};
// With the type that it is about, where there is one.
using Finding = std::pair<Drawback, TypeId>;

std::optional<TypeId> FirstShort(const Resource& size, const Resource& room) {
  for (const auto& [type, amount] : size) {
    if (amount > room.Get(type)) return type;
  }
  return std::nullopt;
}

Finding Examine(const Node& node, const Shape& shape) {
  if (!Matches(node, shape)) return {Drawback::kNoMatch, {}};
  if (const auto type = FirstShort(shape.size, *node.capacity)) {
    return {node.capacity->Get(*type) == 0 ? Drawback::kHasNone
                                           : Drawback::kTooSmall,
            *type};
  }
  if (!node.schedulable) return {Drawback::kDraining, {}};
  if (const auto type = FirstShort(shape.size, node.room.free()))
    return {Drawback::kTooLittleFree, *type};
  return {Drawback::kReserved, {}};
}

std::string Phrase(const Partition& partition, const Finding& finding,
                   int64_t count) {
  const char* have = count == 1 ? "has" : "have";
  const char* are = count == 1 ? "is" : "are";
  const auto type = [&] { return partition.types.name(finding.second); };
  switch (finding.first) {
    case Drawback::kNoMatch:
      return absl::StrFormat("%d %s not match its selector", count,
                             count == 1 ? "does" : "do");
    case Drawback::kHasNone:
      return absl::StrFormat("%d %s no %s", count, have, type());
    case Drawback::kTooSmall:
      return absl::StrFormat("%d %s too little %s even when empty", count, have,
                             type());
    case Drawback::kDraining:
      return absl::StrFormat("%d %s draining", count, are);
    case Drawback::kTooLittleFree:
      return absl::StrFormat("%d %s too little %s free", count, have, type());
    case Drawback::kReserved:
      break;
  }
  return absl::StrFormat("%d %s reserved for other asks", count, are);
}

// What the node lacks, and that as a sum of parts of the ask.
std::pair<double, Resource> Missing(const Node& node, const Resource& size) {
  std::pair<double, Resource> missing;
  for (const auto& [type, amount] : size) {
    const int64_t free = node.room.free().Get(type);
    if (free >= amount) continue;
    // The node covers the ask, so this is no more than its usage.
    missing.second.Set(type, amount - free);
    missing.first +=
        static_cast<double>(amount - free) / static_cast<double>(amount);
  }
  return missing;
}

struct Census {
  std::map<Finding, int64_t> counts;
  // Of those that lack only free room.
  const Node* closest = nullptr;
  double least = 0;

  void Add(const Node& node, const Shape& shape) {
    const Finding finding = Examine(node, shape);
    ++counts[finding];
    if (finding.first != Drawback::kTooLittleFree) return;
    const double deficit = Missing(node, shape.size).first;
    if (closest == nullptr ||
        std::tie(deficit, node.id) < std::tie(least, closest->id)) {
      closest = &node;
      least = deficit;
    }
  }

  // The most frequent first.
  std::string Summary(const Partition& partition) const {
    std::vector<std::pair<int64_t, std::string>> parts;
    parts.reserve(counts.size());
    for (const auto& [finding, count] : counts)
      parts.emplace_back(-count, Phrase(partition, finding, count));
    std::ranges::sort(parts);
    return absl::StrJoin(parts, ", ", [](std::string* out, const auto& part) {
      *out += part.second;
    });
  }
};

Reason NoNodes() {
  return {.code = "no_nodes",
          .message = "has nowhere to run: the partition has no nodes",
          .remedy = "have the shim create nodes in this partition"};
}

// How many of `size` fit in `room`, up to `most`.
int64_t HowMany(const Resource& size, const Resource& room, int64_t most) {
  for (const auto& [type, amount] : size)
    most = std::min(most, std::max<int64_t>(room.Get(type), 0) / amount);
  return most;
}

// Why no node takes an ask, from a look at each of them.
Reason TakeCensus(const Partition& partition, const Shape& shape) {
  if (partition.nodes.empty()) return NoNodes();
  Census census;
  for (const auto& entry : partition.nodes) census.Add(*entry.second, shape);
  const std::string summary = census.Summary(partition);
  const std::string none =
      absl::StrFormat("fits none of %d node%s: %s", partition.nodes.size(),
                      partition.nodes.size() == 1 ? "" : "s", summary);
  const std::string size = FormatResource(partition.types.Named(shape.size));

  // The nodes that came furthest decide what would help.
  switch (census.counts.rbegin()->first.first) {
    case Drawback::kNoMatch:
      return {.code = "no_matching_node",
              .message = absl::StrCat("has a selector that no node matches: ",
                                      Quoted(shape.terms.selector)),
              .remedy =
                  "correct the selector, or add a node with those attributes"};
    case Drawback::kHasNone:
    case Drawback::kTooSmall:
      return {
          .code = "too_large",
          .message = absl::StrCat("would fit no node: ", summary),
          .remedy = absl::StrCat(
              "waiting cannot help: ask for less, or add a node with ", size)};
    case Drawback::kDraining:
      return {.code = "nodes_draining",
              .message = none,
              .remedy = "make one of the draining nodes schedulable"};
    case Drawback::kReserved:
      return {.code = "nodes_reserved",
              .message = none,
              .remedy =
                  "wait for the asks that reserved them to be placed, or add a "
                  "node"};
    case Drawback::kTooLittleFree:
      break;
  }
  const std::string missing = FormatResource(
      partition.types.Named(Missing(*census.closest, shape.size).second));
  return {.code = "no_room",
          .message = absl::StrFormat("%s; closest is %s, %s short", none,
                                     Quoted(census.closest->id), missing),
          .remedy =
              absl::StrCat("wait for work to end, or add a node with ", size)};
}

Reason TakeGangCensus(const Partition& partition, const AskGroup& group) {
  if (partition.nodes.empty()) return NoNodes();
  const Gang& gang = *group.application->gang;
  std::optional<Reason> crowded;
  absl::flat_hash_set<const Shape*> seen;
  for (const auto& entry : group.asks) {
    const Shape& shape = *entry.second->shape;
    // Each shape costs a look at every node.
    if (seen.size() == 8 || !seen.insert(&shape).second) continue;
    const int64_t wanted = gang.shapes.at(&shape);
    int64_t when_empty = 0;
    int64_t now = 0;
    for (const auto& [id, node] : partition.nodes) {
      if (!Matches(*node, shape) ||
          (shape.pinned() && shape.terms.required_node != node->id))
        continue;
      when_empty += HowMany(shape.size, *node->capacity, wanted);
      const bool open = node->schedulable &&
                        (node->reservations.empty() ||
                         node->reservations.front() == group.reservation);
      if (open || shape.pinned())
        now += HowMany(shape.size, node->room.free(), wanted);
    }

    const std::string size = FormatResource(partition.types.Named(shape.size));
    const std::string needs = absl::StrFormat(
        "is in a gang that needs %d placeholders of %s at once", wanted, size);
    if (when_empty < wanted) {
      return {
          .code = "gang_too_large",
          .message = absl::StrFormat(
              "%s; even when empty the nodes could hold %d", needs, when_empty),
          .remedy = absl::StrFormat("waiting cannot help: make the gang "
                                    "smaller, or add nodes for %d more",
                                    wanted - when_empty)};
    }
    if (now < wanted && !crowded.has_value()) {
      crowded = {
          .code = "gang_no_room",
          .message = absl::StrFormat("%s; the open nodes have room for %d",
                                     needs, now),
          .remedy = absl::StrFormat(
              "wait for work to end, or add nodes for %d more", wanted - now)};
    }
  }
  return crowded.value_or(Reason{
      .code = "gang_no_room",
      .message = absl::StrFormat("is in a gang whose %d placeholders of "
                                 "different sizes do not all fit at once",
                                 CountOf(group)),
      .remedy = "wait for work to end, or add a node"});
}

constexpr size_t kMostWaits = 20;
constexpr size_t kMostKeys = 10;

void CountIn(Wait& wait, const Partition& partition, const Allocation& ask) {
  if (wait.count == 0) wait.size = partition.types.Named(ask.size());
  wait.count += std::max(ask.remaining, 1);
  if (wait.keys.size() < kMostKeys) wait.keys.push_back(ask.key);
  wait.since = std::min(wait.since.value_or(ask.created), ask.created);
}

// How long until the group may preempt, if nothing else keeps it from doing so.
std::optional<absl::Duration> TimeToPreempt(const Partition& partition,
                                            const AskGroup& group,
                                            absl::Time now) {
  const Allocation& ask = group.first();
  const Gang* gang =
      group.kind == GroupKind::kGang ? group.application->gang.get() : nullptr;
  const bool may = gang != nullptr
                       ? gang->non_preempting == 0 && gang->IsComplete()
                       : group.kind != GroupKind::kAwaitsPlaceholder &&
                             ask.traits.allow_preempt_other &&
                             !ask.shape->pinned();
  const absl::Duration left =
      ask.created + group.application->queue->policy().preemption_delay - now;
  if (!may || !partition.config->preemption_enabled ||
      left <= absl::ZeroDuration() ||
      (group.reservation != nullptr &&
       group.reservation->waits_until.has_value()) ||
      !PlanBetweenQueues(partition, group).has_value()) {
    return std::nullopt;
  }
  return left;
}

Reason FullReason(const Partition& partition, const AskGroup& group,
                  absl::Time now) {
  Reason reason = FindReason(partition, group,
                             {.single = TakeCensus, .gang = TakeGangCensus});
  if (reason.code == absl::string_view(kReady)) return reason;
  if (const auto left = TimeToPreempt(partition, group, now)) {
    return {.code = "preemption_delay",
            .message = absl::StrFormat(
                "may preempt in %d s; until then it %s",
                absl::ToInt64Seconds(absl::Ceil(*left, absl::Seconds(1))),
                reason.message),
            .remedy = absl::StrCat("wait, or shorten preemption.delay of ",
                                   group.application->queue->path)};
  }
  return reason;
}

void AddReplacements(const Partition& partition, const Application& application,
                     absl::string_view key, Explanation& explanation) {
  if (application.placeholders() == 0) return;
  Wait wait{
      .reason = {
          .code = "awaits_replacement",
          .message =
              "waits for the shim to stop the placeholder that it replaces",
          .remedy = "the shim must confirm the PLACEHOLDER_REPLACED release"}};
  for (const Allocation* one : application.allocations.All()) {
    if (one->replacing() && (key.empty() || one->key == key))
      CountIn(wait, partition, *one);
  }
  if (wait.count > 0) explanation.waits.push_back(std::move(wait));
}

void AddHolds(const Partition& partition, const Application& application,
              absl::string_view key, Explanation& explanation) {
  if (application.held == 0) return;
  const std::vector<Allocation*> all = application.allocations.All();
  for (const Held held : {Held::kForShim, Held::kForToken}) {
    Wait wait;
    for (const Allocation* one : all) {
      if (one->held != held || (!key.empty() && one->key != key)) continue;
      if (wait.count == 0) wait.reason = HoldReason(*one);
      CountIn(wait, partition, *one);
    }
    if (wait.count > 0) explanation.waits.push_back(std::move(wait));
  }
}

}  // namespace

std::optional<Explanation> Explain(const Partition& partition,
                                   absl::string_view id, absl::string_view key,
                                   absl::Time now) {
  const Application* application = partition.FindApplication(id);
  if (application == nullptr) {
    if (!partition.user_look_ups.Awaits(std::string(id))) return std::nullopt;
    return Explanation{
        .partition = partition.name,
        .waits = {
            {.reason = {
                 .code = "user_lookup",
                 .message = "waits for the groups of its user to be looked up",
                 .remedy = "check the system's user database, or have the shim "
                           "send the groups"}}}};
  }

  Explanation explanation{.partition = partition.name,
                          .queue = application->queue->path,
                          .state = application->state};
  AddReplacements(partition, *application, key, explanation);
  AddHolds(partition, *application, key, explanation);
  if (!key.empty()) {
    const Allocation* ask = application->allocations.FindKeyed(key);
    if (ask == nullptr || !ask->pending()) return explanation;
    Wait& wait = explanation.waits.emplace_back();
    wait.reason = FullReason(partition, *ask->group, now);
    CountIn(wait, partition, *ask);
    return explanation;
  }
  for (const AskGroup* group : application->groups.Elements()) {
    if (explanation.waits.size() == kMostWaits) {
      ++explanation.more_waits;
      continue;
    }
    Wait& wait = explanation.waits.emplace_back();
    wait.reason = FullReason(partition, *group, now);
    for (const auto& entry : group->asks)
      CountIn(wait, partition, *entry.second);
  }
  return explanation;
}

}  // namespace berth
