#include "quota/jobs/job_request.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"
#include "quota/kube_quantity.h"
#include "quota/names.h"

namespace berth {
namespace {

absl::Status TooManyResources() {
  return absl::InvalidArgumentError(absl::StrCat(
      "there are more resources than the limit of ", limits::kResourceTypes));
}

}  // namespace

absl::StatusOr<NamedResource> ParseAmounts(const Quantities& quantities) {
  if (quantities.size() > limits::kResourceTypes) return TooManyResources();
  NamedResource amounts;
  for (const auto& [resource, text] : quantities) {
    if (absl::Status fault = CheckRequiredName("a resource's name", resource);
        !fault.ok())
      return fault;
    const absl::StatusOr<int64_t> amount = ParseKubeAmount(resource, text);
    if (!amount.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(resource), ": ", amount.status().message()));
    }
    if (!amounts.emplace(resource == kVcore ? kCpu : resource, *amount)
             .second) {
      return absl::InvalidArgumentError(
          "cpu and vcore are one resource; give one");
    }
  }
  return amounts;
}

absl::StatusOr<NamedResource> SumRequests(const std::vector<PodGroup>& groups) {
  NamedResource request;
  for (const PodGroup& group : groups) {
    if (group.count < 0 || group.spot < 0) {
      return absl::InvalidArgumentError("count and spot may not be negative");
    }
    const absl::StatusOr<NamedResource> pod = ParseAmounts(group.requests);
    if (!pod.ok()) return pod.status();
    const int64_t pods = std::max<int64_t>(group.count - group.spot, 0);
    for (const auto& [resource, amount] : *pod) {
      if (pods == 0 || amount == 0) continue;
      int64_t& sum = request[resource];
      int64_t product = 0;
      if (__builtin_mul_overflow(amount, pods, &product) ||
          __builtin_add_overflow(sum, product, &sum)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "the request for ", Quoted(resource), " is too large for 64 bits"));
      }
    }
    if (request.size() > limits::kResourceTypes) return TooManyResources();
  }
  return request;
}

}  // namespace berth
