// docs/shims.md: "Applications". docs/queues.md: the users.

#include <string>
#include <variant>
#include <vector>

#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

constexpr absl::Duration kTick = absl::Milliseconds(1);

class ApplicationTest : public ::testing::Test {
 protected:
  ApplicationTest() { cluster.AddNode("n", "vcore=4"); }

  // Empties the transcript, and returns its changes of state.
  Lines TakeStates() {
    Lines lines;
    for (const Reply& reply : cluster.TakeReplies()) {
      if (std::holds_alternative<ApplicationUpdated>(reply)) {
        lines.push_back(Render(reply));
      }
    }
    return lines;
  }

  // Leaves `a` with the allocation `k`, and the transcript empty.
  void Start() {
    cluster.AddApp("a");
    cluster.Ask("a", "k");
    cluster.Take();
  }

  // Leaves `a` Completing, and the transcript empty.
  void StartAndFinish() {
    Start();
    cluster.Release("a", "k");
    cluster.Take();
  }

  TestCluster cluster;
};

TEST_F(ApplicationTest, IsAcceptedWithoutAStateUpdateAndStaysNew) {
  cluster.Send(MakeApp("a"));
  cluster.Advance(absl::Hours(100));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("accepted app a"));
  EXPECT_EQ(cluster.app("a").state, ApplicationState::kNew);
}

TEST_F(ApplicationTest, BadEntriesAreRejectedWithoutAStateUpdate) {
  const struct {
    NewApplication entry;
    const char* cause;
  } cases[] = {
      {{.partition = "other", .id = "a", .submitter = {.user = "u"}},
       "partition"},
      {MakeApp(""), "empty"},
      {MakeApp("a", "root.default", {.user = ""}), "user"},
      {MakeApp("a", "root.default", {.user = "9lives"}), "9lives"},
      {MakeApp("a", "root.default", {.user = "a b"}), "a b"},
      {MakeApp("a", "root.default", {.user = "a$b"}), "a$b"},
  };
  for (const auto& [entry, cause] : cases) {
    cluster.Send(entry);
    EXPECT_THAT(cluster.TakeWithStates(),
                ElementsAre(Rejected("app " + entry.id, cause)));
  }
  EXPECT_THAT(ApplicationIds(cluster.partition()), IsEmpty());
}

TEST_F(ApplicationTest, UserNamesOfKubernetesAndWindowsAreAccepted) {
  for (const char* user :
       {"system:serviceaccount:ns:x", "_a#b/c.d@e-f", "host$"}) {
    EXPECT_EQ(cluster.Submit(user, "root.default", {.user = user}),
              "root.default");
  }
}

TEST_F(ApplicationTest, IdOfALiveApplicationIsRejectedAndLeavesItUntouched) {
  Start();
  const Lines before = cluster.Books();
  cluster.Send(MakeApp("a", "root.default", {.user = "bob"}));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre(Rejected("app a")));
  EXPECT_EQ(cluster.Books(), before);
}

TEST_F(ApplicationTest, RejectedIdMayBeSentAgainAtOnce) {
  cluster.Send(ApplicationUpdate{
      .added = {MakeApp("a", "root.default", {.user = ""}), MakeApp("a")}});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a"), "accepted app a"));
}

TEST_F(ApplicationTest, FirstAskMakesItAcceptedAndFirstAllocationRunning) {
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=8");
  EXPECT_THAT(TakeStates(), ElementsAre("a is Accepted"));
  cluster.ResizeNode("n", "vcore=8");
  EXPECT_THAT(TakeStates(), ElementsAre("a is Running"));
}

TEST_F(ApplicationTest, ReplayTakesItThroughAcceptedToRunning) {
  cluster.AddApp("a");
  cluster.Replay("a", "k", "n");
  EXPECT_THAT(TakeStates(), ElementsAre("a is Accepted", "a is Running"));
}

TEST_F(ApplicationTest, RejectedAskLeavesItNew) {
  cluster.AddApp("a");
  cluster.Ask("a", "k", "vcore=0");
  EXPECT_THAT(TakeStates(), IsEmpty());
}

TEST_F(ApplicationTest, StateUpdateCarriesTheTimeOfTheChange) {
  StartAndFinish();
  cluster.Advance(absl::Minutes(5));
  const std::vector<Reply> replies = cluster.TakeReplies();
  ASSERT_THAT(replies, SizeIs(1));
  EXPECT_EQ(std::get<ApplicationUpdated>(replies[0]).time,
            kStart + absl::Seconds(30));
}

