#ifndef BERTH_QUOTA_JOBS_FIT_H_
#define BERTH_QUOTA_JOBS_FIT_H_

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "quota/jobs/cluster_room.h"
#include "quota/jobs/job_book.h"

namespace berth {

// How a job stands with one limit.
struct JobDemand {
  JobLimit limit;
  int64_t requested = 0;
  int64_t max = 0;
  // After usage and charges; never negative.
  int64_t available = 0;
  // Whether a quota is used beyond its hard, which stops every job.
  bool overdrawn = false;

  bool lacks() const { return overdrawn || requested > available; }
};

// Why a job stays queued.
struct JobObstacles {
  // Not OK if its queue is not a leaf of a registered partition.
  absl::Status queue;
  std::vector<JobDemand> lacking;
  // The starving job that it would overtake. Only for one that fits.
  std::string held_back_by;
  JobLimit held_at;

  bool empty() const {
    return queue.ok() && lacking.empty() && held_back_by.empty();
  }
};

// Says which queued jobs may be admitted. The book may change only as
// Admitted() is told. `room` has the queues of all queued and charged jobs.
class FitCheck {
 public:
  // The jobs that arrived by `starving_before` hold others back.
  FitCheck(const JobBook& book, const ClusterRoom& room,
           absl::Time starving_before);

  JobObstacles Obstacles(const JobRecord& job);
  // One of its obstacles, with its order there; or nothing if it has none.
  std::optional<std::pair<JobBlocker, JobRank>> FindBlocker(
      const JobRecord& job);
  bool Keeps(const JobBlocker& blocker, const JobRecord& job);
  void Admitted(const JobRecord& job);

 private:
  absl::StatusOr<const ClusterRoom::Path*> PathOf(const JobSpec& spec) const;
  // With each limit that counts what the job requests, or is overdrawn.
  std::vector<JobDemand> Demands(const JobSpec& spec) const;
  void AddQuotaDemands(const JobSpec& spec,
                       std::vector<JobDemand>& demands) const;
  void AddQueueDemands(const JobSpec& spec,
                       std::vector<JobDemand>& demands) const;
  void ChargeQueues(const JobSpec& spec);
  // The first starving job that requests more there than is available, or null.
  const JobRecord* FindStarving(const JobDemand& demand) const;

  const JobBook& book_;
  const ClusterRoom& room_;
  const absl::Time starving_before_;
  // Beneath each queue, by qualified partition and path.
  std::map<InPartition, Charges> charges_;
  // What FindStarving() has found since the last admission.
  std::map<JobLimit, const JobRecord*> starving_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_FIT_H_
