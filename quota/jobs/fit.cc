#include "quota/jobs/fit.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "quota/jobs/job_request.h"

namespace berth {
namespace {

template <typename Map>
typename Map::mapped_type AmountIn(const Map& amounts,
                                   absl::string_view resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : found->second;
}

int64_t RoomLeft(int64_t max, int64_t used, absl::int128 charged) {
  return static_cast<int64_t>(
      std::max<absl::int128>(absl::int128(max) - used - charged, 0));
}

// `used` may have either of the two names of a requested resource.
int64_t UsedOf(const QuotaRecord& quota, const std::string& key,
               const std::string& resource) {
  if (quota.used.contains(key)) return quota.used.at(key);
  return AmountIn(quota.used,
                  key == resource ? "requests." + resource : resource);
}

}  // namespace

FitCheck::FitCheck(const JobBook& book, const ClusterRoom& room,
                   absl::Time starving_before)
    : book_(book), room_(room), starving_before_(starving_before) {
  if (book.wanted_queues().empty()) return;
  for (const auto& [rank, job] : book.charged_to_queues())
    ChargeQueues(job->spec);
}

JobObstacles FitCheck::Obstacles(const JobRecord& job) {
  JobObstacles obstacles{.queue = PathOf(job.spec).status()};
  const std::vector<JobDemand> demands = Demands(job.spec);
  for (const JobDemand& demand : demands) {
    if (demand.lacks()) obstacles.lacking.push_back(demand);
  }
  if (!obstacles.empty()) return obstacles;

  for (const JobDemand& demand : demands) {
    const auto [entry, is_new] = starving_.try_emplace(demand.limit);
    if (is_new) entry->second = FindStarving(demand);
    const JobRecord* starving = entry->second;
    if (starving != nullptr && RankOf(*starving) < RankOf(job))
      return {.held_back_by = starving->id, .held_at = demand.limit};
  }
  return obstacles;
}

std::optional<std::pair<JobBlocker, JobRank>> FitCheck::FindBlocker(
    const JobRecord& job) {
  const JobObstacles obstacles = Obstacles(job);
  if (obstacles.empty()) return std::nullopt;
  if (!obstacles.queue.ok())
    return {{{.limit = {JobLimit::Kind::kQueue, job.spec.partition,
                        job.spec.queue}},
             {}}};
  if (obstacles.lacking.empty())
    return {{{.limit = obstacles.held_at, .holder = obstacles.held_back_by},
             RankOf(job)}};
  const JobDemand& lack = obstacles.lacking.front();
  return {{{.local = lack.limit.kind == JobLimit::Kind::kQuota,
            .limit = lack.limit},
           {lack.requested, 0}}};
}

bool FitCheck::Keeps(const JobBlocker& blocker, const JobRecord& job) {
  const auto present = FindBlocker(job);
  return present.has_value() && present->first == blocker;
}

void FitCheck::Admitted(const JobRecord& job) {
  ChargeQueues(job.spec);
  starving_.clear();
}

// Null for a job that names no queue.
absl::StatusOr<const ClusterRoom::Path*> FitCheck::PathOf(
    const JobSpec& spec) const {
  if (spec.queue.empty()) return nullptr;
  const auto found = room_.paths.find({spec.partition, spec.queue});
  if (found == room_.paths.end())
    return absl::NotFoundError("its queue has not been read yet");
  if (!found->second.ok()) return found->second.status();
  return &*found->second;
}

std::vector<JobDemand> FitCheck::Demands(const JobSpec& spec) const {
  std::vector<JobDemand> demands;
  AddQuotaDemands(spec, demands);
  AddQueueDemands(spec, demands);
  return demands;
}

void FitCheck::AddQuotaDemands(const JobSpec& spec,
                               std::vector<JobDemand>& demands) const {
  const auto& quotas = book_.quotas();
  const NamedResource usage = QuotaUsage(spec.request);
  for (auto entry = quotas.lower_bound({spec.name_space, ""});
       entry != quotas.end() && entry->first.first == spec.name_space;
       ++entry) {
    const QuotaRecord& quota = entry->second;
    for (const auto& [key, hard] : quota.hard) {
      const std::string resource(absl::StripPrefix(key, "requests."));
      const int64_t requested = AmountIn(usage, resource);
      const int64_t used = UsedOf(quota, key, resource);
      if (requested == 0 && used <= hard) continue;
      demands.push_back(
          {.limit = {JobLimit::Kind::kQuota, quota.name_space, quota.name, key},
           .requested = requested,
           .max = hard,
           .available =
               RoomLeft(hard, used, book_.Charged(spec.name_space, resource)),
           .overdrawn = used > hard});
    }
  }
}

void FitCheck::AddQueueDemands(const JobSpec& spec,
                               std::vector<JobDemand>& demands) const {
  const ClusterRoom::Path* path = PathOf(spec).value_or(nullptr);
  if (path == nullptr) return;
  for (const QueueRoom& queue : path->queues) {
    const bool is_root = &queue == &path->queues.back();
    const auto charges = charges_.find({path->partition, queue.path});
    for (const auto& [resource, requested] : spec.request) {
      // Root has none of a resource that no node has. But nodes need not limit
      // their pods, and know nothing of limits.
      const bool must_have = is_root && IsPodResource(resource);
      if (!must_have && !queue.max.contains(resource)) continue;
      const int64_t max = AmountIn(queue.max, resource);
      const absl::int128 charged =
          charges == charges_.end() ? 0 : AmountIn(charges->second, resource);
      demands.push_back(
          {.limit = {JobLimit::Kind::kQueue, path->partition, queue.path,
                     resource},
           .requested = requested,
           .max = max,
           .available =
               RoomLeft(max, AmountIn(queue.allocated, resource), charged)});
    }
  }
}

void FitCheck::ChargeQueues(const JobSpec& spec) {
  const ClusterRoom::Path* path = PathOf(spec).value_or(nullptr);
  if (path == nullptr) return;
  const auto application =
      room_.allocated.find({spec.partition, spec.application});
  for (const auto& [resource, requested] : spec.request) {
    const int64_t allocated = application == room_.allocated.end()
                                  ? 0
                                  : AmountIn(application->second, resource);
    for (const QueueRoom& queue : path->queues) {
      charges_[{path->partition, queue.path}][resource] +=
          std::max<int64_t>(requested - allocated, 0);
    }
  }
}

const JobRecord* FitCheck::FindStarving(const JobDemand& demand) const {
  const JobRecord* first = nullptr;
  const auto is_hopeless = [](const JobDemand& its) {
    return its.requested > its.max;
  };
  const auto consider = [&](const JobRecord& job) {
    if (job.arrived <= starving_before_ &&
        (first == nullptr || RankOf(job) < RankOf(*first)) &&
        PathOf(job.spec).ok() &&
        std::ranges::none_of(Demands(job.spec), is_hopeless))
      first = &job;
  };
  const JobLimit& limit = demand.limit;
  if (limit.kind == JobLimit::Kind::kQuota) {
    book_.kinds().ForEachAbove(
        {limit.scope, ""},
        std::string(absl::StripPrefix(limit.resource, "requests.")),
        demand.available, consider);
    return first;
  }
  for (const auto& [leaf, path] : room_.paths) {
    if (path.ok() && path->partition == limit.scope &&
        std::ranges::count(path->queues, limit.name, &QueueRoom::path) > 0)
      book_.kinds().ForEachAbove(leaf, limit.resource, demand.available,
                                 consider);
  }
  return first;
}

}  // namespace berth