TEST_F(ApplicationTest, OnlyTheLastReleaseMakesItCompleting) {
  Start();
  cluster.Ask("a", "k2");
  cluster.Release("a", "k");
  EXPECT_THAT(TakeStates(), IsEmpty());
  cluster.Release("a", "k2");
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completing"));
}

TEST_F(ApplicationTest, PendingAskKeepsItRunning) {
  Start();
  cluster.Ask("a", "large", "vcore=99");
  cluster.Release("a", "k");
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(TakeStates(), IsEmpty());
}

TEST_F(ApplicationTest, CancellingItsOnlyAskMakesItCompleting) {
  cluster.AddApp("a");
  cluster.Ask("a", "large", "vcore=99");
  cluster.Release("a", "large");
  EXPECT_THAT(TakeStates(), ElementsAre("a is Accepted", "a is Completing"));
}

TEST_F(ApplicationTest, LosingItsOnlyNodeMakesItCompleting) {
  Start();
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completing"));
}

TEST_F(ApplicationTest, ReleaseOfEverythingFreesItsUserAndCompletes) {
  Start();
  cluster.Ask("a", "large", "vcore=99");
  cluster.Release("a", "");
  cluster.Advance(absl::Seconds(30));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completing", "a is Completed"));
  EXPECT_THAT(Render(ViewUsers(cluster.partition())), IsEmpty());
}

TEST_F(ApplicationTest, CompletesAfterExactlyThirtySeconds) {
  StartAndFinish();
  cluster.Advance(absl::Seconds(30) - kTick);
  EXPECT_THAT(TakeStates(), IsEmpty());
  cluster.Advance(kTick);
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completed"));
}

TEST_F(ApplicationTest, AskThatCannotBePlacedStillResumesIt) {
  StartAndFinish();
  cluster.Ask("a", "large", "vcore=99");
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Running"));
}

TEST_F(ApplicationTest, ReplayResumesIt) {
  StartAndFinish();
  cluster.Replay("a", "k2", "n");
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Running"));
}

TEST_F(ApplicationTest, ThirtySecondsStartAgainAfterItResumed) {
  StartAndFinish();
  cluster.Advance(absl::Seconds(20));
  cluster.Ask("a", "k2");
  cluster.Release("a", "k2");
  cluster.Advance(absl::Seconds(29));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Running", "a is Completing"));
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completed"));
}

