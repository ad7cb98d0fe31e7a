#ifndef BERTH_SCHEDULER_RESOURCE_MANAGER_H_
#define BERTH_SCHEDULER_RESOURCE_MANAGER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "scheduler/cluster_context.h"
#include "scheduler/partition.h"

namespace berth {

// The partitions of one registration. It sends each entry to its partition, and
// rejects those that have none. ClusterContext documents the methods.
class ClusterContext::ResourceManager {
 public:
  // CheckReload() and Reload() then give it its partitions.
  ResourceManager(Registration registration, SchedulerOptions options,
                  Journal& journal, absl::Time now);

  absl::Status CheckReload(const Config& config);
  // CheckReload() must have passed.
  void Reload(std::shared_ptr<const Config> config, absl::Time now);

  void Apply(AllocationUpdate& update, absl::Time now, Output& out);
  void Apply(ApplicationUpdate& update, absl::Time now, Output& out);
  void Apply(NodeUpdate& update, absl::Time now, Output& out);
  void Apply(UserResolved& answer, absl::Time now, Output& out);
  void Apply(ShimAnswers& answers, absl::Time now, Output& out);
  void Apply(TokenAnswer& answer, absl::Time now, Output& out);
  void Apply(TokensFreed& freed, absl::Time now, Output& out);
  // After any of these.
  void NoteEvent(absl::Time now);

  void Abandon(absl::Time now);
  void SetExtraConfig(Tags extra_config);

  bool Schedule(absl::Time now, Output& out, int64_t steps);
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // Ends a step: hands out its token requests, and deletes the removed
  // partitions that have nothing left to wait for.
  void Finish(Output& out);

  const RmShared& shared() const { return shared_; }

  Registration& registration() { return registration_; }
  std::vector<Partition*> Partitions() const;
  Partition* FindPartition(absl::string_view qualified_name) const;

 private:
  void DropDrainedPartitions();

  Registration registration_;
  SchedulerOptions options_;
  Journal& journal_;
  absl::Time registered_;
  RmShared shared_;
  // By qualified name.
  absl::btree_map<std::string, std::unique_ptr<Partition>> partitions_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_RESOURCE_MANAGER_H_
