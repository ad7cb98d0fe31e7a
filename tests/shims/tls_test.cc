#include <atomic>

#include "absl/strings/match.h"
#include "tests/e2e/certificates.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

class TlsTest : public SessionTest {
 protected:
  TlsTest() { StartTrusting(east_.text + west_.text); }

  void StartTrusting(const std::string& authorities) {
    Start({"--tls-cert", ca_file_, "--tls-key",
           WriteFile("server.key", own_.key), "--insecure-http",
           "--tls-client-ca", WriteFile("shims.pem", authorities)});
  }

  SessionOptions As(const std::string& name, const Certificate& certificate) {
    SessionOptions options = Options();
    options.tls = {.ca_file = ca_file_, .server_name = "berth.test"};
    if (name.empty()) return options;
    options.tls->cert_file = WriteFile(name + ".pem", certificate.text);
    options.tls->key_file = WriteFile(name + ".key", certificate.key);
    return options;
  }

  static absl::Status RegisterEast(const SessionOptions& options) {
    SessionClient client(options);
    return TestShim(client, "east").Register();
  }

  const Certificate own_ = MakeCertificate("berth", "DNS:berth.test");
  const Certificate east_ = MakeCertificate("east", "DNS:east.test");
  const Certificate west_ = MakeCertificate("west", "DNS:west.test");
  const Certificate forged_ = MakeCertificate("east", "DNS:east.test");
  const std::string ca_file_ = WriteFile("server.pem", own_.text);
};

TEST_F(TlsTest, WrongMissingOrOtherRmsCertificateIsRefusedAndChangesNothing) {
  SessionOptions options = As("east", east_);
  std::atomic<int> breaks = 0;
  options.on_connection = [&](const auto&, const absl::Status& status) {
    breaks += !status.ok();
  };
  SessionClient client(options);
  TestShim shim(client, "east");
  ASSERT_EQ(shim.Register(), absl::OkStatus());
  shim.AddNode("n", 2);
  shim.AddApp("app");
  shim.Place("app", "a", 1);
  const Books before = CurrentBooks();

  EXPECT_PRED1(absl::IsUnauthenticated, RegisterEast(As("forged", forged_)));
  EXPECT_PRED1(absl::IsUnauthenticated, RegisterEast(As("", {})));
  EXPECT_PRED1(absl::IsPermissionDenied, RegisterEast(As("west", west_)));
  SessionOptions plain = Options();
  plain.call_timeout = absl::Seconds(1);
  EXPECT_PRED1(absl::IsUnavailable, RegisterEast(plain));

  EXPECT_EQ(CurrentBooks(), before);
  shim.Place("app", "b", 1);
  EXPECT_EQ(breaks, 0);
}

TEST_F(TlsTest, ServerMustBeTheOneExpected) {
  SessionOptions options = As("east", east_);
  options.tls->server_name = "other.test";
  EXPECT_PRED1(absl::IsUnauthenticated, RegisterEast(options));
  options = As("east", east_);
  options.tls->ca_file = WriteFile("other.pem", west_.text);
  EXPECT_PRED1(absl::IsUnauthenticated, RegisterEast(options));
}

TEST_F(TlsTest, CertificateThatIsNoLongerTrustedIsReportedAndCanBeRenewed) {
  SessionOptions options = As("east", east_);
  std::atomic<int> reports = 0;
  options.on_connection = [&](const auto&, const absl::Status& status) {
    reports += absl::StrContains(status.message(), "client certificate");
  };
  SessionClient client(options);
  TestShim shim(client, "east");
  ASSERT_EQ(shim.Register(), absl::OkStatus());
  StartTrusting(forged_.text);
  Eventually("reports", [&] { return reports > 3; });
  As("east", forged_);
  shim.AddNode("n", 1);
}

TEST_F(TlsTest, UnusableFilesAreNamed) {
  SessionOptions options = As("east", east_);
  options.tls->key_file = Path("absent");
  EXPECT_THAT(RegisterEast(options).ToString(),
              testing::HasSubstr("absent: No such file"));
  options.tls->key_file = ca_file_;
  EXPECT_THAT(RegisterEast(options).ToString(),
              testing::HasSubstr("holds no PRIVATE KEY"));
  options.tls->key_file = WriteFile("west.key", west_.key);
  EXPECT_THAT(RegisterEast(options).ToString(),
              testing::HasSubstr("is not the key of"));
}

}  // namespace

}  // namespace berth
