#ifndef BERTH_SCHEDULER_CLUSTER_CONTEXT_H_
#define BERTH_SCHEDULER_CLUSTER_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "scheduler/model/journal/journal.h"

namespace berth {

struct Partition;
class RecordSink;

// The ids of the last proposal or question, and of the last one answered.
struct PredicateProgress {
  uint64_t asked = 0;
  uint64_t answered = 0;
};

struct StepResult {
  // Only a Registration, NewQueues and RestoreState can fail, and then they
  // change nothing.
  absl::Status fault;
  // After DecideNow or RestoreState: whether it has come to rest, rather than
  // run out of steps.
  bool at_rest = true;
};

// Owns every partition and makes every scheduling decision.
//
// Not thread-safe. Does no I/O and reads no clock, so the same calls in the
// same order give the same output. `now` must never go backwards. Except for a
// Registration, a Control and NewPools, and in FindRegistration(), `rm` must be
// registered.
class ClusterContext {
 public:
  explicit ClusterContext(SchedulerOptions options = {});
  ~ClusterContext();

  // The one way to change anything. Applies `input` whole, and appends what
  // comes of it to `out`. A bad entry of a request is rejected with a reason
  // and changes nothing; the others still apply.
  StepResult Step(absl::string_view rm, Input input, absl::Time now,
                  Output& out);

  // When to step with DecideNow if nothing comes first; nullopt if never.
  std::optional<absl::Time> NextDeadline(absl::string_view rm) const;
  PredicateProgress PredicateProgressOf(absl::string_view rm) const;
  // These are for an RM that has offered to keep checkpoints. The second gives
  // `sink` the records that have changed since it was last called. It returns
  // false if the sink filled up first. The records are whole only after it has
  // returned true.
  bool HasChanges(absl::string_view rm) const;
  bool TakeChanges(absl::string_view rm, absl::Time now, RecordSink& sink);

  // The fault that NewQueues would have.
  absl::Status CheckReload(absl::string_view rm, const Config& config) const;

  // The pointers below are valid until the next Step(). Pass partitions to the
  // functions in views/.

  // Earliest registered first.
  std::vector<const Registration*> Registrations() const;
  const Registration* FindRegistration(absl::string_view rm) const;

  // All of them or one RM's: by order of registration, then by name.
  std::vector<const Partition*> Partitions() const;
  std::vector<const Partition*> Partitions(absl::string_view rm) const;
  // `[rm]name`, or a bare name, which means that of the earliest registered RM
  // that has it. Null if there is none.
  const Partition* FindPartition(absl::string_view name) const;

  // The events and counts of all RMs.
  Journal& journal() { return journal_; }

  const Controls& controls() const { return controls_; }

  // What has happened to applications since it was last taken: about `most`
  // updates at a time. Each life is marked as lasting until `now`.
  bool HasHistory() const;
  HistoryBatch TakeHistory(size_t most, absl::Time now);

 private:
  class ResourceManager;

  absl::Status Register(Registration registration, absl::Time now, Output& out);
  void SetControl(absl::string_view rm, const Control& control, absl::Time now,
                  Output& out);
  // Takes the place of the manager of its RM, if there is one.
  void Install(std::unique_ptr<ResourceManager> manager);
  ResourceManager* Find(absl::string_view rm) const;
  ResourceManager& Get(absl::string_view rm) const;

  SchedulerOptions options_;
  Journal journal_;
  Controls controls_;
  std::vector<std::unique_ptr<ResourceManager>> managers_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_CLUSTER_CONTEXT_H_
