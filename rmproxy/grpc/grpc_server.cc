#include "rmproxy/grpc/grpc_server.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server_posix.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <mutex>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/limits.h"
#include "core/text.h"
#include "rmproxy/event_loop.h"
#include "rmproxy/grpc/listener.h"
#include "rmproxy/grpc/local_user.h"
#include "rmproxy/grpc/message_bytes.h"
#include "rmproxy/grpc/poller_nudge.h"
#include "rmproxy/grpc/session.h"
#include "rmproxy/grpc/stream.h"
#include "rmproxy/grpc/stream_registry.h"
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

  // Call it before gRPC gets a connection without TLS.
  void NoteConnection(int socket) {
    const std::lock_guard lock(users_mutex_);
    users_[absl::StrCat("fd:", socket)] = peers_.Find(socket);
  }

  grpc::ServerUnaryReactor* RegisterResourceManager(
      grpc::CallbackServerContext* context, const grpc::ByteBuffer* request,
      grpc::ByteBuffer* response) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    *response = SerializeMessage(si::v1::RegisterResourceManagerResponse());
    registrar_.Post([this, context, reactor, bytes = *request]() mutable {
      si::v1::RegisterResourceManagerRequest parsed;
      // A call that its shim has given up on must not wipe what came after it.
      absl::Status status = context->IsCancelled()
                                ? absl::CancelledError()
                                : ParseMessage(bytes, parsed);
      const LocalUser user = UserOf(*context);
      if (status.ok())
        status = CheckMayRegister(RightsOf(*context), user, parsed.rmid());
      if (absl::IsPermissionDenied(status))
        spdlog::warn("refusing a registration: {}",
                     std::string(status.message()));
      if (status.ok()) status = registry_.Register(proxy_, parsed, user);
      reactor->Finish(ToGrpcStatus(status));
    });
    return reactor;
  }

  Stream* UpdateAllocation(grpc::CallbackServerContext* context) override {
    return OpenStream(Lane::kAllocations, *context);
  }
  Stream* UpdateApplication(grpc::CallbackServerContext* context) override {
    return OpenStream(Lane::kApplications, *context);
  }
  Stream* UpdateNode(grpc::CallbackServerContext* context) override {
    return OpenStream(Lane::kNodes, *context);
  }

  Session* OpenSession(const grpc::CallbackServerContext& context) {
    return Session::Open(
        registrar_,
        [this, rights = RightsOf(context), user = UserOf(context)](
            const v1::Open& open, std::shared_ptr<Recipient> recipient)
            -> absl::StatusOr<std::shared_ptr<Mailbox>> {
          const std::string& rm = open.registration().rmid();
          if (absl::Status fault = CheckMayRegister(rights, user, rm);
              !fault.ok())
            return fault;
          auto mailbox =
              sessions_.Register(proxy_, open, std::move(recipient), user);
          const std::shared_ptr<RmStreams> older = registry_.Find(rm);
          if (mailbox.ok() && older != nullptr) older->Abort();
          return mailbox;
        });
  }

 private:
  Stream* OpenStream(Lane lane, const grpc::CallbackServerContext& context) {
    return Stream::Open(registry_, lane, RightsOf(context), UserOf(context));
  }

  // On the registrar, so that no other registration comes in between.
  absl::Status CheckMayRegister(const Stream::Rights& rights, LocalUser user,
                                const std::string& rm) {
    absl::Status status = rights(rm);
    status.Update(sessions_.CheckMayReplace(rm, user));
    if (const auto streams = registry_.Find(rm);
        streams != nullptr && streams->connected())
      status.Update(CheckOwner(user, streams->owner(), rm));
    return status;
  }

  LocalUser UserOf(const grpc::CallbackServerContext& context) {
    const std::lock_guard lock(users_mutex_);
    const auto found = users_.find(context.peer());
    return found == users_.end() ? std::nullopt : found->second;
  }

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
  std::mutex users_mutex_;
  PeerUsers peers_;
  // By gRPC's name for the peer, which has the number of its socket. gRPC 1.51
  // closes a socket only after its last call, so no call sees its number
  // reused.
  absl::flat_hash_map<std::string, LocalUser> users_;
  StreamRegistry registry_;
  SessionRegistry sessions_;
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

// Null if gRPC cannot use the texts.
std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const GrpcTls& tls) {
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  auto credentials = grpc::SslServerCredentials(options);
  // gRPC reports bad ones only for a port of its own, so try a server that
  // serves nothing.
  grpc::CallbackGenericService nothing;
  grpc::ServerBuilder trial;
  trial.RegisterCallbackGenericService(&nothing);
  trial.AddListeningPort("127.0.0.1:0", credentials);
  return trial.BuildAndStart() == nullptr ? nullptr : credentials;
}

void SetOptions(const GrpcServerOptions& options,
                grpc::ServerBuilder& builder) {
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

  // gRPC has two ways in. Only one speaks TLS, and only the other tells a call
  // which socket it came on.
  void Take(int socket) {
    if (tls != nullptr) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters
          connection{.fd = socket};
      return tls->HandleNewConnection(&connection);
    }
    service.NoteConnection(socket);
    grpc::AddInsecureChannelFromFd(server.get(), socket);
  }

  Service service;
  ShimService shim_service{service};
  std::unique_ptr<grpc::Server> server;
  // Takes the connections with TLS.
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> tls;
  std::unique_ptr<GrpcListener> listener;
  std::unique_ptr<PollerNudge> nudge;
};

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    RmProxy& proxy, const std::string& address,
    const GrpcServerOptions& options) {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
  const auto failure = [&](absl::string_view cause) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen for gRPC on ", Printable(address), ": ", cause));
  };
  auto listener = GrpcListener::Listen(address);
  if (!listener.ok()) return failure(listener.status().message());

  auto parts = std::make_unique<Parts>(proxy, options);
  grpc::ServerBuilder builder;
  SetOptions(options, builder);
  if (options.tls.has_value()) {
    const auto credentials = CredentialsOf(*options.tls);
    if (credentials == nullptr)
      return failure(
          "gRPC cannot use the certificate, key or authorities; each must be a "
          "regular file in PEM form");
    parts->tls = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        credentials);
  }
  builder.RegisterService(&parts->service);
  builder.RegisterService(&parts->shim_service);
  for (grpc::Service* other : options.other_services)
    builder.RegisterService(other);
  parts->server = builder.BuildAndStart();
  if (parts->server == nullptr) return failure("gRPC did not start");
  if (absl::Status fault =
          options.prepare ? options.prepare() : absl::OkStatus();
      !fault.ok())
    return fault;

  for (const char* name :
       {Scheduler::service_full_name(), v1::Shim::service_full_name()})
    parts->server->GetHealthCheckService()->SetServingStatus(name, true);
  parts->nudge = std::make_unique<PollerNudge>(*parts->server);
  parts->listener = *std::move(listener);
  parts->listener->Accept(std::bind_front(&Parts::Take, parts.get()));
  return std::unique_ptr<GrpcServer>(new GrpcServer(std::move(parts)));
}

GrpcServer::GrpcServer(std::unique_ptr<Parts> parts)
    : parts_(std::move(parts)) {}

const std::string& GrpcServer::address() const {
  return parts_->listener->address();
}

// Streams never end by themselves, so there is nothing to wait for.
GrpcServer::~GrpcServer() {
  parts_->listener.reset();
  parts_->nudge.reset();
  parts_->server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace berth
