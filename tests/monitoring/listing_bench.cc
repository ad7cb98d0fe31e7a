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
#include "si-proto/si.grpc.pb.h"
#include "store/database.h"

namespace berth {
namespace {

constexpr int kNodes = 5'000;
constexpr int kAllocationsPerNode = 30;
constexpr int kNodesPerRequest = 50;
constexpr int kAsks = 10'000;
constexpr int kPauses = 10;
constexpr char kRm[] = "bench";
constexpr char kQueues[] =
    "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
    "queues: [{name: work}]}]}]";

void SetCores(si::v1::Resource& resource, int64_t cores) {
  (*resource.mutable_resources())["vcore"].set_value(cores * 1000);
  (*resource.mutable_resources())["memory"].set_value(cores << 32);
}

// Uses gRPC's blocking calls, so that no thread of its own adds to a delay.
class BenchShim {
 public:
  explicit BenchShim(const std::string& address)
      : stub_(si::v1::Scheduler::NewStub(
            grpc::CreateChannel(address, grpc::InsecureChannelCredentials()))) {
    grpc::ClientContext context;
    si::v1::RegisterResourceManagerRequest request;
    request.set_rmid(kRm);
    request.set_config(kQueues);
    si::v1::RegisterResourceManagerResponse response;
    BERTH_CHECK(
        stub_->RegisterResourceManager(&context, request, &response).ok());
    allocations_ = stub_->UpdateAllocation(&contexts_[0]);
    applications_ = stub_->UpdateApplication(&contexts_[1]);
    nodes_ = stub_->UpdateNode(&contexts_[2]);
  }

  // Each group of nodes runs one application.
  void Fill() {
    for (int first = 0; first < kNodes; first += kNodesPerRequest) {
      const std::string application = absl::StrCat("app-", first);
      AddApplication(application);
      si::v1::NodeRequest nodes;
      si::v1::AllocationRequest replays;
      for (int i = first; i < first + kNodesPerRequest; ++i) {
        si::v1::NodeInfo& node = *nodes.add_nodes();
        node.set_nodeid(absl::StrCat("node-", i));
        node.set_action(si::v1::NodeInfo::CREATE);
        SetCores(*node.mutable_schedulableresource(), 32);
        for (int k = 0; k < kAllocationsPerNode; ++k) {
          AddAsk(replays, application, absl::StrCat("pod-", i, "-", k))
              .set_nodeid(node.nodeid());
        }
      }
      nodes.set_rmid(kRm);
      BERTH_CHECK(nodes_->Write(nodes));
      Exchange(replays, replays.allocations_size());
    }
  }

  absl::Duration TimeOneAsk() {
    const std::string key = absl::StrCat("ask-", ++asks_);
    si::v1::AllocationRequest ask;
    AddAsk(ask, "app-0", key);
    const absl::Time start = absl::Now();
    Exchange(ask, 1);
    const absl::Duration delay = absl::Now() - start;

    si::v1::AllocationRequest request;
    si::v1::AllocationRelease& release =
        *request.mutable_releases()->add_allocationstorelease();
    release.set_applicationid("app-0");
    release.set_allocationkey(key);
    release.set_terminationtype(si::v1::STOPPED_BY_RM);
    Exchange(request, 1);
    return delay;
  }

 private:
  template <typename Request, typename Response>
  using Stream = std::unique_ptr<grpc::ClientReaderWriter<Request, Response>>;

  static si::v1::Allocation& AddAsk(si::v1::AllocationRequest& request,
                                    const std::string& application,
                                    const std::string& key) {
    si::v1::Allocation& ask = *request.add_allocations();
    ask.set_applicationid(application);
    ask.set_allocationkey(key);
    SetCores(*ask.mutable_resourceperalloc(), 1);
    return ask;
  }

  void AddApplication(const std::string& id) {
    si::v1::ApplicationRequest request;
    request.set_rmid(kRm);
    si::v1::AddApplicationRequest& application = *request.add_new_();
    application.set_applicationid(id);
    application.set_queuename("root.work");
    application.mutable_ugi()->set_user("alice");
    BERTH_CHECK(applications_->Write(request));
    for (si::v1::ApplicationResponse response; response.accepted().empty();)
      BERTH_CHECK(applications_->Read(&response) &&
                  response.rejected().empty());
  }

  void Exchange(si::v1::AllocationRequest& request, int answers) {
    request.set_rmid(kRm);
    BERTH_CHECK(allocations_->Write(request));
    while (answers > 0) {
      si::v1::AllocationResponse response;
      BERTH_CHECK(allocations_->Read(&response) &&
                  response.rejectedallocations().empty());
      answers -= response.new__size() + response.released_size();
    }
  }

  std::unique_ptr<si::v1::Scheduler::Stub> stub_;
  grpc::ClientContext contexts_[3];
  Stream<si::v1::AllocationRequest, si::v1::AllocationResponse> allocations_;
  Stream<si::v1::ApplicationRequest, si::v1::ApplicationResponse> applications_;
  Stream<si::v1::NodeRequest, si::v1::NodeResponse> nodes_;
  int64_t asks_ = 0;
};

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
  Delays(const char* name, BenchShim& shim, int asks, const Pause& pause) {
    for (int i = 0; i < asks; ++i) {
      absl::SleepFor(pause(i));
      milliseconds_.push_back(absl::ToDoubleMilliseconds(shim.TimeOneAsk()));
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
  BenchShim shim(server->grpc);
  shim.Fill();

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
