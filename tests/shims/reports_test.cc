#include <atomic>
#include <memory>

#include "absl/synchronization/notification.h"
#include "rmproxy/embedded_scheduler.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

// Its first report blocks, as a write to an API server may.
class SlowReporter final : public ResourceManagerCallback {
 public:
  CallbackOffers offers() const override {
    return {.predicates = true, .scheduling_states = true};
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    placed += response.new__size();
  }
  void UpdateApplication(
      const si::v1::ApplicationResponse& /*response*/) override {}
  void UpdateNode(const si::v1::NodeResponse& /*response*/) override {}
  void UpdateContainerSchedulingState(
      const si::v1::UpdateContainerSchedulingStateRequest& request) override {
    ++reports;
    last_is_heard = last_is_heard || request.allocationkey() == "last";
    go_on.WaitForNotification();
  }

  std::atomic<int> placed = 0;
  std::atomic<int> reports = 0;
  std::atomic<bool> last_is_heard = false;
  absl::Notification go_on;
};

// The parameter says whether the scheduler is embedded.
class ReportsTest : public SessionTest,
                    public testing::WithParamInterface<bool> {};

TEST_P(ReportsTest, HoldUpNoProposalAndAreDroppedOnceTheAskIsPlaced) {
  if (!GetParam()) Start();
  const std::unique_ptr<SchedulerApi> scheduler =
      GetParam() ? MakeEmbeddedScheduler()
                 : std::make_unique<SessionClient>(Options());
  const auto slow = std::make_shared<SlowReporter>();
  auto request = MakeRequest<si::v1::RegisterResourceManagerRequest>("rm", "");
  request.set_config(kTwoQueues);
  ASSERT_EQ(scheduler->RegisterResourceManager(request, slow),
            absl::OkStatus());
  TestShim shim(*scheduler);
  shim.SendApplications(NewApp("app"));
  shim.SendAllocations(Ask("app", "a", 1) + Ask("app", "b", 1) +
                       Ask("app", "c", 1));
  Eventually("a report", [&] { return slow->reports == 1; });

  shim.SendNodes(NewNode("n", 3));
  Eventually("the placements", [&] { return slow->placed == 3; });
  slow->go_on.Notify();
  shim.SendAllocations(Ask("app", "last", 1));
  Eventually("the last report", [&] { return slow->last_is_heard.load(); });
  EXPECT_EQ(slow->reports, 2);
}

INSTANTIATE_TEST_SUITE_P(Embedded, ReportsTest, testing::Bool(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace berth
