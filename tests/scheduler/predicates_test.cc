#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class PredicateTest : public ::testing::Test {
 protected:
  using Accepts =
      std::function<bool(const std::string& key, const std::string& node)>;

  PredicateTest() { cluster.AddApp("app"); }

  // In one request. They are n0000, n0001 and so on.
  void AddNodes(int count, const std::string& capacity = "vcore=1") {
    NodeUpdate update;
    for (int i = 0; i < count; ++i)
      update.nodes.push_back(MakeNode(absl::StrFormat("n%04d", i), capacity));
    cluster.Send(std::move(update));
    cluster.Take();
  }

  // Answers the next proposal or question.
  void Say(ShimAnswer answer = {}) {
    answer.id = ++answered;
    cluster.Send(ShimAnswers{{answer}});
  }

  // Answers all that is open, in one message a round trip, until nothing is.
  // Returns the number of round trips.
  int Converse(const Accepts& accepts) {
    for (int trips = 0;; ++trips) {
      ShimAnswers event;
      const auto answer = [&](uint64_t id, const auto& items) {
        ShimAnswer& one = event.answers.emplace_back(
            ShimAnswer{.id = answered = id, .reason = "tainted"});
        for (uint32_t i = 0; i < items.size(); ++i, ++calls) {
          if (!accepts(items[i].key, items[i].node)) one.refused.push_back(i);
        }
        return one.refused.empty();
      };
      for (const Reply& reply : cluster.TakeReplies()) {
        const auto* proposal = std::get_if<Proposal>(&reply);
        if (const auto* question = std::get_if<Question>(&reply)) {
          answer(question->id, question->checks);
        } else if (proposal == nullptr) {
          if (!std::holds_alternative<ApplicationUpdated>(reply))
            heard.push_back(Render(reply));
        } else if (answer(proposal->id, proposal->members)) {
          for (const Placed& member : proposal->members)
            heard.push_back(Render(member));
        }
      }
      if (event.answers.empty()) return trips;
      cluster.Send(std::move(event));
    }
  }
  static Accepts Only(const std::string& accepted) {
    return [=](const std::string&, const std::string& node) {
      return node == accepted;
    };
  }

  void AddGang(int members) {
    cluster.AddApp("gang", "root.default",
                   {.gang = {.placeholder_ask = {{"vcore", 1000 * members}},
                             .timeout = absl::Minutes(1)}});
    cluster.AskMany("gang", members, "vcore=1",
                    {.task_group = "w", .traits = {.placeholder = true}});
  }

  // `hog` runs NODE-1 and NODE-2, youngest first, on two nodes, and `needy` may
  // preempt one of them.
  void StartPreempting() {
    cluster.Reload(Queues(
        "{name: default}, {name: a, resources: {guaranteed: {vcore: 2}}}"));
    cluster.AddApp("needy", "root.a");
    for (const std::string node : {"a", "b"}) {
      cluster.AddNode(node, "vcore=2");
      for (int i = 1; i <= 2; ++i)
        cluster.Replay("app", absl::StrCat(node, "-", i), node, "vcore=1",
                       {.age = absl::Hours(i)});
    }
    cluster.Take();
    cluster.Ask(
        "needy", "k", "vcore=1",
        {.age = absl::Minutes(1), .traits = {.allow_preempt_other = true}});
  }

  TestCluster cluster{Queues("{name: default}"), {}, {.predicates = true}};
  uint64_t answered = 0;
  int64_t calls = 0;
  Lines heard;
};

TEST_F(PredicateTest, ProposalsHoldTheirRoomAndDoNotWaitForOneAnother) {
  AddNodes(2);
  cluster.AskMany("app", 3);
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre("app is Accepted", "propose app/k1 on n0000",
                          "propose app/k2 on n0001"));
  Say();
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("app is Running"));
}

