// `berth audit` and `berth token`, against a real server.
#include "tests/e2e/certificates.h"
#include "tests/operators/operator_fixture.h"

namespace berth {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(OperatorTest, AuditSaysWhoChangedWhatAndWhyAlsoAfterAKill) {
  Serve();
  Cluster();
  const std::string token = WriteFile("ann", Do({"token", "add", "ann"}).out);
  const auto as_ann = [&](Words command) {
    command.insert(command.end(),
                   {"--server", server_.http, "--token-file", token});
    return Berth(command);
  };
  EXPECT_THAT(as_ann({"token", "add", "bob"}),
              Complains(1, HasSubstr("only admin.token")));
  ASSERT_EQ(as_ann({"cordon", "node", "--reason", "bad fan"}).status, 0);
  const std::string queues = WriteFile("q.yaml", kTwoQueues);
  ASSERT_EQ(as_ann({"config", "diff", queues}).status, 0);
  ASSERT_EQ(as_ann({"config", "apply", queues, "--reason", "tidy"}).status, 0);
  ASSERT_EQ(
      HttpClient(
          {.server = server_.http, .token_file = Path("data/client.token")})
          .CallAsAdmin(
              "PUT", "/berth/v1/jobs/j",
              R"({"namespace": "ns", "groups": [{"count": 1, "requests": {"cpu": "1"}}]})")
          ->status,
      200);
  Must({"token", "remove", "ann"});
  Serve();
  EXPECT_THAT(as_ann({"uncordon", "node"}), Complains(1, HasSubstr("token")));
  EXPECT_THAT(
      Column({"audit"}, "caller"),
      ElementsAre("admin.token", "ann", "ann", "client.token", "admin.token"));
  EXPECT_THAT(Column({"audit", "--by", "ann"}, "reason"),
              ElementsAre("bad fan", "tidy"));
  EXPECT_THAT(
      Column({"audit", "--admin"}, "change"),
      ElementsAre(HasSubstr("add the token \"ann\""),
                  HasSubstr("cordon node \"node\""), HasSubstr("revision 1"),
                  HasSubstr("remove the token")));
}

TEST_F(OperatorTest, AuditNamesTheCertificateOfAnAdministrator) {
  const Certificate own = MakeCertificate("berth", "IP:127.0.0.1");
  const Certificate ann = MakeCertificate("ann", "DNS:ann.example");
  const std::string authority = WriteFile("cert.pem", own.text);
  Serve({.arguments = {"--tls-cert", authority, "--tls-key",
                       WriteFile("key.pem", own.key), "--tls-admin-ca",
                       WriteFile("admins.pem", ann.text)}});
  const auto apply_as = [&](const Certificate& who) {
    return Berth({"config", "apply", WriteFile("q.yaml", kTwoQueues),
                  "--server", server_.http, "--ca", authority, "--cert",
                  WriteFile("who.pem", who.text), "--key",
                  WriteFile("who.key", who.key)})
        .status;
  };
  EXPECT_EQ(apply_as(MakeCertificate("ann", "DNS:ann.example")), 1);
  EXPECT_EQ(apply_as(ann), 0);
  EXPECT_THAT(Column({"audit", "--ca", authority}, "caller"),
              ElementsAre(HasSubstr("ann")));
}

}  // namespace

}  // namespace berth
