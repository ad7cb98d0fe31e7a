#include "scheduler/holds/holds.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "scheduler/applications/lifecycle.h"
#include "scheduler/asks/counted_asks.h"
#include "scheduler/asks/releases.h"

namespace berth {

Allocation& TakeRoom(const Step& step, Allocation& ask, Node& node, Held held) {
  Partition& partition = step.partition;
  const bool pinned = ask.shape->pinned();
  // It may have asked for a token while it still had a placeholder.
  partition.tokens.Return(ask);
  partition.recorder.NoteWithinLimits(ask);
  Allocation& allocation = SplitOff(partition, ask);
  GiveId(partition, allocation);
  allocation.placed_at = step.now;
  allocation.held = held;
  partition.ledger.Place(ask, allocation, node);
  DropIfSpent(ask, allocation);
  if (pinned) partition.reservations.ClearForPinned(node);
  return allocation;
}

void EndHold(Partition& partition, Allocation& allocation) {
  if (allocation.held == Held::kForShim) partition.docket.Unlink(allocation);
}

void Commit(const Step& step, Allocation& allocation) {
  Partition& partition = step.partition;
  EndHold(partition, allocation);
  allocation.placed_at = step.now;
  allocation.unwanted = false;
  partition.ledger.Commit(allocation);
  partition.recorder.NotePlacement(allocation);
  partition.vettings.Close(allocation);
}

Allocation* GiveUpRoom(const Step& step, Allocation& allocation) {
  Partition& partition = step.partition;
  if (allocation.unwanted || allocation.departure != Departure::kNone) {
    Delete(step, allocation, Ending::kReleased);
    return nullptr;
  }
  Application& application = *allocation.application;
  EndHold(partition, allocation);
  partition.ledger.Uncharge(allocation);
  allocation.held = Held::kNo;
  allocation.replaced_placeholder = false;
  application.allocations.ClearId(allocation);
  Allocation* ask = PutBack(step, allocation);
  if (ask != nullptr) NoteRequest(step, application);
  return ask;
}

void CancelHold(const Step& step, Allocation& allocation) {
  Application& application = *allocation.application;
  GiveUpRoom(step, allocation);
  NoteRelease(step, application, Lost::kOther);
}

void EvictHold(const Step& step, Allocation& allocation) {
  Partition& partition = step.partition;
  if (allocation.held == Held::kForToken) {
    GiveUpRoom(step, allocation);
    return;
  }
  auto orphan = std::make_unique<Docket::Orphan>(Docket::Orphan{
      .release = ReleasedOf(partition, allocation, Termination::kStoppedByRm,
                            kNodeRemoved)});
  Docket::Member& member = partition.docket.Unlink(allocation);
  if (Allocation* ask = GiveUpRoom(step, allocation)) {
    orphan->arrival = ask->arrival;
    // A counted ask may await several proposals, whose nodes go in any order.
    uint64_t& awaited = partition.vettings.Open(*ask).awaited;
    awaited = std::max(awaited, member.case_id);
  }
  member.orphan = std::move(orphan);
}

}  // namespace berth
