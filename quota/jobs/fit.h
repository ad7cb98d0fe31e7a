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

// What one quota or one queue allows of one resource.
struct JobLimit {
  enum class Kind : uint8_t { kQuota, kQueue };

  Kind kind = Kind::kQuota;
  // The quota's namespace and name, or the qualified partition and the path.
  std::string scope;
  std::string name;
  // As the limit names it, such as `requests.cpu`.
  std::string resource;

  auto operator<=>(const JobLimit&) const = default;
};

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
  void Admitted(const JobRecord& job);

 private:
  struct Claim {
    std::string job;
    int64_t requested = 0;
  };
  using Claims = std::map<JobLimit, absl::btree_map<JobRank, Claim>>;

  absl::StatusOr<const ClusterRoom::Path*> PathOf(const JobSpec& spec) const;
  // With each limit that counts what the job requests, or is overdrawn.
  std::vector<JobDemand> Demands(const JobSpec& spec) const;
  void AddQuotaDemands(const JobSpec& spec,
                       std::vector<JobDemand>& demands) const;
  void AddQueueDemands(const JobSpec& spec,
                       std::vector<JobDemand>& demands) const;
  void ChargeQueues(const JobSpec& spec);
  Claims FindClaims() const;

  const JobBook& book_;
  const ClusterRoom& room_;
  const absl::Time starving_before_;
  // Beneath each queue, by qualified partition and path.
  std::map<InPartition, Charges> charges_;
  // What the starving jobs request. It is made when a job first fits.
  std::optional<Claims> claims_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_FIT_H_