TEST_F(PredicateTest, RefusalFreesTheRoomAndParksThatAskAlone) {
  AddNodes(1);
  cluster.AskMany("app", 2);
  cluster.Take();
  Say({.refused = {0}, .reason = "port 80 is taken"});
  EXPECT_THAT(cluster.Take(), ElementsAre("propose app/k2 on n0000"));
  EXPECT_THAT(cluster.WhyPending("app", "k1"), HasSubstr("port 80 is taken"));
}

TEST_F(PredicateTest, OneNodeInFiveThousandIsFoundWithinTwentyRoundTrips) {
  AddNodes(5000);
  cluster.Ask("app", "k");
  const int trips = Converse(Only("n4999"));
  EXPECT_THAT(heard, ElementsAre("placed app/k on n4999"));
  EXPECT_LE(trips, 20);
  EXPECT_LE(calls, 5001);
  RecordProperty("round trips", trips);
}

TEST_F(PredicateTest, HigherPriorityGetsTheOneSlotWhereverItIs) {
  AddNodes(5000);
  // The first is where `low` would be proposed at once.
  for (const std::string node : {"n0001", "n0700", "n4999"}) {
    cluster.Send(AllocationUpdate{
        .allocations = {MakeAsk("app", "low"),
                        MakeAsk("app", "high", "vcore=1", {.priority = 1})}});
    Converse(Only(node));
    EXPECT_THAT(heard, ElementsAre("placed app/high on " + node));
    cluster.Release("app", "");
    cluster.Advance(absl::Seconds(10));
    Converse(Only(node));
    heard.clear();
  }
}

// Beside `low`, the node would still have 650 free, but on two devices.
TEST_F(PredicateTest, HigherPriorityGetsTheOneDeviceThatHasItsRoom) {
  for (const std::string node : {"n1", "n2"}) {
    cluster.AddNode(node, "gpu=2000", {.attributes = {{kDevicesTag, "gpu=2"}}});
    cluster.Replay("app", node + "a", node, "gpu=300",
                   {.tags = {{kDevicesTag, "gpu=0"}}});
    cluster.Replay("app", node + "b", node, "gpu=600",
                   {.tags = {{kDevicesTag, "gpu=1"}}});
  }
  cluster.Take();
  cluster.Send(AllocationUpdate{
      .allocations = {MakeAsk("app", "low", "gpu=450"),
                      MakeAsk("app", "high", "gpu=600", {.priority = 1})}});
  Converse(Only("n2"));
  EXPECT_THAT(heard, ElementsAre("placed app/high on n2 [gpu=0]"));
}

// Either member alone would leave it enough.
TEST_F(PredicateTest, HigherPriorityGetsTheRoomThatTwoMembersWouldTake) {
  cluster.AddNode("n1", "vcore=2");
  cluster.AddNode("n2", "vcore=3");
  cluster.Take();
  cluster.Ask("app", "high", "vcore=2", {.priority = 1});
  AddGang(2);
  Converse(Only("n2"));
  EXPECT_THAT(heard, ElementsAre("placed app/high on n2"));
}

TEST_F(PredicateTest, RefusedAsksAreRetriedEachSecondInOrderOfPriority) {
  AddNodes(40);
  cluster.Ask("app", "low");
  Converse(Only("none"));
  cluster.Advance(absl::Milliseconds(400));
  cluster.Ask("app", "high", "vcore=1", {.priority = 1});
  Converse(Only("none"));
  cluster.Advance(absl::Milliseconds(600));
  Converse(Only("n0030"));
  EXPECT_THAT(heard, ElementsAre("placed app/high on n0030"));
}

TEST_F(PredicateTest, NodesThatRefuseEverythingStopBeingTriedFirst) {
  AddNodes(100, "vcore=100");
  const Accepts untainted = [](const std::string&, const std::string& node) {
    return node >= "n0030";
  };
  for (int i = 0; i < 500; ++i) {
    cluster.Ask("app", absl::StrCat("k", i));
    Converse(untainted);
  }
  EXPECT_EQ(heard.size(), 500);
  // Asking the 30 for each ask would take 15,500.
  EXPECT_LT(calls, 1000);

  // They are still there for an ask that tolerates them.
  cluster.Ask("app", "tolerant");
  Converse(Only("n0007"));
  EXPECT_EQ(heard.back(), "placed app/tolerant on n0007");
}

