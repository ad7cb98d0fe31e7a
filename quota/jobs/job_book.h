#ifndef BERTH_QUOTA_JOBS_JOB_BOOK_H_
#define BERTH_QUOTA_JOBS_JOB_BOOK_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "quota/jobs/job_kinds.h"
#include "store/admission_records.h"

namespace berth {

// Sums of many amounts of 64 bits, by resource.
using Charges = absl::btree_map<std::string, absl::int128>;
// A partition as a job names it, and a queue's path or an application's id.
using InPartition = std::pair<std::string, std::string>;

// The jobs and quotas in memory, with their indexes. It decides nothing, and
// can undo all changes since the last Commit(). Not thread-safe.
class JobBook {
 public:
  struct Tenant {
    // In the round, by order of first appearance.
    int64_t place = 0;
    int64_t jobs = 0;
  };
  // Namespace and name.
  using QuotaKey = std::pair<std::string, std::string>;

  explicit JobBook(AdmissionRecords records);
  JobBook(const JobBook&) = delete;
  JobBook& operator=(const JobBook&) = delete;

  // A pointer is valid until that job or quota changes.
  const JobRecord* FindJob(const std::string& id) const;
  const QuotaRecord* FindQuota(const QuotaKey& key) const;
  const std::map<std::string, JobRecord>& jobs() const { return jobs_; }
  const std::map<QuotaKey, QuotaRecord>& quotas() const { return quotas_; }

  // Those that have a job.
  const std::map<std::string, Tenant>& tenants() const { return tenants_; }
  // The queued jobs, by arrival.
  const absl::btree_map<int64_t, const JobRecord*>& queued() const {
    return queued_;
  }
  JobKinds& kinds() { return kinds_; }
  const JobKinds& kinds() const { return kinds_; }
  // How many queued jobs name each queue.
  const absl::btree_map<InPartition, int64_t>& wanted_queues() const {
    return wanted_queues_;
  }
  // The charged jobs that name a queue.
  const RankedJobs& charged_to_queues() const { return charged_to_queues_; }
  absl::int128 Charged(const std::string& name_space,
                       const std::string& resource) const;
  // Jobs by when their charge ends, or they are forgotten.
  const absl::btree_set<std::pair<absl::Time, std::string>>& deadlines() const {
    return deadlines_;
  }

  int64_t last_arrival() const { return last_arrival_; }
  int64_t last_turn() const { return last_turn_; }
  // The place of the tenant that was served last.
  int64_t last_place() const { return last_place_; }

  // Without a record, each removes it.
  void SetJob(std::string id, std::optional<JobRecord> job);
  void SetQuota(const QuotaKey& key, std::optional<QuotaRecord> quota);

  // What has changed since the last Commit(): as it was, and as it is.
  std::pair<AdmissionRecords, AdmissionRecords> Changes() const;
  void Commit();
  void Undo();

 private:
  std::optional<JobRecord> SwapJob(const std::string& id,
                                   std::optional<JobRecord> job);
  std::optional<QuotaRecord> SwapQuota(const QuotaKey& key,
                                       std::optional<QuotaRecord> quota);
  void Index(const JobRecord& job);
  void Unindex(const JobRecord& job);

  std::map<std::string, JobRecord> jobs_;
  std::map<QuotaKey, QuotaRecord> quotas_;

  std::map<std::string, Tenant> tenants_;
  absl::btree_map<int64_t, const JobRecord*> queued_;
  JobKinds kinds_;
  absl::btree_map<InPartition, int64_t> wanted_queues_;
  RankedJobs charged_to_queues_;
  // By namespace.
  absl::flat_hash_map<std::string, Charges> charges_;
  absl::btree_set<std::pair<absl::Time, std::string>> deadlines_;
  int64_t last_arrival_ = 0;
  int64_t last_turn_ = 0;
  int64_t last_place_ = 0;
  int64_t places_ = 0;

  // As of the last Commit(), for what has been set since.
  std::map<std::string, std::optional<JobRecord>> former_jobs_;
  std::map<QuotaKey, std::optional<QuotaRecord>> former_quotas_;
  int64_t former_place_ = 0;
};

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_JOB_BOOK_H_
