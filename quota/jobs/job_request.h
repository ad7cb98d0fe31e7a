#ifndef BERTH_QUOTA_JOBS_JOB_REQUEST_H_
#define BERTH_QUOTA_JOBS_JOB_REQUEST_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "core/quantity.h"

namespace berth {

// Kubernetes quantities, by resource.
using Quantities = absl::btree_map<std::string, std::string>;

struct PodGroup {
  int64_t count = 1;
  // How many of them run on spot capacity, which no quota counts.
  int64_t spot = 0;
  // Of each pod.
  Quantities requests;
};

// `cpu` comes to thousandths, and `vcore`, which is in thousandths, to `cpu`.
absl::StatusOr<NamedResource> ParseAmounts(const Quantities& quantities);

// The sum over the groups, without zeros.
absl::StatusOr<NamedResource> SumRequests(const std::vector<PodGroup>& groups);

}  // namespace berth

#endif  // BERTH_QUOTA_JOBS_JOB_REQUEST_H_
