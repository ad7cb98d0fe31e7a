#ifndef BERTH_STORE_SHARED_STORE_H_
#define BERTH_STORE_SHARED_STORE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"

namespace berth {

// With the pool's name after it, this is its key unless the settings name one.
inline constexpr char kDefaultPoolKeyPrefix[] = "redisresourcemanager:berth:";

// One step on the tokens of a pool. Each first drops the expired leases.
struct TokenCall {
  enum class Kind : uint8_t {
    // Grants the token if it is held, or within the limits.
    kAllocate,
    // Grants it whatever the limits.
    kKeep,
    kRelease,
    // Starts the lease anew if the token is held, and never grants it.
    kLease,
    kCount,
    kList,
  };

  Kind kind = Kind::kCount;
  // The pool's name in the store.
  std::string key;
  // `ex:PROJECT:DOMAIN:...`, for the first four kinds.
  std::string token;
  int64_t quota = 0;
  std::optional<int64_t> project_cap;
  std::optional<int64_t> domain_cap;
  // Starts the lease anew, and is at least a millisecond. Without it, a held
  // token keeps its lease and a new one has none. InfiniteDuration() takes a
  // lease away.
  std::optional<absl::Duration> ttl;
  // Above 0, servers that share the pool take turns at such calls. It is how
  // many tokens to keep for this one when its turn has come.
  int64_t turn = 0;
};

// What refused a token. The Redis script knows these numbers.
enum class TokenLimit : uint8_t {
  kNone = 0,
  kPool = 1,
  kProject = 2,
  kDomain = 3
};

struct HeldToken {
  std::string token;
  // By the store's clock.
  std::optional<absl::Time> expires;
};

struct TokenResult {
  TokenLimit limit = TokenLimit::kNone;
  // In the pool, after this call.
  int64_t held = 0;
  // How many tokens this call took out, as expired and by a release.
  int64_t expired = 0;
  int64_t released = 0;
  // Whether the store had lost the pool, and this call has restored it.
  bool restored = false;
  // Of kList, in order.
  std::vector<HeldToken> tokens;
};

// What is stored of one cluster, in Armada's encodings. Any of it may be
// corrupt, since others write it too.
struct ClusterRecord {
  // Binary protobuf; empty if there is none.
  std::string report;
  std::string leased;
  std::string queue_usage;
  // Decimal numbers, by queue.
  absl::btree_map<std::string, std::string> priorities;

  bool operator==(const ClusterRecord&) const = default;
};

// By cluster id. Each has at least one of the three reports.
using ClusterRecords = absl::btree_map<std::string, ClusterRecord>;

// An empty record stands for a cluster that is not there.
struct ClusterChange {
  std::string cluster;
  ClusterRecord before;
  ClusterRecord after;
};

// The tokens and the usage history, which several servers may share.
//
// For one thread, which waits in each call. What has returned OK is committed.
// A failure is UNAVAILABLE, and the call may have taken effect all the same.
class SharedStore {
 public:
  virtual ~SharedStore() = default;

  // Applies the calls in order, in one commit or round trip, and gives a result
  // for each. Nobody else's calls come between those on one pool.
  virtual std::vector<absl::StatusOr<TokenResult>> Apply(
      absl::Span<const TokenCall> calls) = 0;

  virtual absl::StatusOr<ClusterRecords> ReadClusters() = 0;
  // Makes all the changes; or none, and returns false, if the three reports of
  // some cluster are no longer as `before`.
  virtual absl::StatusOr<bool> ChangeClusters(
      absl::Span<const ClusterChange> changes) = 0;

  // For a store in another process. The calls above connect if they have to.
  virtual bool connected() const { return true; }
  virtual absl::Status Connect() { return absl::OkStatus(); }
};

}  // namespace berth

#endif  // BERTH_STORE_SHARED_STORE_H_
