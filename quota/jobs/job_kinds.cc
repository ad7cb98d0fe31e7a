#include "quota/jobs/job_kinds.h"

#include "quota/jobs/job_request.h"

namespace berth {

JobKinds::Key JobKinds::KeyOf(const JobSpec& spec) {
  return {spec.name_space, spec.tenant,   spec.partition,
          spec.queue,      spec.priority, spec.request};
}

void JobKinds::Add(const JobRecord& job) {
  JobKind& kind = kinds_[KeyOf(job.spec)];
  if (kind.jobs.empty()) List(kind, job.spec, true);
  kind.jobs[RankOf(job)] = &job;
  if (&kind.first() == &job) Unpark(kind);
}

void JobKinds::Remove(const JobRecord& job) {
  const auto found = kinds_.find(KeyOf(job.spec));
  JobKind& kind = found->second;
  kind.jobs.erase(RankOf(job));
  if (!kind.jobs.empty()) {
    if (kind.parked.has_value()) Unpark(kind);
    return;
  }
  List(kind, job.spec, false);
  Unpark(kind);
  awake_.erase(&kind);
  kinds_.erase(found);
}

void JobKinds::List(JobKind& kind, const JobSpec& spec, bool listed) {
  const auto list = [&](const Place& place, const NamedResource& amounts) {
    for (const auto& [resource, amount] : amounts) {
      auto& kinds = by_request_[{place, resource}];
      if (listed) {
        kinds.emplace(amount, &kind);
      } else if (kinds.erase({amount, &kind}); kinds.empty()) {
        by_request_.erase({place, resource});
      }
    }
  };
  list({spec.name_space, ""}, QuotaUsage(spec.request));
  if (!spec.queue.empty()) list({spec.partition, spec.queue}, spec.request);
}

void JobKinds::Park(JobKind& kind, const JobBlocker& blocker, JobRank order) {
  kind.parked = {blocker, order};
  parked_[blocker].emplace(order, &kind);
}

void JobKinds::Unpark(JobKind& kind) {
  awake_.insert(&kind);
  if (!kind.parked.has_value()) return;
  const auto found = parked_.find(kind.parked->first);
  found->second.erase({kind.parked->second, &kind});
  if (found->second.empty()) parked_.erase(found);
  kind.parked.reset();
}

std::vector<JobKind*> JobKinds::Wake(
    absl::FunctionRef<bool(const JobBlocker&, const JobRecord&)> keeps) {
  std::vector<JobKind*> freed;
  const auto review = [&](const Parked::value_type& line) {
    for (const auto& [order, kind] : line.second) {
      if (keeps(line.first, kind->first())) return;
      freed.push_back(kind);
    }
  };
  for (auto at = parked_.begin(); at != parked_.end() && !at->first.local; ++at)
    review(*at);
  for (const std::string& name_space : std::exchange(changed_, {})) {
    for (auto at = parked_.lower_bound({true, {.scope = name_space}});
         at != parked_.end() && at->first.limit.scope == name_space; ++at)
      review(*at);
  }
  for (JobKind* kind : freed) Unpark(*kind);
  const std::set<JobKind*> awake = std::exchange(awake_, {});
  return {awake.begin(), awake.end()};
}

void JobKinds::ForEachAbove(
    const Place& place, const std::string& resource, int64_t amount,
    absl::FunctionRef<void(const JobRecord&)> visit) const {
  const auto found = by_request_.find({place, resource});
  if (found == by_request_.end()) return;
  for (auto at = found->second.rbegin();
       at != found->second.rend() && at->first > amount; ++at)
    visit(at->second->first());
}

}  // namespace berth
