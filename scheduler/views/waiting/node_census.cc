#include "scheduler/views/waiting/node_census.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/nodes_to_claim.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/waiting/room_survey.h"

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

// A gang's first few, in ask order. Each costs a look at every node.
std::vector<const Shape*> ShapesToCount(const AskGroup& group) {
  const size_t most =
      std::min<size_t>(group.application->gang->shapes.size(), 8);
  std::vector<const Shape*> shapes;
  for (auto at = group.asks.begin(); shapes.size() < most; ++at) {
    const Shape* shape = &*at->second->shape;
    if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
  }
  return shapes;
}

// How many of a gang's members of one shape the nodes could hold.
struct GangCensus {
  GangCensus(const Partition& partition, const AskGroup& group,
             const Shape& shape)
      : wanted(group.application->gang->shapes.at(&shape)),
        needs(absl::StrFormat(
            "is in a gang that needs %d placeholders of %s at once", wanted,
            FormatResource(partition.types.Named(shape.size)))) {
    for (const auto& [id, node] : partition.nodes) {
      if (!Suits(*node, shape)) continue;
      const int64_t holds = HowMany(shape.size, *node->capacity, wanted);
      when_empty += holds;
      if (node->schedulable || shape.pinned()) not_draining += holds;
      now += HowMany(shape.size,
                     shape.pinned() ? node->room.free()
                                    : RoomOffered(partition, *node, group),
                     wanted);
    }
  }

  int64_t wanted;
  std::string needs;
  int64_t when_empty = 0;
  int64_t not_draining = 0;
  int64_t now = 0;
};

constexpr char kEndDraining[] =
    "make the draining nodes schedulable and wait for its turn";
constexpr char kShrinkGang[] = "waiting cannot help: make the gang smaller";

Reason NoMatchingNode(const Shape& shape) {
  return {.code = "no_matching_node",
          .message = absl::StrCat("has a selector that no node matches: ",
                                  Quoted(shape.terms.selector)),
          .remedy = "waiting cannot help: correct the selector"};
}

// For a gang of which each shape alone would fit. While a node drains, it may
// only lack that one.
std::optional<Reason> FindMisfit(const Partition& partition,
                                 const AskGroup& group) {
  if (group.application->gang->shapes.size() == 1 ||
      !IsTooLarge(partition, group) ||
      std::ranges::any_of(partition.nodes, [](const auto& entry) {
        return !entry.second->schedulable;
      }))
    return std::nullopt;
  return Reason{.code = "gang_too_large",
                .message = absl::StrFormat(
                    "is in a gang whose %d placeholders of different sizes do "
                    "not all fit at once, even on empty nodes",
                    CountOf(group)),
                .remedy = kShrinkGang};
}

std::optional<Reason> FindLastingLackForGang(const Partition& partition,
                                             const AskGroup& group) {
  std::optional<Reason> draining;
  for (const Shape* shape : ShapesToCount(group)) {
    if (auto fault = shape->pinned()
                         ? FindFaultOfRequiredNode(partition, *shape)
                         : std::nullopt)
      return fault;
    if (std::ranges::none_of(partition.nodes, [&](const auto& entry) {
          return Matches(*entry.second, *shape);
        }))
      return NoMatchingNode(*shape);
    const GangCensus census(partition, group, *shape);
    if (census.when_empty < census.wanted) {
      return Reason{.code = "gang_too_large",
                    .message = absl::StrCat(
                        census.needs, "; even when empty the nodes could hold ",
                        census.when_empty),
                    .remedy = kShrinkGang};
    }
    if (census.not_draining < census.wanted && !draining.has_value()) {
      draining = {.code = "nodes_draining",
                  .message = absl::StrCat(
                      census.needs,
                      "; even when empty the nodes that are not draining "
                      "could hold ",
                      census.not_draining),
                  .remedy = kEndDraining};
    }
  }
  const Resource& total = TotalOf(group);
  if (total.FitsIn(partition.root.total))
    return draining.has_value() ? draining : FindMisfit(partition, group);
  return Reason{
      .code = "gang_too_large",
      .message = absl::StrCat(
          "is in a gang that needs ",
          FormatResource(partition.types.Named(total)),
          " at once; all nodes together have ",
          FormatResource(partition.types.Named(partition.root.total))),
      .remedy = kShrinkGang};
}

}  // namespace

std::optional<Reason> FindLastingLackOfNodes(const Partition& partition,
                                             const AskGroup& group) {
  const Shape& shape = *group.first().shape;
  if (IsPinned(group)) return FindFaultOfRequiredNode(partition, shape);
  if (partition.nodes.empty()) {
    return Reason{.code = "no_nodes",
                  .message = "has nowhere to run: the partition has no nodes",
                  .remedy = "wait for the shim to create nodes"};
  }
  if (group.kind == GroupKind::kGang)
    return FindLastingLackForGang(partition, group);
  if (std::ranges::any_of(partition.nodes, [&](const auto& entry) {
        return entry.second->schedulable && Covers(*entry.second, shape);
      }))
    return std::nullopt;
  return TakeCensus(partition, shape);
}

Reason TakeCensus(const Partition& partition, const Shape& shape) {
  Census census;
  for (const auto& entry : partition.nodes) census.Add(*entry.second, shape);
  const std::string summary = census.Summary(partition);
  const std::string none =
      absl::StrFormat("fits none of %d node%s: %s", partition.nodes.size(),
                      partition.nodes.size() == 1 ? "" : "s", summary);

  // The nodes that came furthest decide what would help.
  switch (census.counts.rbegin()->first.first) {
    case Drawback::kNoMatch:
      return NoMatchingNode(shape);
    case Drawback::kHasNone:
    case Drawback::kTooSmall:
      return {.code = "too_large",
              .message = absl::StrCat("would fit no node: ", summary),
              .remedy = kAskForLess};
    case Drawback::kDraining:
      return {
          .code = "nodes_draining", .message = none, .remedy = kEndDraining};
    case Drawback::kReserved:
      return {
          .code = "nodes_reserved", .message = none, .remedy = kWaitForTurn};
    case Drawback::kTooLittleFree:
      break;
  }
  const std::string missing = FormatResource(
      partition.types.Named(Missing(*census.closest, shape.size).second));
  return {.code = "no_room",
          .message = absl::StrFormat("%s; closest is %s, %s short", none,
                                     Quoted(census.closest->id), missing),
          .remedy = kWaitForTurn};
}

Reason TakeGangCensus(const Partition& partition, const AskGroup& group) {
  Reason reason{
      .code = "gang_no_room",
      .message = absl::StrFormat("is in a gang whose %d placeholders of "
                                 "different sizes do not all fit at once",
                                 CountOf(group)),
      .remedy = kWaitForTurn};
  for (const Shape* shape : ShapesToCount(group)) {
    const GangCensus census(partition, group, *shape);
    if (census.now >= census.wanted) continue;
    reason.message = absl::StrCat(
        census.needs, "; the open nodes have room for ", census.now);
    break;
  }
  return reason;
}

}  // namespace berth
