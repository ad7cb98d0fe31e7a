#include "rmproxy/grpc/grpc_server.h"

#include <grpc/grpc_security_constants.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/notification.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/event_loop.h"
#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/grpc/poller_nudge.h"
#include "rmproxy/grpc/session.h"
#include "rmproxy/grpc/session_roll.h"
#include "rmproxy/grpc/stream.h"
#include "rmproxy/grpc/switchboard.h"
#include "si-proto/shim.grpc.pb.h"
#include "si-proto/si.grpc.pb.h"

namespace berth {
namespace {

using si::v1::Scheduler;
using RawService = Scheduler::WithRawCallbackMethod_RegisterResourceManager<
    Scheduler::WithRawCallbackMethod_UpdateAllocation<
        Scheduler::WithRawCallbackMethod_UpdateApplication<
            Scheduler::WithRawCallbackMethod_UpdateNode<Scheduler::Service>>>>;

// Whether the client of a call over TLS may act as `rm`.
absl::Status CheckCertificateNames(const grpc::AuthContext& client,
                                   const std::string& rm) {
  for (const char* property :
       {GRPC_X509_CN_PROPERTY_NAME, GRPC_PEER_DNS_PROPERTY_NAME}) {
    for (const grpc::string_ref& name : client.FindPropertyValues(property)) {
      if (name == rm) return absl::OkStatus();
    }
  }
  return absl::PermissionDeniedError(
      absl::StrCat("the client certificate does not name the rmID ", Quoted(rm),
                   " as its common name or a DNS name"));
}

class Service final : public RawService {
 public:
  Service(RmProxy& proxy, const GrpcServerOptions& options)
      : proxy_(proxy), has_tls_(options.tls.has_value()) {}

  // Lets registrations through, or with an error refuses them. Call it once.
  void Open(const absl::Status& fault) {
    if (!fault.ok())
      start_ = absl::UnavailableError("the server did not start");
    opened_.Notify();
  }

  grpc::ServerUnaryReactor* RegisterResourceManager(
      grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
      grpc::ByteBuffer* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    *response = SerializeMessage(si::v1::RegisterResourceManagerResponse());
    registrar_.Post([this, context, reactor, bytes = *request]() mutable {
      opened_.WaitForNotification();
      si::v1::RegisterResourceManagerRequest parsed;
      // A call that its shim has given up on must not wipe what came after it.
      absl::Status status = context->IsCancelled()
                                ? absl::CancelledError()
                                : ParseMessage(bytes, parsed);
      status.Update(start_);
      if (status.ok()) status = RightsOf(*context)(parsed.rmid());
      if (status.ok()) status = exchange_.Register(proxy_, parsed);
      reactor->Finish(ToGrpcStatus(status));
    });
    return reactor;
  }

  Stream* UpdateAllocation(grpc::CallbackServerContext* context) override {
    return Stream::Open(exchange_, Lane::kAllocations, RightsOf(*context));
  }
  Stream* UpdateApplication(grpc::CallbackServerContext* context) override {
    return Stream::Open(exchange_, Lane::kApplications, RightsOf(*context));
  }
  Stream* UpdateNode(grpc::CallbackServerContext* context) override {
    return Stream::Open(exchange_, Lane::kNodes, RightsOf(*context));
  }

  Session* OpenSession(const grpc::CallbackServerContext& context) {
    return Session::Open(
        registrar_,
        [this, rights = RightsOf(context)](const v1::Open& open,
                                           std::shared_ptr<Recipient> recipient)
            -> absl::StatusOr<std::shared_ptr<Mailbox>> {
          opened_.WaitForNotification();
          const std::string& rm = open.registration().rmid();
          if (absl::Status fault = start_.ok() ? rights(rm) : start_;
              !fault.ok())
            return fault;
          auto mailbox = sessions_.Register(proxy_, open, std::move(recipient));
          const std::shared_ptr<Switchboard> older = exchange_.Find(rm);
          if (mailbox.ok() && older != nullptr) older->Abort();
          return mailbox;
        });
  }

 private:
  Stream::Rights RightsOf(const grpc::CallbackServerContext& context) const {
    return [client = has_tls_ ? context.auth_context() : nullptr,
            open = !has_tls_](const std::string& rm) {
      if (open) return absl::OkStatus();
      return client == nullptr
                 ? absl::UnauthenticatedError("the client has no certificate")
                 : CheckCertificateNames(*client, rm);
    };
  }

