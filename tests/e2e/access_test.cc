// TLS and tokens, on both ports.
#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <memory>
#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/http_client.h"
#include "rmproxy/grpc/grpc_server.h"
#include "rmproxy/rm_proxy.h"
#include "si-proto/si.grpc.pb.h"
#include "tests/e2e/certificates.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

using testing::HasSubstr;

class AccessTest : public EndToEndTest {
 protected:
  Words With(const Words& more = {}) const {
    Words words = {"--tls-cert", cert_, "--tls-key", key_};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  Outcome Run(Words command, const Words& more) const {
    command.insert(command.end(), more.begin(), more.end());
    return Berth(command);
  }
  Outcome TryToServe(const Words& more) const {
    return Run({"serve", "--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0",
                "--data-dir", Path("data")},
               more);
  }
  Outcome History(const std::string& server, const Words& more = {}) const {
    return Run({"config", "history", "--server", server}, more);
  }
  std::string BareHttp() const {
    return std::string(absl::StripPrefix(server_.http, "https://"));
  }

  using Stub = std::unique_ptr<si::v1::Scheduler::Stub>;

  Stub Dial(const Certificate& client) const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return si::v1::Scheduler::NewStub(grpc::CreateCustomChannel(
        server_.grpc,
        grpc::SslCredentials({.pem_root_certs = own_.text,
                              .pem_private_key = client.key,
                              .pem_cert_chain = client.text}),
        arguments));
  }
  static grpc::StatusCode RegisterAs(const Stub& stub, const std::string& rm) {
    grpc::ClientContext context;
    si::v1::RegisterResourceManagerResponse response;
    return stub
        ->RegisterResourceManager(
            &context,
            MakeRequest<si::v1::RegisterResourceManagerRequest>(rm, ""),
            &response)
        .error_code();
  }
  static grpc::StatusCode AddNodeAs(const Stub& stub, const std::string& rm) {
    grpc::ClientContext context;
    const auto stream = stub->UpdateNode(&context);
    stream->Write(MakeRequest<si::v1::NodeRequest>(rm, NewNode("node", 1)));
    stream->WritesDone();
    for (si::v1::NodeResponse response; stream->Read(&response);) {
    }
    return stream->Finish().error_code();
  }

  const Certificate own_ = MakeCertificate("berth", "IP:127.0.0.1");
  const Certificate stranger_ = MakeCertificate("east", "IP:127.0.0.1");
  const std::string cert_ = WriteFile("cert.pem", own_.text);
  const std::string key_ = WriteFile("key.pem", own_.key);
};

