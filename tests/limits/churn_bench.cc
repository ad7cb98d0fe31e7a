// Measures whether a real server's memory stays flat under steady churn. Once
// the ended applications and the event ring have filled, which takes about 90
// s, it goes on for SECONDS. Exits with 1 if resident memory has then grown by
// more than a tenth.
//
//   churn_bench [SECONDS]
//
// The level follows the pace, so run it on a machine that can keep that up.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/demo/local_server.h"
#include "cli/demo/waiting.h"
#include "cli/http_client.h"
#include "core/check.h"
#include "core/limits.h"
#include "shims/grpc_client.h"
#include "shims/session_client.h"
#include "tests/limits/churn.h"
#include "tests/limits/memory.h"

namespace berth {
namespace {

constexpr int kRoundsPerSecond = 20;
constexpr int kApplicationsPerRound = 100;
// Of every ten applications. Only these enter the store of ended ones.
constexpr int kEndingOfTen = 9;
// They complete 30 s after their last release.
constexpr int kWarmUpSeconds =
    35 + limits::kEndedApplications /
             (kRoundsPerSecond * kApplicationsPerRound * kEndingOfTen / 10);

void Must(const absl::Status& status) {
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.ToString());
  BERTH_CHECK(status.ok());
}

class CountingCallback final : public ResourceManagerCallback {
 public:
  CallbackOffers offers() const override {
    return {.predicates = true, .scheduling_states = true, .events = true};
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    placed += response.new__size();
  }
  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    answered += response.accepted_size() + response.rejected_size();
    ended += response.rejected_size();
    for (const auto& update : response.updated())
      ended += update.state() == "Completed" ? 1 : 0;
  }
  void UpdateNode(const si::v1::NodeResponse& /*response*/) override {}
  void RegistrationLost(const absl::Status& cause) override { Must(cause); }

  std::atomic<int64_t> placed = 0;
  std::atomic<int64_t> answered = 0;
  std::atomic<int64_t> ended = 0;
};

class ChurningShim {
 public:
  enum class Wire { kSession, kStreams };

  ChurningShim(const std::string& address, Wire wire, Churn churn)
      : churn_(std::move(churn)) {
    if (wire == Wire::kSession) {
      client_ = std::make_unique<SessionClient>(
          SessionOptions{.addresses = {address}});
    } else {
      client_ =
          std::make_unique<GrpcClient>(GrpcClientOptions{.address = address});
    }
    si::v1::RegisterResourceManagerRequest request;
    request.set_rmid(churn_.rm);
    request.set_config(ChurnQueues(0));
    Must(client_->RegisterResourceManager(request, counts_));
  }

  void SendRound() {
    const ChurnRound round = churn_.Round(rounds_++);
    Must(client_->UpdateNode(round.nodes));
    Must(client_->UpdateApplication(round.applications));
    Must(client_->UpdateAllocation(round.allocations));
  }
  void Reload() {
    si::v1::UpdateConfigurationRequest request;
    request.set_rmid(churn_.rm);
    request.set_config(ChurnQueues(rounds_));
    Must(client_->UpdateConfiguration(request));
  }
  void AwaitAnswers() const {
    Must(WaitFor("answers", [&]() -> absl::StatusOr<bool> {
      return counts_->answered >= rounds_ * churn_.applications_per_round;
    }));
  }
  const CountingCallback& counts() const { return *counts_; }

 private:
  const Churn churn_;
  const std::shared_ptr<CountingCallback> counts_ =
      std::make_shared<CountingCallback>();
  std::unique_ptr<SchedulerApi> client_;
  int64_t rounds_ = 0;
};

// An RM of a new name registers, brings some work, leaves and is forgotten.
void Visit(const LocalServer& server, const HttpClient& http, int number) {
  const std::string rm = absl::StrCat("visitor-", number);
  {
    ChurningShim shim(server.grpc,
                      number % 2 == 0 ? ChurningShim::Wire::kSession
                                      : ChurningShim::Wire::kStreams,
                      {.rm = rm});
    shim.SendRound();
    shim.AwaitAnswers();
  }
  Must(WaitFor("an RM to be forgotten", [&]() -> absl::StatusOr<bool> {
    const auto reply = http.CallAsAdmin("DELETE", "/berth/v1/rms/" + rm);
    if (!reply.ok()) return reply.status();
    return reply->status == 200;
  }));
}

double Mean(const auto& first, int count) {
  return std::accumulate(first, first + count, 0.0) / count;
}

int RunChurn(int seconds) {
  const auto directory = TemporaryDirectory::Make();
  Must(directory.status());
  const absl::StatusOr<LocalServer> server =
      StartLocalServer(BERTH_PROGRAM, (*directory)->path());
  Must(server.status());
  const HttpClient http(
      {.server = server->http, .data_dir = (*directory)->path() / "data"});
  ChurningShim shim(server->grpc, ChurningShim::Wire::kSession,
                    {.rm = "steady",
                     .applications_per_round = kApplicationsPerRound,
                     .rounds_per_type = kRoundsPerSecond});

  absl::PrintF("%7s %13s %13s %11s %13s\n", "seconds", "applications", "ended",
               "placements", "resident MiB");
  std::vector<double> mebibytes;
  const absl::Time start = absl::Now();
  absl::Time due = start;
  for (int second = 1; second <= kWarmUpSeconds + seconds; ++second) {
    for (int round = 0; round < kRoundsPerSecond; ++round) {
      // Time that is lost is not made up: a burst would raise the level, since
      // more applications would be completing at once.
      absl::SleepFor(due - absl::Now());
      due = std::max(due + absl::Seconds(1) / kRoundsPerSecond,
                     absl::Now() - absl::Milliseconds(200));
      shim.SendRound();
    }
    shim.AwaitAnswers();
    Visit(*server, http, second);
    if (second % 10 == 0) shim.Reload();
    if (second == kWarmUpSeconds)
      BERTH_CHECK(std::cmp_greater(shim.counts().ended.load(),
                                   limits::kEndedApplications));
    const double resident =
        static_cast<double>(ResidentBytes(server->process->pid())) /
        limits::kMiB;
    if (second > kWarmUpSeconds) mebibytes.push_back(resident);
    if (second % 10 != 0) continue;
    Must(http.Get("/ws/v1/scheduler/healthcheck").status());
    absl::PrintF("%7.0f %13d %13d %11d %13.1f\n",
                 absl::ToDoubleSeconds(absl::Now() - start),
                 shim.counts().answered.load(), shim.counts().ended.load(),
                 shim.counts().placed.load(), resident);
    std::fflush(stdout);
  }

  const int window = std::min(seconds / 2, 30);
  const double level = Mean(mebibytes.begin(), window);
  const double end = Mean(mebibytes.rbegin(), window);
  absl::PrintF(
      "%.1f MiB in the first %d s with full stores, %.1f MiB in the last: a "
      "ratio of %.3f (target: 1.1)\n",
      level, window, end, end / level);
  return end / level <= 1.1 ? 0 : 1;
}

}  // namespace
}  // namespace berth

// NOLINTNEXTLINE(bugprone-exception-escape): a failure may end a benchmark.
int main(int argc, char** argv) {
  int seconds = 20;
  if (argc > 2 || (argc == 2 && !absl::SimpleAtoi(argv[1], &seconds)) ||
      seconds < 2) {
    absl::FPrintF(stderr, "usage: churn_bench [SECONDS], with at least 2\n");
    return 2;
  }
  return berth::RunChurn(seconds);
}
