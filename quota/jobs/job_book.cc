#include "quota/jobs/job_book.h"

#include <algorithm>
#include <vector>

#include "quota/jobs/job_request.h"

namespace berth {
namespace {

constexpr absl::Duration kKeepFinished = absl::Hours(1);

std::optional<absl::Time> DeadlineOf(const JobRecord& job) {
  if (job.finished.has_value()) return *job.finished + kKeepFinished;
  return job.charged_until;
}

template <typename Record>
void NoteChange(const std::optional<Record>& was, const Record* is,
                std::vector<Record>& before, std::vector<Record>& after) {
  if (is != nullptr && was == *is) return;
  if (was.has_value()) before.push_back(*was);
  if (is != nullptr) after.push_back(*is);
}

}  // namespace

JobBook::JobBook(AdmissionRecords records) {
  for (JobRecord& job : records.jobs) {
    const std::string id = job.id;
    SwapJob(id, std::move(job));
  }
  for (QuotaRecord& quota : records.quotas) {
    const QuotaKey key = {quota.name_space, quota.name};
    SwapQuota(key, std::move(quota));
  }
  Commit();
}

const JobRecord* JobBook::FindJob(const std::string& id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

const QuotaRecord* JobBook::FindQuota(const QuotaKey& key) const {
  const auto found = quotas_.find(key);
  return found == quotas_.end() ? nullptr : &found->second;
}

absl::int128 JobBook::Charged(const std::string& name_space,
                              const std::string& resource) const {
  const auto charges = charges_.find(name_space);
  if (charges == charges_.end()) return 0;
  const auto found = charges->second.find(resource);
  return found == charges->second.end() ? 0 : found->second;
}

void JobBook::SetJob(std::string id, std::optional<JobRecord> job) {
  std::optional<JobRecord> former = SwapJob(id, std::move(job));
  former_jobs_.try_emplace(std::move(id), std::move(former));
}

void JobBook::SetQuota(const QuotaKey& key, std::optional<QuotaRecord> quota) {
  former_quotas_.try_emplace(key, SwapQuota(key, std::move(quota)));
}

std::pair<AdmissionRecords, AdmissionRecords> JobBook::Changes() const {
  AdmissionRecords before;
  AdmissionRecords after;
  for (const auto& [id, was] : former_jobs_)
    NoteChange(was, FindJob(id), before.jobs, after.jobs);
  for (const auto& [key, was] : former_quotas_)
    NoteChange(was, FindQuota(key), before.quotas, after.quotas);
  return {std::move(before), std::move(after)};
}

void JobBook::Commit() {
  former_jobs_.clear();
  former_quotas_.clear();
  former_place_ = last_place_;
}

void JobBook::Undo() {
  for (auto& [id, was] : former_jobs_) SwapJob(id, std::move(was));
  for (auto& [key, was] : former_quotas_) SwapQuota(key, std::move(was));
  last_place_ = former_place_;
  Commit();
}

std::optional<JobRecord> JobBook::SwapJob(const std::string& id,
                                          std::optional<JobRecord> job) {
  std::optional<JobRecord> former;
  if (auto node = jobs_.extract(id)) {
    Unindex(node.mapped());
    former = std::move(node.mapped());
  }
  if (job.has_value()) Index(jobs_[id] = *std::move(job));
  // Only now, so that a tenant whose one job changes keeps its place.
  if (former.has_value() && tenants_.at(former->spec.tenant).jobs == 0)
    tenants_.erase(former->spec.tenant);
  return former;
}

std::optional<QuotaRecord> JobBook::SwapQuota(
    const QuotaKey& key, std::optional<QuotaRecord> quota) {
  kinds_.NoteChange(key.first);
  std::optional<QuotaRecord> former;
  if (auto node = quotas_.extract(key)) former = std::move(node.mapped());
  if (quota.has_value()) quotas_[key] = *std::move(quota);
  return former;
}

void JobBook::Index(const JobRecord& job) {
  const JobSpec& spec = job.spec;
  const auto [entry, is_new] = tenants_.try_emplace(spec.tenant);
  Tenant& tenant = entry->second;
  if (is_new) tenant.place = ++places_;
  ++tenant.jobs;
  last_arrival_ = std::max(last_arrival_, job.arrival);
  if (job.turn > last_turn_) {
    last_turn_ = job.turn;
    last_place_ = tenant.place;
  }
  if (job.state == JobState::kQueued) {
    queued_[job.arrival] = &job;
    kinds_.Add(job);
    if (!spec.queue.empty()) ++wanted_queues_[{spec.partition, spec.queue}];
  }
  if (job.charged_until.has_value()) {
    for (const auto& [resource, amount] : QuotaUsage(spec.request))
      charges_[spec.name_space][resource] += amount;
    if (!spec.queue.empty()) charged_to_queues_[RankOf(job)] = &job;
  }
  if (const auto deadline = DeadlineOf(job))
    deadlines_.emplace(*deadline, job.id);
}

void JobBook::Unindex(const JobRecord& job) {
  const JobSpec& spec = job.spec;
  Tenant& tenant = tenants_.at(spec.tenant);
  --tenant.jobs;
  if (job.state == JobState::kQueued) {
    queued_.erase(job.arrival);
    kinds_.Remove(job);
    const InPartition queue = {spec.partition, spec.queue};
    if (!spec.queue.empty() && --wanted_queues_[queue] == 0)
      wanted_queues_.erase(queue);
  }
  if (job.charged_until.has_value()) {
    kinds_.NoteChange(spec.name_space);
    Charges& charges = charges_[spec.name_space];
    for (const auto& [resource, amount] : QuotaUsage(spec.request)) {
      charges[resource] -= amount;
      if (charges[resource] == 0) charges.erase(resource);
    }
    if (charges.empty()) charges_.erase(spec.name_space);
    charged_to_queues_.erase(RankOf(job));
  }
  if (const auto deadline = DeadlineOf(job))
    deadlines_.erase({*deadline, job.id});
}

}  // namespace berth
