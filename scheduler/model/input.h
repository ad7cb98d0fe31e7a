#ifndef BERTH_SCHEDULER_MODEL_INPUT_H_
#define BERTH_SCHEDULER_MODEL_INPUT_H_

// What goes into the ClusterContext. Partition names are `[rm]name`, or as the
// shim gave them. Nothing about an entry has been checked.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/config/config.h"
#include "scheduler/model/controls.h"
#include "scheduler/model/token.h"
#include "scheduler/model/usage.h"

namespace berth {

// Immutable, so that entries and replies of one size can share it.
using Size = std::shared_ptr<const NamedResource>;

// In name order.
using Tags = std::vector<std::pair<std::string, std::string>>;

// Which messages an entry came in, and so is answered in.
enum class Dialect : uint8_t {
  // 1.6 and later: a key is one allocation.
  kAllocations,
  // 1.4 and 1.5: a key is a counted ask, and each placement has an id.
  kAsks,
};

// Whether an allocation is another scheduler's work.
enum class Foreign : uint8_t { kNo, kDefault, kStatic };

struct AskTraits {
  int32_t priority = 0;
  bool placeholder = false;
  bool originator = false;
  bool allow_preempt_self = false;
  bool allow_preempt_other = false;
};

// What many asks do without.
struct AskDetails {
  std::string task_group;
  Tags tags;
  // What kStartedTag says, by the scheduler's clock.
  std::optional<absl::Time> started;
};

// As a node attribute, `nvidia.com/gpu=8` counts the devices. As a tag of a
// placement or a replay, `nvidia.com/gpu=0,3` names some. `;` separates types.
inline constexpr char kDevicesTag[] = "berth.io/devices";

// An ask or, with a node, a replay; for a known key, a resize or a move.
struct AllocationEntry {
  std::string partition;
  std::string application;
  std::string key;
  // The UUID or allocationID of the older dialect.
  std::string id;
  std::string node;
  // Never null.
  Size size;
  // Null if there are none.
  std::shared_ptr<const AskDetails> details;
  std::optional<absl::Time> created;
  AskTraits traits;
  // How many placements are wanted. Above 1 only in the older dialect.
  int32_t count = 1;
  Dialect dialect = Dialect::kAllocations;
  Foreign foreign = Foreign::kNo;
  // False for the allocations that a node brings along.
  bool echo = true;
  // The number of its request on a session, else 0. A rejection hands it back.
  uint64_t request = 0;
};

enum class Termination : uint8_t {
  kStoppedByRm,
  kTimeout,
  kPreempted,
  kPlaceholderReplaced,
};

// Matches by `id` if set, else by `key` if set, else the whole application.
struct ReleaseEntry {
  std::string partition;
  std::string application;
  std::string key;
  std::string id;
  Termination termination = Termination::kStoppedByRm;
  // The older dialect's ask release, which leaves what is placed alone.
  bool pending_only = false;
  // The shim could not start it: what is placed is pending again.
  bool take_back = false;
};

struct AllocationUpdate {
  std::vector<AllocationEntry> allocations;
  std::vector<ReleaseEntry> releases;
};

// The limits that an application's tags set on a dynamic leaf.
struct QueueTags {
  std::optional<NamedResource> max;
  std::optional<NamedResource> guaranteed;
  std::optional<int64_t> max_applications;
};

// What an application says of its placeholders.
struct GangTerms {
  // Their total. It is a gang if any amount is above 0.
  NamedResource placeholder_ask;
  // 0 or less means that it sets none of its own.
  absl::Duration timeout;
  // The age that this gives on arrival shortens the timeout of replayed
  // placeholders.
  std::optional<absl::Time> created;
  // Whether it fails, rather than resumes, if it is not placed in time.
  bool hard = false;
};

struct NewApplication {
  std::string partition;
  std::string id;
  std::string queue;
  Submitter submitter;
  Tags tags;
  // The work already runs, so it must land somewhere.
  bool forced = false;
  QueueTags queue_tags;
  GangTerms gang;
};

struct RemovedApplication {
  std::string partition;
  std::string id;
};

struct ApplicationUpdate {
  std::vector<NewApplication> added;
  std::vector<RemovedApplication> removed;
};

enum class NodeAction {
  kUnknown,
  kCreate,
  kCreateDrained,
  kUpdate,
  kDrain,
  kResume,
  kDecommission,
};

struct NodeEntry {
  std::string partition;
  std::string id;
  NodeAction action = NodeAction::kCreate;
  Tags attributes;
  std::optional<NamedResource> capacity;
  std::optional<NamedResource> occupied;
  // Replays onto a node that is being created.
  std::vector<AllocationEntry> existing;
};

struct NodeUpdate {
  std::vector<NodeEntry> nodes;
};

// The answer to one of Output::user_look_ups.
struct UserResolved {
  std::string user;
  absl::StatusOr<std::vector<std::string>> groups;
};

// The answer to a Proposal or a Question.
struct ShimAnswer {
  uint64_t id = 0;
  // The indices of the members or checks that failed, and why one of them did.
  std::vector<uint32_t> refused;
  std::string reason;
  // Whether the other members of a gang were placed all the same.
  bool partly_delivered = false;
  // For each check that had victims, the index of the last one needed.
  std::vector<int32_t> last_victims;
};

// In the order asked. One that is not the next due is ignored.
struct ShimAnswers {
  std::vector<ShimAnswer> answers;
};

// The answer to a TokenRequest.
struct TokenAnswer {
  uint64_t id = 0;
  TokenVerdict verdict = TokenVerdict::kStoreDown;
};

// Tokens have left a pool, so it is worth asking again.
struct TokensFreed {
  std::string pool;
  int64_t count = 0;
};

// What a resource manager said of itself, and the queues in force for it. As an
// input, it makes the RM's partitions in place of all that it had.
struct Registration {
  // Step() fills it in.
  std::string rm;
  // Never null.
  std::shared_ptr<const Config> config;
  Tags build_info;
  Tags extra_config;
  ShimOffers offers;
};

// Drops the RM and all that it has.
struct Unregistration {};

// Puts other queues in force, whole or not at all. Releases nothing.
struct NewQueues {
  std::shared_ptr<const Config> config;
};

struct NewExtraConfig {
  Tags extra_config;
};

// Fires the timers that are due, and then decides, for at most `steps` short
// steps in each partition. No other input places anything that is pending.
struct DecideNow {
  int64_t steps = INT64_MAX;
};

// The shim will answer no more, so the room of its open proposals is freed.
struct AnswersAbandoned {};

// Fills Output::usage_samples. Without `all`, only the partitions that order
// their queues by history are measured.
struct UsageSampling {
  bool all = false;
};

// Ignored if the RM has no such partition.
struct NewUsageHistory {
  std::string partition;
  UsageHistory history;
};

// Other quotas for the pools, and perhaps more pools. It is for all RMs.
struct NewPools {
  absl::btree_map<std::string, int64_t> quotas;
};

struct Checkpoint;

// Gives an RM that has just registered the state of a checkpoint, under the
// queues now in force. It is built aside, `steps` records at a time, and takes
// effect when it is whole and has been checked. Until then, or until it fails,
// send this again without a checkpoint, and send the RM no requests.
struct RestoreState {
  // Sorted for restoring. It is used up.
  std::shared_ptr<Checkpoint> checkpoint;
  int64_t steps = INT64_MAX;
};

using Input = std::variant<AllocationUpdate, ApplicationUpdate, NodeUpdate,
                           UserResolved, ShimAnswers, TokenAnswer, TokensFreed,
                           DecideNow, Registration, Unregistration, NewQueues,
                           NewExtraConfig, AnswersAbandoned, UsageSampling,
                           NewUsageHistory, RestoreState, Control, NewPools>;

// The node attribute that names its partition.
inline constexpr char kPartitionAttribute[] = "si/node-partition";

// The tags of an ask that restrict its nodes.
inline constexpr char kRequiredNodeTag[] = "yunikorn.apache.org/requiredNode";
inline constexpr char kNodeSelectorTag[] = "berth.io/node-selector";
// Of an application.
inline constexpr char kDisruptionTag[] = "berth.io/disruption";

// The value of the tag called `name`, or null.
const std::string* FindTag(const Tags& tags, absl::string_view name);
const std::string* FindTagIgnoringCase(const Tags& tags,
                                       absl::string_view name);
// Also under the prefix that the labels of a pod arrive with. The bare tag
// wins.
const std::string* FindTagOrLabel(const Tags& tags, absl::string_view name);

// `[rm]name`, where an empty name is `default`. A name that already starts
// with `[` stays as it is.
std::string QualifyPartition(absl::string_view rm, absl::string_view name);

// The faults that an entry has whatever the state of the cluster. Each message
// is fit to be the reason of a rejection.

// No negative amount, and no name past a limit.
absl::Status CheckQuantities(const NamedResource& resource);

absl::Status CheckRmId(absl::string_view rm);

// Leaves the size to ShapeTable, which checks each size once.
absl::Status CheckEntry(const AllocationEntry& entry);
absl::Status CheckEntry(const NewApplication& entry);
absl::Status CheckEntry(const NodeEntry& entry);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_INPUT_H_