TEST_F(PredicateTest, RefusedAskTakesRoomThatComesFreeAtOnce) {
  AddNodes(2);
  cluster.Replay("app", "old", "n0001");
  cluster.Ask("app", "k");
  Converse(Only("n0001"));
  cluster.Release("app", "old");
  Converse(Only("n0001"));
  EXPECT_EQ(heard.back(), "placed app/k on n0001");
}

TEST_F(PredicateTest, AskThatGoesWhileProposedIsEchoedWhateverTheAnswer) {
  AddNodes(1);
  cluster.Ask("app", "k");
  cluster.Release("app", "k");
  Say();
  EXPECT_THAT(cluster.Take(),
              ElementsAre("propose app/k on n0000", "released app/k"));
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(PredicateTest, AskWhoseNodeGoesWhileProposedFollowsTheAnswer) {
  AddNodes(1, "vcore=2");
  cluster.AskMany("app", 2);
  cluster.AddNode("other", "vcore=2");
  cluster.Take();
  cluster.ChangeNode("n0000", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), IsEmpty());
  Say();
  Say({.refused = {0}});
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released app/k1", "propose app/k2 on other"));
}

TEST_F(PredicateTest, ReplayAsksNoPredicate) {
  AddNodes(1);
  cluster.Replay("app", "k", "n0000");
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n0000"));
}

TEST_F(PredicateTest, GangIsOneProposalAndOneRefusalUndoesItAll) {
  AddNodes(3);
  AddGang(2);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("propose gang/k1 on n0000, gang/k2 on n0001"));
  Say({.refused = {1}});
  EXPECT_EQ(cluster.Usage(), "");
  Converse([](const std::string&, const std::string& node) {
    return node != "n0001";
  });
  EXPECT_THAT(
      heard, ElementsAre("placed gang/k1 on n0000", "placed gang/k2 on n0002"));
  EXPECT_EQ(cluster.app("gang").state, ApplicationState::kRunning);
}

TEST_F(PredicateTest, MemberThatFailsOnDeliverySeeksANodeWhileTheClockRuns) {
  AddNodes(1, "vcore=2");
  AddGang(2);
  cluster.Take();
  Say({.refused = {1}, .partly_delivered = true});
  EXPECT_EQ(cluster.Usage(), "vcore=1");
  EXPECT_EQ(cluster.app("gang").state, ApplicationState::kAccepted);

  cluster.AddNode("late", "vcore=1");
  Converse(Only("late"));
  EXPECT_THAT(heard, ElementsAre("placed gang/k2 on late"));
  EXPECT_EQ(cluster.app("gang").state, ApplicationState::kRunning);
}

TEST_F(PredicateTest, PartialGangThatFindsNoNodeTimesOut) {
  AddNodes(1, "vcore=2");
  AddGang(2);
  cluster.Take();
  Say({.refused = {1}, .partly_delivered = true});
  for (int second = 0; second < 60; ++second) {
    cluster.Advance(absl::Seconds(1));
    Converse(Only("none"));
  }
  EXPECT_THAT(heard, ElementsAre("released gang/k1 (timeout)",
                                 "released gang/k2 (timeout)"));
}

