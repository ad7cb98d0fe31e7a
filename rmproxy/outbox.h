#ifndef BERTH_RMPROXY_OUTBOX_H_
#define BERTH_RMPROXY_OUTBOX_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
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

// What becomes one response. Shims read a response list by list, so the replies
// of a batch stand in the order of those lists.
struct Batch {
  Lane lane = Lane::kAllocations;
  std::vector<Reply> replies;
  // How many numbered items the loop had taken when it decided these.
  uint64_t handled = 0;
  // In place of replies: the outcome of a reload that came as an item.
  std::optional<absl::Status> configured;

  bool is_mark() const { return replies.empty() && !configured.has_value(); }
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
  // What is added from now on follows one more numbered item.
  void NoteHandled() { ++handled_; }
  uint64_t handled() const { return handled_; }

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
  uint64_t handled_ = 0;
  size_t bytes_ = 0;
};

}  // namespace berth

#endif  // BERTH_RMPROXY_OUTBOX_H_
