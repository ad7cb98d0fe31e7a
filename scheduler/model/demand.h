#ifndef BERTH_SCHEDULER_MODEL_DEMAND_H_
#define BERTH_SCHEDULER_MODEL_DEMAND_H_

// Summaries of pending asks, by which a search of the backlog skips those that
// cannot act, and the gates that hide the asks which a limit has refused.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "scheduler/index/sketch.h"
#include "scheduler/model/run_time.h"
#include "scheduler/model/selector_slots.h"

namespace berth {

struct Cohort;

inline constexpr Stamp kNever = std::numeric_limits<Stamp>::max();

// A set of kinds of gang. Those of one kind have the same members in the same
// order.
using GangKinds = uint64_t;
// It stands for all else.
inline constexpr GangKinds kOfNoKind = 1;

// What is known of pending asks that have no shape bit, or that the bits do not
// tell all about: enough to tell that none of them can get what it waits for.
struct RoughNeed {
  // Whether one may have room that the node index does not count.
  bool pinned = false;
  // The number of the shape of one that is or was among them. It only steers
  // which shapes get bits.
  uint32_t witness = 0;
  // When none of them could last act, and when none of them last found a node.
  // Only the first loses its force when a gate opens.
  Stamp stuck_at = 0;
  Stamp unfit_at = 0;
  // The nodes that any of them could use.
  SelectorMask nodes = kAnyNode;
  GangKinds kinds = kOfNoKind;
  // The least of each type that they want of their queue, and of one node. The
  // two differ for gangs.
  Sketch floor;
  LeastSizes piece;

  void Merge(const RoughNeed& other) {
    stuck_at = std::min(stuck_at, other.stuck_at);
    unfit_at = std::min(unfit_at, other.unfit_at);
    pinned |= other.pinned;
    nodes |= other.nodes;
    kinds |= other.kinds;

    floor.LowerTo(other.floor);
    piece.Merge(other.piece);
  }
  bool operator==(const RoughNeed& other) const {
    return pinned == other.pinned && stuck_at == other.stuck_at &&
           unfit_at == other.unfit_at && nodes == other.nodes &&
           kinds == other.kinds && floor == other.floor && piece == other.piece;
  }
};

// What a pending ask may be waiting for.
enum class Want : uint8_t {
  // A node with room.
  kRoom,
  // The same, as the holder of a required node or after preempting.
  kReservedRoom,
  // The same, as the holder of a planned reservation.
  kPlannedRoom,
};
inline constexpr size_t kWants = 3;

// The extremes among pending asks.
struct Extremes {
  using Bounds = std::numeric_limits<int32_t>;

  // The highest priority: of all, whether or not they can be placed; of those
  // that are exposed; and of those that hold.
  int32_t priority = Bounds::min();
  int32_t exposed_priority = Bounds::min();
  int32_t holder_priority = Bounds::min();
  // The lowest of those that claim nodes.
  int32_t claimer_priority = Bounds::max();
  // Expected durations, in seconds.
  int32_t shortest = Bounds::max();
  int32_t longest = 0;
  // Whether one may get a planned reservation, whether one holds such, and
  // whether one claims nodes with it.
  bool exposed = false;
  bool holds = false;
  bool claims = false;
  // Whether one may preempt for a required node.
  bool preempts_for_node = false;
  // Of queues. Whether one, or a queue inside it, is below its guarantee in
  // some type; and whether it has an ask of higher priority than another that
  // claims nodes.
  bool below_guarantee = false;
  bool outranks_inside = false;
  // Whether one is not of a scavenger.
  bool outranks_scavengers = false;
  // The most of each type that one of them, or one gang, wants. Above a cohort,
  // only the cohorts that are exposed count.
  Sketch largest;

  void Merge(const Extremes& other) {
    priority = std::max(priority, other.priority);
    exposed_priority = std::max(exposed_priority, other.exposed_priority);
    holder_priority = std::max(holder_priority, other.holder_priority);
    claimer_priority = std::min(claimer_priority, other.claimer_priority);
    shortest = std::min(shortest, other.shortest);
    longest = std::max(longest, other.longest);
    exposed |= other.exposed;
    holds |= other.holds;
    claims |= other.claims;
    preempts_for_node |= other.preempts_for_node;
    below_guarantee |= other.below_guarantee;
    outranks_inside |= other.outranks_inside;
    outranks_scavengers |= other.outranks_scavengers;
    largest.RaiseTo(other.largest);
  }
  bool operator==(const Extremes&) const = default;
};

// The part of a Demand that is always there. It is all that is read once the
// shapes of a workload have their bits.
class ExactDemand : public Extremes {
 public:
  // The shapes with a bit among the asks that want this.
  ShapeBits& bits(Want want) { return bits_[static_cast<size_t>(want)]; }
  const ShapeBits& bits(Want want) const {
    return bits_[static_cast<size_t>(want)];
  }
  ShapeBits AllBits() const { return bits_[0] | bits_[1] | bits_[2]; }

