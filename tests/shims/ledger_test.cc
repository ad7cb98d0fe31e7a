// What crosses on the wire of one connection.

#include "tests/shims/ledger_fixture.h"

namespace berth {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_F(LedgerTest, ReleaseIsAnsweredOnceWhenTheServerHasHandledIt) {
  Allocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  EXPECT_THAT(Hear(3, New("a")), ElementsAre("new app/a on n"));
  Allocations(Release("app", "a"));
  EXPECT_THAT(Hear(3, New("b")), ElementsAre("new app/b on n"));
  EXPECT_THAT(Hear(4, Released("a", "STOPPED_BY_RM")),
              ElementsAre("released app/a STOPPED_BY_RM"));
}

TEST_F(LedgerTest, NewsOfAnEarlierHolderOfAKeyIsHidden) {
  Allocations(Ask("app", "a", 1));
  Allocations(Release("app", "a"));
  Allocations(Ask("app", "a", 2));
  EXPECT_THAT(Hear(3, New("a")), IsEmpty());
  EXPECT_THAT(Hear(3, Rejected("a")), IsEmpty());
  EXPECT_THAT(Hear(4, Released("a", "STOPPED_BY_RM")), IsEmpty());
  EXPECT_THAT(Hear(5, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, NewsOfAnEarlierHolderOfAnApplicationIdIsHidden) {
  Applications("remove { applicationID: 'app' }");
  Applications(NewApp("app"));
  EXPECT_THAT(Hear(2, Is("Completed")), IsEmpty());
  EXPECT_THAT(Hear(4, "applications { accepted { applicationID: 'app' } }"),
              ElementsAre("accepted app"));
}

TEST_F(LedgerTest, PlacementThatCrossesItsNodesRemovalIsReleased) {
  Allocations(Ask("app", "a", 1));
  Nodes(NewNode("n", 8, "DECOMISSION") + NewNode("n", 8));
  EXPECT_THAT(Hear(3, New("a")),
              ElementsAre("new app/a on n", "released app/a STOPPED_BY_RM"));
  EXPECT_THAT(Hear(4, Released("a", "STOPPED_BY_RM")), IsEmpty());
}

TEST_F(LedgerTest, PlacementThatCrossesAReplayOnItsNodeIsTheEcho) {
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 1, "n"));
  EXPECT_THAT(Hear(3, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, LaterEntryReplacesAReplayThatWaitsForItsNode) {
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 1, "absent") +
              Replay("app", "b", 1, "absent"));
  Allocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  EXPECT_THAT(Hear(5, New("a")), ElementsAre("new app/a on n"));
  EXPECT_THAT(Hear(5, New("b")), ElementsAre("new app/b on n"));
}

TEST_F(LedgerTest, AskIsPlacedWhileItsReplayWaitsForANode) {
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 1, "absent"));
  EXPECT_THAT(Hear(4, New("a")), ElementsAre("new app/a on n"));
  Hear(4, Rejected("a"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=1 on n"));
}

TEST_F(LedgerTest, ReplayThatWasReplacedLeavesNoSizeBehind) {
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 2, "absent"));
  Allocations(Replay("app", "a", 3, "absent"));
  Hear(5, Rejected("a"));
  Hear(6, Is("Accepted"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=1"));
}

TEST_F(LedgerTest, MoveThatWaitsOutlivesTheNodeThatItLeaves) {
  Allocations(Ask("app", "a", 1));
  Hear(3, New("a"));
  Allocations(Replay("app", "a", 1, "late"));
  Nodes(NewNode("n", 8, "DECOMISSION"));
  EXPECT_THAT(Hear(5, Released("a", "STOPPED_BY_RM")),
              ElementsAre("released app/a STOPPED_BY_RM"));
  Nodes(NewNode("late", 8));
  EXPECT_THAT(Hear(6, New("a", "late")), ElementsAre("new app/a on late"));
}

TEST_F(LedgerTest, PlacementThatIsTakenBackJoinsNoAskOfAnotherSize) {
  const auto ask = [&](int cores) {
    Allocations(
        absl::StrCat("asks { applicationID: 'app' allocationKey: 'a' "
                     "maxAllocations: 1 resourceAsk ",
                     Cores(cores), " }"));
  };
  ask(1);
  Hear(3, New("a", "n", " UUID: 'u' allocationID: 'u'"));
  ask(2);
  Submit<v1::TakeBack>("allocations { applicationID: 'app' UUID: 'u' }");
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a x1"));
}

TEST_F(LedgerTest, EntryAfterTheRemovalThatAPlacementCrossedIsANewAsk) {
  Allocations(Ask("app", "a", 1));
  Nodes(NewNode("n", 8, "DECOMISSION") + NewNode("m", 8));
  Allocations(Ask("app", "a", 2));
  EXPECT_THAT(Hear(3, New("a")),
              ElementsAre("new app/a on n", "released app/a STOPPED_BY_RM"));
  EXPECT_THAT(Hear(4, Released("a", "STOPPED_BY_RM")), IsEmpty());
  EXPECT_THAT(Hear(5, New("a", "m")), ElementsAre("new app/a on m"));
}

TEST_F(LedgerTest, RecallOfAPlacementThatAReplayHasHiddenIsHeard) {
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 1, "n"));
  EXPECT_THAT(Hear(3, New("a", "other")), IsEmpty());
  EXPECT_THAT(Hear(3, Released("a", "PREEMPTED_BY_SCHEDULER")),
              ElementsAre("released app/a PREEMPTED_BY_SCHEDULER"));
}

