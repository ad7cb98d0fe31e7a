// Whose a registration is, without TLS.
#include <grpcpp/create_channel_posix.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include "absl/cleanup/cleanup.h"
#include "admin/http/address.h"
#include "rmproxy/grpc/local_user.h"
#include "si-proto/shim.pb.h"
#include "tests/e2e/bare_stream.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Channel = std::shared_ptr<grpc::Channel>;
using SessionStream = BareStream<v1::SessionRequest, v1::SessionResponse>;

class OwnerTest : public EndToEndTest,
                  public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
    if (boost::system::error_code error; GetParam() == "[::1]:0") {
      tcp::socket probe(io_);
      if (probe.open(tcp::v6(), error) ||
          probe.bind({asio::ip::address_v6::loopback(), 0}, error))
        GTEST_SKIP() << "there is no IPv6";
    }
    Serve(
        {.grpc = GetParam() == "unix" ? "unix:" + Path("socket") : GetParam()});
    // As an operator would, to let the shim of another user in.
    chmod(Path("").c_str(), 0711);
    chmod(Path("socket").c_str(), 0666);
    root_ = ConnectAs(0);
    alice_ = ConnectAs(60001);
    bob_ = ConnectAs(60002);
  }

  Channel ConnectAs(uid_t user) {
    // Unlike seteuid(), this changes only the calling thread.
    EXPECT_EQ(syscall(SYS_setresuid, -1, user, -1), 0);
    const absl::Cleanup back = [] { syscall(SYS_setresuid, -1, 0, -1); };
    asio::generic::stream_protocol::socket socket(io_);
    if (const auto address = ParseHostPort(server_.grpc); address.ok()) {
      socket.connect(
          tcp::endpoint(asio::ip::make_address(address->host), address->port));
    } else {
      socket.connect(asio::local::stream_protocol::endpoint(Path("socket")));
    }
    socket.native_non_blocking(true);
    return grpc::CreateInsecureChannelFromFd("berth", socket.release());
  }

  static grpc::StatusCode Register(const Channel& channel) {
    grpc::ClientContext context;
    si::v1::RegisterResourceManagerResponse response;
    return si::v1::Scheduler::Stub(channel)
        .RegisterResourceManager(
            &context,
            MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", ""),
            &response)
        .error_code();
  }
  static std::unique_ptr<SessionStream> OpenSession(const Channel& channel) {
    auto session =
        std::make_unique<SessionStream>(*channel, "/berth.v1.Shim/Session");
    v1::SessionRequest request;
    ParseText("requests { open { registration { rmID: 'rm' } } }", request);
    session->Write(request);
    return session;
  }
  template <typename Stream>
  static grpc::StatusCode Close(Stream& stream, auto response) {
    stream.HalfClose();
    while (stream.TryRead(response)) {
    }
    return stream.Finish().error_code();
  }
  static grpc::StatusCode TrySession(const Channel& channel) {
    return Close(*OpenSession(channel), v1::SessionResponse());
  }
  static grpc::StatusCode TryStream(const Channel& channel,
                                    const char* method) {
    ByteStream stream(*channel, method);
    stream.Write(Bytes(
        method == kNodes
            ? MakeRequest<si::v1::NodeRequest>("rm", "").SerializeAsString()
        : method == kApplications
            ? MakeRequest<si::v1::ApplicationRequest>("rm", "")
                  .SerializeAsString()
            : MakeRequest<si::v1::AllocationRequest>("rm", "")
                  .SerializeAsString()));
    return Close(stream, grpc::ByteBuffer());
  }

  asio::io_context io_;
  Channel root_, alice_, bob_;
};

INSTANTIATE_TEST_SUITE_P(Sockets, OwnerTest,
                         testing::Values("127.0.0.1:0", "[::1]:0", "unix"));

TEST_P(OwnerTest, RegistrationWithAStreamIsItsMakersAndRoots) {
  ASSERT_EQ(Register(alice_), grpc::OK);
  NodeStream nodes(*alice_, kNodes);
  nodes.Send(NewNode("node", 1));
  nodes.Read();

  ASSERT_EQ(Register(bob_), grpc::PERMISSION_DENIED);
  EXPECT_EQ(TrySession(bob_), grpc::PERMISSION_DENIED);
  for (const char* method : {kNodes, kApplications, kAllocations})
    EXPECT_EQ(TryStream(bob_, method), grpc::PERMISSION_DENIED) << method;
  EXPECT_EQ(Get("/ws/v1/partition/default/nodes").List().size(), 1);

  EXPECT_EQ(TryStream(root_, kApplications), grpc::OK);
  EXPECT_EQ(Register(ConnectAs(60001)), grpc::OK);
  EXPECT_EQ(Register(bob_), grpc::PERMISSION_DENIED);
  // A stream must not lead into the registration of another user.
  EXPECT_EQ(Register(root_), grpc::OK);
  EXPECT_EQ(Close(nodes, si::v1::NodeResponse()), grpc::ABORTED);
  EXPECT_EQ(TryStream(alice_, kNodes), grpc::PERMISSION_DENIED);
  // With no stream open, the rmID is free.
  EXPECT_EQ(Register(bob_), grpc::OK);
  EXPECT_EQ(TryStream(bob_, kNodes), grpc::OK);
}

TEST_P(OwnerTest, SessionIsItsMakersAndRoots) {
  const auto session = OpenSession(alice_);
  session->Read();
  ASSERT_EQ(Register(bob_), grpc::PERMISSION_DENIED);
  EXPECT_EQ(TrySession(bob_), grpc::PERMISSION_DENIED);
  EXPECT_EQ(TryStream(bob_, kNodes), grpc::FAILED_PRECONDITION);

  const auto second = OpenSession(ConnectAs(60001));
  second->Read();
  EXPECT_EQ(TrySession(root_), grpc::OK);
  Eventually("the rmID to be free", [&] { return Register(bob_) == grpc::OK; });
}

// The kernel would give root as the owner of its socket.
TEST(PeerUsersTest, ClientThatHasHungUpIsNobody) {
  asio::io_context io;
  tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), 0});
  tcp::socket client(io);
  client.connect(acceptor.local_endpoint());
  tcp::socket connection = acceptor.accept();
  const PeerUsers users;
  EXPECT_EQ(users.Find(connection.native_handle()), geteuid());
  client.close();
  EXPECT_EQ(users.Find(connection.native_handle()), std::nullopt);
}

}  // namespace
}  // namespace berth
