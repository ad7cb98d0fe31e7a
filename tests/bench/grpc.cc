// Times a real `berth serve` over si.v1, with its history on and off, beside a
// server that only echoes. The three take turns, so that their ratios hold on a
// busy machine too.
//
//   grpc_bench [WORKLOAD]
//   grpc_bench --train      runs each once, for scripts/package.sh
#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "cli/demo/local_server.h"
#include "core/check.h"
#include "tests/bench/wire_shim.h"

namespace berth {
namespace {

constexpr int kRuns = 5;

// It decides nothing, and so shows what the wire alone allows.
class Echo final : public si::v1::Scheduler::Service {
  grpc::Status RegisterResourceManager(
      grpc::ServerContext* /*context*/,
      const si::v1::RegisterResourceManagerRequest* /*request*/,
      si::v1::RegisterResourceManagerResponse* /*response*/) override {
    return grpc::Status::OK;
  }
  grpc::Status UpdateAllocation(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<si::v1::AllocationResponse,
                               si::v1::AllocationRequest>* stream) override {
    for (si::v1::AllocationRequest request; stream->Read(&request);) {
      si::v1::AllocationResponse response;
      response.mutable_new_()->Swap(request.mutable_allocations());
      stream->Write(response);
    }
    return grpc::Status::OK;
  }
};

// Leaves `q0` and so on. `terms` gives each its further keys.
std::string Leaves(int count, const char* (*terms)(int)) {
  std::vector<std::string> leaves(count);
  for (int i = 0; i < count; ++i)
    leaves[i] = absl::StrCat("{name: q", i, ", ", terms(i), "}");
  return absl::StrJoin(leaves, ",");
}

double PerSecond(int count, absl::Duration time) {
  return count / absl::ToDoubleSeconds(time);
}

// With `nodes`, they are replays.
Requests Asks(const char* prefix, int count, int applications, int nodes = 0) {
  Requests requests;
  for (int i = 0; i < count; ++i) {
    si::v1::Allocation& ask =
        AddAsk(requests, i % applications, absl::StrCat(prefix, i));
    if (nodes > 0) ask.set_nodeid(absl::StrCat("node-", i % nodes));
  }
  return requests;
}

double EchoAtOnce(const std::string& address) {
  return PerSecond(
      150'000,
      WireShim(address, "").Exchange(Asks("k", 150'000, 1500, 5000), 150'000));
}

template <int kEach>
double EchoInRounds(const std::string& address) {
  WireShim shim(address, "");
  const Requests round = Asks("k", kEach, 200, 1000);
  absl::Duration time;
  for (int i = 0; i < 200; ++i) time += shim.Exchange(round, kEach);
  return PerSecond(200 * kEach, time);
}

double Burst(const std::string& address) {
  WireShim shim(address, "{name: q0}, {name: q1}");
  shim.AddNodes(5000, 32);
  shim.AddApplications(2, 2);
  return PerSecond(100'000, shim.Exchange(Asks("k", 100'000, 2), 100'000));
}

double Tenants(const std::string& address) {
  WireShim shim(
      address, Leaves(200, [](int /*leaf*/) {
        return "resources: {guaranteed: {vcore: 100}, max: {vcore: 5000}}, "
               "limits: [{users: ['*'], maxresources: {vcore: 2000}}]";
      }));
  shim.AddNodes(5000, 64);
  shim.AddApplications(2000, 200);
  Requests asks;
  for (int i = 0; i < 100'000; ++i)
    AddAsk(asks, i / 50, absl::StrCat("k", i), int64_t{100} * (1 + i / 50 % 37))
        .set_priority(i / 50 % 3);
  return PerSecond(100'000, shim.Exchange(asks, 100'000));
}

double Replay(const std::string& address) {
  WireShim shim(address, "{name: q0}, {name: q1}");
  shim.AddNodes(5000, 32);
  shim.AddApplications(1500, 2);
  return PerSecond(150'000,
                   shim.Exchange(Asks("k", 150'000, 1500, 5000), 150'000));
}

// On 1,000 nodes. The backlog is old enough to reserve when the tasks begin to
// end, 100 at a time.
double TurnOver(WireShim& shim, int applications, int running) {
  shim.Exchange(Asks("runs-", running, applications, 1000), running);
  shim.Exchange(Asks("waits-", 20'000, applications), 0);
  absl::SleepFor(absl::Milliseconds(2500));
  std::vector<int> order(running);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(1));
  absl::Duration time;
  for (int first = 0; first < running; first += 100) {
    Requests ends;
    for (int i = first; i < first + 100; ++i)
      AddRelease(ends, order[i] % applications,
                 absl::StrCat("runs-", order[i]));
    time += shim.Exchange(ends, 200);
  }
  return PerSecond(running, time);
}

double Churn(const std::string& address) {
  WireShim shim(address, "{name: q0}, {name: q1}");
  shim.AddNodes(1000, 16);
  shim.AddApplications(200, 2);
  return TurnOver(shim, 200, 16'000);
}

double Quotas(const std::string& address) {
  WireShim shim(
      address, Leaves(100, [](int leaf) {
        return leaf % 2 == 0
                   ? "resources: {max: {vcore: 100}}"
                   : "limits: [{users: ['*'], maxresources: {vcore: 10}}]";
      }));
  shim.AddNodes(1000, 32);
  shim.AddApplications(1000, 100, 10);
  return TurnOver(shim, 1000, 10'000);
}

double PastBacklog(const std::string& address) {
  WireShim shim(address, "{name: q0}");
  shim.AddNodes(1000, 1);
  shim.AddApplications(101, 1);
  Requests waiting;
  for (int i = 0; i < 5000; ++i)
    AddAsk(waiting, i % 100, absl::StrCat("waits-", i), 2000 + i % 50);
  shim.Exchange(waiting, 0);
  absl::SleepFor(absl::Milliseconds(200));
  absl::Duration time;
  for (int i = 0; i < 1000; ++i) {
    Requests one;
    AddAsk(one, 100, absl::StrCat("k", i));
    time += shim.Exchange(one, 1);
  }
  return PerSecond(1000, time);
}

using Workload = double (*)(const std::string& address);

double OnBerth(Workload workload, bool history) {
  const auto directory = TemporaryDirectory::Make().value();
  const std::filesystem::path settings = directory->path() / "settings.yaml";
  std::ofstream(settings) << "history.enabled: " << std::boolalpha << history;
  const LocalServer server =
      StartLocalServer(BERTH_PROGRAM, directory->path(),
                       {.arguments = {"--settings", settings}})
          .value();
  const double rate = workload(server.grpc);
  // A program with counters writes them only as it exits.
  kill(server.process->pid(), SIGTERM);
  while (!server.process->ExitStatus().has_value())
    absl::SleepFor(absl::Milliseconds(10));
  return rate;
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

int RunAll(absl::string_view only) {
  Echo echo;
  int port = 0;
  const auto server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                            &port)
          .RegisterService(&echo)
          .BuildAndStart();
  struct Row {
    const char* name;
    Workload berth;
    Workload echo;
  };
  if (only != "--train")
    absl::PrintF("%-8s %10s %10s %8s %18s\n", "", "a second", "echo", "of echo",
                 "of no history");
  for (const Row& row : {Row{"burst", Burst, EchoAtOnce},
                         {"tenants", Tenants, EchoAtOnce},
                         {"replay", Replay, EchoAtOnce},
                         {"churn", Churn, EchoInRounds<100>},
                         {"quotas", Quotas, EchoInRounds<100>},
                         {"backlog", PastBacklog, EchoInRounds<1>}}) {
    if (only == "--train") OnBerth(row.berth, /*history=*/true);
    if (!only.empty() && only != row.name) continue;
    std::array<std::vector<double>, 3> rates;
    for (int run = 0; run < kRuns; ++run) {
      rates[0].push_back(OnBerth(row.berth, /*history=*/true));
      rates[1].push_back(row.echo(absl::StrCat("127.0.0.1:", port)));
      rates[2].push_back(OnBerth(row.berth, /*history=*/false));
    }
    const double rate = Median(rates[0]);
    absl::PrintF("%-8s %10.0f %10.0f %8.2f %18.2f\n", row.name, rate,
                 Median(rates[1]), rate / Median(rates[1]),
                 rate / Median(rates[2]));
  }
  return 0;
}

}  // namespace

}  // namespace berth

// NOLINTNEXTLINE(bugprone-exception-escape): a failure may end a benchmark.
int main(int argc, char** argv) {
  return berth::RunAll(argc > 1 ? argv[1] : "");
}
