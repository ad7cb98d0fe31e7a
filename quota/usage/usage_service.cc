#include "quota/usage/usage_service.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_context.h>

#include <utility>

#include "quota/usage/usage_ledger.h"
#include "rmproxy/grpc/message_bytes.h"
#include "si-proto/usage.grpc.pb.h"

namespace berth {
namespace {

class UsageService final : public api::Usage::WithRawCallbackMethod_ReportUsage<
                               api::Usage::Service> {
 public:
  UsageService(UsageLedger& ledger,
               std::function<bool(const std::string&)> is_token)
      : ledger_(ledger), is_token_(std::move(is_token)) {}

  grpc::ServerUnaryReactor* ReportUsage(grpc::CallbackServerContext* context,
                                        const grpc::ByteBuffer* request,
                                        grpc::ByteBuffer* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    *response = SerializeMessage(google::protobuf::Empty());
    grpc::ByteBuffer bytes = *request;
    api::ClusterUsageReport report;
    absl::Status fault = Authenticate(*context);
    if (fault.ok()) fault = ParseMessage(bytes, report);
    if (!fault.ok()) {
      reactor->Finish(ToGrpcStatus(fault));
      return reactor;
    }
    ledger_.Report(
        report, [reactor](const absl::StatusOr<UsageLedger::Snapshot>& result) {
          reactor->Finish(ToGrpcStatus(result.status()));
        });
    return reactor;
  }

 private:
  absl::Status Authenticate(const grpc::CallbackServerContext& context) const {
    // The server takes no certificate that it has not verified.
    const auto client = context.auth_context();
    if (client != nullptr &&
        !client->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) {
      return absl::OkStatus();
    }
    const auto& metadata = context.client_metadata();
    const auto found = metadata.find("authorization");
    if (found != metadata.end() &&
        is_token_({found->second.data(), found->second.size()}))
      return absl::OkStatus();
    return absl::UnauthenticatedError(
        "ReportUsage needs a client certificate, or \"authorization: Bearer "
        "TOKEN\" with the token in "
        "client.token or admin.token of the server's data directory");
  }

  UsageLedger& ledger_;
  const std::function<bool(const std::string&)> is_token_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeUsageService(
    UsageLedger& ledger, std::function<bool(const std::string&)> is_token) {
  return std::make_shared<UsageService>(ledger, std::move(is_token));
}

}  // namespace berth