  RmProxy& proxy_;
  const bool has_tls_;
  absl::Status start_;
  absl::Notification opened_;
  Exchange exchange_;
  SessionRoll sessions_;
  // Registration reads a file and waits for the loop; gRPC's threads must not.
  EventLoop registrar_{"berth-registrar"};
};

class ShimService final
    : public v1::Shim::WithRawCallbackMethod_Session<v1::Shim::Service> {
 public:
  explicit ShimService(berth::Service& scheduler) : scheduler_(scheduler) {}

  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* Session(
      grpc::CallbackServerContext* context) override {
    return scheduler_.OpenSession(*context);
  }

 private:
  berth::Service& scheduler_;
};

// gRPC tells why it cannot listen only in its log, on the thread that tried.
thread_local std::string last_grpc_error;

void LogFromGrpc(gpr_log_func_args* entry) {
  if (entry->severity == GPR_LOG_SEVERITY_ERROR)
    last_grpc_error = entry->message;
  spdlog::debug("gRPC: {}", Printable(entry->message));
}

std::string ListenFailure() {
  constexpr absl::string_view kMark = "os_error:\"";
  const size_t mark = last_grpc_error.find(std::string(kMark));
  if (mark == std::string::npos)
    return "it is not a usable HOST:PORT or unix:PATH";
  const size_t start = mark + kMark.size();
  return last_grpc_error.substr(start,
                                last_grpc_error.find('"', start) - start);
}

// gRPC would take the socket away from a server that is using it.
bool IsSocketInUse(absl::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool answered =
      connect(probe, reinterpret_cast<const sockaddr*>(&address),
              sizeof(address)) == 0;
  close(probe);
  return answered;
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(
    const std::optional<GrpcTls>& tls) {
  if (!tls.has_value()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->client_ca;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificate});
  return grpc::SslServerCredentials(options);
}

void SetOptions(const GrpcServerOptions& options,
                grpc::ServerBuilder& builder) {
  // Otherwise a second server shares the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(limits::kGrpcRequestBytes);
  // gRPC holds a message until it is whole, whatever its size. When all of them
  // together reach the quota, it cancels calls with RESOURCE_EXHAUSTED.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.buffer_bytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             limits::kGrpcCallsPerConnection);
  // Find dead peers, and let shims do the same.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(
      GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1'000);
}

}  // namespace

struct GrpcServer::Parts {
  Parts(RmProxy& proxy, const GrpcServerOptions& options)
      : service(proxy, options) {}

  Service service;
  ShimService shim_service{service};
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<PollerNudge> nudge;
};

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    RmProxy& proxy, const std::string& address,
    const GrpcServerOptions& options) {
  static std::once_flag once;
  std::call_once(once, [] {
    gpr_set_log_function(LogFromGrpc);
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
  const auto failure = [&](absl::string_view cause) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen for gRPC on ", Printable(address), ": ", cause));
  };
  absl::string_view path = address;
  const bool local = absl::ConsumePrefix(&path, "unix:");
  if (local && IsSocketInUse(path)) return failure("Address already in use");

  auto parts = std::make_unique<Parts>(proxy, options);
  grpc::ServerBuilder builder;
  SetOptions(options, builder);
  int port = 0;
  builder.AddListeningPort(address, CredentialsOf(options.tls), &port);
  builder.RegisterService(&parts->service);
  builder.RegisterService(&parts->shim_service);
  for (grpc::Service* other : options.other_services)
    builder.RegisterService(other);
  last_grpc_error.clear();
  // The socket must be closed to others from its first moment.
  const mode_t mask = umask(0077);
  parts->server = builder.BuildAndStart();
  umask(mask);
  if (parts->server == nullptr || port == 0) return failure(ListenFailure());
  parts->nudge = std::make_unique<PollerNudge>(*parts->server);

  std::string bound = address;
  if (local) {
    chmod(std::string(path).c_str(), 0600);
  } else {
    bound = absl::StrCat(address.substr(0, address.rfind(':')), ":", port);
  }
  std::unique_ptr<GrpcServer> server(
      new GrpcServer(std::move(parts), std::move(bound)));
  absl::Status fault = options.prepare ? options.prepare() : absl::OkStatus();
  server->parts_->service.Open(fault);
  if (!fault.ok()) return fault;
  for (const char* name :
       {Scheduler::service_full_name(), v1::Shim::service_full_name()})
    server->parts_->server->GetHealthCheckService()->SetServingStatus(name,
                                                                      true);
  return server;
}

GrpcServer::GrpcServer(std::unique_ptr<Parts> parts, std::string address)
    : parts_(std::move(parts)), address_(std::move(address)) {}

// Streams never end by themselves, so there is nothing to wait for.
GrpcServer::~GrpcServer() {
  parts_->nudge.reset();
  parts_->server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace berth
