#ifndef BERTH_SCHEDULER_MODEL_NODE_ROOM_H_
#define BERTH_SCHEDULER_MODEL_NODE_ROOM_H_

#include <cstddef>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "scheduler/model/room.h"

namespace berth {

struct Node;

// Where one ask runs, or is to run.
struct Placement {
  Node* node = nullptr;
  DeviceSet devices = 0;

  bool operator==(const Placement&) const = default;
};

// The room on one node, and the one answer to whether a size fits there.
// Selectors, drains and reservations are for the caller to check.
class NodeRoom {
 public:
  // Capacity − allocated − occupied. It may be negative.
  const Room& free() const { return free_; }
  // The victims that are expected to stop.
  const Room& leaving() const { return leaving_; }
  // What the asks that wait for victims will take.
  const Room& promised() const { return promised_; }

  bool Fits(const Resource& size) const { return free_.Fits(size); }
  // What is free and not promised, as far as victims will not make that.
  Room BesidePromises() const {
    return free_.Without(promised_.Without(leaving_));
  }

  // These are of the time when the victims have stopped and the asks that they
  // were stopped for are placed. What is left; and what `wanted` of a type or
  // of one device lacks, where 0 or less is to spare.
  Room AfterVictims() const;
  absl::int128 DeficitOf(TypeId type, int64_t wanted) const;
  absl::int128 DeficitOn(size_t device, int64_t wanted) const;
  // Whether all that is promised would fit even if victims kept that much.
  bool KeepsPromisesWithout(const Room& kept) const;

  // Only the Ledger and a Trial call these. A `sign` of -1 undoes a call.
  void Take(const Resource& size, DeviceSet on, int sign = 1) {
    free_.Add(size, on, -sign);
  }
  void ExpectBack(const Resource& size, DeviceSet on, int sign) {
    leaving_.Add(size, on, sign);
  }
  void Promise(const Resource& size, DeviceSet on, int sign) {
    promised_.Add(size, on, sign);
  }
  // While nothing is on a device.
  void SetLayout(const DeviceLayout& layout);

 private:
  Room free_;
  Room leaving_;
  Room promised_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_NODE_ROOM_H_
