#ifndef BERTH_SCHEDULER_INDEX_DEMAND_H_
#define BERTH_SCHEDULER_INDEX_DEMAND_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "scheduler/index/sketch.h"

namespace berth {

struct Cohort;

inline constexpr Stamp kNever = std::numeric_limits<Stamp>::max();

// A summary of some pending asks, enough to tell that none of them can get what
// it waits for.
struct Need {
  // The shapes among them that have a bit.
  ShapeBits bits;

  // Whether there are others, which are known roughly, by the fields below.
  bool rough = false;
  // Whether one is exempt from root's headroom, and whether one is not a gang.
  bool pinned = false;
  bool single = false;
  // The number of the shape of one that is or was among them. It only steers
  // which shapes get bits.
  uint32_t witness = 0;
  // When none of them could last act, and when none of them last found a node.
  // Only the first loses its force when a gate opens.
  Stamp stuck_at = kNever;
  Stamp unfit_at = kNever;
  // The least of each type that they want of their queue, and of one node. The
  // two differ for gangs.
  Sketch floor = Sketch::Unbounded();
  Sketch piece = Sketch::Unbounded();

  void Merge(const Need& other) {
    bits |= other.bits;
    if (!other.rough) return;
    if (!std::exchange(rough, true)) witness = other.witness;
    stuck_at = std::min(stuck_at, other.stuck_at);
    unfit_at = std::min(unfit_at, other.unfit_at);
    pinned |= other.pinned;
    single |= other.single;
    floor.LowerTo(other.floor);
    piece.LowerTo(other.piece);
  }
  bool operator==(const Need& other) const {
    return bits == other.bits && rough == other.rough &&
           (!rough ||
            (pinned == other.pinned && single == other.single &&
             stuck_at == other.stuck_at && unfit_at == other.unfit_at &&
             floor == other.floor && piece == other.piece));
  }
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
  // `= default` would have `Demand()` zero the needs.
  Demand() {}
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
    std::construct_at(&At(want), need);
  }
  void Drop(Want want) { present_ &= ~Bit(want); }

  // Forgets that they were stuck, if that was before `stamp`.
  void ClearMarksBefore(Stamp stamp) {
    ForEachWant([&](Want want) {
      if (At(want).rough && At(want).stuck_at < stamp) At(want).stuck_at = 0;
    });
  }

  void Merge(const Demand& other) {
    priority = std::max(priority, other.priority);
    exposed |= other.exposed;
    preempts_for_node |= other.preempts_for_node;
    tried_in = std::min(tried_in, other.tried_in);
    other.ForEachWant([&](Want want) {
      if (Has(want)) {
        At(want).Merge(other.At(want));
      } else {
        Put(want, other.At(want));
      }
    });
  }

  bool operator==(const Demand& other) const {
    if (!DemandTraits::operator==(other) || present_ != other.present_)
      return false;
    bool same = true;
    ForEachWant([&](Want want) { same = same && At(want) == other.At(want); });
    return same;
  }

  bool CanBeMarked() const {
    bool rough = false;
    ForEachWant([&](Want want) { rough |= At(want).rough; });
    return rough || tried_in != kNever;
  }
  // Whether merging `other`, which cannot be marked, would change nothing.
  bool Covers(const Demand& other) const {
    bool covers = priority >= other.priority && exposed >= other.exposed &&
                  preempts_for_node >= other.preempts_for_node &&
                  (other.present_ & ~present_) == 0;
    other.ForEachWant([&](Want want) {
      covers = covers && At(want).bits.Contains(other.At(want).bits);
    });
    return covers;
  }

  // Calls `visit` with each thing that some of them want.
  template <typename Visit>
  void ForEachWant(const Visit& visit) const {
    for (unsigned left = present_; left != 0; left &= left - 1)
      visit(static_cast<Want>(std::countr_zero(left)));
  }

 private:
  static unsigned Bit(Want want) { return 1U << static_cast<unsigned>(want); }
  bool Has(Want want) const { return (present_ & Bit(want)) != 0; }
  const Need& At(Want want) const {
    return needs_[static_cast<size_t>(want)].need;
  }
  Need& At(Want want) { return needs_[static_cast<size_t>(want)].need; }

  void CopyNeeds(const Demand& other) {
    present_ = other.present_;
    ForEachWant(
        [&](Want want) { std::construct_at(&At(want), other.At(want)); });
  }

  // Left unset until it is wanted.
  union Slot {
    Slot() {}
    Need need;
  };

  unsigned present_ = 0;
  std::array<Slot, kWants.size()> needs_;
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
