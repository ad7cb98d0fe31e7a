// How the program starts, refuses to start, and ends.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <csignal>
#include <filesystem>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "admin/http/server.h"
#include "tests/e2e/bare_stream.h"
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

TEST_F(ServeTest, ShimsConnectAfterAShortageOfDescriptors) {
  Serve({.arguments = {"--log-level", "debug"}});
  rlimit plenty{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &plenty), 0);
  const rlimit few{.rlim_cur = 3, .rlim_max = plenty.rlim_max};
  ASSERT_EQ(prlimit(server_.process->pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  const auto early = NewChannel(server_.grpc);
  early->GetState(/*try_to_connect=*/true);
  AwaitLog("Too many open files");

  ASSERT_EQ(prlimit(server_.process->pid(), RLIMIT_NOFILE, &plenty, nullptr),
            0);
  Registered().AddNode("node", 1);
}

TEST_F(ServeTest, LogThatNobodyReadsIsDroppedAndCounted) {
  ASSERT_EQ(mkfifo(Path("log").c_str(), 0600), 0);
  const int pipe = open(Path("log").c_str(), O_RDONLY | O_NONBLOCK);
  const absl::Cleanup close_pipe = [pipe] { close(pipe); };
  const auto read_until = [pipe](const std::string& text) {
    std::string log;
    Eventually(text, [&] {
      std::array<char, 65536> piece;
      for (ssize_t n = 0; (n = read(pipe, piece.data(), piece.size())) > 0;)
        log.append(piece.data(), n);
      return absl::StrContains(log, text);
    });
    return log;
  };
  server_.grpc = "unix:" + Path("socket");
  server_.process = ChildProcess::Start(
                        {BuiltProgram("berth"), "serve", "--grpc", server_.grpc,
                         "--http", kAnyPort, "--data-dir", Path("data")},
                        Path("log"), IfOrphaned::kDies)
                        .value();
  const std::string listening = read_until("\n");
  const size_t colon = listening.rfind(':');
  const std::string http_port =
      listening.substr(colon + 1, listening.size() - colon - 2);

  // Each refusal logs over 500 bytes, since it spells out the rmID's controls.
  const auto channel = NewChannel(server_.grpc);
  const auto refusal = [&](const std::string& request) {
    ByteStream call(*channel, "/si.v1.Scheduler/RegisterResourceManager");
    call.Write(Bytes(request));
    call.HalfClose();
    return call.Finish().error_code();
  };
  const auto overflow = [&] {
    auto request = MakeRequest<si::v1::RegisterResourceManagerRequest>(
        std::string(120, '\1'), "config: 'partitions: 7'");
    for (int i = 0; i < 2500; ++i)
      ASSERT_EQ(refusal(request.SerializeAsString()), grpc::INVALID_ARGUMENT);
    // Protobuf itself logs an rmID that is not UTF-8.
    for (int i = 0; i < 50; ++i)
      ASSERT_EQ(refusal("\x0A\x01\xFF"), grpc::INVALID_ARGUMENT);
  };
  ASSERT_NO_FATAL_FAILURE(overflow());
  const std::string log = read_until("did not take them\n");
  const std::string dropped =
      std::to_string(2501 - std::ranges::count(log, '\n'));
  EXPECT_THAT(log, HasSubstr("warning log: " + dropped + " lines dropped"));
  boost::asio::ip::tcp::iostream scrape("127.0.0.1", http_port);
  scrape
      << "GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
      << std::flush;
  EXPECT_THAT(std::string(std::istreambuf_iterator<char>(scrape), {}),
              HasSubstr("berth_log_lines_dropped_total " + dropped + "\n"));
  Registered("heard");
  read_until("\"heard\" registered");

  ASSERT_NO_FATAL_FAILURE(overflow());
  Signal(SIGTERM);
  EXPECT_EQ(AwaitExit(), 0);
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
