
#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "scheduler/books/partition.h"
#include "scheduler/views/invariants.h"

namespace berth {
namespace {

bool HasNegativeAmount(const Resource& resource) {
  return std::ranges::any_of(resource, [](const Resource::Amount& amount) {
    return amount.value < 0;
  });
}

HealthView::Faults& HeadingOf(BrokenInvariant::Kind kind, HealthView& view) {
  switch (kind) {
    case BrokenInvariant::Kind::kPartitionSum:
      return view.partition_sums;
    case BrokenInvariant::Kind::kNodeSum:
      return view.node_sums;
    case BrokenInvariant::Kind::kOrphanOnNode:
      return view.orphans_on_nodes;
    case BrokenInvariant::Kind::kOrphanInApplication:
      return view.orphans_in_applications;
    case BrokenInvariant::Kind::kOtherOfNode:
      return view.other_of_nodes;
    case BrokenInvariant::Kind::kOther:
      break;
  }
  return view.other;
}

std::string InPartition(const Partition& partition, absl::string_view fault) {
  return absl::StrCat("in ", Quoted(partition.qualified_name), ", ", fault);
}

void AddFaults(const Partition& partition, const BrokenInvariants& faults,
               HealthView& view) {
  for (const BrokenInvariant& fault : faults)
    HeadingOf(fault.kind, view).push_back(InPartition(partition, fault.text));
}

void AddTotals(const Partition& partition, HealthView& view) {
  AddFaults(partition, AuditTotals(partition), view);
  if (HasNegativeAmount(partition.root.total) ||
      HasNegativeAmount(partition.root.allocated)) {
    view.negative_partitions.push_back(
        InPartition(partition, "capacity or usage is negative"));
  }
}

void AddNode(const Partition& partition, const Node& node, HealthView& view) {
  AddFaults(partition, AuditNode(partition, node), view);
  ++view.nodes;
  view.reservations +=
      std::ssize(node.reservations) + (node.claim != nullptr ? 1 : 0);
  if (HasNegativeAmount(node.room.free().amounts()) ||
      HasNegativeAmount(node.allocated) || HasNegativeAmount(node.occupied) ||
      HasNegativeAmount(*node.capacity)) {
    view.negative_nodes.push_back(InPartition(
        partition, absl::StrCat("node ", Quoted(node.id), " has ",
                                FormatResource(partition.types.Named(
                                    node.room.free().amounts())),
                                " available")));
  }
}

}  // namespace

bool HealthAudit::Step(const Partition& partition, HealthView& view) {
  if (!std::exchange(started_, true)) {
    AddTotals(partition, view);
    for (const auto& entry : partition.applications)
      applications_.emplace_back(entry.first);
    for (const auto& entry : partition.nodes) nodes_.emplace_back(entry.first);
    return false;
  }
  size_t visited = 0;
  for (; !applications_.empty() && visited < kAllocationsPerStep;
       applications_.pop_back()) {
    const Application* application =
        partition.FindApplication(applications_.back());
    if (application == nullptr) continue;
    AddFaults(partition, AuditApplication(partition, *application), view);
    visited += 1 + application->allocations.size();
  }
  for (; !nodes_.empty() && visited < kAllocationsPerStep; nodes_.pop_back()) {
    const Node* node = partition.FindNode(nodes_.back());
    if (node == nullptr) continue;
    AddNode(partition, *node, view);
    visited += 1 + node->allocations.size();
  }
  return applications_.empty() && nodes_.empty();
}

}  // namespace berth
