#ifndef BERTH_QUOTA_JOBS_JOB_ADMISSION_H_
#define BERTH_QUOTA_JOBS_JOB_ADMISSION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "quota/batcher.h"
#include "quota/jobs/fit.h"
#include "quota/jobs/job_book.h"
#include "quota/settings.h"
#include "quota/store_health.h"
#include "scheduler/model/journal/tallies.h"

namespace berth {

struct JobView {
  JobRecord job;
  // Empty unless it is queued.
  JobObstacles obstacles;
};

// The jobs or the quotas that a call is about, after it.
struct AdmissionView {
  std::vector<JobView> jobs;
  std::vector<QuotaRecord> quotas;
};

struct TenantTally {
  int64_t pending = 0;
  int64_t charges_expired = 0;
  WaitHistogram waits;
};

// Holds jobs back until their namespace's quotas and their queue have room.
//
// Thread-safe, and no call waits. Each is answered once what it shows is on
// disk, and fails with INVALID_ARGUMENT, NOT_FOUND, FAILED_PRECONDITION or,
// from the database, UNAVAILABLE. A failed commit is undone in memory too.
class JobAdmission {
 public:
  // `records` is what `database` holds. It has `worker` to itself.
  JobAdmission(AdmissionSettings settings, Database& database,
               AdmissionRecords records, RoomReader read_room, Executor& worker,
               Watchdog& watchdog);

  void PutQuota(QuotaRecord quota, Done<AdmissionView> done);
  void GetQuota(const JobBook::QuotaKey& key, Done<AdmissionView> done);
  void DeleteQuota(const JobBook::QuotaKey& key, Done<AdmissionView> done);
  void ListQuotas(Done<AdmissionView> done);

  void PutJob(const std::string& id, JobSpec spec, Done<AdmissionView> done);
  // Answers when the job is no longer queued, or after `wait`.
  void GetJob(const std::string& id, absl::Duration wait,
              Done<AdmissionView> done);
  // The job of that id, or else the first of that applicationId, if it is
  // queued.
  void FindQueuedJob(const std::string& name, Done<AdmissionView> done);
  void SetJobState(const std::string& id, JobState state,
                   Done<AdmissionView> done);
  void DeleteJob(const std::string& id, Done<AdmissionView> done);
  // Those that were admitted, in that order; then the others by priority and
  // arrival.
  void ListJobs(std::optional<std::string> tenant, Done<AdmissionView> done);

  absl::btree_map<std::string, TenantTally> Tallies();

 private:
  struct Request {
    // Changes the book, or fails and leaves it. Null for a read.
    std::function<absl::Status()> change;
    // Runs after the commit. Null if there is nothing to show.
    std::function<absl::StatusOr<AdmissionView>(FitCheck&)> show;
  };
  using Results = std::vector<absl::StatusOr<AdmissionView>>;
  // By deadline.
  using Waiters = std::multimap<absl::Time, Done<AdmissionView>>;

  absl::Status Enqueue(const std::string& id, const JobSpec& spec);
  absl::Status Advance(const std::string& id, JobState state);
  absl::StatusOr<AdmissionView> ShowJob(const std::string& id,
                                        FitCheck& check) const;
  absl::StatusOr<AdmissionView> ShowQuota(const JobBook::QuotaKey& key) const;

  Results Run(const std::vector<Request>& requests);
  void Expire();
  void ReadRoom();
  void Admit();
  absl::Status Commit();
  void Tally(const AdmissionRecords& before, const AdmissionRecords& after);
  FitCheck NewCheck() const;
  void AnswerWaiters(FitCheck& check);
  void RunBy(absl::Time time);

  const AdmissionSettings settings_;
  Database& database_;
  const RoomReader read_room_;
  Executor& worker_;
  Batcher<Request, AdmissionView> batcher_;
  const std::shared_ptr<const std::function<void()>> on_room_change_;

  // These are the worker's.
  JobBook book_;
  ClusterRoom room_;
  // Of the batch being run.
  absl::Time now_;
  // The last admission whose wait is in the tallies.
  int64_t tallied_turn_ = book_.last_turn();
  // Whether the scheduler will call `on_room_change_`.
  bool watching_ = false;
  absl::Time next_run_ = absl::InfiniteFuture();
  // By job.
  std::map<std::string, Waiters> waiters_;
  // When to look at the waiters of which job: at each one's deadline, and at
  // once when the job changes. So those that go on waiting cost nothing.
  absl::btree_set<std::pair<absl::Time, std::string>> waiters_due_;
  FailureLog log_{"job admission"};

  std::mutex tallies_mutex_;
  absl::btree_map<std::string, TenantTally> tallies_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_JOB_ADMISSION_H_
