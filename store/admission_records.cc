#include "store/admission_records.h"

#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "store/sql.h"

namespace berth {
namespace {

constexpr const char* kJobStateNames[] = {"QUEUED", "ADMITTED", "RUNNING",
                                          "SUCCEEDED", "FAILED"};

absl::Status LoadJobs(SQLite::Database& sqlite, std::vector<JobRecord>& jobs) {
  Sql row(sqlite,
          "SELECT id, namespace, tenant, priority, partition_name, queue, "
          "application, state, arrival, turn, arrived_ms, admitted_ms, "
          "charged_until_ms, finished_ms FROM jobs ORDER BY arrival");
  Sql amount(sqlite, "SELECT resource, amount FROM job_requests WHERE job = ?");
  while (row.Next()) {
    const std::optional<JobState> state = ParseJobState(row.Text(7));
    if (!state.has_value()) {
      return absl::DataLossError(absl::StrCat(
          "the job ", Quoted(row.Text(0)),
          " is damaged in the database; restore it from a backup"));
    }
    JobRecord& job = jobs.emplace_back(
        JobRecord{.id = row.Text(0),
                  .spec = {.name_space = row.Text(1),
                           .tenant = row.Text(2),
                           .priority = static_cast<int32_t>(row.Number(3)),
                           .partition = row.Text(4),
                           .queue = row.Text(5),
                           .application = row.Text(6)},
                  .state = *state,
                  .arrival = row.Number(8),
                  .turn = row.Number(9),
                  .arrived = absl::FromUnixMillis(row.Number(10)),
                  .admitted = row.Time(11),
                  .charged_until = row.Time(12),
                  .finished = row.Time(13)});
    for (amount.With(job.id); amount.Next();) {
      job.spec.request[amount.Text(0)] = amount.Number(1);
    }
  }
  return absl::OkStatus();
}

void LoadQuotas(SQLite::Database& sqlite, std::vector<QuotaRecord>& quotas) {
  Sql row(sqlite, "SELECT namespace, name FROM quotas");
  Sql amount(sqlite,
             "SELECT kind, resource, amount FROM quota_amounts WHERE namespace "
             "= ? AND name = ?");
  while (row.Next()) {
    QuotaRecord& quota =
        quotas.emplace_back(QuotaRecord{row.Text(0), row.Text(1)});
    for (amount.With(quota.name_space, quota.name); amount.Next();) {
      NamedResource& side = amount.Text(0) == "hard" ? quota.hard : quota.used;
      side[amount.Text(1)] = amount.Number(2);
    }
  }
}

void ReplaceJobs(SQLite::Database& sqlite,
                 const std::vector<JobRecord>& removed,
                 const std::vector<JobRecord>& added,
                 absl::Duration clock_steps) {
  const auto stored = [&](std::optional<absl::Time> time) {
    if (time.has_value()) *time += clock_steps;
    return time;
  };
  Sql remove(sqlite, "DELETE FROM jobs WHERE id = ?");
  for (const JobRecord& job : removed) remove.Run(job.id);
  Sql row(sqlite,
          "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  Sql amount(sqlite, "INSERT INTO job_requests VALUES (?, ?, ?)");
  for (const JobRecord& job : added) {
    const JobSpec& spec = job.spec;
    row.Run(job.id, spec.name_space, spec.tenant, spec.priority, spec.partition,
            spec.queue, spec.application, std::string(JobStateName(job.state)),
            job.arrival, job.turn, stored(job.arrived), stored(job.admitted),
            stored(job.charged_until), stored(job.finished));
    for (const auto& [resource, value] : spec.request)
      amount.Run(job.id, resource, value);
  }
}

void ReplaceQuotas(SQLite::Database& sqlite,
                   const std::vector<QuotaRecord>& removed,
                   const std::vector<QuotaRecord>& added) {
  Sql remove(sqlite, "DELETE FROM quotas WHERE namespace = ? AND name = ?");
  for (const QuotaRecord& quota : removed)
    remove.Run(quota.name_space, quota.name);
  Sql row(sqlite, "INSERT INTO quotas VALUES (?, ?)");
  Sql amount(sqlite, "INSERT INTO quota_amounts VALUES (?, ?, ?, ?, ?)");
  for (const QuotaRecord& quota : added) {
    row.Run(quota.name_space, quota.name);
    const auto add = [&](const std::string& kind, const NamedResource& side) {
      for (const auto& [resource, value] : side) {
        amount.Run(quota.name_space, quota.name, kind, resource, value);
      }
    };
    add("hard", quota.hard);
    add("used", quota.used);
  }
}

}  // namespace

const char* JobStateName(JobState state) {
  return kJobStateNames[static_cast<size_t>(state)];
}

std::optional<JobState> ParseJobState(absl::string_view name) {
  for (size_t i = 0; i < std::size(kJobStateNames); ++i) {
    if (name == kJobStateNames[i]) return static_cast<JobState>(i);
  }
  return std::nullopt;
}

absl::StatusOr<AdmissionRecords> LoadAdmissionRecords(Database& database) {
  AdmissionRecords records;
  absl::Status damage;
  absl::Status fault = database.Transact([&](SQLite::Database& sqlite) {
    damage = LoadJobs(sqlite, records.jobs);
    LoadQuotas(sqlite, records.quotas);
  });
  fault.Update(damage);
  if (!fault.ok()) return fault;
  return records;
}

absl::Status ReplaceAdmissionRecords(Database& database,
                                     const AdmissionRecords& removed,
                                     const AdmissionRecords& added,
                                     absl::Duration clock_steps) {
  return database.Transact([&](SQLite::Database& sqlite) {
    ReplaceJobs(sqlite, removed.jobs, added.jobs, clock_steps);
    ReplaceQuotas(sqlite, removed.quotas, added.quotas);
  });
}

}  // namespace berth
