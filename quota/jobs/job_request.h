#ifndef BERTH_QUOTA_JOBS_JOB_REQUEST_H_
#define BERTH_QUOTA_JOBS_JOB_REQUEST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "core/quantity.h"

namespace berth {

// A job's request has the names that a ResourceQuota has: a resource, `pods`
// for how many pods there are, and `limits.X` for their limits of X.
inline constexpr char kLimitsPrefix[] = "limits.";

// Kubernetes quantities, by resource.
using Quantities = absl::btree_map<std::string, std::string>;

struct PodGroup {
  int64_t count = 1;
  // How many of them run on spot capacity, which no quota counts.
  int64_t spot = 0;
  // Of each pod.
  Quantities requests;
  Quantities limits;
};

// `cpu` comes to thousandths, and `vcore`, which is in thousandths, to `cpu`.
absl::StatusOr<NamedResource> ParseAmounts(const Quantities& quantities);

// The sum over the groups, without zeros. It has `limits.X` only if a group
// gives that limit.
absl::StatusOr<NamedResource> SumRequests(const std::vector<PodGroup>& groups);

// Whether `name`, in a request, is neither `pods` nor a limit.
bool IsPodResource(absl::string_view name);

// `request` with all else that a quota counts of it: `count/pods`, and the
// limits that it leaves out, which cannot be less than what it requests.
NamedResource QuotaUsage(const NamedResource& request);

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_JOB_REQUEST_H_
