#ifndef BERTH_SCHEDULER_CHECKPOINT_RESTORE_H_
#define BERTH_SCHEDULER_CHECKPOINT_RESTORE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scheduler/apply/predicates/predicate_calls.h"
#include "scheduler/apply/step_context.h"
#include "scheduler/model/checkpoint.h"
#include "scheduler/views/invariants.h"

namespace berth {

// Builds a new partition from its records, a few at a time.
//
// Records are input. Each is checked for what could break the books before it
// is entered, and the whole is audited at the end. A message may name what is
// wrong tersely, since only a damaged or forged record gets this far. After a
// fault the partition is fit only to be deleted.
//
// The partition gets the queues that the records name. A reload then brings in
// those in force, and drains the rest, as it would have on the former instance.
class PartitionRestorer {
 public:
  // The records are used up. They and the partition must outlive this. `out`
  // gets what is to go out if all goes well.
  PartitionRestorer(Partition& partition, PartitionCheckpoint& records,
                    absl::Time now, Output& out);
  PartitionRestorer(const PartitionRestorer&) = delete;
  PartitionRestorer& operator=(const PartitionRestorer&) = delete;

  // Spends one of `steps` on each record. Returns whether it has finished.
  absl::StatusOr<bool> Advance(int64_t& steps);

 private:
  struct Stage {
    size_t count = 0;
    std::function<absl::Status(size_t)> restore;
  };
  struct OpenProposal {
    std::string application;
    std::vector<RestoredMember> members;
  };

  template <typename Record>
  void AddStage(std::vector<Record>& records,
                absl::Status (PartitionRestorer::*restore)(Record&));

  // restore_queues.cc
  absl::Status RestoreQueues(PartitionRecord& record);
  absl::Status RestoreDynamicQueue(QueueRecord& record);
  // Null if there is none.
  Queue* FindRestoredQueue(const std::string& path);

  // restore_work.cc
  absl::Status RestoreApplication(ApplicationRecord& record);
  absl::Status RestoreGang(GangRecord& record, Application& application);
  absl::Status RestoreAllocation(AllocationRecord& record);
  absl::StatusOr<std::unique_ptr<Allocation>> MakeAllocation(
      AllocationRecord& record, Application* application);
  absl::Status RestorePlaced(const AllocationRecord& record,
                             Allocation& allocation);
  absl::Status RestoreReplacement(const AllocationRecord& record,
                                  Allocation& ask);
  // Sets what entering its allocations has changed.
  absl::Status FinishApplication(ApplicationRecord& record);

  // restore.cc
  absl::Status RestoreNode(NodeRecord& record);
  absl::Status RestoreOrphan(OrphanRecord& record);
  absl::Status RestoreReservation(ReservationRecord& record);
  absl::Status RestoreReplay(ReplayRecord& record);
  absl::Status RestoreLookUp(LookUpRecord& record);
  absl::Status RestoreDeferred(DeferredRecord& record);
  absl::Status Seat(const ProposalSeat& seat, const std::string& application,
                    RestoredMember member);
  absl::Status ClaimArrival(uint64_t arrival);
  absl::Status AuditSome();
  void RejectThoseWithoutPool();

  // No later than now, and not so early that sums of times could overflow.
  absl::Time Past(absl::Time time) const;

  Partition& partition_;
  PartitionCheckpoint& records_;
  const StepContext step_;

  std::vector<Stage> stages_;
  size_t stage_ = 0;
  size_t next_ = 0;

  absl::flat_hash_set<uint64_t> arrivals_;
  // By arrival.
  absl::flat_hash_map<uint64_t, Application*> applications_;
  absl::flat_hash_map<uint64_t, Allocation*> replaced_placeholders_;
  std::map<uint64_t, OpenProposal> proposals_;
  int64_t seats_ = 0;
  // The asks whose token pool this instance lacks.
  std::vector<std::pair<Allocation*, std::string>> without_pool_;

  HealthAudit audit_;
  bool audited_ = false;
};

// The fault of a record that contradicts itself or another.
absl::Status Contradiction(absl::string_view kind, absl::string_view name,
                           absl::string_view what);

}  // namespace berth

#endif  // BERTH_SCHEDULER_CHECKPOINT_RESTORE_H_
