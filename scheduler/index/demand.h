#ifndef BERTH_SCHEDULER_INDEX_DEMAND_H_
#define BERTH_SCHEDULER_INDEX_DEMAND_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "absl/container/flat_hash_set.h"
#include "scheduler/index/sketch.h"

namespace berth {

struct Cohort;
struct Shape;

inline constexpr Stamp kNever = std::numeric_limits<Stamp>::max();

// A summary of some pending asks, enough to tell that none of them can get what
// it waits for.
struct Need {
  // The shapes among them that have a bit.
  ShapeBits bits;

  // The rest are known roughly. `witness` is the shape of any one of them, or
  // null if there are none.
  Shape* witness = nullptr;
  // When none of them could last act, and when none of them last found a node.
  // Only the first loses its force when a gate opens.
  Stamp stuck_at = kNever;
  Stamp unfit_at = kNever;
  // Whether one is exempt from root's headroom, and whether one is not a gang.
  bool pinned = false;
  bool single = false;
  // The least of each type that they want of their queue, and of one node. The
  // two differ for gangs.
  Sketch floor = Sketch::Unbounded();
  Sketch piece = Sketch::Unbounded();

  void Merge(const Need& other) {
    bits |= other.bits;
    if (other.witness == nullptr) return;
    if (witness == nullptr) witness = other.witness;
    stuck_at = std::min(stuck_at, other.stuck_at);
    unfit_at = std::min(unfit_at, other.unfit_at);
    pinned |= other.pinned;
    single |= other.single;
    floor.LowerTo(other.floor);
    piece.LowerTo(other.piece);
  }
  bool operator==(const Need&) const = default;
};

// What a pending ask may be waiting for.
enum class Want : uint8_t {
  // A node with room.
  kRoom,
  // The same, as the holder of a reservation.
  kReservedRoom,
  // A node to reserve.
  kReservation,
};
inline constexpr std::array kWants = {Want::kRoom, Want::kReservedRoom,
                                      Want::kReservation};

// The part of a Demand that every summary has.
struct DemandTraits {
  // The highest, whether or not that ask can be placed.
  int32_t priority = std::numeric_limits<int32_t>::min();
  // Whether one wants a reservation in a leaf that has none against being
  // overtaken.
  bool exposed = false;
  // Of those that may preempt: whether one does so for a required node, and the
  // earliest round in which one last tried.
  bool preempts_for_node = false;
  Stamp tried_in = kNever;

  bool operator==(const DemandTraits&) const = default;
};

// A summary of pending asks: a Need for each thing that they want. Most have
// one, so the others are neither copied nor read.
class Demand : public DemandTraits {
 public:
  Demand() = default;
  Demand(const Demand& other) : DemandTraits(other) { CopyNeeds(other); }
  Demand& operator=(const Demand& other) {
    DemandTraits::operator=(other);
    CopyNeeds(other);
    return *this;
  }
  ~Demand() = default;

  // Null if none wants it.
  const Need* Find(Want want) const { return Has(want) ? &At(want) : nullptr; }
  Need* Find(Want want) { return Has(want) ? &At(want) : nullptr; }
  void Put(Want want, const Need& need) {
    present_ |= Bit(want);
    At(want) = need;
  }
  void Drop(Want want) { present_ &= ~Bit(want); }

  // Forgets that they were stuck, if that was before `stamp`.
  void ClearMarksBefore(Stamp stamp) {
    for (const Want want : kWants) {
      if (Has(want) && At(want).stuck_at < stamp) At(want).stuck_at = 0;
    }
  }

  void Merge(const Demand& other) {
    priority = std::max(priority, other.priority);
    exposed |= other.exposed;
    preempts_for_node |= other.preempts_for_node;
    tried_in = std::min(tried_in, other.tried_in);
    for (const Want want : kWants) {
      if (!other.Has(want)) continue;
      if (Has(want)) {
        At(want).Merge(other.At(want));
      } else {
        Put(want, other.At(want));
      }
    }
  }

  bool operator==(const Demand& other) const {
    return DemandTraits::operator==(other) && present_ == other.present_ &&
           std::ranges::all_of(kWants, [&](Want want) {
             return !Has(want) || At(want) == other.At(want);
           });
  }

 private:
  static unsigned Bit(Want want) { return 1U << static_cast<unsigned>(want); }
  bool Has(Want want) const { return (present_ & Bit(want)) != 0; }
  const Need& At(Want want) const { return needs_[static_cast<size_t>(want)]; }
  Need& At(Want want) { return needs_[static_cast<size_t>(want)]; }

  void CopyNeeds(const Demand& other) {
    present_ = other.present_;
    for (const Want want : kWants) {
      if (Has(want)) At(want) = other.At(want);
    }
  }

  unsigned present_ = 0;
  std::array<Need, kWants.size()> needs_;
};

// What a limit is known to refuse.
struct Barrier {
  // No more than this passes.
  Sketch room = Sketch::Unbounded();
  // Valid only while ShapeTable::bits_version() equals `bits_version`.
  ShapeBits refused;
  uint64_t bits_version = 0;
};

// The limits of a queue or cohort. The asks behind a gate are parked on it:
// searches do not see them until it opens.
struct Gate {
  // Whether anything has been refused since the gate last opened.
  bool active = false;
  // Nothing passes.
  bool shut = false;
  // Searches behind the gate that are older than this prove nothing.
  Stamp opened_at = 0;
  // Quota that is promised to preemptors is closed to the others, so holders of
  // reservations have a barrier of their own.
  std::array<Barrier, 2> barriers;

  Barrier& For(Want want) {
    return barriers[want == Want::kReservedRoom ? 1 : 0];
  }
  const Barrier& For(Want want) const {
    return barriers[want == Want::kReservedRoom ? 1 : 0];
  }
};

// The cohorts whose gates open when one limit has more room.
using Waiters = absl::flat_hash_set<Cohort*>;

}  // namespace berth

#endif  // BERTH_SCHEDULER_INDEX_DEMAND_H_
