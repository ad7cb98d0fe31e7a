// Measures whether readers of the HTTP API hold up scheduling. It starts a real
// server with a long history, fills it over gRPC, and times single asks from
// sending to placement: alone; while one client lists all nodes in a loop and
// another has stopped reading its event stream; while one sums the history; and
// after pauses. Exits with 1 if a 99th percentile beside readers is above ten
// times the median without them.
//
//   listing_bench [PATH-OF-BERTH]
#include <arpa/inet.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "admin/history/run_writer.h"
#include "admin/http/address.h"
#include "cli/demo/local_server.h"
#include "core/check.h"
#include "store/database.h"
#include "tests/bench/wire_shim.h"

namespace berth {
namespace {

constexpr int kNodes = 5'000;
constexpr int kAllocationsPerNode = 30;
constexpr int kAsks = 10'000;
constexpr int kPauses = 10;
constexpr int kQueues = 10'000;

absl::Duration TimeOneAsk(WireShim& shim) {
  Requests ask;
  AddAsk(ask, 0, "timed");
  const absl::Duration delay = shim.Exchange(ask, 1);
  Requests release;
  AddRelease(release, 0, "timed");
  shim.Exchange(release, 1);
  return delay;
}

void Fill(WireShim& shim) {
  shim.AddNodes(kNodes, 32);
  shim.AddApplications(kQueues, kQueues);
  Requests replays;
  for (int i = 0; i < kNodes * kAllocationsPerNode; ++i)
    AddAsk(replays, i % kQueues, absl::StrCat("pod-", i))
        .set_nodeid(absl::StrCat("node-", i % kNodes));
  shim.Exchange(replays, kNodes * kAllocationsPerNode);
}

// A GET that has been answered with 200. It reads no more until it is told to.
class OpenGet {
 public:
  OpenGet(uint16_t port, const char* target)
      : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(port),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    BERTH_CHECK(connect(socket_, reinterpret_cast<const sockaddr*>(&address),
                        sizeof(address)) == 0);
    const std::string request = absl::StrCat(
        "GET ", target,
        " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    BERTH_CHECK(write(socket_, request.data(), request.size()) > 0);
    std::string status(12, ' ');
    BERTH_CHECK(recv(socket_, status.data(), status.size(), MSG_WAITALL) > 0);
    BERTH_CHECK(absl::EndsWith(status, "200"));
  }
  ~OpenGet() { close(socket_); }

  // Returns how many bytes were left.
  int64_t Drain() const {
    std::vector<char> buffer(size_t{1} << 16);
    int64_t total = 0;
    for (ssize_t got = 0;
         (got = read(socket_, buffer.data(), buffer.size())) > 0;)
      total += got;
    return total;
  }

 private:
  const int socket_;
};

class Delays {
 public:
  // `pause(i)` is the time without requests before ask number i.
  template <typename Pause>
  Delays(const char* name, WireShim& shim, int asks, const Pause& pause) {
    for (int i = 0; i < asks; ++i) {
      absl::SleepFor(pause(i));
      milliseconds_.push_back(absl::ToDoubleMilliseconds(TimeOneAsk(shim)));
    }
    std::ranges::sort(milliseconds_);
    absl::PrintF("%-14s %6d %9.3f %9.3f %9.3f %9.3f\n", name, asks,
                 Percentile(50), Percentile(90), Percentile(99),
                 Percentile(100));
  }

  double Percentile(size_t percent) const {
    return milliseconds_[(milliseconds_.size() * percent + 99) / 100 - 1];
  }

