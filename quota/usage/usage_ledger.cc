#include "quota/usage/usage_ledger.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "quota/kube_quantity.h"

namespace berth {
namespace {

constexpr absl::Duration kMostAhead = absl::Seconds(60);
// Each lost race means that another server has written the same cluster.
constexpr int kMostAttempts = 50;

std::shared_ptr<const ClusterUsage> ClusterIn(const UsageSnapshot& snapshot,
                                              const std::string& id) {
  const auto found = snapshot.find(id);
  return found == snapshot.end()
             ? std::make_shared<const ClusterUsage>(ClusterRecord())
             : found->second;
}

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
}

// A stored report that is further ahead than any may be was written before the
// clock was set back. It must not bar the reports that follow.
bool IsOutdated(absl::Time time, absl::Time stored, absl::Time now) {
  return time < stored && stored <= now + kMostAhead;
}

absl::Status Outdated(const std::string& cluster, absl::Time time,
                      absl::Time stored) {
  return absl::FailedPreconditionError(
      absl::StrCat("the report of ", Quoted(cluster), " at ", TimeText(time),
                   " is older than the stored one, of ", TimeText(stored)));
}

std::vector<ClusterChange> ChangesBetween(const UsageSnapshot& before,
                                          const UsageSnapshot& after) {
  std::vector<ClusterChange> changes;
  for (const auto& [id, cluster] : before) {
    if (!after.contains(id))
      changes.push_back({.cluster = id, .before = cluster->record});
  }
  for (const auto& [id, cluster] : after) {
    if (const auto former = ClusterIn(before, id); former != cluster) {
      changes.push_back({id, former->record, cluster->record});
    }
  }
  return changes;
}

}  // namespace

UsageLedger::UsageLedger(UsageSettings settings, SharedStore& store,
                         Executor& worker, Watchdog& watchdog)
    : settings_(std::move(settings)),
      store_(store),
      worker_(worker),
      watchdog_(watchdog),
      batcher_(worker, watchdog,
               [this](const auto& edits) { return Run(edits); }),
      health_("usage history", store, worker,
              [this](const absl::Status& fault) { batcher_.Refuse(fault); }) {}

absl::Status UsageLedger::CheckTime(
    const absl::StatusOr<ReportDigest>& digest) {
  if (!digest.ok() || digest->time <= Now() + kMostAhead)
    return digest.status();
  return absl::InvalidArgumentError(absl::StrCat(
      "report_time ", TimeText(digest->time),
      " is more than 60 s ahead of the server's ", TimeText(Now())));
}

void UsageLedger::Report(const api::ClusterUsageReport& report,
                         Done<Snapshot> done) {
  absl::StatusOr<ReportDigest> read = Digest(report);
  if (absl::Status fault = CheckTime(read); !fault.ok()) return done(fault);
  Edit edit = [this, id = report.cluster_id(), pool = report.pool(),
               bytes = report.SerializeAsString(),
               digest = *std::move(read)](UsageSnapshot& snapshot) {
    const auto former = ClusterIn(snapshot, id);
    if (former->report.has_value() &&
        IsOutdated(digest.time, former->current.time, Now())) {
      return Outdated(id, digest.time, former->current.time);
    }
    const ResourceFigures weights =
        WeightsOf(snapshot, settings_, Now(), pool, id, digest.capacity);
    ClusterRecord record{bytes, former->record.leased,
                         former->record.queue_usage};
    for (const auto& [queue, priority] :
         DecayPriorities(*former, digest, weights, settings_)) {
      record.priorities[queue] = FormatDecimal(priority);
    }
    snapshot[id] = std::make_shared<const ClusterUsage>(std::move(record));
    return absl::OkStatus();
  };
  batcher_.Submit(std::move(edit), std::move(done));
}

