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

struct UsageCallers {
  // Whose token a value of `authorization` has. Empty if it has none that will
  // do.
  std::function<std::string(const std::string& authorization)> name_of;
  // After each report that was stored. It must not wait.
  std::function<void(const std::string& caller, const std::string& peer,
                     const std::string& cluster)>
      note_report;
};

// Serves api.Usage. A caller needs a client certificate or a token. `ledger`
// must outlive the result.
std::shared_ptr<grpc::Service> MakeUsageService(UsageLedger& ledger,
                                                UsageCallers callers);

}  // namespace berth

#endif  // BERTH_QUOTA_USAGE_USAGE_SERVICE_H_
