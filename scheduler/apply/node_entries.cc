#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "scheduler/apply/controls.h"
#include "scheduler/apply/devices.h"
#include "scheduler/apply/entries.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/apply/releases.h"
#include "scheduler/apply/size_checks.h"
#include "scheduler/model/input.h"

namespace berth {
namespace {

// Both amounts and the devices that `attributes` name, or none of them.
absl::Status SetAmounts(Partition& partition, Node& node,
                        const NodeEntry& entry, const Tags& attributes) {
  const auto intern = [&](const std::optional<NamedResource>& named,
                          const HeldResource& current) {
    return named.has_value() ? partition.types.Intern(*named)
                             : absl::StatusOr<HeldResource>(current);
  };
  absl::StatusOr<HeldResource> capacity = intern(entry.capacity, node.capacity);
  if (!capacity.ok()) return capacity.status();
  absl::StatusOr<HeldResource> occupied =
      intern(entry.occupied, node.reported_occupied);
  if (!occupied.ok()) return occupied.status();
  absl::Status fault = CheckNode(partition, node, **capacity, **occupied);
  if (!fault.ok()) return fault;

  absl::StatusOr<DeviceLayout> layout =
      ReadLayout(attributes, **capacity, partition.types);
  if (!layout.ok()) return layout.status();

  ChangeLayout(partition, node, *std::move(layout));
  partition.ledger.SetCapacity(node, *std::move(capacity));
  partition.ledger.SetReportedOccupied(node, *std::move(occupied));
  partition.changes.Note(node);
  return absl::OkStatus();
}

absl::Status Create(const StepContext& step, NodeEntry& entry) {
  Partition& partition = step.partition;
  if (absl::Status fault = CheckRmLimit("nodes", partition.shared.nodes, 1,
                                        partition.options.most.nodes);
      !fault.ok())
    return fault;
  auto owned = std::make_unique<Node>();
  Node& node = *owned;
  node.id = entry.id;
  node.drained = entry.action == NodeAction::kCreateDrained;
  node.cordoned =
      partition.FindControl(ControlKind::kCordon, node.id) != nullptr;
  node.schedulable = !node.drained && !node.cordoned;
  node.attributes = std::move(entry.attributes);
  if (absl::Status fault = SetAmounts(partition, node, entry, node.attributes);
      !fault.ok())
    return fault;

  partition.nodes.emplace(node.id, std::move(owned));
  ++partition.shared.nodes;
  partition.node_index.Add(node);
  partition.recorder.NoteNode(node, 1);
  partition.notifier.Notify(NodeUpdated{node});
  step.Send(NodeAccepted{.id = node.id});

  ApplyWaitingReplays(step, partition.waiting_replays.OnNode(node.id));
  for (AllocationEntry& existing : entry.existing) {
    existing.node = node.id;
    existing.echo = false;
    HandleAllocation(step, std::move(existing));
  }
  return absl::OkStatus();
}

absl::Status Update(Partition& partition, Node& node, NodeEntry& entry) {
  const Resource capacity = *node.capacity;
  const Resource occupied = node.occupied;
  // Every action carries the partition, so that alone is no new attribute.
  const bool names_partition =
      FindTag(entry.attributes, kPartitionAttribute) != nullptr;
  const bool has_attributes =
      entry.attributes.size() > (names_partition ? 1 : 0);
  if (absl::Status fault =
          SetAmounts(partition, node, entry,
                     has_attributes ? entry.attributes : node.attributes);
      !fault.ok())
    return fault;
  partition.recorder.NoteAmounts(node, capacity, occupied);
  if (has_attributes) node.attributes = std::move(entry.attributes);
  partition.notifier.Notify(NodeUpdated{node});
  return absl::OkStatus();
}

void Decommission(const StepContext& step, Node& node) {
  Partition& partition = step.partition;
  partition.reservations.Vacate(node);
  while (!node.incoming.empty()) UndoReplacement(step, *node.incoming.front());

  std::vector<Allocation*> gone = node.allocations;
  SortByArrival(gone);
  for (Allocation* allocation : gone) {
    Application* application = allocation->application;
    const bool held = allocation->is_held();
    const Lost lost = allocation->is_placeholder() || held
                          ? Lost::kOther
                          : Lost::kRealAllocation;
    if (held) {
      EvictHold(step, *allocation);
    } else {
      Discard(step, *allocation, Ending::kNodeRemoved, kNodeRemoved);
    }
    if (application != nullptr) NoteRelease(step, *application, lost);
  }

  partition.recorder.NoteNode(node, -1);
  partition.ledger.SetCapacity(node, {});
  partition.notifier.Notify(NodeRemoved{node});
  --partition.shared.nodes;
  partition.nodes.erase(partition.nodes.find(node.id));
}

absl::Status TryNode(const StepContext& step, NodeEntry& entry) {
  if (absl::Status fault = CheckEntry(entry); !fault.ok()) return fault;
  Node* node = step.partition.FindNode(entry.id);
  const NodeAction action = entry.action;
  if (action == NodeAction::kCreate || action == NodeAction::kCreateDrained) {
    if (node == nullptr) return Create(step, entry);
    return absl::AlreadyExistsError(
        absl::StrFormat("node %s already exists", Quoted(entry.id)));
  }
  if (action == NodeAction::kDecommission) {
    const bool exists = node != nullptr;
    if (exists) Decommission(step, *node);
    RejectReplaysOn(step, entry.id, exists);
    return absl::OkStatus();
  }
  if (node == nullptr) {
    return absl::NotFoundError(
        absl::StrFormat("node %s is unknown", Quoted(entry.id)));
  }
  if (action == NodeAction::kUpdate)
    return Update(step.partition, *node, entry);
  node->drained = action != NodeAction::kResume;
  step.partition.changes.Note(*node);
  ReviewSchedulable(step.partition, *node);
  return absl::OkStatus();
}

}  // namespace

void HandleNode(const StepContext& step, NodeEntry entry) {
  const absl::Status fault = TryNode(step, entry);
  if (!fault.ok()) {
    step.Send(NodeRejected{.id = std::move(entry.id),
                           .reason = std::string(fault.message())});
  }
}

}  // namespace berth
