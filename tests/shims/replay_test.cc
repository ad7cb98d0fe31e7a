// What a Ledger makes of a break.

#include "tests/shims/ledger_fixture.h"

namespace berth {
namespace {

class ReplayTest : public LedgerTest {
 protected:
  static std::string Member(const std::string& key, bool placeholder) {
    return absl::StrCat(
        "allocations { applicationID: 'app' allocationKey: '", key,
        "' taskGroupName: 'g' placeholder: ", placeholder ? "true" : "false",
        " resourcePerAlloc ", Cores(1), " }");
  }
  static std::string Confirm(const std::string& key, const std::string& type) {
    return absl::StrCat("releases { allocationsToRelease { applicationID: ",
                        "'app' allocationKey: '", key,
                        "' terminationType: ", type, " } }");
  }

  // Leaves the confirmation, request 4, unanswered.
  void ConfirmReplacement() {
    Allocations(Member("p", true) + Member("real", false));
    Hear(3, New("p"));
    Hear(3, Released("p", "PLACEHOLDER_REPLACED"));
    Allocations(Confirm("p", "PLACEHOLDER_REPLACED"));
  }
};

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_F(ReplayTest, WorkComesFirstAndAsksAndNodesWaitForTheApplications) {
  Nodes(NewNode("closed", 4, "CREATE_DRAIN"));
  Allocations(Ask("app", "waits", 1) + Ask("app", "runs", 2) +
              "allocations { allocationKey: 'other' nodeID: 'n' "
              "allocationTags { key: 'foreign' value: 'static' } }");
  Hear(3, "nodes { accepted { nodeID: 'closed' } }");
  Hear(4, New("runs"));
  EXPECT_THAT(Reconnect(), IsEmpty());
  EXPECT_THAT(Sent(), ElementsAre("1 CREATE_DRAIN n=8",
                                  "1 CREATE_DRAIN closed=4", "2 force app",
                                  "3 runs=2 on n", "3 other=0 on n", "await 1",
                                  "4 waits=1", "5 DRAIN_TO_SCHEDULABLE n=0"));
}

TEST_F(ReplayTest, EchoesAreHidden) {
  Allocations(Ask("app", "a", 1));
  Hear(3, Is("Accepted"));
  Hear(3, New("a"));
  Hear(3, Is("Running"));
  Reconnect();
  Readmit();
  for (const std::string& echo : {New("a"), Is("Accepted"), Is("Running")})
    EXPECT_THAT(Hear(3, echo), IsEmpty());
}

TEST_F(ReplayTest, AskKeepsItsAge) {
  Allocations(Ask("app", "a", 1));
  now_ += absl::Hours(1);
  Allocations(Ask("app", "a", 2));
  Reconnect();
  EXPECT_EQ(requests_[2].allocations().allocations(0).allocationtags().at(
                "creationTime"),
            "1000");
}

TEST_F(ReplayTest, PlacedWorkSaysWhenItStartedAndAReplayKeepsItsOwnTags) {
  Allocations(Ask("app", "placed", 1) + Replay("app", "replayed", 1, "n"));
  now_ += absl::Hours(1);
  Hear(3, New("replayed"));
  Hear(3, New("placed"));
  now_ += absl::Hours(1);
  Reconnect();
  const auto& sent = requests_[2].allocations().allocations();
  EXPECT_EQ(sent[0].allocationtags().at("berth.io/started"), "4600");
  EXPECT_FALSE(sent[1].allocationtags().contains("berth.io/started"));
}

TEST_F(ReplayTest, WorkAtItsTimeLimitIsRecalledOnceAndStaysUntilConfirmed) {
  Allocations(Ask("app", "a", 1));
  Hear(3, New("a"));
  EXPECT_THAT(Hear(3, Released("a", "TIMEOUT")),
              ElementsAre("released app/a TIMEOUT"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=1 on n"));
  EXPECT_THAT(Hear(4, Released("a", "TIMEOUT")), IsEmpty());
  Allocations(Confirm("a", "TIMEOUT"));
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains("3 a=1 on n")));
}

TEST_F(ReplayTest, AnswersThatWereLostComeOnce) {
  Allocations(Ask("app", "a", 1));
  Hear(3, New("a"));
  Allocations(Release("app", "a") + Replay("app", "b", 1, "n"));
  Nodes(NewNode("brief", 1) + NewNode("brief", 1, "DECOMISSION") +
        NewNode("m", 1) + NewNode("absent", 1, "UPDATE"));
  Applications(NewApp("young"));
  EXPECT_THAT(Reconnect(),
              ElementsAre("accepted brief", "released app/a STOPPED_BY_RM",
                          "rejected absent: node \"absent\" is unknown"));
  EXPECT_THAT(Sent(), Contains("2 add young"));
  // The next server fails too.
  EXPECT_THAT(Reconnect(), IsEmpty());
  EXPECT_THAT(
      Hear(1, "nodes { accepted { nodeID: 'n' } accepted { nodeID: 'm' } }"),
      ElementsAre("accepted m"));
  EXPECT_THAT(Hear(2,
                   "applications { accepted { applicationID: 'app' } "
                   "accepted { applicationID: 'young' } }"),
              ElementsAre("accepted young"));
  EXPECT_THAT(Hear(3, New("b")), ElementsAre("new app/b on n"));
}

TEST_F(ReplayTest, AskOfARejectedApplicationGetsItsOwnRejection) {
  Applications("remove { applicationID: 'app' }");
  Applications(NewApp("app"));
  Allocations(Ask("app", "a", 1));
  Hear(4, "applications { rejected { applicationID: 'app' } }");
  Reconnect();
  EXPECT_THAT(Sent(), ElementsAre(testing::_, "await 0", "2 a=1", testing::_));
  EXPECT_THAT(Hear(2, Rejected("a")), ElementsAre("rejected app/a: no"));
}

TEST_F(ReplayTest, VictimStaysChargedAndIsRecalledOnce) {
  Allocations(Ask("app", "a", 1));
  Hear(3, New("a"));
  EXPECT_THAT(Hear(3, Released("a", "PREEMPTED_BY_SCHEDULER")),
              ElementsAre("released app/a PREEMPTED_BY_SCHEDULER"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=1 on n"));
  EXPECT_THAT(Hear(4, Released("a", "PREEMPTED_BY_SCHEDULER")), IsEmpty());
}

TEST_F(ReplayTest, UnschedulableAskIsReportedOnce) {
  const std::string report =
      "unschedulable { applicationID: 'app' allocationKey: 'a' }";
  Allocations(Ask("app", "a", 99));
  EXPECT_THAT(Hear(3, report), ElementsAre("no node for a"));
  Reconnect();
  EXPECT_THAT(Hear(4, report), IsEmpty());
}

TEST_F(ReplayTest, StandInKeepsTheRoomOfAReplacementThatWasCutShort) {
  ConfirmReplacement();
  Reconnect();
  const std::string key =
      requests_[2].allocations().allocations(0).allocationkey();
  EXPECT_THAT(Sent(),
              ElementsAre(testing::_, testing::_, "3 " + key + "=1 on n",
                          "await 1", "4 real=1", testing::_));
  Readmit();
  EXPECT_THAT(Hear(3, New(key)), IsEmpty());
  EXPECT_THAT(Hear(4, Released(key, "PLACEHOLDER_REPLACED")), IsEmpty());
  EXPECT_THAT(Sent(), ElementsAre("6 release " + key));
  EXPECT_THAT(Hear(6, New("real", "n", "taskGroupName: 'g'")),
              ElementsAre("new app/real on n"));
  Reconnect();
  EXPECT_THAT(Sent(), Not(Contains(HasSubstr("stand-in"))));
}

TEST_F(ReplayTest, StandInIsDroppedOnceOtherWorkMayHaveItsRoom) {
  ConfirmReplacement();
  Allocations(Ask("app", "a", 1));
  Hear(5, New("a"));
  Reconnect();
  EXPECT_FALSE(ledger_.has_stand_ins());
}

TEST_F(ReplayTest, UnusedStandInIsReleased) {
  ConfirmReplacement();
  Reconnect();
  Sent();
  ASSERT_TRUE(ledger_.has_stand_ins());
  ledger_.ReleaseStandIns();
  EXPECT_THAT(Sent(), ElementsAre(HasSubstr("release berth-stand-in")));
}

TEST_F(ReplayTest, WhatIsLeftOfAGangIsItsPlaceholderAsk) {
  Applications("remove { applicationID: 'app' }");
  Applications("new { applicationID: 'app' placeholderAsk " + Cores(2) + "}");
  Allocations(Member("p", true) + Member("q", true));
  Hear(5, New("p"));
  Hear(5, New("q"));
  Allocations(Release("app", "p"));
  Reconnect();
  EXPECT_EQ(requests_[1]
                .applications()
                .new_(0)
                .placeholderask()
                .resources()
                .at("vcore")
                .value(),
            1000);
}

TEST_F(ReplayTest, FailingGangStillFails) {
  Allocations(Member("placed", true) + Member("pending", true));
  Hear(3, New("placed"));
  Hear(3, Is("Failing"));
  EXPECT_THAT(Reconnect(), ElementsAre("released app/placed TIMEOUT",
                                       "released app/pending TIMEOUT"));
  Readmit();
  EXPECT_THAT(Hear(3, Is("Running")), IsEmpty());
  Sent();
  Allocations(Confirm("placed", "TIMEOUT"));
  EXPECT_THAT(Sent(), Contains("6 remove app"));
  EXPECT_THAT(Hear(6, "applications { rejected {} }"),
              ElementsAre("app is Failed"));
}

TEST_F(ReplayTest, CompletingApplicationStillCompletes) {
  Allocations(Ask("app", "a", 1));
  Allocations(Release("app", "a"));
  Hear(4, Is("Completing"));
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 release berth-stand-in-"));
  Readmit();
  EXPECT_THAT(Hear(3, Is("Accepted")), IsEmpty());
  EXPECT_THAT(Hear(3, Is("Completing")), IsEmpty());
  EXPECT_THAT(Hear(4, Is("Completed")), ElementsAre("app is Completed"));
}

TEST_F(ReplayTest, CountedAskIsReplayedWithWhatRemains) {
  const std::string first = New("a", "n", "UUID: '#1' allocationID: '#1'");
  Allocations(
      "asks { applicationID: 'app' allocationKey: 'a' maxAllocations: 3 "
      "resourceAsk " +
      Cores(1) + "}");
  EXPECT_THAT(Hear(3, first), ElementsAre("new app/a on n as #1"));
  Reconnect();
  EXPECT_THAT(Sent(), ElementsAre(testing::_, testing::_, "3 a#1=1 on n",
                                  "await 1", "4 a x2", testing::_));
  // The echo must not pass for a new placement, even after its release.
  Allocations(
      "releases { allocationsToRelease { applicationID: 'app' UUID: '#1' } }");
  EXPECT_THAT(Hear(3, first), IsEmpty());
}

TEST_F(ReplayTest, ExistingAllocationsOfANodeAreReplayedAsWork) {
  Nodes(
      "nodes { nodeID: 'm' action: CREATE existingAllocations { "
      "applicationID: 'app' allocationKey: 'a' } }");
  Reconnect();
  EXPECT_THAT(Sent(), Contains("3 a=0 on m"));
  EXPECT_THAT(Hear(3, New("a", "m")), IsEmpty());
}

}  // namespace

}  // namespace berth
