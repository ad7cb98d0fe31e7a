#include "scheduler/views/waiting/node_census.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/waiting/gang_census.h"

namespace berth {
namespace {

// Each node counts once, under the first of these that is true of it.
enum class Drawback {
  kNoMatch,
  kHasNone,
  kTooSmall,
  kDraining,
  kCordoned,
  kTooLittleFree,
  kNoDevice,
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
  if (!node.schedulable)
    return {node.drained ? Drawback::kDraining : Drawback::kCordoned, {}};
  if (const auto type = FirstShort(shape.size, node.room.free().amounts()))
    return {Drawback::kTooLittleFree, *type};
  if (const auto type = FirstShort(shape.size, node.room.free().Largest()))
    return {Drawback::kNoDevice, *type};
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
    case Drawback::kCordoned:
      return absl::StrFormat("%d %s cordoned", count, are);
    case Drawback::kTooLittleFree:
      return absl::StrFormat("%d %s too little %s free", count, have, type());
    case Drawback::kNoDevice:
      return absl::StrFormat(
          "%d %s enough %s free only in parts of several devices", count, have,
          type());
    case Drawback::kReserved:
      break;
  }
  return absl::StrFormat("%d %s reserved for other asks", count, are);
}

// What the node lacks, and that as a sum of parts of the ask.
std::pair<double, Resource> Missing(const Node& node, const Resource& size) {
  std::pair<double, Resource> missing;
  const Resource largest = node.room.free().Largest();
  for (const auto& [type, amount] : size) {
    const int64_t free = largest.Get(type);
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
    if (finding.first != Drawback::kTooLittleFree &&
        finding.first != Drawback::kNoDevice)
      return;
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

// Why more than its own selector binds it, or nothing.
std::string ConfinementNote(const Shape& shape) {
  const Confinement& confinement = shape.terms.confinement;
  std::string note;
  if (!confinement.queue.empty())
    note = "; its queue adds the selector " + Quoted(confinement.queue);
  const auto& levels = confinement.domain.requirements();
  if (!levels.empty() && !levels.back().values.empty()) {
    Domain home;
    for (const auto& level : levels)
      home.path.emplace_back(level.key, level.values.front());
    absl::StrAppend(&note, "; it must stay in ", NameOf(home),
                    ", with its application's other members");
  }
  return note;
}

std::optional<Reason> FindLackOfLevel(const Partition& partition,
                                      const Allocation& ask) {
  if (!KeepsToDomain(ask)) return std::nullopt;
  const Locality& locality = *ask.application->locality;
  const Topology& topology = partition.topology;
  if (!DomainsIn(topology.root(), locality.required_depth).empty())
    return std::nullopt;
  const std::string needs =
      absl::StrCat("must run in one ", Printable(locality.required));
  if (locality.required_depth == Locality::kUnknownDepth) {
    return Reason{
        .code = "no_domain",
        .message = absl::StrCat(needs, ", which is no level of root's ",
                                kTopologyProperty),
        .remedy =
            "waiting cannot help: add that level, or submit the work again "
            "without it"};
  }
  const auto levels =
      absl::MakeSpan(topology.levels()).first(locality.required_depth);
  return Reason{
      .code = "no_domain",
      .message = absl::StrCat(needs, ", and no node has all of the attributes ",
                              absl::StrJoin(levels, ", ")),
      .remedy = "waiting cannot help: have the shim send those attributes"};
}

}  // namespace

Reason NoMatchingNode(const Shape& shape) {
  return {.code = "no_matching_node",
          .message = absl::StrCat("has a selector that no node matches: ",
                                  Quoted(SelectorText(shape.terms)),
                                  ConfinementNote(shape)),
          .remedy = "waiting cannot help: correct the selector"};
}

std::optional<Reason> FindLastingLackOfNodes(const Partition& partition,
                                             const AskGroup& group) {
  const Shape& shape = *group.first().shape;
  if (IsPinned(group)) return FindFaultOfRequiredNode(partition, shape);
  if (partition.nodes.empty()) {
    return Reason{.code = "no_nodes",
                  .message = "has nowhere to run: the partition has no nodes",
                  .remedy = "wait for the shim to create nodes"};
  }
  if (auto lack = FindLackOfLevel(partition, group.first())) return lack;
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
  const std::string summary =
      census.Summary(partition) + ConfinementNote(shape);
  const std::string none = absl::StrFormat(
      "fits none of %s: %s", Counted(partition.nodes.size(), "node"), summary);

  // The nodes that came furthest decide what would help.
  const Drawback furthest = census.counts.rbegin()->first.first;
  switch (furthest) {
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
    case Drawback::kCordoned:
      return {.code = "nodes_cordoned", .message = none, .remedy = kEndCordons};
    case Drawback::kReserved:
      return {
          .code = "nodes_reserved", .message = none, .remedy = kWaitForTurn};
    case Drawback::kTooLittleFree:
    case Drawback::kNoDevice:
      break;
  }
  const std::string missing = FormatResource(
      partition.types.Named(Missing(*census.closest, shape.size).second));
  return {.code = furthest == Drawback::kNoDevice ? "no_device" : "no_room",
          .message = absl::StrFormat("%s; closest is %s, %s short", none,
                                     Quoted(census.closest->id), missing),
          .remedy = kWaitForTurn};
}

}  // namespace berth
