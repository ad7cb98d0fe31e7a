#ifndef BERTH_QUOTA_USAGE_USAGE_SERVICE_H_
#define BERTH_QUOTA_USAGE_USAGE_SERVICE_H_

#include <functional>
#include <memory>
#include <string>

namespace grpc {
class Service;
}

namespace berth {

class UsageLedger;

// Serves api.Usage. A caller needs a client certificate, or a value of
// `authorization` that `is_token` accepts. `ledger` must outlive the result.
std::shared_ptr<grpc::Service> MakeUsageService(
    UsageLedger& ledger, std::function<bool(const std::string&)> is_token);

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_USAGE_SERVICE_H_
