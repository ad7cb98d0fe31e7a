#include "scheduler/views/waiting/gang_census.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/quantity.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/model/members.h"
#include "scheduler/planning/nodes_to_claim.h"
#include "scheduler/planning/packing.h"
#include "scheduler/planning/wait_reasons.h"
#include "scheduler/views/waiting/node_census.h"

namespace berth {
namespace {

constexpr char kShrinkGang[] = "waiting cannot help: make the gang smaller";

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

size_t RequiredDepthOf(const AskGroup& group) {
  const Locality* locality = LocalityOf(group);
  return locality == nullptr ? 0 : locality->required_depth;
}

// ` in one rack`, or nothing.
std::string InOneDomain(const AskGroup& group) {
  return RequiredDepthOf(group) == 0
             ? ""
             : " in one " + Printable(LocalityOf(group)->required);
}

// How many of a gang's members of one shape some nodes could hold, up to all.
struct Holding {
  int64_t when_empty = 0;
  int64_t not_draining = 0;
  int64_t now = 0;
};

// That, for the closest domain of the required level, or else for all nodes.
struct GangCensus : Holding {
  GangCensus(const Partition& partition, const AskGroup& group,
             const Shape& shape)
      : wanted(group.application->gang->shapes.at(&shape)),
        needs(absl::StrFormat(
            "is in a gang that needs %d placeholders of %s at once%s", wanted,
            FormatResource(partition.types.Named(shape.size)),
            InOneDomain(group))) {
    const size_t depth = RequiredDepthOf(group);
    const Lenders lenders = partition.claims.LendersOf(group);
    absl::flat_hash_map<const Domain*, Holding> by_domain;
    for (const auto& [id, node] : partition.nodes) {
      if (!Suits(*node, shape)) continue;
      Holding& its = by_domain[depth == 0 ? nullptr : DomainOf(*node, depth)];
      const Room empty(node->devices, *node->capacity);
      const Room offered = shape.pinned()
                               ? node->room.free()
                               : NodeIndex::RoomOffered(*node, lenders);
      its.when_empty += empty.HowMany(shape.size, wanted - its.when_empty);
      if (node->schedulable || shape.pinned())
        its.not_draining +=
            empty.HowMany(shape.size, wanted - its.not_draining);
      its.now += offered.HowMany(shape.size, wanted - its.now);
    }
    const auto closeness = [](const Holding& one) {
      return std::tuple(one.when_empty, one.not_draining, one.now);
    };
    for (const auto& [its_domain, its] : by_domain) {
      if (domain != nullptr &&
          std::tuple(closeness(its), domain->path) <
              std::tuple(closeness(*this), its_domain->path))
        continue;
      Holding::operator=(its);
      domain = its_domain;
    }
  }

  // The subject of a sentence on what is `nodes` without a domain.
  std::string Subject(absl::string_view nodes) const {
    return domain == nullptr
               ? std::string(nodes)
               : absl::StrCat("the closest, ", NameOf(*domain), ",");
  }

  int64_t wanted;
  std::string needs;
  const Domain* domain = nullptr;
};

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
                    "not all fit at once%s, even on empty nodes",
                    CountOf(group), InOneDomain(group)),
                .remedy = kShrinkGang};
}

}  // namespace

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
                    .message = absl::StrCat(census.needs, "; even when empty ",
                                            census.Subject("the nodes"),
                                            " could hold ", census.when_empty),
                    .remedy = kShrinkGang};
    }
    if (census.not_draining < census.wanted && !draining.has_value()) {
      const bool cordoned =
          std::ranges::any_of(partition.nodes, [&](const auto& entry) {
            return entry.second->cordoned && Covers(*entry.second, *shape);
          });
      draining = {
          .code = cordoned ? "nodes_cordoned" : "nodes_draining",
          .message = absl::StrCat(
              census.needs, "; even when empty the nodes that are ",
              cordoned ? "neither cordoned nor" : "not",
              " draining could hold ", census.not_draining,
              census.domain == nullptr ? "" : " in " + NameOf(*census.domain)),
          .remedy = cordoned ? kEndCordons : kEndDraining};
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

Reason TakeGangCensus(const Partition& partition, const AskGroup& group) {
  Reason reason{
      .code = RequiredDepthOf(group) == 0 ? "gang_no_room" : "domain_no_room",
      .message = absl::StrFormat("is in a gang whose %d placeholders of "
                                 "different sizes do not all fit at once%s",
                                 CountOf(group), InOneDomain(group)),
      .remedy = kWaitForTurn};
  for (const Shape* shape : ShapesToCount(group)) {
    const GangCensus census(partition, group, *shape);
    if (census.now >= census.wanted) continue;
    if (census.domain == nullptr) {
      reason.message = absl::StrCat(
          census.needs, "; the open nodes have room for ", census.now);
      return reason;
    }
    Resource lacking;
    lacking.Add(shape->size, census.wanted - census.now);
    reason.message =
        absl::StrFormat("%s; %s has room for %d, and lacks %s for the other %d",
                        census.needs, census.Subject(""), census.now,
                        FormatResource(partition.types.Named(lacking)),
                        census.wanted - census.now);
    return reason;
  }
  if (const Domain* closest = FindClosestDomain(partition, group))
    absl::StrAppend(&reason.message, "; the closest is ", NameOf(*closest));
  return reason;
}

const Domain* FindClosestDomain(const Partition& partition,
                                const AskGroup& group) {
  if (RequiredDepthOf(group) == 0) return nullptr;
  return GangCensus(partition, group, *MainShapeOf(partition, group).shape)
      .domain;
}

}  // namespace berth
