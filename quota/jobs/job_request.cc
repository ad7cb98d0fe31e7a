#include "quota/jobs/job_request.h"

#include <algorithm>

#include "absl/container/btree_set.h"
#include "absl/strings/match.h"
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

// What one pod of `group` adds to a request.
absl::StatusOr<NamedResource> PodRequest(const PodGroup& group) {
  absl::StatusOr<NamedResource> pod = ParseAmounts(group.requests);
  if (!pod.ok()) return pod;
  const absl::StatusOr<NamedResource> limits = ParseAmounts(group.limits);
  if (!limits.ok()) return limits.status();
  for (const auto& [resource, limit] : *limits) {
    // In Kubernetes, a request that is left out is the limit.
    if (pod->emplace(resource, limit).first->second > limit) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the request for ", Quoted(resource), " is above its limit"));
    }
    (*pod)[kLimitsPrefix + resource] = limit;
  }
  // A shim such as YuniKorn's lists `pods: 1` among each pod's requests.
  int64_t& pods = (*pod)[kPods];
  pods = std::max<int64_t>(pods, 1);
  return pod;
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
  // The sums include the limits that a group leaves out, in case another gives
  // them. These are the names that some group gives.
  absl::btree_set<std::string> given;
  for (const PodGroup& group : groups) {
    if (group.count < 0 || group.spot < 0) {
      return absl::InvalidArgumentError("count and spot may not be negative");
    }
    const absl::StatusOr<NamedResource> pod = PodRequest(group);
    if (!pod.ok()) return pod.status();
    const int64_t pods = std::max<int64_t>(group.count - group.spot, 0);
    for (const auto& [name, amount] : QuotaUsage(*pod)) {
      if (pods == 0 || amount == 0) continue;
      if (pod->contains(name)) given.insert(name);
      int64_t& sum = request[name];
      int64_t product = 0;
      if (__builtin_mul_overflow(amount, pods, &product) ||
          __builtin_add_overflow(sum, product, &sum)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "the request for ", Quoted(name), " is too large for 64 bits"));
      }
    }
    // Each resource is there with its limit, and `pods` with `count/pods`.
    if (request.size() > 2 * (limits::kResourceTypes + 1))
      return TooManyResources();
  }
  absl::erase_if(request,
                 [&](const auto& sum) { return !given.contains(sum.first); });
  return request;
}

bool IsPodResource(absl::string_view name) {
  return name != kPods && !absl::StartsWith(name, kLimitsPrefix);
}

NamedResource QuotaUsage(const NamedResource& request) {
  NamedResource usage = request;
  for (const auto& [name, amount] : request) {
    if (name == kPods) usage.emplace("count/pods", amount);
    if (IsPodResource(name)) usage.emplace(kLimitsPrefix + name, amount);
  }
  return usage;
}

}  // namespace berth