TEST_F(AccessTest, HttpsCarriesLargeBodiesBothWays) {
  Serve({.arguments = With()});
  const std::string queues = "# " + std::string(300'000, 'w') + kTwoQueues;
  const Words server = {"--server", server_.http, "--ca",
                        cert_,      "--data-dir", Path("data")};
  EXPECT_EQ(
      Run({"config", "apply", WriteFile("q.yaml", queues)}, server).status, 0);
  EXPECT_TRUE(Run({"config", "show"}, server).out.ends_with(queues));
  EXPECT_EQ(History(BareHttp(), {"--ca", cert_}).status, 0);
}

TEST_F(AccessTest, ClientTrustsOnlyItsAuthorityAndTheNamedHost) {
  Serve({.arguments = With()});
  const auto distrusts = Complains(1, HasSubstr("is not trusted"));
  EXPECT_THAT(History(server_.http), distrusts);
  EXPECT_THAT(
      History(server_.http, {"--ca", WriteFile("other.pem", stranger_.text)}),
      distrusts);
  EXPECT_THAT(
      History(absl::StrReplaceAll(server_.http, {{"127.0.0.1", "localhost"}}),
              {"--ca", cert_}),
      distrusts);
  EXPECT_THAT(History(server_.http, {"--ca", key_}),
              Complains(1, HasSubstr("cannot load")));
}

TEST_F(AccessTest, ClientKeepsAwayFromTheProxiesOfTheEnvironment) {
  Serve();
  const std::string proxy = "all_proxy=socks5h://localhost" + Path("absent");
  const auto client =
      ChildProcess::Start({"/usr/bin/env", "-i", proxy, BuiltProgram("berth"),
                           "config", "history", "--server", server_.http},
                          Path("output"), IfOrphaned::kDies)
          .value();
  Eventually("berth to end", [&] { return client->ExitStatus().has_value(); });
  EXPECT_EQ(client->ExitStatus(), 0) << client->ReadOutput();
}

TEST_F(AccessTest, WrongSchemeIsToldWhichIsRight) {
  Serve({.arguments = With()});
  EXPECT_THAT(History(BareHttp()), Complains(1, HasSubstr("use https://")));
  Serve();
  EXPECT_THAT(History("https://" + server_.http),
              Complains(1, HasSubstr("--tls-cert")));
  EXPECT_THAT(History("http://" + server_.http, {"--ca", cert_}),
              Complains(1, HasSubstr("write https://")));
}

// Berth does not take 127.1 for loopback, but the system does.
TEST_F(AccessTest, CertificateOpensHttpBeyondLoopbackButNotGrpc) {
  EXPECT_THAT(Run({"serve", "--grpc", "127.1:0", "--data-dir", Path("data"),
                   "--http", "127.0.0.1:0"},
                  With()),
              Complains(1, HasSubstr("--tls-client-ca")));
  Serve({.http = "127.1:0", .arguments = With()});
  EXPECT_THAT(server_.http, testing::StartsWith("https://127.1:"));
}

TEST_F(AccessTest, UnusableTlsOptionsStopTheStart) {
  EXPECT_THAT(TryToServe({"--tls-cert", cert_}),
              Complains(2, HasSubstr("--tls-key")));
  EXPECT_THAT(TryToServe({"--tls-cert", Path("absent"), "--tls-key", key_}),
              Complains(1, HasSubstr("No such file")));
  EXPECT_THAT(TryToServe({"--tls-cert", cert_, "--tls-key",
                          WriteFile("other.pem", stranger_.key)}),
              Complains(1, HasSubstr("must be the key of")));
  EXPECT_THAT(TryToServe(With({"--tls-client-ca", key_})),
              Complains(1, HasSubstr("cannot load")));
  EXPECT_THAT(TryToServe(With({"--insecure-http"})),
              Complains(1, HasSubstr("no port would use")));
}

TEST(GrpcTlsTest, TextsThatGrpcCannotUseStopTheStart) {
  RmProxy proxy;
  EXPECT_THAT(GrpcServer::Start(proxy, "127.0.0.1:0", {.tls = GrpcTls()})
                  .status()
                  .ToString(),
              HasSubstr("cannot use the certificate"));
}

TEST_F(AccessTest, PrivateReadsNeedTheAdminToken) {
  Serve({.arguments = {"--private-reads"}});
  EXPECT_EQ(History(server_.http, {"--data-dir", Path("data")}).status, 0);
  EXPECT_THAT(History(server_.http, {"--data-dir", Path("absent")}),
              Complains(1, HasSubstr("--token-file")));
  EXPECT_THAT(
      History(server_.http, {"--token-file", Path("data/client.token")}),
      Complains(1, HasSubstr("only for the calls of workloads")));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(Path("data/client.token")).permissions(),
            perms::owner_read | perms::owner_write);

  const HttpClient outsider(
      {.server = server_.http, .token_file = WriteFile("token", "wrong")});
  EXPECT_EQ(outsider.Get("/ws/v1/partitions").value().status, 401);
  EXPECT_EQ(outsider.CallAsAdmin("POST", "/ws/v1/validate-conf").value().status,
            200);
}

TEST_F(AccessTest, ShimActsOnlyAsAnRmThatItsCertificateNames) {
  const Certificate east = MakeCertificate("east", "DNS:east.example");
  const Certificate west = MakeCertificate("west", "DNS:west.example");
  Serve({.arguments = With({"--insecure-http", "--tls-client-ca",
                            WriteFile("shims.pem", east.text + west.text)})});
  const Stub stub = Dial(east);
  EXPECT_EQ(RegisterAs(stub, "east"), grpc::OK);
  EXPECT_EQ(RegisterAs(stub, "east.example"), grpc::OK);
  EXPECT_EQ(AddNodeAs(stub, "east"), grpc::OK);

  EXPECT_EQ(RegisterAs(Dial(west), "east"), grpc::PERMISSION_DENIED);
  EXPECT_EQ(AddNodeAs(Dial(west), "east"), grpc::PERMISSION_DENIED);
  EXPECT_EQ(RegisterAs(Dial(stranger_), "east"), grpc::UNAVAILABLE);
  EXPECT_EQ(RegisterAs(Dial({}), "east"), grpc::UNAVAILABLE);
  EXPECT_FALSE(Connect("east").Register().ok());
  EXPECT_EQ(Get("/ws/v1/partitions").List().at(0)["totalNodes"].Number(), 1);
}

}  // namespace

}  // namespace berth
