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
  UsageService(UsageLedger& ledger, UsageCallers callers)
      : ledger_(ledger), callers_(std::move(callers)) {}

  grpc::ServerUnaryReactor* ReportUsage(grpc::CallbackServerContext* context,
                                        const grpc::ByteBuffer* request,
                                        grpc::ByteBuffer* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    *response = SerializeMessage(google::protobuf::Empty());
    grpc::ByteBuffer bytes = *request;
    api::ClusterUsageReport report;
    const absl::StatusOr<std::string> caller = Authenticate(*context);
    absl::Status fault = caller.status();
    if (fault.ok()) fault = ParseMessage(bytes, report);
    if (!fault.ok()) {
      reactor->Finish(ToGrpcStatus(fault));
      return reactor;
    }
    ledger_.Report(report,
                   [this, reactor, caller = *caller, peer = context->peer(),
                    cluster = report.cluster_id()](
                       const absl::StatusOr<UsageLedger::Snapshot>& result) {
                     if (result.ok())
                       callers_.note_report(caller, peer, cluster);
                     reactor->Finish(ToGrpcStatus(result.status()));
                   });
    return reactor;
  }

 private:
  // Returns the caller's name.
  absl::StatusOr<std::string> Authenticate(
      const grpc::CallbackServerContext& context) const {
    // The server takes no certificate that it has not verified.
    const auto client = context.auth_context();
    if (client != nullptr &&
        !client->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) {
      const auto names = client->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
      return "CN=" + (names.empty()
                          ? ""
                          : std::string(names[0].data(), names[0].size()));
    }
    const auto& metadata = context.client_metadata();
    const auto found = metadata.find("authorization");
    std::string name =
        found == metadata.end()
            ? ""
            : callers_.name_of({found->second.data(), found->second.size()});
    if (!name.empty()) return name;
    return absl::UnauthenticatedError(
        "ReportUsage needs a client certificate, or \"authorization: Bearer "
        "TOKEN\" with the token in "
        "client.token or admin.token of the server's data directory");
  }

  UsageLedger& ledger_;
  const UsageCallers callers_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeUsageService(UsageLedger& ledger,
                                                UsageCallers callers) {
  return std::make_shared<UsageService>(ledger, std::move(callers));
}

}  // namespace berth