TEST_F(PredicateTest, GangsClockStartsOnlyOnRoomThatTheShimAccepts) {
  // With one node it is only asked about, and with two it is proposed.
  for (const std::string tainted : {"t1", "t2"}) {
    cluster.AddNode(tainted, "vcore=1");
    AddGang(2);
    const auto wait = [&](int seconds) {
      for (Converse(Only("clean")); seconds > 0; --seconds) {
        cluster.Advance(absl::Seconds(1));
        Converse(Only("clean"));
      }
    };
    wait(120);
    cluster.AddNode("clean", "vcore=1");
    wait(59);
    EXPECT_THAT(heard, IsEmpty());
    wait(1);
    EXPECT_THAT(heard, ElementsAre("released gang/k1 (timeout)",
                                   "released gang/k2 (timeout)"));
    cluster.RemoveApp("gang");
    cluster.ChangeNode("clean", NodeAction::kDecommission);
    heard.clear();
  }
}

TEST_F(PredicateTest, GangThatTheShimRefusesHasNoDefaultTimeout) {
  AddNodes(2);
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=2")}});
  cluster.AskMany("gang", 2, "vcore=1",
                  {.task_group = "w", .traits = {.placeholder = true}});
  for (int minute = 0; minute < 40; ++minute) {
    Converse(Only("n0000"));
    cluster.Advance(absl::Minutes(1));
  }
  EXPECT_THAT(heard, IsEmpty());
}

TEST_F(PredicateTest, RealAsksAreAskedAboutTogetherEachOnItsOwnPlaceholder) {
  AddNodes(2);
  AddGang(2);
  Say();
  cluster.Take();
  cluster.Send(AllocationUpdate{
      .allocations = {MakeAsk("gang", "a", "vcore=1", {.task_group = "w"}),
                      MakeAsk("gang", "b", "vcore=1", {.task_group = "w"})}});
  EXPECT_THAT(cluster.Take(),
              ElementsAre("ask a on n0000?", "ask b on n0001?"));
  Say({.refused = {0}});
  EXPECT_THAT(cluster.Take(), ElementsAre("ask a on n0001?"));
  Say();
  EXPECT_THAT(cluster.Take(), ElementsAre("released gang/k2 (replaced)"));
}

TEST_F(PredicateTest, ReleaseByKeyLeavesTheProposedPartOfACountedAsk) {
  AddNodes(2);
  cluster.Ask("app", "k", "vcore=1", {.count = 1});
  cluster.Release("app", "k");
  Converse([](const auto&, const auto& node) { return node == "n0001"; });
  EXPECT_THAT(heard, ElementsAre(::testing::HasSubstr("n0001")));
}

TEST_F(PredicateTest, ReservationMovesOffANodeThatTheShimRefuses) {
  AddNodes(2, "vcore=2");
  cluster.Replay("app", "a", "n0000");
  cluster.Replay("app", "b", "n0001");
  cluster.Take();
  cluster.Ask("app", "k", "vcore=2", {.age = absl::Minutes(1)});
  EXPECT_THAT(cluster.Take(), ElementsAre("ask k on n0000?"));
  Say({.refused = {0}});
  EXPECT_THAT(cluster.node("n0000").reservations, IsEmpty());
  EXPECT_THAT(cluster.node("n0001").reservations, ElementsAre("k"));
}

TEST_F(PredicateTest,
       NothingIsPreemptedBeforeTheShimAgreesAndItMayNameMoreVictims) {
  StartPreempting();
  EXPECT_THAT(cluster.Take(), ElementsAre("ask k on a without a-1 | a-2"));
  Say({.last_victims = {1}});
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/a-1 (preempted)",
                                          "released app/a-2 (preempted)"));
  cluster.Release("app", "a-1", Termination::kPreempted);
  EXPECT_THAT(cluster.Take(), ElementsAre("propose needy/k on a"));
}

TEST_F(PredicateTest, IndexPastTheVictimsRulesTheNodeOut) {
  StartPreempting();
  cluster.Take();
  Say({.last_victims = {2}});
  EXPECT_THAT(cluster.Take(), ElementsAre("ask k on b without b-1 | b-2"));
  Say({.last_victims = {0}});
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/b-1 (preempted)"));
}

class StandingRefusalTest : public PredicateTest {
 protected:
  StandingRefusalTest() {
    cluster.Send(NewExtraConfig{{{"predicates.retryInterval", "10m"}}});
    AddNodes(3);
  }

