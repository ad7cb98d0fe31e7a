// Placements a second through a SessionClient and a `berth serve` of its own,
// with and without predicates. The cases take turns, so that their ratios hold
// on a busy machine too.

#include <algorithm>
#include <array>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "shims/session_client.h"
#include "tests/shims/bench_load.h"

namespace berth {
namespace {

constexpr int kApplications = BenchLoad::kApplications;
// 100,000 in all, which fit on 70% of the nodes.
constexpr int kAsksEach = 1'000;
constexpr int kRounds = 5;

struct Case {
  const char* name;
  bool predicates;
  // Of each ten nodes.
  int tainted;
};
constexpr std::array<Case, 3> kCases = {{{"no predicates", false, 0},
                                         {"all predicates pass", true, 0},
                                         {"30% of nodes refuse", true, 3}}};

class Counter final : public ResourceManagerCallback {
 public:
  explicit Counter(const Case& terms) : terms_(terms) {}

  CallbackOffers offers() const override {
    return {.predicates = terms_.predicates};
  }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override {
    return args.nodeid().back() - '0' < terms_.tainted ? refusal_
                                                       : absl::OkStatus();
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    if (response.new_().empty()) return;
    placed_ += response.new__size();
    if (placed_ == kApplications * kAsksEach) done.Notify();
  }
  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    if (response.accepted().empty()) return;
    accepted_ += response.accepted_size();
    if (accepted_ == kApplications) ready.Notify();
  }
  void UpdateNode(const si::v1::NodeResponse& /*response*/) override {}

  absl::Notification ready;
  absl::Notification done;

 private:
  const Case terms_;
  const absl::Status refusal_ = absl::FailedPreconditionError("tainted");
  int accepted_ = 0;
  int placed_ = 0;
};

// From the first ask sent to the last placement delivered.
absl::StatusOr<double> Measure(const Case& terms, const BenchLoad& load) {
  const auto server = BenchServer::Start();
  if (!server.ok()) return server.status();

  SessionClient client({.addresses = {server->server.grpc}});
  const auto counter = std::make_shared<Counter>(terms);

  absl::Status status =
      client.RegisterResourceManager(load.registration, counter);
  status.Update(client.UpdateNode(load.nodes));
  status.Update(client.UpdateApplication(load.applications));
  if (!status.ok()) return status;
  if (!counter->ready.WaitForNotificationWithTimeout(absl::Minutes(1)))
    return absl::DeadlineExceededError("the applications were not accepted");

  const absl::Time start = absl::Now();
  for (const auto& request : load.asks)
    status.Update(client.UpdateAllocation(request));
  if (!status.ok()) return status;
  if (!counter->done.WaitForNotificationWithTimeout(absl::Minutes(1)))
    return absl::DeadlineExceededError("not all asks were placed in a minute");
  return kApplications * kAsksEach / absl::ToDoubleSeconds(absl::Now() - start);
}

int RunCases() {
  const BenchLoad load(kAsksEach);
  std::array<std::vector<double>, kCases.size()> rates;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < kCases.size(); ++i) {
      const absl::StatusOr<double> rate = Measure(kCases[i], load);
      if (!rate.ok()) {
        std::cerr << kCases[i].name << ": " << rate.status() << "\n";
        return 1;
      }
      rates[i].push_back(*rate);
    }
  }
  absl::PrintF("%d asks on %d nodes, placements a second in %d rounds\n",
               kApplications * kAsksEach, BenchLoad::kNodes, kRounds);
  absl::PrintF("%-20s %9s %9s %9s %6s\n", "", "median", "least", "most",
               "ratio");
  for (size_t i = 0; i < kCases.size(); ++i) {
    std::ranges::sort(rates[i]);
    const double median = rates[i][kRounds / 2];
    absl::PrintF("%-20s %9.0f %9.0f %9.0f %6.2f\n", kCases[i].name, median,
                 rates[i].front(), rates[i].back(),
                 median / rates[0][kRounds / 2]);
  }
  return 0;
}

}  // namespace

}  // namespace berth

int main() { return berth::RunCases(); }