TEST_F(ApplicationTest, CompletedOneRejectsAsksAndFreesItsId) {
  StartAndFinish();
  cluster.Advance(absl::Seconds(30));
  cluster.Ask("a", "k");
  cluster.Send(MakeApp("a"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k"), "accepted app a"));
}

TEST_F(ApplicationTest, CompletedOneExpiresAfterThreeDays) {
  StartAndFinish();
  cluster.Advance(absl::Seconds(30) + absl::Hours(72) - kTick);
  EXPECT_THAT(TakeStates(), ElementsAre("a is Completed"));
  EXPECT_THAT(ViewEndedApplications(cluster.partition()), SizeIs(1));
  cluster.Advance(kTick);
  EXPECT_THAT(TakeStates(), ElementsAre("a is Expired"));
  EXPECT_THAT(ViewEndedApplications(cluster.partition()), IsEmpty());
}

TEST_F(ApplicationTest, RejectedOneExpiresAfterThreeDays) {
  cluster.Send(MakeApp("a", "root.default", {.user = ""}));
  cluster.Advance(absl::Hours(72));
  EXPECT_THAT(TakeStates(), ElementsAre("a is Expired"));
}

TEST_F(ApplicationTest, ExpiryOfAnEarlierOneLeavesTheLiveOneOfThatIdAlone) {
  cluster.Send(MakeApp("a", "root.default", {.user = ""}));
  Start();
  cluster.Advance(absl::Hours(73));
  EXPECT_THAT(TakeStates(), IsEmpty());
  EXPECT_EQ(cluster.app("a").state, ApplicationState::kRunning);
}

TEST_F(ApplicationTest, RemovalReleasesAllocationsAndDropsAsks) {
  Start();
  cluster.Ask("a", "large", "vcore=99");
  cluster.RemoveApp("a");
  EXPECT_THAT(cluster.Take(), ElementsAre("released a/k"));
  EXPECT_EQ(cluster.Free("n"), "vcore=4");
  EXPECT_EQ(cluster.Pending(), "");
}

TEST_F(ApplicationTest, RemovalFreesTheIdAndStopsTheTimer) {
  StartAndFinish();
  cluster.RemoveApp("a");
  cluster.Send(MakeApp("a"));
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("accepted app a"));
}

TEST_F(ApplicationTest, RemovalIsRejectedOnlyForAnUnknownPartition) {
  cluster.Send(ApplicationUpdate{
      .removed = {{.id = "a"}, {.partition = "other", .id = "b"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app b", "partition")));
}

TEST_F(ApplicationTest, RequestAddsBeforeItRemoves) {
  cluster.Send(
      ApplicationUpdate{.added = {MakeApp("a")}, .removed = {{.id = "a"}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted app a"));
  EXPECT_THAT(ApplicationIds(cluster.partition()), IsEmpty());
}

TEST_F(ApplicationTest, EarliestCreationTimeBecomesItsSubmissionTime) {
  cluster.AddApp("a");
  cluster.Ask("a", "k1", "vcore=1", {.age = absl::Hours(2)});
  cluster.Ask("a", "k2", "vcore=1", {.age = absl::Hours(1)});
  EXPECT_EQ(cluster.app("a").submitted, kStart - absl::Hours(2));
}

TEST_F(ApplicationTest, HistoryIsKeyedByInstanceType) {
  cluster.AddNode("m", "vcore=4",
                  {.attributes = {{"si/instance-type", "big"}}});
  cluster.AddApp("a");
  cluster.Replay("a", "k1", "n", "vcore=1");
  cluster.Replay("a", "k2", "m", "vcore=2");
  cluster.Advance(absl::Seconds(10));
  cluster.Release("a", "");
  EXPECT_EQ(cluster.app("a").history["UNKNOWN"], Amounts("vcore=10"));
  EXPECT_EQ(cluster.app("a").history["big"], Amounts("vcore=20"));
}

TEST_F(ApplicationTest, ForcedOneWithoutAUserBelongsToNobody) {
  cluster.AddApp("a", "root.default", {.user = "", .forced = true});
  EXPECT_EQ(cluster.app("a").submitter.user, "nobody");
  EXPECT_THAT(cluster.app("a").submitter.groups, ElementsAre("nogroup"));
}

TEST_F(ApplicationTest, WithoutAResolverItsGroupIsItsUserWhateverCameBefore) {
  cluster.AddApp("earlier", "root.default", {.groups = {"ops"}});
  cluster.AddApp("a");
  EXPECT_THAT(cluster.app("a").submitter.groups, ElementsAre("alice"));
  EXPECT_THAT(cluster.TakeLookUps(), IsEmpty());
}

class UserLookUpTest : public ::testing::Test {
 protected:
  UserLookUpTest() { cluster.AddNode("n", "vcore=4"); }

  void Resolve(const Lines& groups = {"ops"}) {
    cluster.Send(UserResolved{.user = "alice", .groups = groups});
  }
  void Fail() {
    cluster.Send(UserResolved{.user = "alice",
                              .groups = absl::NotFoundError("no such user")});
  }

  TestCluster cluster{
      Queues("{name: default, submitacl: ' ops,nogroup'}",
             {.root = "", .partition = "usergroupresolver: {type: os}"})};
};

TEST_F(UserLookUpTest, DeferredReplayEndsWithItsNode) {
  cluster.Send(MakeApp("a"));
  cluster.Replay("a", "k", "n");
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("a/k", "was removed")));
  cluster.AddNode("n", "vcore=4");
  Resolve();
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(UserLookUpTest, AsksAroundADeferredReplayEndWithItsNodeToo) {
  cluster.Send(MakeApp("a"));
  cluster.Ask("a", "before");
  for (const char* key : {"before", "after", "anew"})
    cluster.Replay("a", key, "n");
  cluster.Ask("a", "after");
  cluster.Release("a", "anew");
  cluster.Ask("a", "anew", "vcore=3");
  cluster.ChangeNode("n", NodeAction::kDecommission);
  Resolve();
  EXPECT_EQ(cluster.Pending(), "vcore=3");
}

TEST_F(UserLookUpTest, ReleasedReplayIsNotAnsweredIfItsKeyIsUsedAgain) {
  cluster.Send(MakeApp("a"));
  for (const char* key : {"once", "twice"}) cluster.Replay("a", key, "n");
  cluster.Release("a", "");
  cluster.Replay("a", "twice", "n");
  cluster.Release("a", "twice");
  cluster.Ask("a", "twice", "vcore=100");
  Resolve();
  EXPECT_THAT(cluster.Take(),
              ElementsAre("accepted app a", "placed a/once on n",
                          HasSubstr("released a/once")));
  EXPECT_EQ(cluster.Pending(), "vcore=100");
}

TEST_F(UserLookUpTest, AskOutlivesADeferredReplayOnANodeThatNeverCame) {
  cluster.Send(MakeApp("a"));
  cluster.Ask("a", "k");
  cluster.Replay("a", "k", "absent");
  cluster.ChangeNode("absent", NodeAction::kDecommission);
  Resolve();
  EXPECT_EQ(cluster.Usage(), "vcore=1");
}

TEST_F(UserLookUpTest, ApplicationIsAnsweredOnceItsGroupsAreKnown) {
  cluster.Send(MakeApp("a"));
  EXPECT_THAT(cluster.TakeLookUps(), ElementsAre("alice"));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  Resolve({"dev", "ops"});
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted app a"));
  EXPECT_THAT(cluster.app("a").submitter.groups, ElementsAre("dev", "ops"));
}

TEST_F(UserLookUpTest, AclJudgesTheGroupsThatWereFound) {
  cluster.Send(MakeApp("a"));
  Resolve({"dev"});
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a", "ACL")));
}

TEST_F(UserLookUpTest, GroupsFromTheShimNeedNone) {
  cluster.AddApp("a", "root.default", {.groups = {"ops"}});
  EXPECT_THAT(cluster.TakeLookUps(), IsEmpty());
}

TEST_F(UserLookUpTest, OneServesAllWhoWaitInOrder) {
  cluster.Send(MakeApp("b"));
  cluster.Send(MakeApp("a"));
  EXPECT_THAT(cluster.TakeLookUps(), ElementsAre("alice"));
  Resolve();
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted app b", "accepted app a"));
}

TEST_F(UserLookUpTest, SuccessIsCachedForFiveMinutes) {
  cluster.Send(MakeApp("a"));
  Resolve();
  cluster.TakeLookUps();
  cluster.Advance(absl::Seconds(299));
  cluster.AddApp("b");
  EXPECT_THAT(cluster.TakeLookUps(), IsEmpty());
  cluster.Advance(absl::Seconds(2));
  cluster.Send(MakeApp("c"));
  EXPECT_THAT(cluster.TakeLookUps(), ElementsAre("alice"));
}

TEST_F(UserLookUpTest, FailureRejectsAndIsCachedForThirtySeconds) {
  cluster.Send(MakeApp("a"));
  Fail();
  cluster.TakeLookUps();
  cluster.Advance(absl::Seconds(29));
  cluster.Send(MakeApp("b"));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a", "no such user"),
                                          Rejected("app b", "no such user")));
  EXPECT_THAT(cluster.TakeLookUps(), IsEmpty());
  cluster.Advance(absl::Seconds(2));
  cluster.Send(MakeApp("c"));
  EXPECT_THAT(cluster.TakeLookUps(), ElementsAre("alice"));
}

TEST_F(UserLookUpTest, FailureGivesAForcedApplicationNogroup) {
  cluster.Send(MakeApp("a", "root.default", {.forced = true}));
  Fail();
  EXPECT_EQ(cluster.app("a").submitter.user, "alice");
  EXPECT_THAT(cluster.app("a").submitter.groups, ElementsAre("nogroup"));
}

TEST_F(UserLookUpTest, ApplicationGetsAnAnswerEvenIfTheLookUpDoesNot) {
  cluster.Send(MakeApp("a"));
  cluster.Ask("a", "k");
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a"), Rejected("a/k")));
}

TEST_F(UserLookUpTest, EntriesSentMeanwhileApplyInOrder) {
  cluster.Send(MakeApp("a"));
  cluster.AskMany("a", 2);
  cluster.Release("a", "k1");
  Resolve();
  EXPECT_THAT(cluster.Take(),
              ElementsAre("accepted app a", "placed a/k2 on n"));
}

TEST_F(UserLookUpTest, SlowOneDoesNotCostAnApplicationItsReplays) {
  cluster.Replay("a", "k1", "n");
  cluster.Send(MakeApp("a"));
  cluster.Replay("a", "k2", "n");
  cluster.Advance(absl::Seconds(5));
  Resolve();
  EXPECT_THAT(cluster.Take(), ElementsAre("accepted app a", "placed a/k1 on n",
                                          "placed a/k2 on n"));
}

TEST_F(UserLookUpTest, WaitingApplicationHoldsItsId) {
  cluster.Send(MakeApp("a"));
  cluster.Send(MakeApp("a", "root.default", {.groups = {"ops"}}));
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a", "exists")));
}

TEST_F(UserLookUpTest, ApplicationRemovedMeanwhileIsNotAdmitted) {
  cluster.Send(MakeApp("a"));
  cluster.RemoveApp("a");
  Resolve();
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app a")));
  EXPECT_THAT(ApplicationIds(cluster.partition()), IsEmpty());
}

}  // namespace
}  // namespace berth::testing