  // The calls that the shim gets after so long.
  int64_t CallsAfter(absl::Duration duration, const std::string& accepted) {
    calls = 0;
    cluster.Advance(duration);
    Converse(Only(accepted));
    return calls;
  }
};

TEST_F(StandingRefusalTest, ItStandsUntilTheSlowRetry) {
  cluster.Ask("app", "k");
  Converse(Only("none"));
  cluster.Advance(absl::Seconds(5));
  Converse(Only("none"));
  EXPECT_EQ(CallsAfter(absl::Minutes(9), "n0002"), 0);
  CallsAfter(absl::Minutes(1), "n0002");
  EXPECT_THAT(heard, ElementsAre("placed app/k on n0002"));
}

TEST_F(StandingRefusalTest, SendingAnAskAgainRetriesItOnceAndNoOther) {
  cluster.AskMany("app", 2);
  Converse(Only("none"));
  cluster.Ask("app", "k2");
  EXPECT_EQ(CallsAfter(absl::Seconds(1), "none"), 3);
  EXPECT_EQ(CallsAfter(absl::Minutes(1), "n0002"), 0);
  cluster.Ask("app", "k2");
  CallsAfter(absl::Seconds(1), "n0002");
  EXPECT_THAT(heard, ElementsAre("placed app/k2 on n0002"));
}

TEST_F(StandingRefusalTest, RefusalThatCrossesTheRepeatedAskDoesNotStand) {
  cluster.Ask("app", "k");
  // Its proposal is open.
  cluster.Ask("app", "k");
  Converse(Only("none"));
  CallsAfter(absl::Seconds(1), "n0000");
  EXPECT_THAT(heard, ElementsAre("placed app/k on n0000"));
}

TEST_F(StandingRefusalTest, AnyMemberHasItsGangRetried) {
  AddGang(2);
  Converse(Only("none"));
  cluster.Advance(absl::Seconds(5));
  Converse(Only("none"));
  EXPECT_EQ(CallsAfter(absl::Seconds(5), "none"), 0);
  cluster.Ask("gang", "k2", "vcore=1",
              {.task_group = "w", .traits = {.placeholder = true}});
  EXPECT_GT(CallsAfter(absl::Seconds(1), "none"), 0);
}

TEST(TakeBackTest, AllocationIsPendingAgainAtItsAge) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=1");
  cluster.AddApp("app");
  cluster.Ask("app", "old");
  cluster.Advance(absl::Seconds(1));
  cluster.Ask("app", "young");
  cluster.ChangeNode("n1", NodeAction::kDrain);
  cluster.Take();
  cluster.Send(
      ReleaseEntry{.application = "app", .key = "old", .take_back = true});
  cluster.Send(
      ReleaseEntry{.application = "app", .key = "young", .take_back = true});
  EXPECT_THAT(cluster.TakeWithStates(), IsEmpty());
  EXPECT_EQ(cluster.Pending(), "vcore=2");
  cluster.ChangeNode("n1", NodeAction::kResume);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/old on n1"));
}

TEST(TakeBackTest, VictimThatNeverStartedIsPendingAgain) {
  TestCluster cluster;
  cluster.AddNode("n1", "vcore=1");
  cluster.AddApp("app");
  cluster.Ask("app", "k");
  cluster.Ask("app", "daemon", "vcore=1", {.tags = {{kRequiredNodeTag, "n1"}}});
  ASSERT_THAT(cluster.Take(), Contains("released app/k (preempted)"));
  cluster.Send(
      ReleaseEntry{.application = "app", .key = "k", .take_back = true});
  cluster.AddNode("n2", "vcore=1");
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed app/daemon on n1", "placed app/k on n2"));
}