TEST_F(LedgerTest, CompletionIsHeardThoughNoRequestHasFollowedTheReplay) {
  Hear(2, Is("Completing"));
  Reconnect();
  Readmit();
  EXPECT_THAT(Hear(3, Is("Completing")), IsEmpty());
  EXPECT_THAT(Hear(3, Is("Completed")), ElementsAre(HasSubstr("Completed")));
}

TEST_F(LedgerTest, CountedVictimThatIsTakenBackIsPendingAgain) {
  Allocations(
      absl::StrCat("asks { applicationID: 'app' allocationKey: 'a' "
                   "maxAllocations: 1 resourceAsk ",
                   Cores(1), " }"));
  Hear(3, New("a", "n", " UUID: 'u' allocationID: 'u'"));
  Hear(3, Released("a", "PREEMPTED_BY_SCHEDULER UUID: 'u' allocationID: 'u'"));
  Submit<v1::TakeBack>("allocations { applicationID: 'app' UUID: 'u' }");
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a x1"));
}

TEST_F(LedgerTest, ProposalForWhatHasGoneIsRefused) {
  Allocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  ledger_.Begin(3, now_);
  EXPECT_TRUE(ledger_.CheckWanted("app", "a", "n").ok());
  Allocations(Release("app", "a"));
  Allocations(Ask("app", "a", 1));
  EXPECT_THAT(ledger_.CheckWanted("app", "a", "n").ToString(),
              HasSubstr("no longer has that ask"));

  Nodes(NewNode("n", 8, "DECOMISSION") + NewNode("n", 8));
  v1::Notice notice;
  ParseText(New("b"), notice);
  EXPECT_THAT(ledger_.TakeProposed(notice.allocations().new_(0)).ToString(),
              HasSubstr("no longer has that node"));
  ledger_.Begin(6, now_);
  EXPECT_TRUE(ledger_.TakeProposed(notice.allocations().new_(0)).ok());
  EXPECT_FALSE(ledger_.TakeProposed(notice.allocations().new_(0)).ok());
}

TEST_F(LedgerTest, ReplayByTheShimOutranksAPlacementThatCrossesIt) {
  Nodes(NewNode("m", 8));
  Allocations(Ask("app", "a", 1));
  Allocations(Replay("app", "a", 1, "m"));
  EXPECT_THAT(Hear(4, New("a", "n")), IsEmpty());
  EXPECT_THAT(Hear(5, New("a", "m")), ElementsAre("new app/a on m"));
}

