// How long a failover takes, beside a replay of the same work over si.v1.

#include <algorithm>
#include <condition_variable>
#include <iostream>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "shims/grpc_client.h"
#include "shims/session_client.h"
#include "tests/shims/bench_load.h"

namespace berth {
namespace {

constexpr int kAsksEach = 1'500;
constexpr int kAllocations = BenchLoad::kApplications * kAsksEach;
constexpr int kRounds = 5;

// Counts acceptances and placements.
class Listener final : public ResourceManagerCallback {
 public:
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    Add(response.new__size());
  }
  void UpdateApplication(const si::v1::ApplicationResponse& response) override {
    Add(response.accepted_size());
  }
  void UpdateNode(const si::v1::NodeResponse& response) override {
    Add(response.accepted_size());
  }

  absl::Status Await(int more) {
    std::unique_lock lock(mutex_);
    due_ += more;
    return heard_.wait_for(lock, std::chrono::minutes(1),
                           [this] { return due_ <= 0; })
               ? absl::OkStatus()
               : absl::DeadlineExceededError(
                     "not all was answered in a minute");
  }

 private:
  void Add(int count) {
    const std::lock_guard lock(mutex_);
    due_ -= count;
    if (due_ == 0) heard_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable heard_;
  int due_ = 0;
};

absl::Status Fill(SchedulerApi& client, const BenchLoad& load,
                  const std::shared_ptr<Listener>& listener) {
  absl::Status status =
      client.RegisterResourceManager(load.registration, listener);
  status.Update(client.UpdateNode(load.nodes));
  status.Update(client.UpdateApplication(load.applications));
  if (status.ok())
    status = listener->Await(BenchLoad::kNodes + BenchLoad::kApplications);
  for (const auto& request : load.asks)
    status.Update(client.UpdateAllocation(request));
  return status.ok() ? listener->Await(kAllocations) : status;
}

// From registering to the last confirmation.
absl::StatusOr<absl::Duration> TimeReplay(const BenchLoad& replays) {
  const auto server = BenchServer::Start();
  if (!server.ok()) return server.status();
  GrpcClient client({.address = server->server.grpc});
  const absl::Time start = absl::Now();
  if (absl::Status fault = Fill(client, replays, std::make_shared<Listener>());
      !fault.ok())
    return fault;
  return absl::Now() - start;
}

// From the kill to the placement of an ask that is sent after it.
absl::StatusOr<absl::Duration> TimeFailover(const BenchLoad& load) {
  auto first = BenchServer::Start();
  const auto second = BenchServer::Start();
  if (!first.ok() || !second.ok())
    return first.ok() ? second.status() : first.status();
  SessionClient client({.addresses = {first->server.grpc, second->server.grpc},
                        .on_connection = [](const auto&, const auto&) {}});
  const auto listener = std::make_shared<Listener>();
  absl::Status status = Fill(client, load, listener);
  si::v1::AllocationRequest late;
  late.set_rmid("bench");
  *late.add_allocations() = load.asks.front().allocations(0);
  late.mutable_allocations(0)->set_allocationkey("late");

  const absl::Time start = absl::Now();
  first->server = {};
  status.Update(client.UpdateAllocation(late));
  if (status.ok()) status = listener->Await(1);
  if (!status.ok()) return status;
  return absl::Now() - start;
}

int Compare() {
  const BenchLoad load(kAsksEach);
  BenchLoad replays(kAsksEach);
  int placed = 0;
  for (si::v1::AllocationRequest& request : replays.asks) {
    for (si::v1::Allocation& one : *request.mutable_allocations())
      one.set_nodeid(load.nodes.nodes(placed++ % BenchLoad::kNodes).nodeid());
  }
  std::vector<double> replay;
  std::vector<double> failover;
  for (int round = 0; round < 2 * kRounds; ++round) {
    const absl::StatusOr<absl::Duration> time =
        round % 2 == 0 ? TimeReplay(replays) : TimeFailover(load);
    if (!time.ok()) {
      std::cerr << time.status() << "\n";
      return 1;
    }
    (round % 2 == 0 ? replay : failover)
        .push_back(absl::ToDoubleSeconds(*time));
  }
  std::ranges::sort(replay);
  std::ranges::sort(failover);
  absl::PrintF("%d allocations on %d nodes, seconds in %d rounds\n",
               kAllocations, BenchLoad::kNodes, kRounds);
  absl::PrintF("%-20s %7s %7s %7s %6s\n", "", "median", "least", "most",
               "ratio");
  for (const auto& [name, times] : {std::pair("replay over si.v1", replay),
                                    std::pair("failover", failover)})
    absl::PrintF("%-20s %7.2f %7.2f %7.2f %6.2f\n", name, times[kRounds / 2],
                 times.front(), times.back(),
                 times[kRounds / 2] / replay[kRounds / 2]);
  return 0;
}

}  // namespace
}  // namespace berth

int main() { return berth::Compare(); }
