#ifndef BERTH_SCHEDULER_MODEL_JOURNAL_EVENT_RING_H_
#define BERTH_SCHEDULER_MODEL_JOURNAL_EVENT_RING_H_

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/input.h"

namespace berth {

// What happened. The comments give a record's object, its reference and its
// notes.
enum class EventKind : uint8_t {
  // A key, its application; the queue, and the user or group.
  kOverQueueHeadroom,
  kOverUserQuota,
  kOverGroupQuota,
  kWithinQuota,
  // Likewise; the node.
  kNoVictim,
  // Likewise; the key and the application that it makes room for.
  kPreemptedForAsk,
  // Likewise; the queue.
  kPreemptedForMaximum,
  // Likewise; the limit.
  kReachedTimeLimit,
  // Likewise; the placeholder.
  kLargerThanPlaceholder,
  // Likewise; the node and the shim's reason.
  kRefusedByShim,

  // An application; its queue and user.
  kApplicationSubmitted,
  kApplicationRemoved,
  // An application; the reason.
  kApplicationRejected,
  kApplicationAccepted,
  kApplicationRunning,
  kApplicationCompleting,
  kApplicationCompleted,
  kApplicationFailing,
  kApplicationFailed,
  kApplicationResuming,
  kApplicationExpired,
  // An application; the queue, and the user or group.
  kHeldByQueue,
  kFreedByQueue,
  kHeldByAccount,
  kFreedByAccount,
  // An application, a key; the node.
  kAskAdded,
  kAskCancelled,
  kAskTimedOut,
  kAllocationAdded,
  kAllocationReleased,
  kAllocationPreempted,
  kAllocationTimedOut,
  kAllocationReplaced,
  kAllocationLostNode,

  // A node.
  kNodeAdded,
  kNodeRemoved,
  kNodeDrained,
  kNodeResumed,
  kNodeCapacity,
  kNodeOccupied,
  // A node, a key; its application.
  kNodeCharged,
  kNodeUncharged,
  kNodeReserved,
  kNodeUnreserved,

  // A queue.
  kQueueAdded,
  kQueueRemoved,
  kDynamicQueueAdded,
  kDynamicQueueRemoved,
  kQueueIsLeaf,
  kQueueIsParent,
  kQueueMaximum,
  kQueueGuarantee,
  kQueuePreempts,
  // A queue, an application.
  kQueueJoined,
  kQueueLeft,

  // A user or group, a queue.
  kUserLimitSet,
  kUserLimitRemoved,
  kGroupLimitSet,
  kGroupLimitRemoved,
  kUserCharged,
  kUserUncharged,
  kGroupCharged,
  kGroupUncharged,
  // A group, an application.
  kGroupLinked,
  kGroupUnlinked,

  // A node, a queue or an application; what an administrator has ordered.
  kNodeControlled,
  kQueueControlled,
  kApplicationControlled,
};

template <typename Text>
struct EventNames {
  Text object;
  Text reference;
  Text note;
  Text second_note;
};

// An event as it is read. It refers to nothing inside the scheduler.
struct EventRecord {
  EventKind kind = {};
  absl::Time time;
  EventNames<std::string> names;
  // May be null.
  Size amount;
  // `[rm]name`. Null in the events that a shim is sent.
  std::shared_ptr<const std::string> partition;
};

// The latest events, numbered from 0. Adding one copies its names to the end of
// a block that many share, and formats nothing. Not thread-safe.
class EventRing {
 public:
  static constexpr int64_t kDefaultCapacity = 100'000;
  // Where names are longer than this on average, fewer events are kept.
  static constexpr int64_t kNameBytesPerEvent = 1024;

  // With 0 it records nothing. Numbers go on from where they were.
  void SetCapacity(int64_t capacity);
  bool enabled() const { return capacity_ > 0; }

  // Says which partition the next events are of. `life` stands for its name.
  void NameSource(int64_t life, const std::string& partition) {
    if (life != source_life_) SetSource(life, partition);
  }
  void Add(EventKind kind, absl::Time time,
           const EventNames<absl::string_view>& names, const Size& amount);

  // It holds the events from lowest() up to, but without, next().
  int64_t lowest() const { return lowest_; }
  int64_t next() const { return next_; }

  // At most `count` consecutive events. None if it does not hold `start`.
  std::vector<EventRecord> Read(int64_t start, int64_t count) const;

 private:
  static constexpr int64_t kSlotsPerBlock = 256;
  // A block has no more, unless its names are very long.
  static constexpr size_t kUsualText = kSlotsPerBlock * kNameBytesPerEvent / 4;

  struct Slot {
    // Where each name ends in the block's text. Each starts where the one
    // before it ends.
    std::array<uint32_t, 4> ends;
    // Indexes into the block's lists.
    uint8_t time;
    uint8_t amount;
    EventKind kind;
  };
  static_assert(kSlotsPerBlock - 1 <= UINT8_MAX);
  struct Block {
    std::vector<Slot> slots;
    // Only its first `used` bytes.
    std::vector<char> text;
    uint32_t used = 0;
    // Those, and the type names of its amounts.
    int64_t text_bytes = 0;
    // Events in a row mostly share these.
    std::vector<absl::Time> times;
    std::vector<Size> amounts;
  };

  void SetSource(int64_t life, const std::string& partition);
  void StartBlock();

  void Trim();

  int64_t capacity_ = kDefaultCapacity;
  // All but the last are full. The first starts with event number `first_`.
  std::deque<Block> blocks_;
  // The last to be dropped, whose memory the next one takes over.
  Block spare_;
  // From which event on each partition's name holds, oldest first.
  std::deque<std::pair<int64_t, std::shared_ptr<const std::string>>> sources_;
  int64_t source_life_ = 0;
  int64_t first_ = 0;
  int64_t lowest_ = 0;
  int64_t next_ = 0;
  int64_t text_bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_JOURNAL_EVENT_RING_H_
