#ifndef BERTH_SCHEDULER_CLUSTER_CONTEXT_H_
#define BERTH_SCHEDULER_CLUSTER_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/config/config.h"
#include "scheduler/events.h"
#include "scheduler/journal/journal.h"
#include "scheduler/options.h"
#include "scheduler/output.h"
#include "scheduler/usage/usage.h"

namespace berth {

struct Partition;

// What a resource manager said of itself, and the queues in force for it.
struct Registration {
  std::string rm;
  // Never null.
  std::shared_ptr<const Config> config;
  Tags build_info;
  Tags extra_config;
  ShimOffers offers;
};

// The ids of the last proposal or question, and of the last one answered.
struct Dialogue {
  uint64_t asked = 0;
  uint64_t answered = 0;
};

// Owns every partition and makes every scheduling decision.
//
// Not thread-safe. Does no I/O and reads no clock, so the same calls in the
// same order give the same output. `now` must never go backwards. Except in
// Register() and FindRegistration(), `rm` must be registered.
class ClusterContext {
 public:
  explicit ClusterContext(SchedulerOptions options = {});
  ~ClusterContext();

  // Makes the RM's partitions, in place of all that it had. A failure changes
  // nothing.
  absl::Status Register(Registration registration, absl::Time now);

  // Drops the RM and all that it has.
  void Unregister(absl::string_view rm);

  // Puts other queues in force, whole or not at all. Releases nothing.
  absl::Status Reload(absl::string_view rm,
                      std::shared_ptr<const Config> config, absl::Time now);
  // What Reload() would return.
  absl::Status CheckReload(absl::string_view rm, const Config& config);

  void SetExtraConfig(absl::string_view rm, Tags extra_config);

  // Applies one whole request and appends the replies to `out`. A bad entry is
  // rejected with a reason and changes nothing; the others still apply.
  void Apply(absl::string_view rm, RmEvent event, absl::Time now, Output& out);

  // Fires the timers due by `now`, then decides, for at most `steps` short
  // steps in each partition. Returns whether it has come to rest.
  bool Schedule(absl::string_view rm, absl::Time now, Output& out,
                int64_t steps = INT64_MAX);

  // When to call Schedule() if no event comes first; nullopt if never.
  std::optional<absl::Time> NextDeadline(absl::string_view rm) const;

  Dialogue DialogueOf(absl::string_view rm) const;
  // For an RM that will answer no more: frees the room of its open proposals.
  void Abandon(absl::string_view rm, absl::Time now);

  // As in ClusterAdmin.
  std::vector<UsageSample> TakeUsageSamples(absl::string_view rm,
                                            absl::Time now, bool all);
  void SetUsageHistory(absl::string_view cluster, UsageHistory history);

  // The pointers below are valid until the next call of one of the above. Pass
  // partitions to the functions of views.h.

  // Earliest registered first.
  std::vector<const Registration*> Registrations() const;
  const Registration* FindRegistration(absl::string_view rm) const;

  // All of them or one RM's: by order of registration, then by name.
  std::vector<Partition*> Partitions();
  std::vector<Partition*> Partitions(absl::string_view rm);
  // `[rm]name`, or a bare name, which means that of the earliest registered RM
  // that has it. Null if there is none.
  Partition* FindPartition(absl::string_view name);

  // The events and counts of all RMs.
  Journal& journal() { return journal_; }

 private:
  class ResourceManager;

  ResourceManager* Find(absl::string_view rm) const;
  ResourceManager& Get(absl::string_view rm) const;

  SchedulerOptions options_;
  Journal journal_;
  std::vector<std::unique_ptr<ResourceManager>> managers_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_CLUSTER_CONTEXT_H_
