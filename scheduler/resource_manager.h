#ifndef BERTH_SCHEDULER_RESOURCE_MANAGER_H_
#define BERTH_SCHEDULER_RESOURCE_MANAGER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/books/partition.h"
#include "scheduler/checkpoint/restore.h"
#include "scheduler/cluster_context.h"
#include "scheduler/model/checkpoint.h"

namespace berth {

// The partitions of one registration. It sends each entry to its partition, and
// rejects those that have none. model/input.h documents the inputs.
class ClusterContext::ResourceManager {
 public:
  // CheckReload() and Reload() then give it its partitions. A successor gets
  // its `controls` only once it is whole.
  ResourceManager(Registration registration, SchedulerOptions options,
                  Journal& journal, Controls* controls, absl::Time now);

  ~ResourceManager();

  absl::Status CheckReload(const Config& config);
  // CheckReload() must have passed.
  void Reload(std::shared_ptr<const Config> config, absl::Time now,
              Output& out);

  // For the inputs that have an Apply().
  template <typename Event>
  StepResult Step(Event& event, absl::Time now, Output& out) {
    Apply(event, now, out);
    NoteEvent(now);
    Finish(out);
    return {};
  }
  StepResult Step(DecideNow& input, absl::Time now, Output& out);
  StepResult Step(NewQueues& input, absl::Time now, Output& out);
  StepResult Step(NewExtraConfig& input, absl::Time now, Output& out);
  StepResult Step(AnswersAbandoned& input, absl::Time now, Output& out);
  StepResult Step(UsageSampling& input, absl::Time now, Output& out);
  StepResult Step(NewUsageHistory& input, absl::Time now, Output& out);

  // Goes on with a RestoreState. Returns the manager that is to take this one's
  // place, or null if there is more to do.
  absl::StatusOr<std::unique_ptr<ResourceManager>> BuildSuccessor(
      RestoreState& input, absl::Time now, Output& out);

  void SetPools(const NewPools& pools);

  // As in the RunLog, for each partition.
  size_t CountRunNews() const;
  void FlushRuns(size_t most);

  // As in the ClusterContext.
  bool HasChanges() const;
  bool TakeChanges(absl::Time now, RecordSink& sink);

  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  const RmShared& shared() const { return shared_; }

  const Registration& registration() const { return registration_; }
  std::vector<const Partition*> Partitions() const;
  Partition* FindPartition(absl::string_view qualified_name) const;

 private:
  struct Restoration;

  Partition& AddPartition(const std::string& name, absl::Time now);
  // On the successor. Returns whether all its partitions are whole.
  absl::StatusOr<bool> RestoreSome(Restoration& restoration, int64_t steps);

  void Apply(AllocationUpdate& update, absl::Time now, Output& out);
  void Apply(ApplicationUpdate& update, absl::Time now, Output& out);
  void Apply(NodeUpdate& update, absl::Time now, Output& out);
  void Apply(UserResolved& answer, absl::Time now, Output& out);
  void Apply(ShimAnswers& answers, absl::Time now, Output& out);
  void Apply(TokenAnswer& answer, absl::Time now, Output& out);
  void Apply(TokensFreed& freed, absl::Time now, Output& out);
  void Apply(const Control& control, absl::Time now, Output& out);
  // After anything that may have left an ask with no node.
  void NoteEvent(absl::Time now);
  // Ends a step: hands out its token requests, and deletes the removed
  // partitions that have nothing left to wait for.
  void Finish(Output& out);
  void DropDrainedPartitions(Output& out);
  void ReadExtraConfig();

  Registration registration_;
  SchedulerOptions options_;
  Journal& journal_;
  Controls* controls_;
  absl::Time registered_;
  RmShared shared_;
  // By qualified name.
  absl::btree_map<std::string, std::unique_ptr<Partition>> partitions_;
  uint64_t partitions_made_ = 0;
  // While a RestoreState is under way.
  std::unique_ptr<Restoration> restoration_;
};

struct ClusterContext::ResourceManager::Restoration {
  std::shared_ptr<Checkpoint> checkpoint;
  absl::Time began;
  std::unique_ptr<ResourceManager> successor;
  // Held back until all is well.
  Output out;
  // Of the partition to begin next, and of the one in hand.
  std::map<uint64_t, PartitionCheckpoint>::iterator next;
  std::optional<PartitionRestorer> restorer;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_RESOURCE_MANAGER_H_