TEST(UnschedulableTest, EachAskIsReportedOnceWhileTheirSumFitsTheQuota) {
  TestCluster cluster(Queues("{name: default, resources: {max: {vcore: 2}}}"),
                      {}, {.scheduling_states = true});
  cluster.AddApp("app");
  cluster.Ask("app", "pinned", "vcore=1", {.tags = {{kRequiredNodeTag, "n"}}});
  cluster.AskMany("app", 3);
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("unschedulable app/k1", "unschedulable app/k2"));
  cluster.Release("app", "k1");
  cluster.Advance(absl::Seconds(10));
  EXPECT_THAT(cluster.Take(), ElementsAre("unschedulable app/k3"));
}

TEST(UnschedulableTest,
     GangIsReportedWholeOnceItIsCompleteAndItsRealAsksAreNot) {
  TestCluster cluster(Queues("{name: default}"), {},
                      {.scheduling_states = true});
  cluster.AddNode("n", "vcore=1");
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = Amounts("vcore=2")}});
  const AskOptions member = {.task_group = "w",
                             .traits = {.placeholder = true}};
  cluster.Ask("gang", "a", "vcore=1", member);
  cluster.Ask("gang", "real", "vcore=1", {.task_group = "w"});
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Ask("gang", "b", "vcore=1", member);
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("unschedulable gang/a", "unschedulable gang/b"));
}

TEST(UnschedulableTest, NoMoreApplicationsAreReportedThanMayRun) {
  for (const std::string& queues : {
           Queues("{name: default, maxapplications: 1}"),
           Queues("{name: default, maxapplications: 1}, {name: other, "
                  "maxapplications: 1}",
                  {.root = "submitacl: '*', maxapplications: 1"}),
           Queues("{name: default, limits: [{users: [alice], "
                  "maxapplications: 1}]}"),
           Queues("{name: default, limits: [{groups: [dev], "
                  "maxapplications: 1}]}"),
       }) {
    TestCluster cluster(queues, {}, {.scheduling_states = true});
    for (int i = 0; i < 10; ++i) {
      cluster.AddApp(absl::StrCat("a", i), "root.default", {.groups = {"dev"}});
      cluster.Ask(absl::StrCat("a", i), "k");
    }
    cluster.Advance(absl::Seconds(1));
    EXPECT_THAT(cluster.Take(), ElementsAre("unschedulable a0/k")) << queues;
    // It keeps its place, and does not take a second one.
    cluster.Ask("a0", "more", "vcore=2");
    cluster.Advance(absl::Seconds(1));
    EXPECT_THAT(cluster.Take(), ElementsAre("unschedulable a0/more"));
    cluster.RemoveApp("a0");
    cluster.Advance(absl::Seconds(1));
    EXPECT_THAT(cluster.Take(), ElementsAre("unschedulable a1/k"));
  }
}

TEST(UnschedulableTest, RunningApplicationsCountAndTheNextToStartIsReported) {
  TestCluster cluster(Queues("{name: default, maxapplications: 2}"), {},
                      {.scheduling_states = true});
  cluster.AddNode("n", "vcore=1");
  for (const std::string app : {"runs", "early", "urgent"}) {
    cluster.AddApp(app);
    cluster.Ask(app, "k", "vcore=1", {.priority = app == "urgent" ? 5 : 0});
  }
  cluster.Ask("runs", "more");
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed runs/k on n", "unschedulable urgent/k",
                          "unschedulable runs/more"));
}

TEST(UnschedulableTest, NoPartOfAGangIsReportedUnlessTheQuotaAllowsAllOfIt) {
  TestCluster cluster(Queues("{name: default, resources: {max: {vcore: 3}}}"),
                      {}, {.scheduling_states = true});
  for (const std::string app : {"first", "second"}) {
    cluster.AddApp(app, "root.default",
                   {.gang = {.placeholder_ask = Amounts("vcore=2")}});
    cluster.AskMany(app, 2, "vcore=1",
                    {.task_group = "w", .traits = {.placeholder = true}});
  }
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("unschedulable first/k1", "unschedulable first/k2"));
}

}  // namespace
}  // namespace berth::testing