void UsageLedger::ReportLeases(const api::ClusterLeasedReport& report,
                               const std::string& pool, Done<Snapshot> done) {
  const absl::StatusOr<ReportDigest> read = Digest(report);
  if (absl::Status fault = CheckTime(read); !fault.ok()) return done(fault);
  Edit edit = [this, id = report.cluster_id(), time = read->time,
               bytes = report.SerializeAsString(),
               by_priority =
                   UsageByPriority(report, pool, Now()).SerializeAsString()](
                  UsageSnapshot& snapshot) {
    const auto former = ClusterIn(snapshot, id);
    if (former->leased.has_value() &&
        IsOutdated(time, former->leases.time, Now()))
      return Outdated(id, time, former->leases.time);
    snapshot[id] = std::make_shared<const ClusterUsage>(ClusterRecord{
        former->record.report, bytes, by_priority, former->record.priorities});
    return absl::OkStatus();
  };
  batcher_.Submit(std::move(edit), std::move(done));
}

void UsageLedger::Forget(const std::string& cluster, Done<Snapshot> done) {
  batcher_.Submit(
      [cluster](UsageSnapshot& snapshot) {
        if (snapshot.erase(cluster) > 0) return absl::OkStatus();
        return absl::NotFoundError(
            absl::StrCat("there is no cluster ", Quoted(cluster)));
      },
      std::move(done));
}

void UsageLedger::Read(Done<Snapshot> done) {
  batcher_.Submit(nullptr, std::move(done));
}

UsageLedger::Snapshot UsageLedger::Latest() {
  const std::lock_guard lock(mutex_);
  return latest_;
}

void UsageLedger::Publish(Snapshot snapshot) {
  const std::lock_guard lock(mutex_);
  latest_.swap(snapshot);
}

// Decodes only the clusters that have changed, and so tells of a corrupt value
// once.
absl::StatusOr<UsageSnapshot> UsageLedger::Load() {
  absl::StatusOr<ClusterRecords> records = store_.ReadClusters();
  if (!records.ok()) return records.status();
  const Snapshot known = Latest();
  UsageSnapshot snapshot;
  for (auto& [id, record] : *records) {
    std::shared_ptr<const ClusterUsage>& cluster = snapshot[id] =
        ClusterIn(*known, id);
    if (cluster->record == record) continue;
    const std::shared_ptr<const ClusterUsage> former = std::exchange(
        cluster, std::make_shared<const ClusterUsage>(std::move(record)));
    if (cluster->faults.empty() || cluster->faults == former->faults) continue;
    watchdog_.CountErrors(std::ssize(cluster->faults));
    spdlog::warn("usage history: skipping {} of the values of cluster {}: {}",
                 cluster->faults.size(), Quoted(id), cluster->faults.front());
  }
  Publish(std::make_shared<const UsageSnapshot>(snapshot));
  return snapshot;
}

UsageLedger::Results UsageLedger::Run(const std::vector<Edit>& edits) {
  absl::Status fault = absl::UnavailableError(
      "other servers keep writing the same cluster; try again");
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const absl::StatusOr<UsageSnapshot> before = Load();
    if (!before.ok()) {
      fault = before.status();
      break;
    }
    const auto after = std::make_shared<UsageSnapshot>(*before);
    Results results;
    for (const Edit& edit : edits) {
      const absl::Status refusal = edit ? edit(*after) : absl::OkStatus();
      results.push_back(refusal.ok() ? absl::StatusOr<Snapshot>(after)
                                     : refusal);
    }
    const std::vector<ClusterChange> changes = ChangesBetween(*before, *after);
    const absl::StatusOr<bool> written =
        changes.empty() ? true : store_.ChangeClusters(changes);
    if (!written.ok()) {
      fault = written.status();
      break;
    }
    if (!*written) continue;
    Publish(after);
    health_.Note(absl::OkStatus());
    return results;
  }
  health_.Note(fault);
  Results failures(edits.size(), fault);
  return failures;
}

}  // namespace berth
