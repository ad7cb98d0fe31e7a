// Placements a second through a SessionClient and a `berth serve` of its own,
// with and without predicates. The cases take turns, so that their ratios hold
// on a busy machine too.

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "cli/demo/local_server.h"
#include "shims/session_client.h"

namespace berth {
namespace {

constexpr int kNodes = 5'000;
constexpr int64_t kNodeCores = 32;
constexpr int kApplications = 100;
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

struct Workload {
  si::v1::NodeRequest nodes;
  si::v1::ApplicationRequest applications;
  std::vector<si::v1::AllocationRequest> asks;
};

void SetCores(si::v1::Resource& resource, int64_t cores) {
  (*resource.mutable_resources())["vcore"].set_value(cores * 1000);
  (*resource.mutable_resources())["memory"].set_value(cores << 30);
}

Workload MakeWorkload() {
  Workload load;
  load.nodes.set_rmid("bench");
  for (int i = 0; i < kNodes; ++i) {
    si::v1::NodeInfo& node = *load.nodes.add_nodes();
    node.set_nodeid(absl::StrCat("node-", i));
    node.set_action(si::v1::NodeInfo::CREATE);
    SetCores(*node.mutable_schedulableresource(), kNodeCores);
  }
  load.applications.set_rmid("bench");
  for (int i = 0; i < kApplications; ++i) {
    si::v1::AddApplicationRequest& application = *load.applications.add_new_();
    application.set_applicationid(absl::StrCat("app-", i));
    application.mutable_ugi()->set_user("alice");
    (*application.mutable_tags())["namespace"] = absl::StrCat("team-", i % 10);
    si::v1::AllocationRequest& request = load.asks.emplace_back();
    request.set_rmid("bench");
    for (int k = 0; k < kAsksEach; ++k) {
      si::v1::Allocation& ask = *request.add_allocations();
      ask.set_applicationid(application.applicationid());
      ask.set_allocationkey(absl::StrCat("task-", i, "-", k));
      SetCores(*ask.mutable_resourceperalloc(), 1);
    }
  }
  return load;
}

// From the first ask sent to the last placement delivered.
absl::StatusOr<double> Measure(const Case& terms, const Workload& load) {
  const auto directory = TemporaryDirectory::Make();
  if (!directory.ok()) return directory.status();
  const auto server = StartLocalServer(
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("berth"),
      (*directory)->path());
  if (!server.ok()) return server.status();

  SessionClient client({.addresses = {server->grpc}});
  const auto counter = std::make_shared<Counter>(terms);
  si::v1::RegisterResourceManagerRequest registration;
  registration.set_rmid("bench");
  absl::Status status = client.RegisterResourceManager(registration, counter);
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
  const Workload load = MakeWorkload();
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
               kApplications * kAsksEach, kNodes, kRounds);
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