TEST_F(LedgerTest, SecondCreateIsRejectedAfterTheFirstIsAnswered) {
  Nodes(NewNode("m", 8) + NewNode("m", 2));
  EXPECT_THAT(Sent(),
              ElementsAre("3 CREATE m=8", "3 UNKNOWN_ACTION_FROM_RM =0"));
  EXPECT_THAT(
      Hear(3, "nodes { accepted { nodeID: 'm' } rejected {} }"),
      ElementsAre("accepted m", "rejected m: node \"m\" already exists"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("1 CREATE_DRAIN m=8"));
}

TEST_F(LedgerTest, RejectedChangesAreUndone) {
  Allocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  Allocations(Ask("app", "a", 2));
  Allocations(Ask("app", "a", 999));
  Nodes(NewNode("n", 6, "UPDATE"));
  Nodes(NewNode("n", 999, "UPDATE"));
  EXPECT_THAT(Hear(3, Rejected("b")), ElementsAre("rejected app/b: no"));
  Hear(3, New("a"));
  EXPECT_THAT(Hear(5, Rejected("a")), ElementsAre("rejected app/a: no"));
  EXPECT_THAT(Hear(7, "nodes { rejected { nodeID: 'n' reason: 'no' } }"),
              ElementsAre("rejected n: no"));
  Reconnect();
  EXPECT_THAT(Sent(),
              ElementsAre("1 CREATE_DRAIN n=6", "2 force app", "3 a=2 on n",
                          "await 1", "4 DRAIN_TO_SCHEDULABLE n=0"));
}

TEST_F(LedgerTest, PlainlyBadChangeIsRejectedEvenIfItsSubjectGoes) {
  Allocations(Ask("app", "a", 1));
  Allocations(Ask("app", "a", 0) + Release("app", "a"));
  Nodes(NewNode("n", -1, "UPDATE") + NewNode("n", 0, "DECOMISSION"));
  EXPECT_THAT(Reconnect(),
              ElementsAre("rejected app/a: it has no positive quantity",
                          HasSubstr("\"vcore\" is negative")));
}

TEST_F(LedgerTest, ManyChangesAreFolded) {
  for (int cores = 1; cores <= 100; ++cores) {
    Allocations(Ask("app", "a", cores));
    Nodes(NewNode("n", cores, "UPDATE"));
  }
  Reconnect();
  const Lines sent = Sent();
  EXPECT_LT(sent.size(), 15);
  EXPECT_THAT(sent, Contains(testing::EndsWith(" a=100")));
  EXPECT_THAT(sent, Contains(testing::EndsWith(" UPDATE n=100")));
}

TEST_F(LedgerTest, TakenBackAllocationIsPlacedAgain) {
  Allocations(Ask("app", "a", 1) + Ask("app", "b", 1));
  Hear(3, New("a"));
  Sent();
  Submit<v1::TakeBack>("allocations { applicationID: 'app' }");
  EXPECT_THAT(Sent(), ElementsAre("4 take back a", "5 a=1"));
  EXPECT_THAT(Hear(3, Released("a", "PREEMPTED_BY_SCHEDULER")), IsEmpty());
  EXPECT_THAT(Hear(4, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, ReleaseThatCrossesATakeBackEndsTheCountedPlacement) {
  Allocations(
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: 2 "
      "resourceAsk " +
      Cores(1) + "}");
  Hear(3, New("a", "n", "UUID: '#1' allocationID: '#1'"));
  Submit<v1::TakeBack>("allocations { applicationID: 'app' UUID: '#1' }");
  EXPECT_THAT(
      Hear(3,
           "allocations { released { applicationID: 'app' allocationKey: 'a' "
           "UUID: '#1' allocationID: '#1' terminationType: TIMEOUT } }"),
      testing::SizeIs(1));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a x1"));
}

TEST_F(LedgerTest, RecalledCountedPlacementIsReleasedRatherThanTakenBack) {
  Allocations(
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: 1 "
      "resourceAsk " +
      Cores(1) + "}");
  Hear(3, New("a", "n", "UUID: '#1' allocationID: '#1'"));
  Hear(3,
       "allocations { released { applicationID: 'app' allocationKey: 'a' UUID: "
       "'#1' allocationID: '#1' terminationType: TIMEOUT } }");
  Sent();
  Submit<v1::TakeBack>("allocations { applicationID: 'app' UUID: '#1' }");
  EXPECT_THAT(Sent(), ElementsAre("5 release a"));
}

TEST_F(LedgerTest, CountedPlacementOfAFormerSizeIsReleasedRatherThanTakenBack) {
  const std::string ask =
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: 1 "
      "resourceAsk ";
  Allocations(ask + Cores(1) + "}");
  Hear(3, New("a", "n", "UUID: '#1' allocationID: '#1'"));
  Allocations(ask + Cores(2) + "}");
  Sent();
  Submit<v1::TakeBack>("allocations { applicationID: 'app' UUID: '#1' }");
  EXPECT_THAT(Sent(), ElementsAre("6 release a"));
}

TEST_F(LedgerTest, ReplayIsEchoedThoughAReleaseCrossedItAndItsResize) {
  Allocations(Ask("app", "a", 1));
  Allocations(
      "allocations { applicationID: 'app' allocationKey: 'a' nodeID: 'n' "
      "resourcePerAlloc " +
      Cores(1) + "}");
  Allocations(Ask("app", "a", 2));
  Hear(3, Released("a", "STOPPED_BY_RM"));
  EXPECT_THAT(Hear(4, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, LaterEntryReplacesAReplayThatWaitsForItsApplication) {
  for (const int cores : {1, 2}) {
    Allocations(
        "allocations { applicationID: 'late' allocationKey: 'a' nodeID: 'n' "
        "resourcePerAlloc " +
        Cores(cores) + "}");
  }
  Hear(4,
       "allocations { rejectedAllocations { applicationID: 'late' "
       "allocationKey: 'a' } }");
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, NoEntryOutlivesTheRejectionsOfARejectedApplication) {
  Applications(NewApp("late"));
  Allocations(Ask("late", "a", 1));
  for (const int cores : {2, 3}) {
    Allocations(
        "allocations { applicationID: 'late' allocationKey: 'a' nodeID: 'n' "
        "resourcePerAlloc " +
        Cores(cores) + "}");
  }
  Hear(6, "applications { rejected { applicationID: 'late' } }");
  // The second replay has replaced the first.
  for (int i = 0; i < 2; ++i)
    Hear(6,
         "allocations { rejectedAllocations { applicationID: 'late' "
         "allocationKey: 'a' } }");
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, CancelledAskKeepsThePlacementsThatCrossedIt) {
  Allocations(
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: 3 "
      "resourceAsk " +
      Cores(1) + "}" + Ask("app", "b", 1));
  Allocations("releases { allocationAsksToRelease { applicationID: 'app' } }");
  EXPECT_THAT(Hear(3, New("a", "n", "UUID: '#1' allocationID: '#1'")),
              ElementsAre("new app/a on n as #1"));
  EXPECT_THAT(Hear(3, New("b")), ElementsAre("new app/b on n"));
  Reconnect();
  EXPECT_THAT(Sent(), ElementsAre(testing::_, testing::_, "3 b=1 on n",
                                  "3 a#1=1 on n", "await 1", testing::_));
}

TEST_F(LedgerTest, PlacementThatCrossesACancellationKeepsItsChanges) {
  Allocations(Ask("app", "a", 1));
  Allocations(Ask("app", "a", 2));
  Allocations("releases { allocationAsksToRelease { applicationID: 'app' } }");
  EXPECT_THAT(Hear(3, New("a")), ElementsAre("new app/a on n"));
  Reconnect();
  EXPECT_THAT(Sent(), testing::IsSupersetOf({"3 a=1 on n", "4 a=2"}));
}

TEST_F(LedgerTest, CancellationEndsTheAskThatFollowedACrossedPlacement) {
  Allocations(Ask("app", "a", 1));
  Nodes("nodes { nodeID: 'n' action: DECOMISSION }");
  Allocations(Ask("app", "a", 2));
  Allocations("releases { allocationAsksToRelease { applicationID: 'app' } }");
  EXPECT_THAT(Hear(3, New("a")),
              ElementsAre("new app/a on n", "released app/a STOPPED_BY_RM"));
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, PlacementOfAReleasedKeyRevivesNoLaterAskThatWasCancelled) {
  Allocations(Ask("app", "a", 1));
  Allocations("releases { allocationsToRelease { applicationID: 'app' } }");
  Allocations(Ask("app", "a", 2));
  Allocations("releases { allocationAsksToRelease { applicationID: 'app' } }");
  EXPECT_THAT(Hear(3, New("a")), IsEmpty());
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

std::string ReplayOn(const std::string& node, const std::string& more = "") {
  return absl::StrCat(
      "allocations { applicationID: 'app' allocationKey: 'a' nodeID: '", node,
      "' resourcePerAlloc ", Cores(1), more, "}");
}

TEST_F(LedgerTest, RejectionUndoesTheEntryOfTheRequestThatItNames) {
  Allocations(Ask("app", "a", 9));
  Allocations(ReplayOn("n"));
  EXPECT_THAT(Hear(4, Rejected("a") + "origins { request: 3 }"),
              ElementsAre("rejected app/a: no"));
  Reconnect();
  EXPECT_THAT(Sent(), testing::AllOf(Contains("3 a=1 on n"),
                                     Not(Contains(HasSubstr("a=9")))));
}

TEST_F(LedgerTest, RejectionSparesTheOtherAllocationsOfItsKey) {
  Allocations(ReplayOn("absent", "UUID: '#1'") +
              ReplayOn("absent", "UUID: '#2'"));
  Hear(4, New("a", "n", "UUID: '#3' allocationID: '#3'"));
  Hear(4, Rejected("a") + "origins { request: 3 id: '#1' }");
  Reconnect();
  EXPECT_THAT(Sent(), ElementsAre(testing::_, testing::_, "3 a#2=1 on absent",
                                  "3 a#3=1 on n", "await 1", testing::_));
}

TEST_F(LedgerTest, LateRejectionOfAReplayIsNotThatOfTheAskThatReplacedIt) {
  Allocations(ReplayOn("absent"));
  Allocations(Ask("app", "a", 2));
  EXPECT_THAT(Hear(4, Rejected("a") + "origins { request: 3 }"), IsEmpty());
  EXPECT_THAT(Hear(4, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, AskIsNewIfTheNodeThatAWaitingMoveWouldLeaveHasGone) {
  Allocations(ReplayOn("n"));
  Hear(3, New("a"));
  Allocations(ReplayOn("absent"));
  const std::string removal = "nodes { nodeID: 'n' action: DECOMISSION }";
  Nodes(removal);
  Allocations(Ask("app", "a", 2));
  Nodes(NewNode("n", 8) + removal);
  EXPECT_THAT(Reconnect(), Contains("released app/a STOPPED_BY_RM"));
  EXPECT_THAT(Sent(), Contains("2 a=2"));
}

TEST_F(LedgerTest, AskIsPlacedThoughTheNodeOfItsReplayIsOnItsWay) {
  Allocations(Ask("app", "a", 1));
  Allocations(ReplayOn("late"));
  Nodes(NewNode("late", 8));
  EXPECT_THAT(Hear(4, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, ReplayThatMayHaveMissedItsNodeIsReleasedBeforeThatGoes) {
  Allocations(Ask("app", "a", 1));
  Allocations(ReplayOn("late"));
  Nodes(NewNode("late", 8));
  Sent();
  Nodes("nodes { nodeID: 'late' action: DECOMISSION }");
  EXPECT_THAT(Sent(), ElementsAre("6 release a", "7 DECOMISSION late=0"));
}

TEST_F(LedgerTest, AskThatTimedOutIsNotBroughtBackByTheRejectionOfItsReplay) {
  Allocations(Ask("app", "a", 1));
  Allocations(ReplayOn("absent"));
  Hear(3, Released("a", "TIMEOUT"));
  Hear(4, Rejected("a") + "origins { request: 4 }");
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, CancelledAskIsNotBroughtBackByTheRejectionOfItsReplay) {
  Allocations(Ask("app", "a", 1));
  Allocations(ReplayOn("absent"));
  Allocations("releases { allocationAsksToRelease { applicationID: 'app' } }");
  EXPECT_THAT(Hear(5, Rejected("a") + "origins { request: 4 }"),
              ElementsAre("rejected app/a: no"));
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, RejectedReplayTakesAlongThoseThatItReplaced) {
  Allocations(ReplayOn("m"));
  Nodes(NewNode("m", 8));
  Allocations(ReplayOn("m"));
  Hear(2, Is("Completed"));
  Hear(5, Rejected("a") + "origins { request: 5 }");
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a="))));
}

TEST_F(LedgerTest, AskWithoutItsApplicationLeavesAWaitingReplayAlone) {
  Hear(2, Is("Completed"));
  Allocations(ReplayOn("n"));
  Allocations(Ask("app", "a", 2));
  Hear(4, Rejected("a") + "origins { request: 4 }");
  Applications(NewApp("app"));
  EXPECT_THAT(Hear(5, New("a")), ElementsAre("new app/a on n"));
}

TEST_F(LedgerTest, TakeBackOnlyReleasesACountedPlacementWhoseMoveWaits) {
  Hear(2, New("a", "n", "UUID: '#1' allocationID: '#1'"));
  Allocations(ReplayOn("absent", "UUID: '#1'"));
  Sent();
  Submit<v1::TakeBack>("allocations { applicationID: 'app' }");
  EXPECT_THAT(Sent(), ElementsAre("5 release a"));
}

TEST_F(LedgerTest, TakeBackReleasesAReplayThatWaitsForItsApplication) {
  Hear(2, Is("Completed"));
  Allocations(ReplayOn("n"));
  Submit<v1::TakeBack>("allocations { applicationID: 'app' }");
  EXPECT_THAT(Sent(), Contains("5 release a"));
}

TEST_F(LedgerTest, TakeBackMakesNoAskOfAnApplicationThatTheServerLacks) {
  const auto take_back = [&](const std::string& id) {
    Allocations(ReplayOn("n", absl::StrCat("UUID: '", id, "'")));
    Submit<v1::TakeBack>("allocations { applicationID: 'app' }");
  };
  take_back("#1");
  Hear(2, Is("Completed"));
  take_back("#2");
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr(" a"))));
}

TEST_F(LedgerTest, TimeoutOfAPlacementThatAReplayHasHiddenIsHeard) {
  Nodes(NewNode("m", 8));
  Allocations(Ask("app", "a", 1));
  Allocations(ReplayOn("m"));
  EXPECT_THAT(Hear(4, New("a")), IsEmpty());
  EXPECT_THAT(Hear(4, Released("a", "TIMEOUT")),
              ElementsAre("released app/a TIMEOUT"));
  EXPECT_THAT(Hear(5, New("a", "m")), ElementsAre("new app/a on m"));
}

TEST_F(LedgerTest, PartitionsKeepOneIdApart) {
  Applications("new { applicationID: 'app' partitionName: 'gpu' }");
  Hear(3, "applications { accepted { applicationID: 'app' } }");
  Allocations(
      "allocations { applicationID: 'app' allocationKey: 'a' "
      "partitionName: '[rm]gpu' resourcePerAlloc " +
      Cores(1) + "}");
  Applications("remove { applicationID: 'app' partitionName: 'default' }");
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=1"));
  EXPECT_EQ(requests_[1].applications().new_(0).partitionname(), "gpu");
  EXPECT_EQ(requests_[1].applications().new__size(), 1);
}

TEST_F(LedgerTest, CompletedApplicationIsNotReplayed) {
  Hear(2, Is("Completed"));
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr("app"))));
}

}  // namespace

}  // namespace berth
