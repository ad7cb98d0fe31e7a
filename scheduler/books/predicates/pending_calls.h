#ifndef BERTH_SCHEDULER_BOOKS_PREDICATES_PENDING_CALLS_H_
#define BERTH_SCHEDULER_BOOKS_PREDICATES_PENDING_CALLS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "scheduler/model/allocation.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/model/node.h"
#include "scheduler/model/output.h"

namespace berth {

// What the shim's consent is sought for.
enum class Purpose : uint8_t {
  kProposal,
  kPlace,
  kReserve,
  kReplace,
  kPreempt
};

// Names a pending ask across events, during which it may go.
struct AskName {
  std::string application;
  std::string key;
  uint64_t arrival = 0;
};

// A partition's proposals and questions that await their answers, oldest first.
class PendingPredicateCalls {
 public:
  struct Member {
    // Null once it has gone or been replayed, and in a question.
    Allocation* allocation = nullptr;
    // Null if it had gone when the call was restored.
    ShapeRef shape;
    uint64_t call_id = 0;
    std::unique_ptr<Recorded<OrphanRecord>> orphan;
    // Whether the shim has released it, if it turns out to have taken it.
    bool released = false;
  };
  // One check of a question.
  struct Asked {
    // An index into Call::asks.
    size_t ask = 0;
    std::string node;
    bool allocate = false;
    // Whether the plan had chosen the node, rather than it being an
    // alternative.
    bool chosen = false;
    // The arrivals of the victims on offer, and how many leave enough room.
    std::vector<uint64_t> victims;
    size_t needed = 0;
    // As in the Check.
    uint32_t member = 0;
  };
  struct Call {
    uint64_t id = 0;
    Purpose purpose = Purpose::kProposal;
    // Whether it is about an ask that has run out of nodes before.
    bool retry = false;
    // As in the Proposal.
    bool in_turn = false;
    size_t members = 0;
    uint32_t first_ticket = 0;
    std::vector<AskName> asks;
    std::vector<Asked> checks;
  };
  enum class Rival { kNone, kRetry, kFresh };

  // The shim works through these in order, so more would only go stale.
  bool full() const { return members_.size() + checks_ >= kWindow; }
  bool has_room_for_preemption() const { return preemptions_ < kPreemptions; }
  bool empty() const { return calls_.empty(); }
  // Of all calls.
  const std::deque<Member>& members() const { return members_; }

  void Add(Call added);
  // To the newest call.
  Member& AddMember(Allocation* allocation, const ShapeRef& shape);

  // The oldest call, or null. Its members stay linked until Pop().
  const Call* oldest() const {
    return calls_.empty() ? nullptr : &calls_.front();
  }
  Member& MemberOfOldest(size_t index) { return members_[index]; }
  void Pop();

  // These are for an allocation that is held for the shim.
  Member& MemberOf(const Allocation& allocation) {
    return members_[allocation.ticket - first_ticket_];
  }
  Member& Unlink(const Allocation& allocation);
  ProposalSeat SeatOf(const Allocation& allocation) const;
  bool Lists(const Allocation& allocation) const {
    const uint32_t index = allocation.ticket - first_ticket_;
    return index < members_.size() && members_[index].allocation == &allocation;
  }

  // Whether an ask of higher priority than `group`, whose node is not settled
  // yet, would lose its chance of a node to these placements.
  Rival FindRival(const AskGroup& group,
                  const std::vector<Placement>& placements) const;
  // Whether a question about preempting there is open.
  bool IsInQuestion(const Node& node) const {
    return !in_question_.empty() && in_question_.contains(node.id);
  }

 private:
  static constexpr size_t kWindow = 8192;
  // Asks that try at once may each count on the same unused guarantee.
  static constexpr size_t kPreemptions = 64;

  struct Unsettled {
    int64_t fresh = 0;
    int64_t retries = 0;
  };

  void Count(const ShapeRef& shape, bool retry, int sign);
  void Count(const Call& counted, int sign);

  std::deque<Call> calls_;
  std::deque<Member> members_;
  // The ticket of the first of `members_`. Tickets wrap around.
  uint32_t first_ticket_ = 0;
  size_t checks_ = 0;
  size_t preemptions_ = 0;
  // From the highest priority down.
  absl::btree_map<std::pair<int32_t, const Shape*>, Unsettled, std::greater<>>
      unsettled_;
  absl::flat_hash_map<std::string, int64_t> in_question_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_PREDICATES_PENDING_CALLS_H_
