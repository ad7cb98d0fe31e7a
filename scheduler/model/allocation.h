#ifndef BERTH_SCHEDULER_MODEL_ALLOCATION_H_
#define BERTH_SCHEDULER_MODEL_ALLOCATION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/change_log.h"
#include "scheduler/model/devices.h"
#include "scheduler/model/run_time.h"
#include "scheduler/model/shape.h"
#include "scheduler/model/sparse.h"

namespace berth {

struct Node;

// Whether Berth has asked the shim to stop an allocation. It stays charged
// until the shim has done so.
enum class Departure : uint8_t {
  kNone,
  kTimedOut,
  kReplaced,
  kPreempted,
  // Preempted, and no longer expected to stop.
  kOverdue,
};

// Tags of a replay. See apply/work_tags.h.
inline constexpr char kStoppingTag[] = "berth.io/stopping";
inline constexpr char kProtectedTag[] = "berth.io/protected";

// `details` may be null.
bool SaysStopping(const AskDetails* details);

// What an allocation that has taken its room still awaits. See apply/holds.h.
enum class Held : uint8_t { kNo, kForToken, kForShim };

// An ask while it has no node, and an allocation once it has one. A real ask
// that is replacing a placeholder is between the two: neither pending nor
// placed.
struct Allocation {
  struct Rare {
    // Only in the older dialect.
    std::string id;
    // Of a victim: when it becomes overdue.
    absl::Time due = absl::InfiniteFuture();
    // The id of its open request for a token, or 0.
    uint64_t token_request = 0;
  };

  std::string key;
  Sparse<Rare> rare;
  // Null for foreign work. Both outlive the allocation, which is released
  // before either goes.
  Application* application = nullptr;
  Node* node = nullptr;
  // While it is pending.
  AskGroup* group = nullptr;
  // During a replacement, the placeholder and the real ask name each other. The
  // real ask has a destination if it does not take the placeholder's node.
  Allocation* partner = nullptr;
  Node* destination = nullptr;
  // Of its node, or of its destination.
  DeviceSet devices = 0;

  ShapeRef shape;
  std::shared_ptr<const AskDetails> details;

  absl::Time created;
  absl::Time placed_at;
  RunTime run_time;
  // Unique in the partition.
  uint64_t arrival = 0;
  // With the priority in force, which an administrator may have set. The second
  // is the shim's.
  AskTraits traits;
  int32_t stated_priority = 0;
  // Placements still wanted; 0 once placed.
  int32_t remaining = 0;
  // Its index in Node::allocations.
  uint32_t slot = 0;
  // Its place among the proposals, while it is held for the shim.
  uint32_t ticket = 0;
  Dialect dialect = Dialect::kAllocations;
  Foreign foreign = Foreign::kNo;

  Departure departure = Departure::kNone;
  // Whether it took the place of a placeholder.
  bool replaced_placeholder = false;
  // Whether it runs on devices that Berth does not know, so that `devices` is
  // only where it is charged.
  bool devices_guessed = false;

  Held held = Held::kNo;
  // Whether the shim has withdrawn its ask while it was held.
  bool unwanted = false;
  bool has_token = false;
  // Whether the shim has been asked about it alone. It then shares no group.
  bool has_predicate_state = false;

  // What events have said of the ask and its quotas, and the shim been told.
  struct Told {
    bool over_queue = false;
    bool over_account = false;
    bool within = true;
    bool unschedulable = false;
  } told;

  RecordHook record;

