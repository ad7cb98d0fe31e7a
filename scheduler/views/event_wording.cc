#include "scheduler/views/event_wording.h"

#include "absl/strings/substitute.h"

namespace berth {
namespace {

// $0 and $1 in its message are the notes.
EventWording TemplateOf(EventKind kind) {
  using enum EventWording::Type;
  using enum EventWording::Change;
  switch (kind) {
    case EventKind::kOverQueueHeadroom:
      return {kRequest, kNone, 0, "is over the headroom of queue $0"};
    case EventKind::kOverUserQuota:
      return {kRequest, kNone, 0, "is over the quota of user $1 in queue $0"};
    case EventKind::kOverGroupQuota:
      return {kRequest, kNone, 0, "is over the quota of group $1 in queue $0"};
    case EventKind::kWithinQuota:
      return {kRequest, kNone, 0, "is within its quotas now"};
    case EventKind::kNoVictim:
      return {kRequest, kNone, 0,
              "finds nothing to preempt on its required node $0"};
    case EventKind::kPreemptedForAsk:
      return {kRequest, kNone, 0, "is preempted by $0 of application $1"};
    case EventKind::kPreemptedForMaximum:
      return {kRequest, kNone, 0,
              "is preempted because queue $0 is above its maximum"};
    case EventKind::kReachedTimeLimit:
      return {kRequest, kNone, 0, "has run for its time limit of $0"};
    case EventKind::kLargerThanPlaceholder:
      return {kRequest, kNone, 0,
              "is larger than its placeholder $0, which is released"};
    case EventKind::kRefusedByShim:
      return {kRequest, kNone, 0, "is refused by the shim on node $0: $1"};
    case EventKind::kApplicationSubmitted:
      return {kApp, kAdd, 203, "submitted to queue $0 by $1"};
    case EventKind::kApplicationRemoved:
      return {kApp, kRemove, 0, "removed from queue $0"};
    case EventKind::kApplicationRejected:
      return {kApp, kSet, 202, "Rejected: $0"};
    case EventKind::kApplicationAccepted:
      return {kApp, kSet, 204, "Accepted: $0"};
    case EventKind::kApplicationRunning:
      return {kApp, kSet, 206, "Running: $0"};
    case EventKind::kApplicationCompleting:
      return {kApp, kSet, 207, "Completing: $0"};
    case EventKind::kApplicationCompleted:
      return {kApp, kSet, 208, "Completed: $0"};
    case EventKind::kApplicationFailing:
      return {kApp, kSet, 209, "Failing: $0"};
    case EventKind::kApplicationFailed:
      return {kApp, kSet, 210, "Failed: $0"};
    case EventKind::kApplicationResuming:
      return {kApp, kSet, 211, "Resuming: $0"};
    case EventKind::kApplicationExpired:
      return {kApp, kSet, 212, "Expired: its record is dropped"};
    case EventKind::kHeldByQueue:
      return {kApp, kNone, 213,
              "held by the limit on running applications of queue $0"};
    case EventKind::kFreedByQueue:
      return {kApp, kNone, 214,
              "no longer held by a queue's limit on running applications"};
    case EventKind::kHeldByAccount:
      return {kApp, kNone, 215,
              "held by the limit on running applications of $1 in queue $0"};
    case EventKind::kFreedByAccount:
      return {kApp, kNone, 216,
              "no longer held by a user's or group's limit on running "
              "applications"};
    case EventKind::kAskAdded:
      return {kApp, kAdd, 201, "ask added"};
    case EventKind::kAskCancelled:
      return {kApp, kRemove, 100, "ask cancelled"};
    case EventKind::kAskTimedOut:
      return {kApp, kRemove, 102, "ask timed out"};
    case EventKind::kAllocationAdded:
      return {kApp, kAdd, 200, "allocated on node $0"};
    case EventKind::kAllocationReleased:
      return {kApp, kRemove, 500, "released from node $0"};
    case EventKind::kAllocationPreempted:
      return {kApp, kRemove, 501, "preempted on node $0"};
    case EventKind::kAllocationTimedOut:
      return {kApp, kRemove, 502, "timed out on node $0"};
    case EventKind::kAllocationReplaced:
      return {kApp, kRemove, 503, "placeholder replaced on node $0"};
    case EventKind::kAllocationLostNode:
      return {kApp, kRemove, 504, "released because node $0 was removed"};
    case EventKind::kNodeAdded:
      return {kNode, kAdd, 0, "node added"};
    case EventKind::kNodeRemoved:
      return {kNode, kRemove, 300, "node decommissioned"};
    case EventKind::kNodeDrained:
      return {kNode, kSet, 302, "schedulable: false"};
    case EventKind::kNodeResumed:
      return {kNode, kSet, 302, "schedulable: true"};
    case EventKind::kNodeCapacity:
      return {kNode, kSet, 304, "capacity changed"};
    case EventKind::kNodeOccupied:
      return {kNode, kSet, 305, "occupied resources changed"};
    case EventKind::kNodeCharged:
      return {kNode, kAdd, 303, "holds an allocation of application $0"};
    case EventKind::kNodeUncharged:
      return {kNode, kRemove, 303, "freed of an allocation of application $0"};
    case EventKind::kNodeReserved:
      return {kNode, kAdd, 306, "reserved for application $0"};
    case EventKind::kNodeUnreserved:
      return {kNode, kRemove, 306, "no longer reserved for application $0"};
    case EventKind::kNodeControlled:
      return {kNode, kSet, 0, "$0"};
    case EventKind::kQueueControlled:
      return {kQueue, kSet, 0, "$0"};
    case EventKind::kApplicationControlled:
      return {kApp, kSet, 0, "$0"};
    case EventKind::kQueueAdded:
      return {kQueue, kAdd, 0, "queue added"};
    case EventKind::kQueueRemoved:
      return {kQueue, kRemove, 0, "queue removed"};
    case EventKind::kDynamicQueueAdded:
      return {kQueue, kAdd, 401, "dynamic queue added"};
    case EventKind::kDynamicQueueRemoved:
      return {kQueue, kRemove, 401, "dynamic queue removed"};
    case EventKind::kQueueIsLeaf:
      return {kQueue, kSet, 402, "leaf queue: true"};
    case EventKind::kQueueIsParent:
      return {kQueue, kSet, 402, "leaf queue: false"};
    case EventKind::kQueueMaximum:
      return {kQueue, kSet, 403, "maximum changed"};
    case EventKind::kQueueGuarantee:
      return {kQueue, kSet, 404, "guarantee changed"};
    case EventKind::kQueuePreempts:
      return {kQueue, kSet, 407,
              "preempts its own work to get back under its maximum"};
    case EventKind::kQueueJoined:
      return {kQueue, kAdd, 405, "application added"};
    case EventKind::kQueueLeft:
      return {kQueue, kRemove, 405, "application removed"};
    case EventKind::kUserLimitSet:
      return {kUserGroup, kSet, 600, "user limit set"};
    case EventKind::kUserLimitRemoved:
      return {kUserGroup, kRemove, 600, "user limit removed"};
    case EventKind::kGroupLimitSet:
      return {kUserGroup, kSet, 601, "group limit set"};
    case EventKind::kGroupLimitRemoved:
      return {kUserGroup, kRemove, 601, "group limit removed"};
    case EventKind::kUserCharged:
      return {kUserGroup, kAdd, 603, "the user's usage rose"};
    case EventKind::kUserUncharged:
      return {kUserGroup, kRemove, 603, "the user's usage fell"};
    case EventKind::kGroupCharged:
      return {kUserGroup, kAdd, 604, "the group's usage rose"};
    case EventKind::kGroupUncharged:
      return {kUserGroup, kRemove, 604, "the group's usage fell"};
    case EventKind::kGroupLinked:
      return {kUserGroup, kSet, 602,
              "the application is charged to this group"};
    case EventKind::kGroupUnlinked:
      return {kUserGroup, kRemove, 602,
              "the application is no longer charged to this group"};
  }
  return {kRequest, kNone, 0, ""};
}

}  // namespace

EventWording WordingOf(const EventRecord& event) {
  EventWording wording = TemplateOf(event.kind);
  wording.message = absl::Substitute(wording.message, event.names.note,
                                     event.names.second_note);
  return wording;
}

}  // namespace berth
