#ifndef BERTH_TESTS_SCHEDULER_HARNESS_ENTRIES_H_
#define BERTH_TESTS_SCHEDULER_HARNESS_ENTRIES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/config/config.h"
#include "scheduler/model/input.h"

// Builders of what a shim sends, whose defaults hide what does not matter.
// Entries name no partition; TestCluster::Send() fills that in.
namespace berth {
struct Partition;
}

namespace berth::testing {

// For tests that act on the books behind the ClusterContext's back.
inline Partition& Mutable(const Partition& partition) {
  return const_cast<Partition&>(partition);
}

// Where every hand-moved clock starts.
inline constexpr absl::Time kStart = absl::FromUnixSeconds(1'700'000'000);

// Reads `vcore=2,memory=4Gi`. Unlike in queues.yaml, amounts may be negative.
NamedResource Amounts(const std::string& text);

struct FileOptions {
  // Further keys of root and of the partition, in YAML's flow style.
  std::string root = "submitacl: '*'";
  std::string partition;
};

// A queues.yaml with the partition `default`, and with `children` under root:
// "{name: a}, {name: b, maxapplications: 2}".
std::string Queues(const std::string& children,
                   const FileOptions& options = {});

// Throws, and so fails the test, if the text has errors.
std::shared_ptr<const Config> LoadConfig(const std::string& text);

struct NodeOptions {
  bool drained = false;
  Tags attributes;
  std::optional<std::string> occupied;
  std::vector<AllocationEntry> existing;
};

NodeEntry MakeNode(const std::string& id, const std::string& capacity,
                   const NodeOptions& options = {});

struct AppOptions {
  std::string user = "alice";
  std::vector<std::string> groups;
  Tags tags;
  bool forced = false;
  QueueTags queue_tags;
  GangTerms gang;
};

NewApplication MakeApp(const std::string& id,
                       const std::string& queue = "root.default",
                       const AppOptions& options = {});

struct AskOptions {
  int32_t priority = 0;
  // If set, the entry has a creation time: this long before now.
  std::optional<absl::Duration> age;
  Tags tags;
  std::string task_group;
  // Its priority counts only if the one above is 0.
  AskTraits traits;
  // If set, it is an ask of the older dialect for that many placements.
  std::optional<int32_t> count;
  // The UUID or allocationID of the older dialect.
  std::string id;
};

AllocationEntry MakeAsk(const std::string& app, const std::string& key,
                        const std::string& size = "vcore=1",
                        const AskOptions& options = {},
                        absl::Time now = kStart);
AllocationEntry MakeReplay(const std::string& app, const std::string& key,
                           const std::string& node,
                           const std::string& size = "vcore=1",
                           const AskOptions& options = {},
                           absl::Time now = kStart);
AllocationEntry MakeForeign(const std::string& key, const std::string& node,
                            const std::string& size);

}  // namespace berth::testing

#endif  // BERTH_TESTS_SCHEDULER_HARNESS_ENTRIES_H_
