#include "gtest/gtest.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

const AskOptions kMember = {.task_group = "w", .traits = {.placeholder = true}};
const AskOptions kRealMember = {.task_group = "w"};

// Two nodes of two cores, one of them in use. `job` wants both.
class GangTimeoutTest : public ::testing::Test {
 protected:
  GangTimeoutTest() {
    cluster.AddNode("n1", "vcore=2");
    cluster.AddNode("n2", "vcore=2");
    cluster.AddApp("filler");
    cluster.Replay("filler", "f", "n1", "vcore=2");
  }

  void AddJob(GangTerms terms = {}) {
    terms.placeholder_ask = Amounts("vcore=4");
    cluster.AddApp("job", "root.default", {.gang = terms});
    cluster.Take();
  }
  void WaitADay(const GangTerms& terms = {}) {
    AddJob(terms);
    cluster.AskMany("job", 2, "vcore=2", kMember);
    cluster.Advance(absl::Hours(24));
    ASSERT_THAT(cluster.Take(), IsEmpty());
  }
  // Returns what happens at the end of `time`, before which nothing may.
  Lines After(absl::Duration time) {
    cluster.Take();
    cluster.Advance(time - absl::Milliseconds(1));
    EXPECT_THAT(cluster.Take(), IsEmpty());
    cluster.Advance(absl::Milliseconds(1));
    return cluster.Take();
  }

  TestCluster cluster;
};

TEST_F(GangTimeoutTest, ASoftGangWaitsItsTurnAndNeverRunsInPart) {
  WaitADay();
  cluster.Ask("job", "real", "vcore=2", kRealMember);
  cluster.Advance(absl::Hours(24));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_THAT(cluster.app("job").reservations, ElementsAre("k1", "k2"));
}

TEST_F(GangTimeoutTest, AHardGangWaitsItsTurnAndThenHasTheWholeTimeout) {
  WaitADay({.created = kStart - absl::Hours(1), .hard = true});
  cluster.Release("filler", "f");
  EXPECT_EQ(cluster.app("job").state, ApplicationState::kRunning);
  EXPECT_EQ(After(absl::Minutes(15)).size(), 2);
}

TEST_F(GangTimeoutTest, ATimeoutOfItsOwnEndsTheWaitWhateverItsAge) {
  AddJob({.timeout = absl::Minutes(15), .created = kStart - absl::Hours(1)});
  cluster.AskMany("job", 2, "vcore=2", kMember);
  EXPECT_EQ(After(absl::Minutes(15)).size(), 2);
}

TEST_F(GangTimeoutTest, AGangThatIsTooLargeTimesOut) {
  cluster.ResizeNode("n1", "vcore=1");
  AddJob();
  cluster.AskMany("job", 2, "vcore=2", kMember);
  EXPECT_EQ(After(absl::Minutes(15)).size(), 2);
}

TEST_F(GangTimeoutTest, TheClockStartsAMinuteAfterANodeThatItNeedsHasGone) {
  WaitADay();
  cluster.ChangeNode("n1", NodeAction::kDecommission);
  EXPECT_EQ(After(absl::Minutes(16)).size(), 2);
}

TEST_F(GangTimeoutTest, ANodeThatComesBackInTimeLetsItWaitOn) {
  WaitADay();
  cluster.ChangeNode("n1", NodeAction::kDrain);
  cluster.Advance(absl::Minutes(10));
  cluster.ChangeNode("n1", NodeAction::kResume);
  cluster.Advance(absl::Hours(24));
  EXPECT_THAT(cluster.Take(), IsEmpty());
}

TEST_F(GangTimeoutTest, TheClockStartsWhenAMemberIsWithdrawn) {
  WaitADay();
  cluster.Release("job", "k2");
  EXPECT_THAT(After(absl::Minutes(15)),
              ElementsAre("released job/k1 (timeout)"));
}

TEST_F(GangTimeoutTest, TheClockStartsWhenItComesToHoldRoom) {
  WaitADay();
  cluster.Replay("job", "k1", "n2", "vcore=2", kMember);
  EXPECT_EQ(After(absl::Minutes(15)).size(), 2);
}

TEST_F(GangTimeoutTest, AgeShortensTheTimeoutOfReplayedPlaceholders) {
  AddJob({.created = kStart - absl::Minutes(14)});
  // The ask starts a whole timeout, which the replay cuts short.
  cluster.Ask("job", "new", "vcore=2", kMember);
  cluster.Replay("job", "old", "n2", "vcore=2", kMember);
  EXPECT_EQ(After(absl::Minutes(1)).size(), 2);
}

TEST_F(GangTimeoutTest, RunningMembersCompleteAGangInEitherOrder) {
  cluster.Release("filler", "f");
  for (const bool ask_first : {false, true}) {
    AddJob({.created = kStart - absl::Hours(1), .hard = true});
    if (ask_first) cluster.Ask("job", "k", "vcore=2", kMember);
    cluster.Replay("job", "real", "n1", "vcore=2", kRealMember);
    if (!ask_first) cluster.Ask("job", "k", "vcore=2", kMember);
    EXPECT_THAT(cluster.Take(),
                ElementsAre("placed job/real on n1", "placed job/k on n2"));
    cluster.RemoveApp("job");
  }
}

TEST_F(GangTimeoutTest, WorkOutsideTheTaskGroupsDoesNotCompleteAGang) {
  cluster.Release("filler", "f");
  AddJob();
  cluster.Replay("job", "other", "n1", "vcore=2");
  cluster.Ask("job", "k", "vcore=2", kMember);
  EXPECT_THAT(cluster.WhyPending("job", "k"), HasSubstr("incomplete"));
}

}  // namespace
}  // namespace berth::testing
