#ifndef BERTH_CORE_LIMITS_H_
#define BERTH_CORE_LIMITS_H_

#include <cstddef>
#include <cstdint>

// Past one of these, the entry or request is refused with a message that names
// the limit. docs/operations.md lists them for users.
namespace berth::limits {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

inline constexpr size_t kGrpcRequestBytes = 64 * kMiB;
// In all the lists of one gRPC request.
inline constexpr size_t kEntriesPerRequest = 2'000'000;
// What gRPC holds for all connections, such as requests that are half received.
inline constexpr size_t kGrpcBufferBytes = 4096 * kMiB;
// The records that one session restores.
inline constexpr size_t kCheckpointBytes = 4096 * kMiB;
// The compressed requests that have been inflated and not yet decoded.
inline constexpr size_t kGrpcInflatedBytes = 1024 * kMiB;
// Open at once on one connection: enough for the streams of all RMs.
inline constexpr int kGrpcCallsPerConnection = 1024;
inline constexpr size_t kHttpBodyBytes = 16 * kMiB;
// With aliases expanded.
inline constexpr size_t kConfigBytes = 16 * kMiB;
// The memory for what a queues.yaml writes once and means many times: inherited
// properties, a limit for each of its names, compiled expressions.
inline constexpr size_t kConfigDerivedBytes = 256 * kMiB;
// Lists and mappings within one another. A level of queues takes two.
inline constexpr size_t kConfigNesting = 400;
// Entries within one outermost pair of `[]` or `{}`.
inline constexpr size_t kConfigFlowEntries = 1'000'000;
// Errors, and warnings, listed for one file. The rest are counted.
inline constexpr size_t kConfigMessages = 10'000;
// An id, a name or a tag value.
inline constexpr size_t kNameBytes = 32 * kKiB;
// All type names of one size, so that any placement fits in a response.
inline constexpr size_t kSizeNamesBytes = kMiB;
// Per partition.
inline constexpr size_t kResourceTypes = 256;
// Per partition. Past it, placement rules create no more.
inline constexpr int64_t kQueues = 200'000;
// Root is at depth 1.
inline constexpr size_t kQueueDepth = 128;
// Of all its types together.
inline constexpr size_t kDevicesPerNode = 64;
inline constexpr size_t kTopologyLevels = 8;
// Of all its pools together.
inline constexpr int64_t kTokensPerAsk = 1000;
inline constexpr int kAllocationsPerAsk = 1'000'000;
// `maxAllocations` times the length of the key, which each allocation copies.
inline constexpr size_t kCountedKeyBytes = 256 * kMiB;
// The names and reasons in the replies to one entry or decision, such as the
// removal of a large application. Past it, the registration ends.
inline constexpr size_t kReplyTextBytes = 512 * kMiB;
// Pending at once. They are all placed in one decision.
inline constexpr int kPlaceholdersPerGang = 1'000'000;
// Per resource manager. A counted ask counts as all its placements.
inline constexpr int64_t kNodes = 200'000;
inline constexpr int64_t kApplications = 500'000;
inline constexpr int64_t kAllocations = 2'000'000;
inline constexpr size_t kWaitingReplays = 1'000'000;
inline constexpr size_t kWaitingLookUpBytes = 32 * kMiB;
inline constexpr size_t kResourceManagers = 256;
inline constexpr size_t kHttpConnections = 1024;
// What waits in memory while the history cannot be written. Past it,
// applications that come and go meanwhile are left out.
inline constexpr size_t kUnwrittenHistoryBytes = 256 * kMiB;

// A reason for a change. The description of one is cut to this.
inline constexpr size_t kAuditTextBytes = kKiB;
// How far back the audit trail has the calls of workloads.
inline constexpr int64_t kAuditedWorkloadCalls = 1'000'000;
// In one trace of the history.
inline constexpr size_t kTraceRows = 2'000'000;

// Per partition. The oldest go first; nothing is refused.
inline constexpr size_t kEndedApplications = 100'000;
inline constexpr size_t kEndedApplicationTextBytes = 128 * kMiB;

}  // namespace berth::limits

#endif  // BERTH_CORE_LIMITS_H_