 private:
  std::vector<double> milliseconds_;
};

// A million applications of 100 queues have ended, over the last 60 days.
void WriteHistory(const std::filesystem::path& file) {
  constexpr int kRuns = 1'000'000;
  const Size size = std::make_shared<const NamedResource>(
      NamedResource{{"vcore", 4000}, {"memory", int64_t{1} << 34}});
  const absl::Time first = absl::Now() - absl::Hours(24 * 60);
  const auto write = [&](SQLite::Database& sqlite) {
    RunWriter writer(sqlite, {});
    for (int i = 0; i < kRuns; ++i) {
      const absl::Time start = first + absl::Seconds(5) * i;
      const absl::Time end = start + absl::Hours(1);
      RunUpdate run{
          .partition = "[bench]default",
          .application = absl::StrCat("job-", i),
          .queue = absl::StrCat("root.team-", i % 100),
          .submitter = {absl::StrCat("user-", i % 1000)},
          .submitted = start,
          .from = start,
          .to = end,
          .peak = *size,
          .started = start,
          .placements = 1,
          .states = {{start, ApplicationState::kAccepted},
                     {start, ApplicationState::kRunning},
                     {end, ApplicationState::kCompleting},
                     {end, ApplicationState::kCompleted}},
          .tasks = {{.size = size, .submitted = start, .seconds = 3600}},
          .outcome = RunOutcome::kCompleted,
          .ended = end};
      for (const auto& [type, amount] : *size)
        run.used[type] = 3600 * static_cast<double>(amount);
      writer.Write(run);
    }
  };
  std::filesystem::create_directory(file.parent_path());
  BERTH_CHECK(Database::Open(file).value()->Transact(write).ok());
  absl::PrintF("the history has %d bytes an application\n",
               std::filesystem::file_size(file) / kRuns);
}

int RunBench(const char* program) {
  const auto directory = TemporaryDirectory::Make();
  BERTH_CHECK(directory.ok());
  WriteHistory((*directory)->path() / "data/berth.db");
  const absl::Time boot = absl::Now();
  const absl::StatusOr<LocalServer> server =
      StartLocalServer(program, (*directory)->path());
  if (!server.ok()) {
    absl::FPrintF(stderr, "%s\n", server.status().message());
    return 2;
  }
  absl::PrintF("the server starts in %.1f s\n",
               absl::ToDoubleSeconds(absl::Now() - boot));
  const uint16_t port = ParseHostPort(server->http)->port;
  std::string leaves = "{name: q0}";
  for (int i = 1; i < kQueues; ++i)
    absl::StrAppend(&leaves, ", {name: q", i, "}");
  WireShim shim(server->grpc, leaves);
  Fill(shim);
  const absl::Time scrape = absl::Now();
  const int64_t metrics = OpenGet(port, "/metrics").Drain();
  absl::PrintF("the metrics of %d queues are %.1f MB, in %.2f s\n", kQueues,
               static_cast<double>(metrics) / 1e6,
               absl::ToDoubleSeconds(absl::Now() - scrape));

  absl::PrintF("%-14s %6s %9s %9s %9s %9s\n", "delay in ms", "asks", "median",
               "90%", "99%", "worst");
  const auto steadily = [](int /*ask*/) { return absl::Milliseconds(1); };
  const Delays alone("alone", shim, kAsks, steadily);

  std::atomic<bool> done = false;
  int64_t listings = 0;
  int64_t bytes = 0;
  std::jthread lister([&] {
    for (; !done; ++listings)
      bytes = OpenGet(port, "/ws/v1/partition/default/nodes").Drain();
  });
  // The server drops a stalled reader after 5 s, so another takes its place.
  std::jthread staller([&] {
    while (!done) {
      const OpenGet stalled(port, "/ws/v1/events/stream?count=100000");
      absl::SleepFor(absl::Seconds(5));
    }
  });
  const Delays listed("while listing", shim, kAsks, steadily);
  done = true;
  lister.join();
  staller.join();

  done = false;
  absl::Duration report;
  std::jthread reporter([&] {
    while (!done) {
      const absl::Time start = absl::Now();
      OpenGet(port, "/berth/v1/history/report?by=user").Drain();
      report = absl::Now() - start;
    }
  });
  const Delays reported("while summing", shim, kAsks, steadily);
  done = true;
  reporter.join();

  // These end where gRPC's threads would be asleep; see PollerNudge.
  const Delays paused("after a pause", shim, kPauses, [](int ask) {
    return absl::Milliseconds(1005 + 10 * ask);
  });

  const double ratio =
      std::max(listed.Percentile(99), reported.Percentile(99)) /
      alone.Percentile(50);
  absl::PrintF(
      "%d listings of %d MB; a report takes %.1f s; 99%% beside readers is "
      "%.1f times the usual median (target: 10)\n",
      listings, bytes / 1'000'000, absl::ToDoubleSeconds(report), ratio);
  return ratio <= 10 ? 0 : 1;
}

}  // namespace
}  // namespace berth

// NOLINTNEXTLINE(bugprone-exception-escape): a failure may end a benchmark.
int main(int argc, char** argv) {
  return berth::RunBench(argc > 1 ? argv[1] : BERTH_PROGRAM);
}
