#ifndef BERTH_CORE_CONFIG_CONFIG_H_
#define BERTH_CORE_CONFIG_CONFIG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "core/config/access.h"
#include "core/quantity.h"

// What a queues.yaml means, once it has been read and checked: defaults are
// filled in, names folded and properties inherited. All of it is plain data.
namespace berth {

// The leaf that takes forced applications which no rule places.
inline constexpr char kRecoveryQueueName[] = "@recovery@";

using Properties = absl::btree_map<std::string, std::string>;

inline constexpr char kTopologyProperty[] = "berth.io/topology";

enum class SortPolicy { kFifo, kFair };
enum class PreemptionPolicy { kDefault, kFence, kDisabled };

// A queue's properties, understood.
struct QueuePolicy {
  static constexpr absl::Duration kLongestPatience = absl::Hours(6);

  // Of the queue's applications.
  SortPolicy sort = SortPolicy::kFifo;
  bool priority_first = true;
  bool priority_fence = false;
  int32_t priority_offset = 0;
  PreemptionPolicy preemption = PreemptionPolicy::kDefault;
  absl::Duration preemption_delay = absl::Seconds(30);
  // Zero is off.
  absl::Duration quota_preemption_delay;
  // Whether its children are ordered by usage history rather than fairly.
  bool order_by_history = false;
  double usage_factor = 1;
  // Empty means its path.
  std::string usage_name;
  // The limit of work that names none, and the most that any may name.
  absl::Duration time_limit = absl::InfiniteDuration();
  // The most that a holder is delayed on purpose. Unset, that is its own
  // expected duration, up to kLongestPatience.
  std::optional<absl::Duration> patience;
  // Whether the users of a leaf take turns by their shares.
  bool share_by_user = false;
  // Whether an ask may stop work of lower priority in its own leaf.
  bool preempts_within = false;
  // Whether its work yields to the asks of all other queues.
  bool scavenger = false;
  // Its work is no victim before it has run this long.
  absl::Duration min_runtime;
  // What binds all of its asks. Unset, that is as for its parent.
  std::optional<std::string> node_selector;
  // Node attributes, widest first. Only root's count.
  std::vector<std::string> topology;

  bool operator==(const QueuePolicy&) const = default;
};

// What configured queues and templates both set. A `guaranteed` or `max` whose
// amounts were all 0 is empty here.
struct QueueSettings {
  NamedResource guaranteed;
  NamedResource max;
  // 0 is no limit.
  int64_t max_applications = 0;
  // As written, with those that a configured queue inherits.
  Properties properties;
  QueuePolicy policy;

  bool operator==(const QueueSettings&) const = default;
};

// The limit of one user or group, or of `*`, at one queue.
struct LimitConfig {
  std::string name;
  NamedResource max_resources;
  // 0 is no limit.
  int64_t max_applications = 0;

  bool operator==(const LimitConfig&) const = default;
};

struct QueueConfig {
  // In lower case, without the path.
  std::string name;
  // True for root and for any queue with children.
  bool parent = false;
  QueueSettings settings;
  Acl submit_acl;
  Acl admin_acl;
  // This queue's own; absent on a leaf and where it sets nothing.
  std::optional<QueueSettings> child_template;
  // One entry per name, in the file's order. Root has the partition's.
  std::vector<LimitConfig> user_limits;
  std::vector<LimitConfig> group_limits;
  std::vector<QueueConfig> children;
};

enum class RuleKind { kProvided, kUser, kTag, kFixed };

// The word that queues.yaml uses: "provided", "user", "tag" or "fixed".
const char* RuleName(RuleKind kind);

struct RuleConfig {
  RuleKind kind = RuleKind::kProvided;
  // In lower case: the tag's name, or the fixed queue.
  std::string value;
  bool create = false;
  Filter filter;
  std::shared_ptr<const RuleConfig> parent;
};

// The default packs GPUs, and spreads other work as kFair does.
enum class NodeSortPolicy { kFair, kBinPacking, kDefault };

struct NodeSortConfig {
  NodeSortPolicy policy = NodeSortPolicy::kDefault;
  // Finite and not negative.
  absl::btree_map<std::string, double> weights = {{kMemory, 1}, {kVcore, 1}};

  bool operator==(const NodeSortConfig&) const = default;
};

// Where the groups of a user come from when the shim sends none. `os` and
// `ldap` are both kSystem.
enum class Resolver { kNone, kSystem };

struct PartitionConfig {
  std::string name = "default";
  QueueConfig root;
  // Never empty.
  std::vector<RuleConfig> rules;
  NodeSortConfig node_sort;
  bool preemption_enabled = true;
  bool quota_preemption_enabled = false;
  Resolver resolver = Resolver::kNone;
};

struct Config {
  std::vector<PartitionConfig> partitions;
  // The queues.yaml itself, in UTF-8 and without a byte order mark, taken out
  // of any ConfigMap or Helm values. Reading it again gives these partitions,
  // also with comment lines put in front. For zero bytes, the built-in text.
  std::string text;
  // SHA-256 of the text as given, less its `checksum: ...`; upper-case hex.
  std::string checksum;
};

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_CONFIG_H_
