// The parts that have threads of their own.
#include "rmproxy/rm_proxy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <set>
#include <thread>
#include <utility>

#include "rmproxy/group_resolver.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

absl::Status Reload(RmProxy& proxy, const std::string& queues) {
  si::v1::UpdateConfigurationRequest request;
  request.set_rmid("rm");
  request.set_config(queues);
  return proxy.UpdateConfiguration(request);
}

TEST(RmProxyTest, RequestsOfAllKindsKeepOneOrder) {
  RmProxy proxy;
  TestShim shim(proxy);
  ASSERT_EQ(shim.Register(), absl::OkStatus());
  shim.SendApplications(NewApp("app"));
  shim.SendAllocations(Ask("app", "task", 1));
  shim.SendNodes(NewNode("node", 1));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/task on node"));
}

// Takes one task a node, as if they all excluded one another.
class AntiAffinity final : public ResourceManagerCallback {
 public:
  CallbackOffers offers() const override {
    return {.predicates = true, .scheduling_states = true, .events = true};
  }
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override {
    return taken.contains(args.nodeid())
               ? absl::UnavailableError("a task runs there")
               : absl::OkStatus();
  }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override {
    for (const si::v1::Allocation& placed : response.new_())
      taken.insert(placed.nodeid());
  }
  void UpdateApplication(const si::v1::ApplicationResponse&) override {}
  void UpdateNode(const si::v1::NodeResponse&) override {}
  void UpdateContainerSchedulingState(
      const si::v1::UpdateContainerSchedulingStateRequest& request) override {
    stuck.set_value(request.reason());
  }
  void SendEvent(const google::protobuf::RepeatedPtrField<si::v1::EventRecord>&
                     events) override {
    for (const si::v1::EventRecord& event : events) {
      if (event.type() == si::v1::EventRecord::REQUEST &&
          !std::exchange(heard, true))
        refusal.set_value(event.message());
    }
  }

  std::multiset<std::string> taken;
  std::promise<std::string> stuck;
  std::promise<std::string> refusal;
  bool heard = false;
};

TEST(RmProxyTest, EachPredicateSeesThePlacementsBeforeIt) {
  const auto shim = std::make_shared<AntiAffinity>();
  {
    RmProxy proxy;
    si::v1::RegisterResourceManagerRequest registration;
    registration.set_rmid("rm");
    registration.set_config(kTwoQueues);
    ASSERT_EQ(proxy.RegisterResourceManager(registration, shim),
              absl::OkStatus());
    absl::Status sent = proxy.UpdateNode(MakeRequest<si::v1::NodeRequest>(
        "rm", NewNode("big", 64) + NewNode("small", 1)));
    sent.Update(proxy.UpdateApplication(
        MakeRequest<si::v1::ApplicationRequest>("rm", NewApp("app"))));
    sent.Update(proxy.UpdateAllocation(MakeRequest<si::v1::AllocationRequest>(
        "rm", Ask("app", "a", 1) + Ask("app", "b", 1) + Ask("app", "c", 1))));
    ASSERT_EQ(sent, absl::OkStatus());
    EXPECT_THAT(shim->stuck.get_future().get(),
                testing::HasSubstr("a task runs there"));
    EXPECT_EQ(shim->refusal.get_future().get(),
              "is refused by the shim on node big: a task runs there");
  }
  EXPECT_THAT(shim->taken, ElementsAre("big", "small"));
}

TEST(RmProxyTest, UnregisteredRmIdIsRefused) {
  RmProxy proxy;
  EXPECT_TRUE(absl::IsFailedPrecondition(
      proxy.UpdateNode(MakeRequest<si::v1::NodeRequest>("rm", ""))));
  EXPECT_TRUE(absl::IsFailedPrecondition(Reload(proxy, kTwoQueues)));
}

TEST(RmProxyTest, ReloadComesAfterEarlierRequestsAndABadOneChangesNothing) {
  RmProxy proxy;
  TestShim shim(proxy);
  ASSERT_EQ(shim.Register(), absl::OkStatus());
  EXPECT_TRUE(absl::IsInvalidArgument(Reload(proxy, "partitions: 7")));
  shim.SendApplications(NewApp("before", "root.b"));
  EXPECT_EQ(Reload(proxy, "partitions: [{queues: [{name: a}]}]"),
            absl::OkStatus());
  shim.SendApplications(NewApp("after", "root.b"));
  EXPECT_THAT(shim.Applications(2),
              ElementsAre("accepted before", StartsWith("rejected after: ")));
}

TEST(RmProxyTest, BlockedCallbackHoldsUpNeitherSendersNorOtherShims) {
  struct Blocker final : ResourceManagerCallback {
    void UpdateAllocation(const si::v1::AllocationResponse&) override {}
    void UpdateApplication(const si::v1::ApplicationResponse&) override {}
    void UpdateNode(const si::v1::NodeResponse&) override {
      entered.set_value();
      leave.get_future().wait();
    }
    std::promise<void> entered;
    std::promise<void> leave;
  };
  RmProxy proxy;
  const auto blocker = std::make_shared<Blocker>();
  ASSERT_EQ(proxy.RegisterResourceManager(
                MakeRequest<si::v1::RegisterResourceManagerRequest>("slow", ""),
                blocker),
            absl::OkStatus());
  ASSERT_EQ(proxy.UpdateNode(
                MakeRequest<si::v1::NodeRequest>("slow", NewNode("node", 1))),
            absl::OkStatus());
  blocker->entered.get_future().wait();

  EXPECT_EQ(proxy.UpdateApplication(
                MakeRequest<si::v1::ApplicationRequest>("slow", NewApp("app"))),
            absl::OkStatus());
  TestShim other(proxy);
  EXPECT_EQ(other.Register(), absl::OkStatus());
  other.AddNode("node", 1);
  blocker->leave.set_value();
}

// Every Linux has the user root, in the group root.
TEST(GroupResolverTest, FindsTheSystemsGroupsOnAnotherThread) {
  std::promise<std::pair<UserResolved, std::thread::id>> promise;
  GroupResolver resolver;
  const auto asker = std::make_shared<int>();
  resolver.Resolve(asker, "root", [&](UserResolved answer) {
    promise.set_value({std::move(answer), std::this_thread::get_id()});
  });
  const auto [answer, thread] = promise.get_future().get();
  EXPECT_NE(thread, std::this_thread::get_id());
  ASSERT_EQ(answer.groups.status(), absl::OkStatus());
  EXPECT_EQ(answer.groups->front(), "root");
}

TEST(GroupResolverTest, DecidesWhoMaySubmit) {
  RmProxy proxy;
  TestShim shim(proxy);
  ASSERT_EQ(shim.Register(R"(
partitions:
  - usergroupresolver: {type: os}
    queues: [{name: a, submitacl: " root"}]
)"),
            absl::OkStatus());
  shim.AddApp("known", "root.a", "root");
  shim.SendApplications(NewApp("unknown", "root.a", "berth-no-such-user"));
  EXPECT_THAT(shim.Applications(1),
              ElementsAre(testing::HasSubstr("no such user")));
}

}  // namespace
}  // namespace berth