  // Of those that may preempt, the earliest round in which one last tried.
  Stamp tried_in = kNever;

 private:
  friend class Demand;

  // A bit for each Want that has a RoughNeed.
  uint8_t rough_ = 0;
  std::array<ShapeBits, kWants> bits_;
};

// A summary of pending asks, by what they want. A RoughNeed that is not there
// is neither copied nor read.
class Demand : public ExactDemand {
 public:
  // `= default` would have `Demand()` zero the slots.
  Demand() {}
  Demand(const Demand& other) : ExactDemand(other) { CopyRough(other); }
  Demand& operator=(const Demand& other) {
    ExactDemand::operator=(other);
    CopyRough(other);
    return *this;
  }
  ~Demand() = default;

  bool Wants(Want want) const { return HasRough(want) || bits(want).any(); }

  // Null if there is none.
  const RoughNeed* FindRough(Want want) const {
    return HasRough(want) ? &At(want) : nullptr;
  }
  RoughNeed* FindRough(Want want) {
    return HasRough(want) ? &At(want) : nullptr;
  }
  void PutRough(Want want, const RoughNeed& need) {
    rough_ |= Bit(want);
    std::construct_at(&At(want), need);
  }
  void DropRough(Want want) { rough_ &= ~Bit(want); }

  // Calls `visit` with each Want that has a RoughNeed, which it may drop.
  template <typename Visit>
  void ForEachRough(const Visit& visit) const {
    for (unsigned left = rough_; left != 0; left &= left - 1)
      visit(static_cast<Want>(std::countr_zero(left)));
  }

  // Forgets that they were stuck, if that was before `stamp`.
  void ClearMarksBefore(Stamp stamp) {
    ForEachRough([&](Want want) {
      if (At(want).stuck_at < stamp) At(want).stuck_at = 0;
    });
  }

  void Merge(const Demand& other) {
    Extremes::Merge(other);
    tried_in = std::min(tried_in, other.tried_in);
    for (size_t i = 0; i < kWants; ++i) bits_[i] |= other.bits_[i];
    other.ForEachRough([&](Want want) {
      if (HasRough(want)) {
        At(want).Merge(other.At(want));
      } else {
        PutRough(want, other.At(want));
      }
    });
  }

  bool operator==(const Demand& other) const {
    ShapeBits differing;
    for (size_t i = 0; i < kWants; ++i) differing |= bits_[i] ^ other.bits_[i];
    if (differing.any() || tried_in != other.tried_in ||
        !Extremes::operator==(other) || rough_ != other.rough_)
      return false;
    bool same = true;
    ForEachRough([&](Want want) { same = same && At(want) == other.At(want); });
    return same;
  }

  bool CanBeMarked() const { return rough_ != 0 || tried_in != kNever; }

 private:
  static unsigned Bit(Want want) { return 1U << static_cast<unsigned>(want); }
  bool HasRough(Want want) const { return (rough_ & Bit(want)) != 0; }
  const RoughNeed& At(Want want) const {
    return slots_[static_cast<size_t>(want)].need;
  }
  RoughNeed& At(Want want) { return slots_[static_cast<size_t>(want)].need; }

  void CopyRough(const Demand& other) {
    ForEachRough(
        [&](Want want) { std::construct_at(&At(want), other.At(want)); });
  }

  // Left unset until it is wanted.
  union Slot {
    Slot() {}
    RoughNeed need;
  };

  std::array<Slot, kWants> slots_;
};

// What a limit is known to refuse.
struct Barrier {
  // No more than this passes.
  Sketch room = Sketch::Unbounded();
  // Valid only while ShapeTable::bits_version() equals `bits_version`.
  ShapeBits refused;
  uint64_t bits_version = 0;
};

// What a reservation's claim on a limit is known to refuse, among the asks of
// one cohort that hold nothing.
struct ClaimBarrier : Barrier {
  // What is left of one type. Without a type, nothing passes.
  std::optional<TypeId> type;
  int64_t headroom = 0;
  // Whom it binds.
  Seconds longer_than = 0;
  int32_t up_to_priority = 0;

  bool BindsAll(const Extremes& asks) const {
    return asks.shortest > longer_than && asks.priority <= up_to_priority;
  }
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
  // Quota that is promised to preemptors is closed to the others, so they
  // have a barrier of their own.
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

#endif  // BERTH_SCHEDULER_MODEL_DEMAND_H_
