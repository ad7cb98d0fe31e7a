#ifndef BERTH_SHIMS_SESSION_REQUEST_CHECKS_H_
#define BERTH_SHIMS_SESSION_REQUEST_CHECKS_H_

#include "absl/status/status.h"
#include "si-proto/si.pb.h"

// Each gives INVALID_ARGUMENT for a request that would end the session instead
// of being answered: one that is too large, or has a string that is not UTF-8.
// In the log, it would end every later session too.
namespace berth::client {

absl::Status CheckSendable(const si::v1::AllocationRequest& request);
absl::Status CheckSendable(const si::v1::ApplicationRequest& request);
absl::Status CheckSendable(const si::v1::NodeRequest& request);
absl::Status CheckSendable(const si::v1::UpdateConfigurationRequest& request);
absl::Status CheckSendable(
    const si::v1::RegisterResourceManagerRequest& request);

}  // namespace berth::client

#endif  // BERTH_SHIMS_SESSION_REQUEST_CHECKS_H_
