#ifndef BERTH_SCHEDULER_MODEL_OUTPUT_H_
#define BERTH_SCHEDULER_MODEL_OUTPUT_H_

// What comes out of the ClusterContext. It refers to nothing inside, so it may
// go to another thread.

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "scheduler/model/journal/event_ring.h"

namespace berth {

enum class ApplicationState : uint8_t {
  kNew,
  kAccepted,
  kRunning,
  kCompleting,
  kCompleted,
  kResuming,
  kFailing,
  kFailed,
  kRejected,
  kExpired,
};

// As shims and the REST API spell it: "Running".
const char* StateName(ApplicationState state);

struct StateChange {
  absl::Time time;
  ApplicationState state = ApplicationState::kNew;
};

// A placement, or the echo of a replay.
struct Placed {
  std::string partition;
  std::string application;
  std::string key;
  std::string id;
  std::string node;
  Size size;
  std::shared_ptr<const AskDetails> details;
  AskTraits traits;
  // The value of kDevicesTag, or empty.
  std::string devices;
};

struct Released {
  std::string partition;
  std::string application;
  std::string key;
  std::string id;
  Termination termination = Termination::kStoppedByRm;
  // A string literal.
  const char* message = "";
  // Of a victim: whom it makes room for, which then stands for the message. The
  // victims of one plan share it.
  std::shared_ptr<const std::string> cause;
  // Whether it is a pending ask of the older dialect, which has its own list.
  bool counted_ask = false;

  const char* text() const {
    return cause != nullptr ? cause->c_str() : message;
  }
};

struct AllocationRejected {
  std::string application;
  std::string key;
  std::string reason;
  Dialect dialect = Dialect::kAllocations;
  // Those of the entry. Without a request, the others are empty.
  uint64_t request = 0;
  std::string partition;
  std::string id;
};

AllocationRejected RejectionOf(AllocationEntry entry, std::string reason);

struct ApplicationAccepted {
  std::string id;
};

struct ApplicationRejected {
  std::string id;
  std::string reason;
};

struct ApplicationUpdated {
  std::string id;
  ApplicationState state = ApplicationState::kNew;
  absl::Time time;
  // A string literal.
  const char* message = "";
};

struct NodeAccepted {
  std::string id;
};

struct NodeRejected {
  std::string id;
  std::string reason;
};

// The four below go only to a shim that has offered to take them.

// One placement, or all of a gang, in place of Placed. Answer it, and each
// Question, with a ShimAnswer.
struct Proposal {
  uint64_t id = 0;
  std::vector<Placed> members;
  // Whether the shim is to assume each member before it judges the next.
  bool in_turn = false;
};

// A call of Predicates or, with victims, of PreemptionPredicates.
struct Check {
  std::string application;
  std::string key;
  std::string node;
  bool allocate = false;
  std::vector<std::string> victims;
  int32_t start_index = 0;
  // Unless it is 0, the shim assumes the first check that passes among those
  // with this number, for the rest of the question.
  uint32_t member = 0;
};

// No less than it takes on the wire.
size_t BytesOf(const Check& check);

struct Question {
  uint64_t id = 0;
  std::vector<Check> checks;
};

// An ask that lacks only a node.
struct Unschedulable {
  std::string application;
  std::string key;
  std::string reason;
};

struct EventBatch {
  std::vector<EventRecord> records;
};

using Reply =
    std::variant<Placed, AllocationRejected, Released, ApplicationAccepted,
                 ApplicationRejected, ApplicationUpdated, NodeAccepted,
                 NodeRejected, Proposal, Question, Unschedulable, EventBatch>;

struct TokenRequest {
  enum class Kind : uint8_t {
    // Answer it with a TokenAnswer.
    kAcquire,
    // Take it whatever the limits.
    kRestore,
    kRelease,
  };

  Kind kind = Kind::kAcquire;
  uint64_t id = 0;
  AskToken token;
};

struct Output {
  // For the resource manager, in the order decided.
  std::vector<Reply> replies;
  // Users whose groups are needed. Answer each with a UserResolved input.
  std::vector<std::string> user_look_ups;
  // Those about one token must take effect in this order.
  std::vector<TokenRequest> token_requests;
  std::vector<UsageSample> usage_samples;
  // One short entry can cause a million replies that each copy long names. If
  // these use this up, it is negative, and some replies are missing.
  int64_t text_left = INT64_MAX;

  bool Afford(size_t text_bytes) {
    return (text_left -= static_cast<int64_t>(text_bytes)) >= 0;
  }
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_OUTPUT_H_
