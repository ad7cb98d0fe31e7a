#include "scheduler/apply/controls.h"

#include <utility>
#include <vector>

#include "scheduler/apply/holds.h"
#include "scheduler/apply/lifecycle.h"
#include "scheduler/apply/placeholders.h"
#include "scheduler/apply/queue_tree.h"
#include "scheduler/apply/releases.h"

namespace berth {
namespace {

// The keys of one partition from that kind on. They are copies, since acting on
// one may lift others.
std::vector<ControlKey> KeysFrom(const Partition& partition, ControlKind kind) {
  std::vector<ControlKey> keys;
  for (auto at =
           partition.controls->lower_bound({partition.qualified_name, kind});
       at != partition.controls->end() &&
       at->first.partition == partition.qualified_name;
       ++at)
    keys.push_back(at->first);
  return keys;
}

void ReviewHold(Partition& partition, Application& application) {
  const bool on_hold =
      partition.FindControl(ControlKind::kHold, application.id) != nullptr ||
      partition.FindPaused(application.queue) != nullptr;
  if (application.on_hold == on_hold) return;
  // Ending a reservation regroups its ask.
  std::vector<Reservation*> reservations;
  for (const AskGroup* group : application.groups.Elements()) {
    if (group->reservation != nullptr)
      reservations.push_back(group->reservation);
  }
  for (Reservation* reservation : reservations)
    partition.reservations.End(*reservation);
  application.on_hold = on_hold;
  if (on_hold && application.gang != nullptr && application.placeholders() == 0)
    partition.gangs.SetDeadline(application, std::nullopt);
  for (AskGroup* group : application.groups.Elements())
    partition.backlog.Unpark(*group);
  partition.retries.NoteChange();
}

void Move(Partition& partition, Application& application, Queue& leaf) {
  Queue& former = *application.queue;
  partition.ledger.Requeue(application, [&] {
    partition.recorder.NoteQueue(application, -1);
    CloseAccounts(application);
    application.replayed.reset();
    former.applications.erase(application.arrival);
    application.queue = &leaf;
    leaf.applications.emplace(application.arrival, &application);
    OpenAccounts(application, partition.types);
    partition.recorder.NoteQueue(application, 1);
  });
  // Its tables may name the former queue, which may go now.
  partition.victim_cache.Clear();
  partition.victim_index.Review(former);
  partition.victim_index.Review(leaf);
  PruneQueue(partition, former);
}

void Cancel(const StepContext& step, Application& application) {
  // The shim knows these as pending, and so they go as asks do.
  for (Allocation* one : application.allocations.All()) {
    if (one->held == Held::kForToken) {
      GiveUpRoom(step, *one);
    } else if (one->replacing()) {
      UndoReplacement(step, *one);
    }
  }
  NoteCancelled(step, application);
  for (Allocation* one : application.allocations.All())
    StopCancelled(step, *one);
  if (application.gang != nullptr)
    step.partition.gangs.SetDeadline(application, std::nullopt);
}

}  // namespace

void AttachControls(const StepContext& step, Controls& controls) {
  Partition& partition = step.partition;
  partition.controls = &controls;
  for (const ControlKey& key : KeysFrom(partition, ControlKind::kCordon)) {
    if (key.kind >= ControlKind::kHold)
      partition.prune_controls_at = step.now + kTimeToReplay;
    ApplyControl(step, key);
  }
}

void ApplyControl(const StepContext& step, const ControlKey& key) {
  Partition& partition = step.partition;
  if (key.kind == ControlKind::kCordon) {
    Node* node = partition.FindNode(key.name);
    if (node == nullptr) return;
    node->cordoned = partition.FindControl(key.kind, key.name) != nullptr;
    ReviewSchedulable(partition, *node);
  } else if (key.kind == ControlKind::kPause) {
    const Queue* top = FindQueue(partition.root, key.name);
    if (top == nullptr) return;
    ForEachQueue(*top, [&](const Queue& queue) {
      for (const auto& entry : queue.applications)
        ReviewHold(partition, *entry.second);
    });
  } else if (Application* application = partition.FindApplication(key.name)) {
    ObeyControls(step, *application);
  }
}

void ObeyControls(const StepContext& step, Application& application) {
  Partition& partition = step.partition;
  const ControlTerms* priority =
      partition.FindControl(ControlKind::kPriority, application.id);
  if (priority != nullptr || application.priority.has_value()) {
    application.priority =
        priority == nullptr ? std::nullopt : std::optional(priority->priority);
    for (Allocation* one : application.allocations.All())
      partition.ledger.SetPriority(
          *one, application.priority.value_or(one->stated_priority));
  }
  if (const auto path = FindMove(partition, application.id);
      path.has_value() && *path != application.queue->path)
    Move(partition, application, EnsureLeaf(partition, *path));
  ReviewHold(partition, application);
  if (!application.cancelled &&
      partition.FindControl(ControlKind::kCancel, application.id) != nullptr)
    Cancel(step, application);
}

std::optional<std::string> FindMove(const Partition& partition,
                                    const std::string& id) {
  const ControlTerms* move = partition.FindControl(ControlKind::kMove, id);
  const Queue* deepest =
      move == nullptr ? nullptr : FindDeepest(partition.root, move->queue);
  if (deepest == nullptr || deepest->draining) return std::nullopt;
  const bool takes = deepest->path == move->queue
                         ? deepest->leaf
                         : move->dynamic && !deepest->leaf;
  return takes ? std::optional(move->queue) : std::nullopt;
}

void StopCancelled(const StepContext& step, Allocation& allocation) {
  if (allocation.departure == Departure::kNone)
    AskToStop(step, allocation, Termination::kTimeout, kCancelled);
}

void ReviewSchedulable(Partition& partition, Node& node) {
  const bool schedulable = !node.drained && !node.cordoned;
  if (std::exchange(node.schedulable, schedulable) == schedulable) return;
  partition.recorder.NoteSchedulable(node);
  partition.notifier.Notify(NodeUpdated{node});
}

void LiftControlsOf(Partition& partition, const std::string& id) {
  for (const ControlKind kind : kApplicationControls) {
    if (partition.FindControl(kind, id) == nullptr) continue;
    partition.controls->erase(partition.journal.lifted.emplace_back(
        ControlKey{partition.qualified_name, kind, id}));
  }
}

void PruneControls(Partition& partition) {
  partition.prune_controls_at = absl::InfiniteFuture();
  for (const ControlKey& key : KeysFrom(partition, ControlKind::kHold)) {
    if (partition.FindApplication(key.name) == nullptr)
      LiftControlsOf(partition, key.name);
  }
}

}  // namespace berth
