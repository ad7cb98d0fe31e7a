#ifndef BERTH_QUOTA_JOBS_JOB_KINDS_H_
#define BERTH_QUOTA_JOBS_JOB_KINDS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/functional/function_ref.h"
#include "store/admission_records.h"

namespace berth {

// The higher priority first, and then the earlier arrival.
using JobRank = std::pair<int64_t, int64_t>;
inline JobRank RankOf(const JobRecord& job) {
  return {-int64_t{job.spec.priority}, job.arrival};
}

using RankedJobs = absl::btree_map<JobRank, const JobRecord*>;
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

// What keeps jobs queued. If it keeps one, it keeps all with a later `order`.
struct JobBlocker {
  // Whether nothing but a change in the limit's namespace can remove it.
  bool local = false;
  JobLimit limit;
  // A starving job, if that holds them back there.
  std::string holder;

  auto operator<=>(const JobBlocker&) const = default;
};

// Queued jobs that ask for the same on the same terms, so that whatever keeps
// the first keeps them all. Never empty.
struct JobKind {
  RankedJobs jobs;
  // Unless it is awake: what keeps it, and its order there.
  std::optional<std::pair<JobBlocker, JobRank>> parked;

  const JobRecord& first() const { return *jobs.begin()->second; }
};

// The queued jobs, arranged so that a change looks only at those that it may
// have helped.
class JobKinds {
 public:
  void Add(const JobRecord& job);
  void Remove(const JobRecord& job);
  // A quota or a charge there has changed.
  void NoteChange(const std::string& name_space) {
    changed_.insert(name_space);
  }

  // Takes the kinds that are new, or whose blocker no longer `keeps` their
  // first job. Each must then be parked or emptied.
  std::vector<JobKind*> Wake(
      absl::FunctionRef<bool(const JobBlocker&, const JobRecord&)> keeps);
  void Park(JobKind& kind, const JobBlocker& blocker, JobRank order);

  // A namespace, with an empty second name; or a partition as a job names it,
  // and a leaf.
  using Place = std::pair<std::string, std::string>;
  // Visits the first job of each kind there that requests more than `amount`.
  void ForEachAbove(const Place& place, const std::string& resource,
                    int64_t amount,
                    absl::FunctionRef<void(const JobRecord&)> visit) const;

 private:
  using Key = std::tuple<std::string, std::string, std::string, std::string,
                         int32_t, NamedResource>;
  using Parked = std::map<JobBlocker, std::set<std::pair<JobRank, JobKind*>>>;

  static Key KeyOf(const JobSpec& spec);
  void List(JobKind& kind, const JobSpec& spec, bool listed);
  void Unpark(JobKind& kind);

  std::map<Key, JobKind> kinds_;
  std::set<JobKind*> awake_;
  Parked parked_;
  absl::btree_set<std::string> changed_;
  std::map<std::pair<Place, std::string>,
           absl::btree_set<std::pair<int64_t, const JobKind*>>>
      by_request_;
};

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_JOB_KINDS_H_
