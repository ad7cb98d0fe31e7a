#ifndef BERTH_RMPROXY_MAILBOX_H_
#define BERTH_RMPROXY_MAILBOX_H_

#include <array>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/config/reader.h"
#include "core/limits.h"
#include "rmproxy/executor.h"
#include "rmproxy/outbox.h"
#include "scheduler/model/input.h"

namespace berth {

// An RM's own UpdateConfiguration.
struct OwnReload {
  ConfigReport queues;
  Tags extra_config;
};

// The restore of a session, once all its parts have come.
struct Resumption {
  // Null in a shim's first session.
  std::shared_ptr<Checkpoint> checkpoint;
  SessionProgress progress;
  // The number of the last request that the shim has made.
  uint64_t sent = 0;
};

// The inbox and the outbox of one registration: all that a shim's threads and
// the loop share. Both are bounded in bytes, by holding back whoever fills
// them. Thread-safe.
class Mailbox {
 public:
  static constexpr size_t kInboxBytes = 32 * limits::kMiB;
  static constexpr size_t kOutboxBytes = 32 * limits::kMiB;

  // While the loop keeps up, reading further ahead would only take memory.
  static constexpr size_t kReadAheadBytes = limits::kMiB;

  // A larger request is taken in parts, so that other RMs get a turn meanwhile,
  // and a full outbox stops it.
  static constexpr size_t kEntriesPerPart = 4096;

  struct InboxItem {
    Input event;
    // If one is set, it stands in place of the event.
    std::shared_ptr<const OwnReload> reload;
    std::shared_ptr<Resumption> resumption;
    // Roughly the memory that it holds.
    size_t bytes = 0;
    // Whether it counts in SessionProgress::handled.
    bool numbered = false;
    absl::Time received;
  };

  struct State {
    bool closed = false;
    bool connected = false;
    bool outbox_full = false;
    // Whether only some parts of the first item have been taken.
    bool mid_request = false;
    // As in the Outbox.
    bool uncommitted = false;
    SessionProgress progress;
    size_t items = 0;
    size_t inbox_bytes = 0;
    size_t outbox_bytes = 0;
  };

  // `wake_loop` is called when the loop has something new to do. Neither it nor
  // `clock` is used after Close().
  Mailbox(Delivery delivery, Executor& clock, std::function<void()> wake_loop);

  // The shim's side.

  // Queues the event even if the inbox is full. Fails with the cause of
  // Close(), or if a paced sender keeps ignoring HasRoom().
  absl::Status Send(InboxItem item);
  absl::Status Send(Input event, size_t bytes) {
    return Send({.event = std::move(event), .bytes = bytes});
  }
  // If false, `resume` is called once there is room or the mailbox is closed.
  bool HasRoom(std::function<void()> resume);
  // Waits for the loop, but fails rather than wait for the shim's own reader.
  absl::Status WaitForRoom();

  // Waits for a batch. After Close(), returns nullopt.
  std::optional<Batch> TakeBatch();
  // With kInOrder: as many as fit one message. None after `patience` or
  // Close().
  std::vector<Batch> TakeBatches(absl::Duration patience);
  // With kPaced. When the loop has nothing else to do, it passes a small batch
  // to `take` itself, which is quicker than waking a thread. `take` must not
  // wait.
  void SetExpress(std::function<void(Batch)> take);
  void SetReady(Lane lane);
  // Asks for an empty batch, after all the answers to what has been sent.
  // Returns false if one that is still to be made will serve for this too.
  bool RequestMark(Lane lane);
  // Whether the shim has any stream. Matters only with kPaced.
  void SetConnected(bool connected);

  // The loop's side.

  State state();
  // The first item, or its next part.
  std::optional<InboxItem> TakeItem();
  // Empties `replies` into the outbox.
  void Deliver(std::vector<Reply>& replies, bool loop_is_idle = false);
  void DeliverConfigured(absl::Status outcome);
  void DeliverCommit(CommitPart part);
  // Says that no decision is left to make.
  void NoteAtRest();

  // Drops everything in it. `cause` is not OK.
  void Close(absl::Status cause);
  // OK while it is open.
  absl::Status cause();

 private:
  using Resumers = std::vector<std::function<void()>>;

  bool inbox_full() const { return inbox_bytes_ >= kInboxBytes; }
  bool outbox_full() const { return outbox_.bytes() >= kOutboxBytes; }
  bool has_room() const {
    return inbox_bytes_ < (outbox_full() ? kInboxBytes : kReadAheadBytes);
  }
  // Unlocks.
  void ResumeSenders(std::unique_lock<std::mutex>& lock);
  void WakeLoop();

  const Delivery delivery_;
  Executor& clock_;
  const std::function<void()> wake_loop_;

  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable batch_ready_;
  absl::Status cause_;
  bool connected_;
  std::deque<InboxItem> inbox_;
  // The entries of the first item that have been taken.
  size_t taken_ = 0;
  size_t inbox_bytes_ = 0;
  int sent_while_full_ = 0;
  Resumers resumers_;
  std::function<void(Batch)> express_;
  Outbox outbox_;
  std::array<bool, kLanes> marks_requested_ = {};
};

}  // namespace berth

#endif  // BERTH_RMPROXY_MAILBOX_H_
