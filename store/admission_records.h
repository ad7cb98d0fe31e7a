#ifndef BERTH_STORE_ADMISSION_RECORDS_H_
#define BERTH_STORE_ADMISSION_RECORDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "core/quantity.h"
#include "store/database.h"

// The jobs and quotas of job admission, and their tables. Amounts have the
// names of Kubernetes: `cpu` is in thousandths, and all else in whole units.
namespace berth {

enum class JobState : uint8_t {
  kQueued,
  kAdmitted,
  kRunning,
  kSucceeded,
  kFailed
};

// `QUEUED` and so on. The words are stored, so they cannot change.
const char* JobStateName(JobState state);
std::optional<JobState> ParseJobState(absl::string_view name);

// What a controller says of a job.
struct JobSpec {
  std::string name_space;
  std::string tenant;
  int32_t priority = 0;
  // Bare, or `[rm]name`.
  std::string partition;
  // In lower case. Both are empty for none.
  std::string queue;
  std::string application;
  // Without zeros. It includes `pods` and `limits.X`, but a job that an earlier
  // release stored has no `pods`.
  NamedResource request;

  bool operator==(const JobSpec&) const = default;
};

// Times are stored in whole milliseconds.
struct JobRecord {
  std::string id;
  JobSpec spec;
  JobState state = JobState::kQueued;
  // These number the arrivals, and the admissions, from 1. A job that was never
  // admitted has turn 0.
  int64_t arrival = 0;
  int64_t turn = 0;
  absl::Time arrived;
  std::optional<absl::Time> admitted;
  // Set while its request is charged.
  std::optional<absl::Time> charged_until;
  std::optional<absl::Time> finished;

  bool operator==(const JobRecord&) const = default;
};

struct QuotaRecord {
  std::string name_space;
  std::string name;
  NamedResource hard;
  NamedResource used;

  bool operator==(const QuotaRecord&) const = default;
};

struct AdmissionRecords {
  std::vector<JobRecord> jobs;
  std::vector<QuotaRecord> quotas;
};

// Jobs in order of arrival.
absl::StatusOr<AdmissionRecords> LoadAdmissionRecords(Database& database);

// In one transaction: deletes the records with the names of those in `removed`,
// and then adds `added`, with `clock_steps` added to their times.
absl::Status ReplaceAdmissionRecords(Database& database,
                                     const AdmissionRecords& removed,
                                     const AdmissionRecords& added,
                                     absl::Duration clock_steps = {});

}  // namespace berth

#endif  // BERTH_STORE_ADMISSION_RECORDS_H_