  bool pending() const { return remaining > 0; }
  bool placed() const { return node != nullptr; }
  bool is_held() const { return held != Held::kNo; }
  // Whether the shim knows it as placed, or may.
  bool announced() const { return placed() && held != Held::kForToken; }
  bool replacing() const { return !placed() && partner != nullptr; }
  bool is_victim() const {
    return departure == Departure::kPreempted ||
           departure == Departure::kOverdue;
  }
  // Work that stops by the shim's word is planned with as a victim is.
  bool was_preempted() const {
    return is_victim() && !SaysStopping(details.get());
  }
  // Whether a Trial only supposes that it is one, so that it will be back.
  bool is_supposed_victim() const {
    return is_victim() && rare->due == absl::InfiniteFuture();
  }
  bool has_task_group() const {
    return application != nullptr && details != nullptr &&
           !details->task_group.empty();
  }
  bool is_placeholder() const {
    return application != nullptr && traits.placeholder;
  }
  AskTraits stated_traits() const {
    AskTraits stated = traits;
    stated.priority = stated_priority;
    return stated;
  }
  const Resource& size() const { return shape->size; }
  AskRank rank() const {
    return {
        .priority = traits.priority, .created = created, .arrival = arrival};
  }
};

// Allocators round up, so a few bytes more would cost 64. Put them in Rare.
static_assert(sizeof(Allocation) <= 256);

// Owns the asks and allocations of one application, or a partition's foreign
// work. A key has at most one *keyed* entry: its pending ask, or its allocation
// of the newer dialect. Beside that it may have any number of *counted*
// allocations, of the older dialect, which their ids tell apart.
class AllocationSet {
 public:
  bool empty() const { return keyed_.empty() && counted_.empty(); }
  size_t size() const { return keyed_.size() + counted_.size(); }

  Allocation* FindKeyed(absl::string_view key) const;
  Allocation* FindById(absl::string_view id) const;
  // For one of its entries.
  bool IsCounted(const Allocation& entry) const {
    return !counted_.empty() && FindKeyed(entry.key) != &entry;
  }

  // For prefetching. The second reads no entry, and so now and then gives
  // another than FindKeyed().
  void PrefetchKeyed(absl::string_view key) const { keyed_.prefetch(key); }
  const Allocation* GuessKeyed(absl::string_view key) const;

  // These are in order of arrival.
  std::vector<Allocation*> WithKey(absl::string_view key) const;
  std::vector<Allocation*> All() const;

  // The key, or the id if there is one, must be free.
  Allocation& AddKeyed(std::unique_ptr<Allocation> allocation);
  Allocation& AddCounted(std::unique_ptr<Allocation> allocation);

  std::unique_ptr<Allocation> Remove(Allocation& allocation);
  // For a counted one that has no id yet.
  void SetId(Allocation& allocation, std::string id);
  void ClearId(Allocation& allocation);

 private:
  // It equals every entry whose hash is like that of its key.
  struct Guess {
    absl::string_view key;
  };
  // Hashes and compares entries by key.
  struct ByKey {
    using is_transparent = void;

    static absl::string_view KeyOf(absl::string_view key) { return key; }
    static absl::string_view KeyOf(Guess guess) { return guess.key; }
    static absl::string_view KeyOf(const std::unique_ptr<Allocation>& entry) {
      return entry->key;
    }
    template <typename T>
    size_t operator()(const T& one) const {
      return absl::Hash<absl::string_view>()(KeyOf(one));
    }
    template <typename A, typename B>
    bool operator()(const A& a, const B& b) const {
      return std::is_same_v<B, Guess> || KeyOf(a) == KeyOf(b);
    }
  };

  absl::flat_hash_set<std::unique_ptr<Allocation>, ByKey, ByKey> keyed_;
  // The views point into the entries.
  absl::btree_map<std::pair<absl::string_view, uint64_t>,
                  std::unique_ptr<Allocation>>
      counted_;
  absl::flat_hash_map<absl::string_view, Allocation*> by_id_;
};

void SortByArrival(std::vector<Allocation*>& allocations);

// The value of kDevicesTag for its devices; empty if they are not known.
std::string NameDevices(const Allocation& allocation, const TypeTable& types);

// Its details as the shim is to see them, where kDevicesTag names its devices
// if these are known, and is otherwise absent.
std::shared_ptr<const AskDetails> DetailsWithDevices(
    const Allocation& allocation, const TypeTable& types);

inline bool NeedsToken(const Allocation& ask) {
  return !ask.shape->terms.scope.needs.empty();
}

// Whether any kind of preemption may stop it.
inline bool CanBeVictim(const Allocation& allocation) {
  return allocation.application != nullptr &&
         allocation.departure == Departure::kNone && !allocation.is_held() &&
         !allocation.shape->pinned();
}

// Which of two allocations that cost the same is stopped first: by class
// (ordinary, originator, opted out, both), then lower priority, then younger,
// then key.
struct VictimOrder {
  bool operator()(const Allocation* a, const Allocation* b) const;
};

using VictimSet = absl::btree_set<Allocation*, VictimOrder>;

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_ALLOCATION_H_
