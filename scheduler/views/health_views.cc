#include "scheduler/views/health_views.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/partition.h"
#include "scheduler/views/invariants.h"

namespace berth {
namespace {

bool HasNegativeAmount(const Resource& resource) {
  return std::ranges::any_of(resource, [](const Resource::Amount& amount) {
    return amount.value < 0;
  });
}

// `fault` is a line of CheckInvariants(): `kind "name": what`.
HealthView::Faults& HeadingOf(absl::string_view fault, HealthView& view) {
  const auto says = [&](absl::string_view what) {
    return absl::EndsWith(fault, what);
  };
  if (says("capacity is not that of its nodes")) return view.partition_sums;
  if (says("holds what no application does")) return view.orphans_on_nodes;
  if (says("its node does not hold it")) return view.orphans_in_applications;
  if (!absl::StartsWith(fault, "node ")) return view.other;
  return says("usage is wrong") || says("free room is wrong")
             ? view.node_sums
             : view.other_of_nodes;
}

// The invariants only count these, which names no offender.
void NameOrphans(const Partition& partition, const std::string& place,
                 HealthView& view) {
  for (const auto& [id, node] : partition.nodes) {
    for (const Allocation* held : node->allocations) {
      const AllocationSet& owner = held->application != nullptr
                                       ? held->application->allocations
                                       : partition.foreign;
      if (held->node != node.get() ||
          std::ranges::count(owner.WithKey(held->key), held) == 0) {
        view.orphans_on_nodes.push_back(absl::StrCat(
            place, "node ", Quoted(id), " holds ", Quoted(held->key)));
      }
    }
  }
}

}  // namespace

void AddToHealth(const Partition& partition, HealthView& view) {
  const std::string place =
      absl::StrCat("in ", Quoted(partition.qualified_name), ", ");
  const size_t orphans = view.orphans_on_nodes.size();
  for (const std::string& fault : CheckInvariants(partition)) {
    HeadingOf(fault, view).push_back(place + fault);
  }
  if (view.orphans_on_nodes.size() > orphans) {
    NameOrphans(partition, place, view);
  }
  if (HasNegativeAmount(partition.root.total) ||
      HasNegativeAmount(partition.root.allocated)) {
    view.negative_partitions.push_back(place + "capacity or usage is negative");
  }
  for (const auto& [id, node] : partition.nodes) {
    ++view.nodes;
    view.reservations += std::ssize(node->reservations);
    if (HasNegativeAmount(node->free) || HasNegativeAmount(node->allocated) ||
        HasNegativeAmount(node->occupied) ||
        HasNegativeAmount(*node->capacity)) {
      view.negative_nodes.push_back(absl::StrCat(
          place, "node ", Quoted(id), " has ",
          FormatResource(partition.types.Named(node->free)), " available"));
    }
  }
}

}  // namespace berth
