// How the program starts, refuses to start, and ends.
#include <csignal>
#include <filesystem>
#include <string>

#include "admin/http/server.h"
#include "tests/e2e/fixture.h"

namespace berth {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

constexpr char kAnyPort[] = "127.0.0.1:0";
constexpr fs::perms kOwnerOnly = fs::perms::owner_read | fs::perms::owner_write;

class ServeTest : public EndToEndTest {
 protected:
  Outcome TryToServe(const std::string& grpc, const std::string& http,
                     const std::string& data = "other-data") {
    return Berth(
        {"serve", "--grpc", grpc, "--http", http, "--data-dir", Path(data)});
  }
};

auto FailsInOneLine(const std::string& cause) {
  return Complains(
      1, AllOf(testing::MatchesRegex("berth: [^\n]*\n"), HasSubstr(cause)));
}

TEST_F(ServeTest, SigintAndSigtermEndItWithStatus0WhileAShimIsConnected) {
  for (const int signal : {SIGINT, SIGTERM}) {
    Serve();
    TestShim& shim = Registered();
    shim.AddNode("node", 1);
    Signal(signal);
    EXPECT_EQ(AwaitExit(), 0);
    EXPECT_FALSE(shim.AwaitLoss().ok());
  }
}

TEST_F(ServeTest, PortInUseIsRefused) {
  Serve();
  EXPECT_THAT(TryToServe(server_.grpc, kAnyPort),
              FailsInOneLine(server_.grpc + ": Address already in use"));
  EXPECT_THAT(TryToServe(kAnyPort, server_.http),
              FailsInOneLine(server_.http + ": Address already in use"));
}

TEST_F(ServeTest, StartThatFailsAtAPortStoresNoRevision) {
  // The HTTP port of a server in this process is in the way of gRPC.
  const auto other = HttpServer::Listen({.host = "127.0.0.1"}).value();
  EXPECT_THAT(Berth({"serve", "--grpc", other->address().ToString(), "--http",
                     kAnyPort, "--data-dir", Path("data"), "--queues",
                     WriteFile("q.yaml", kTwoQueues)}),
              FailsInOneLine("Address already in use"));
  Serve();
  EXPECT_THAT(Get("/berth/v1/config/history").List(), testing::IsEmpty());
}

TEST_F(ServeTest, DataDirectoryInUseIsRefused) {
  Serve();
  EXPECT_THAT(TryToServe(kAnyPort, kAnyPort, "data"),
              FailsInOneLine("is in use by another server"));
}

// Permissions would not stop root.
TEST_F(ServeTest, DataDirectoryThatCannotBeMadeIsRefused) {
  WriteFile("file", "");
  EXPECT_THAT(TryToServe(kAnyPort, kAnyPort, "file/data"),
              FailsInOneLine("cannot write to the data directory"));
}

TEST_F(ServeTest, AddressThatIsNotLoopbackNeedsItsFlag) {
  EXPECT_THAT(TryToServe("0.0.0.0:0", kAnyPort),
              FailsInOneLine("--insecure-grpc"));
  EXPECT_THAT(TryToServe(kAnyPort, ":0"), FailsInOneLine("--insecure-http"));

  // Berth does not take this spelling for loopback, but the system does, so the
  // test opens nothing to the network.
  EXPECT_THAT(TryToServe(kAnyPort, "127.1:0"),
              FailsInOneLine("--insecure-http"));
  Serve({.http = "127.1:0", .arguments = {"--insecure-http"}});
  EXPECT_EQ(Get("/ws/v1/nowhere")["status_code"].Number(), 404);
}

TEST_F(ServeTest, UnixSocketIsPrivateAndNotTakenFromALiveServer) {
  const std::string address = "unix:" + Path("socket");
  Serve({.grpc = address});
  EXPECT_EQ(fs::status(Path("socket")).permissions(), kOwnerOnly);
  EXPECT_THAT(TryToServe(address, kAnyPort), FailsInOneLine("already in use"));
  Registered().AddNode("node", 1);

  // A kill -9 leaves the file behind.
  Serve({.grpc = address});
  Registered().AddNode("node", 1);
}

TEST_F(ServeTest, InvalidQueuesFileStopsTheStart) {
  EXPECT_THAT(Berth({"serve", "--grpc", kAnyPort, "--http", kAnyPort,
                     "--data-dir", Path("data"), "--queues",
                     WriteFile("bad.yaml", "partitons: []\n")}),
              Complains(1, HasSubstr("bad.yaml:1:1: ")));
}

TEST_F(ServeTest, WrongUsageIsStatus2AndHelpIsStatus0) {
  EXPECT_THAT(Berth({}), Complains(2, HasSubstr("simulate")));
  EXPECT_THAT(Berth({"config"}), Complains(2, HasSubstr("rollback")));
  EXPECT_THAT(Berth({"srve"}), Complains(2, HasSubstr("srve")));
  EXPECT_THAT(TryToServe("nonsense", kAnyPort),
              Complains(2, HasSubstr("HOST:PORT")));
  EXPECT_THAT(Berth({"config", "check"}), Complains(2, HasSubstr("FILE")));
  EXPECT_THAT(Berth({"--help"}), Prints(0, HasSubstr("simulate")));
}

TEST_F(ServeTest, DemoRecoversItsBooks) {
  EXPECT_THAT(Berth({"demo"}), Prints(0, HasSubstr("The books are the same")));
}

TEST_F(ServeTest, SimulateReportsOnStandardOutputAndRefusesOnStandardError) {
  EXPECT_THAT(Berth({"simulate", "--nodes", "examples/traces/nodes.csv",
                     "--jobs", "examples/traces/pods.csv"}),
              Prints(0, testing::ContainsRegex("jobs +12\n")));
  EXPECT_THAT(
      Berth({"simulate", "--nodes", "1:vcore=1", "--jobs", Path("absent.csv")}),
      FailsInOneLine("absent.csv"));
}

}  // namespace
}  // namespace berth
