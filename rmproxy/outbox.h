#ifndef BERTH_RMPROXY_OUTBOX_H_
#define BERTH_RMPROXY_OUTBOX_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "scheduler/model/output.h"

namespace berth {

// The three kinds of request and response of si.v1, and all that it lacks.
enum class Lane : uint8_t { kAllocations, kApplications, kNodes, kCallbacks };
inline constexpr size_t kLanes = 4;

enum class Delivery {
  // One order for all responses.
  kInOrder,
  // Each lane has its own order, and gives its next response only when its
  // reader is ready for it.
  kPaced,
};

// One part of a commit; see shim.proto.
struct CommitPart {
  struct Put {
    uint64_t id = 0;
    size_t size = 0;
  };

  bool clear = false;
  bool more = false;
  std::vector<uint64_t> erase;
  std::vector<Put> put;
  // Of those that are put, one after another.
  std::string bytes;

  // No less than it takes.
  size_t wire_bytes() const {
    return bytes.size() + 24 * put.size() + 10 * erase.size();
  }
};

// How far the loop has come in what a session's shim has sent.
struct SessionProgress {
  // How many numbered items it has taken, and the id of the last answer.
  uint64_t handled = 0;
  uint64_t answered = 0;

  bool operator==(const SessionProgress&) const = default;
};

// What becomes one response. Shims read a response list by list, so the replies
// of a batch stand in the order of those lists.
struct Batch {
  Lane lane = Lane::kAllocations;
  std::vector<Reply> replies;
  // When the loop decided these.
  SessionProgress progress;
  // In place of replies: the outcome of a reload that came as an item, or a
  // part of a commit.
  std::optional<absl::Status> configured;
  std::optional<CommitPart> commit;

  bool is_mark() const {
    return replies.empty() && !configured.has_value() && !commit.has_value();
  }
};

// A rejected id is cut to this, since one may be as long as a whole request.
inline constexpr size_t kEchoedIdBytes = size_t{512} * 1024;

// The undelivered replies of one RM, cut into batches that fit gRPC's default
// message size. Not thread-safe.
class Outbox {
 public:
  explicit Outbox(Delivery delivery) : delivery_(delivery) {}

  void Add(Reply&& reply);
  // These add a batch without replies.
  void AddMark(Lane lane);
  void AddConfigured(absl::Status outcome);
  void AddCommit(CommitPart part);
  // For what is added from now on.
  void SetProgress(SessionProgress progress) {
    progress_ = progress;
    uncommitted_ = true;
  }
  const SessionProgress& progress() const { return progress_; }
  // Whether there has been progress, or a reply, since the last whole commit.
  bool uncommitted() const { return uncommitted_; }

  // The oldest batch of a lane that is ready, if any.
  std::optional<Batch> Take();
  bool HasReady() const {
    return std::ranges::any_of(lanes_, [](const Queue& lane) {
      return lane.ready && !lane.batches.empty();
    });
  }
  // With kPaced, lets Take() give one more batch of `lane`.
  void SetReady(Lane lane) { lanes_[static_cast<size_t>(lane)].ready = true; }

  // Roughly the memory held.
  size_t bytes() const { return bytes_; }

 private:
  struct Open {
    Batch batch;
    uint64_t number = 0;
    size_t bytes = 0;
    // The list of its last reply.
    int list = 0;
  };
  struct Queue {
    std::deque<Open> batches;
    bool ready = true;
  };

  Open& Start(Lane lane);

  Delivery delivery_;
  std::array<Queue, kLanes> lanes_;
  uint64_t started_ = 0;
  SessionProgress progress_;
  bool uncommitted_ = false;
  size_t bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_OUTBOX_H_
