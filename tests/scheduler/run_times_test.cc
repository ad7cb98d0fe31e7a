// Estimates, guesses and time limits.

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scheduler/books/partition.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

std::string QueueWithLimit(const std::string& limit) {
  return Queues("{name: default, properties: {berth.io/time-limit: " + limit +
                "}}");
}

class RunTimeTest : public ::testing::Test {
 protected:
  explicit RunTimeTest(ShimOffers offers = {})
      : cluster(QueueWithLimit("none"), {}, offers) {
    cluster.AddNode("n", "vcore=100");
    cluster.AddApp("app");
  }

  static Tags Limit(const std::string& text) { return {{kTimeLimitTag, text}}; }
  static Tags Estimate(const std::string& text) {
    return {{kExpectedDurationTag, text}};
  }
  static AskOptions Member(bool placeholder, Tags tags = {}) {
    return {.tags = std::move(tags),
            .task_group = "w",
            .traits = {.placeholder = placeholder}};
  }

  RunTime Of(const std::string& key, const std::string& app = "app") {
    return cluster.partition()
        .FindApplication(app)
        ->allocations.WithKey(key)
        .at(0)
        ->run_time;
  }

  void ReplayStarted(const std::string& key, absl::Time started,
                     const Tags& tags = {}) {
    AllocationEntry entry = MakeReplay("app", key, "n");
    entry.details = std::make_shared<AskDetails>(
        AskDetails{.tags = tags, .started = started});
    cluster.Send(std::move(entry));
  }

  void AddGang(const std::string& id, int members) {
    cluster.AddApp(id, "root.default",
                   {.gang = {.placeholder_ask = {{"vcore", 1000 * members}}}});
    cluster.AskMany(id, members, "vcore=1", Member(true));
  }
  // The real ask is `r` and the placeholder's key.
  void Replace(const std::string& app, const std::string& placeholder,
               const Tags& tags = {}) {
    cluster.Ask(app, "r" + placeholder, "vcore=1", Member(false, tags));
    cluster.Release(app, placeholder, Termination::kPlaceholderReplaced);
  }

  // Runs a job of alice's, which ends with the removal of its application.
  void RunJob(const std::string& size, Seconds length) {
    cluster.AddApp("job");
    cluster.Ask("job", "k", size);
    cluster.Advance(absl::Seconds(length));
    cluster.RemoveApp("job");
  }
  Seconds GuessFor(const std::string& size, const std::string& user = "alice") {
    cluster.AddApp("probe", "root.default", {.user = user});
    cluster.Ask("probe", "k", size, {.tags = {{kRequiredNodeTag, "absent"}}});
    const RunTime run_time = Of("k", "probe");
    EXPECT_TRUE(run_time.guessed);
    cluster.RemoveApp("probe");
    return run_time.expected;
  }

  TestCluster cluster;
};

TEST_F(RunTimeTest, TagsComeFromTheAskElseItsApplicationAndMayBeLabels) {
  const std::string label =
      absl::StrCat("kubernetes.io/label/", kExpectedDurationTag);
  cluster.AddApp("b", "root.default",
                 {.tags = {{label, "90m"}, {kTimeLimitTag, "3h"}}});
  cluster.Ask("b", "plain");
  cluster.Ask("b", "label", "vcore=1", {.tags = {{label, "1500ms"}}});
  cluster.Ask("b", "both", "vcore=1",
              {.tags = {{label, "1m"}, {kExpectedDurationTag, "2m"}}});
  EXPECT_EQ(Of("plain", "b").expected, 5400);
  EXPECT_FALSE(Of("plain", "b").guessed);
  EXPECT_EQ(Of("label", "b").expected, 2);
  EXPECT_EQ(Of("label", "b").limit, absl::Hours(3));
  EXPECT_EQ(Of("both", "b").expected, 120);
}

TEST_F(RunTimeTest, LimitIsTheEstimateIfThereIsNoOtherAndCutsALongerOne) {
  cluster.Reload(QueueWithLimit("2h"));
  cluster.Ask("app", "own", "vcore=1", {.tags = Limit("10m")});
  cluster.Ask("app", "leaf");
  cluster.Ask("app", "cut", "vcore=1", {.tags = Estimate("5h")});
  EXPECT_EQ(Of("own").expected, 600);
  EXPECT_EQ(Of("leaf").expected, 7200);
  EXPECT_EQ(Of("cut").expected, 7200);
}

TEST_F(RunTimeTest, MalformedValueRejectsTheAskOrApplication) {
  for (const char* tag : {kExpectedDurationTag, kTimeLimitTag}) {
    for (const char* value : {"", "90", "2d", "0s", "-1h", "9999999999h"}) {
      const std::string cause = absl::StrCat(tag, " is \"", value, "\"");
      cluster.Ask("app", "k", "vcore=1", {.tags = {{tag, value}}});
      cluster.Send(MakeApp("b", "root.default", {.tags = {{tag, value}}}));
      EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app/k", cause),
                                              Rejected("app b", cause)));
    }
  }
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(RunTimeTest, LimitAboveTheLeafsIsRejected) {
  cluster.Reload(QueueWithLimit("1h"));
  cluster.Ask("app", "equal", "vcore=1", {.tags = Limit("60m")});
  cluster.Ask("app", "above", "vcore=1", {.tags = Limit("61m")});
  cluster.Send(MakeApp("b", "root.default", {.tags = Limit("2h")}));
  const std::string cause = "queue root.default allows at most 1h";
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed app/equal on n", Rejected("app/above", cause),
                          Rejected("app b", cause)));
}

TEST_F(RunTimeTest, WorkThatRunsIsNeverRefusedOverATag) {
  cluster.Reload(QueueWithLimit("1h"));
  cluster.AddApp(
      "b", "root.default",
      {.tags = {{kTimeLimitTag, "5h"}, {kExpectedDurationTag, "soon"}},
       .forced = true});
  cluster.Replay("b", "plain", "n");
  cluster.Replay("b", "above", "n", "vcore=1", {.tags = Limit("2h")});
  cluster.Replay("b", "malformed", "n", "vcore=1", {.tags = Limit("x")});
  for (const char* key : {"plain", "above", "malformed"})
    EXPECT_EQ(Of(key, "b").limit, absl::Hours(1)) << key;
}

TEST_F(RunTimeTest, DynamicLeafHasTheLimitOfItsTemplate) {
  cluster.Reload(Queues(
      "{name: default}, {name: p, parent: true, childtemplate: {properties: "
      "{berth.io/time-limit: 1m}}}",
      {.partition = "placementrules: [{name: provided, create: true}]"}));
  cluster.AddApp("b", "root.p.new");
  cluster.Ask("b", "k");
  EXPECT_EQ(Of("k", "b").limit, absl::Minutes(1));
}

TEST_F(RunTimeTest, ReplayStartedWhenItSaysElseAtItsAgeAndNeverAfterNow) {
  ReplayStarted("says", kStart - absl::Hours(2));
  ReplayStarted("ahead", absl::InfiniteFuture());
  ReplayStarted("absurd", absl::InfinitePast());
  cluster.Replay("app", "aged", "n", "vcore=1", {.age = absl::Hours(3)});
  EXPECT_EQ(Of("says").started, kStart - absl::Hours(2));
  EXPECT_EQ(Of("ahead").started, kStart);
  EXPECT_EQ(Of("absurd").started, kStart - absl::Seconds(kLongestEstimate));
  EXPECT_EQ(Of("aged").started, kStart - absl::Hours(3));
}

TEST_F(RunTimeTest, ForeignWorkIsGuessedFromItsAgeAndHasNoLimit) {
  AllocationEntry entry = MakeReplay(
      "", "f", "n", "vcore=1", {.age = absl::Hours(3), .tags = Limit("1s")});
  entry.foreign = Foreign::kDefault;
  cluster.Send(std::move(entry));
  const RunTime run_time = cluster.partition().foreign.FindKeyed("f")->run_time;
  EXPECT_EQ(run_time.started, kStart - absl::Hours(3));
  EXPECT_EQ(run_time.expected, 3600);
  EXPECT_EQ(run_time.limit, absl::InfiniteDuration());
}

TEST_F(RunTimeTest, ResizeAndMoveKeepTheTimes) {
  cluster.AddNode("m", "vcore=1", {.drained = true});
  cluster.Ask("app", "k", "vcore=1", {.tags = Limit("1h")});
  cluster.Advance(absl::Minutes(30));
  cluster.Ask("app", "k", "vcore=2", {.tags = Limit("9h")});
  cluster.Replay("app", "k", "m");
  cluster.Take();
  cluster.Advance(absl::Minutes(30));
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/k (timeout)"));
}

TEST_F(RunTimeTest, WaitingDoesNotCountAgainstTheLimit) {
  cluster.Ask("app", "placed", "vcore=200", {.tags = Limit("1h")});
  cluster.Ask("app", "replayed", "vcore=300", {.tags = Limit("1h")});
  cluster.Advance(absl::Hours(5));
  cluster.ResizeNode("n", "vcore=200");
  cluster.Replay("app", "replayed", "n");
  cluster.Advance(absl::Minutes(59));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/placed on n",
                                          "placed app/replayed on n"));
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/placed (timeout)",
                                          "released app/replayed (timeout)"));
}

TEST_F(RunTimeTest, WorkAtItsLimitStaysChargedUntilTheShimConfirms) {
  cluster.Ask("app", "k", "vcore=1", {.tags = Limit("1500ms")});
  cluster.Advance(absl::Milliseconds(1499));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n"));
  cluster.Advance(absl::Milliseconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/k (timeout)"));
  cluster.Advance(absl::Hours(1));
  EXPECT_EQ(cluster.Usage(), "vcore=1");
  cluster.Release("app", "k", Termination::kTimeout);
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("app is Completing"));
  EXPECT_EQ(cluster.Usage(), "");
}

TEST_F(RunTimeTest, EachPlacementOfACountedAskHasItsOwnClock) {
  cluster.Ask("app", "k", "vcore=60", {.tags = Limit("1m"), .count = 2});
  cluster.Advance(absl::Minutes(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n as #1",
                                          "released app/k as #1 (timeout)"));
  cluster.Send(ReleaseEntry{
      .application = "app", .id = "#1", .termination = Termination::kTimeout});
  cluster.Advance(absl::Seconds(59));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n as #2"));
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/k as #2 (timeout)"));
}

TEST_F(RunTimeTest, EstimateStopsNothingAndEndedWorkLeavesNoTimer) {
  cluster.Ask("app", "estimated", "vcore=1", {.tags = Estimate("1s")});
  cluster.Ask("app", "ended", "vcore=1", {.tags = Limit("1s")});
  cluster.Release("app", "ended");
  EXPECT_EQ(cluster.context().NextDeadline("rm"), std::nullopt);
}

TEST_F(RunTimeTest, ReplayThatIsPastItsLimitIsStoppedAtOnce) {
  ReplayStarted("k", kStart - absl::Hours(2), Limit("1h"));
  EXPECT_THAT(cluster.Take(),
              ElementsAre("placed app/k on n", "released app/k (timeout)"));
}

TEST_F(RunTimeTest, WorkThatIsTakenBackStartsItsClockAgain) {
  cluster.Ask("app", "k", "vcore=1", {.tags = Limit("1m")});
  cluster.Advance(absl::Seconds(30));
  cluster.Send(
      ReleaseEntry{.application = "app", .key = "k", .take_back = true});
  cluster.Take();
  cluster.Advance(absl::Seconds(59));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/k (timeout)"));
}

TEST_F(RunTimeTest, ReloadChangesTheLimitOfLaterWorkOnly) {
  cluster.Ask("app", "runs");
  cluster.Ask("app", "waits", "vcore=200", {.tags = Limit("5h")});
  cluster.Reload(QueueWithLimit("1m"));
  cluster.Ask("app", "waits", "vcore=2", {.tags = Limit("5h")});
  cluster.Ask("app", "later");
  cluster.Advance(absl::Hours(4));
  EXPECT_THAT(
      cluster.Take(),
      ElementsAre("placed app/runs on n", "placed app/waits on n",
                  "placed app/later on n", "released app/later (timeout)"));
}

TEST_F(RunTimeTest, PlaceholderHasAnEstimateButOnlyItsRealAskIsStopped) {
  cluster.Reload(QueueWithLimit("1m"));
  AddGang("gang", 1);
  EXPECT_EQ(Of("k1", "gang").expected, 60);
  cluster.Advance(absl::Minutes(5));
  EXPECT_THAT(cluster.Take(), ElementsAre("placed gang/k1 on n"));
  Replace("gang", "k1");
  cluster.Take();
  cluster.Advance(absl::Seconds(59));
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Advance(absl::Seconds(1));
  EXPECT_THAT(cluster.Take(), ElementsAre("released gang/rk1 (timeout)"));
}

TEST_F(RunTimeTest, RealAskThatStatesNothingIsExpectedToRunAsItsPlaceholders) {
  AddGang("gang", 2);
  RunJob("vcore=5", 16);
  Replace("gang", "k1");
  Replace("gang", "k2", Estimate("1m"));
  EXPECT_EQ(Of("rk1", "gang").expected, 3600);
  EXPECT_EQ(Of("rk2", "gang").expected, 60);

  cluster.Ask("app", "p", "vcore=1", Member(true, Estimate("7m")));
  Replace("app", "p");
  EXPECT_EQ(Of("rp").expected, 420);
}

TEST_F(RunTimeTest, GuessIsTheLongerOfTheLastTwoOfThatSizeElseOfAnySize) {
  EXPECT_EQ(GuessFor("vcore=1"), 3600);
  for (const Seconds length : {1024, 256, 64}) RunJob("vcore=1", length);
  for (const Seconds length : {8, 16}) RunJob("vcore=2", length);
  EXPECT_EQ(GuessFor("vcore=1"), 256);
  EXPECT_EQ(GuessFor("vcore=3"), 16);
  EXPECT_EQ(GuessFor("vcore=1", "bob"), 3600);
}

TEST_F(RunTimeTest, GuessIsRoundedUpToThreeSignificantBits) {
  for (const auto& [length, guess] : {std::pair<Seconds, Seconds>{0, 1},
                                      {7, 7},
                                      {9, 10},
                                      {896, 896},
                                      {897, 1024},
                                      {1025, 1280}}) {
    RunJob("vcore=1", length);
    EXPECT_EQ(GuessFor("vcore=1"), guess);
  }
}

TEST_F(RunTimeTest, GuessStaysWhileItsAskWaits) {
  cluster.Ask("app", "k", "vcore=200");
  RunJob("vcore=1", 16);
  cluster.Ask("app", "k", "vcore=300");
  EXPECT_EQ(Of("k").expected, 3600);
}

TEST_F(RunTimeTest, MembersThatEndTogetherAreOneRunOfTheGangsSize) {
  RunJob("vcore=3", 512);
  AddGang("gang", 3);
  for (const char* key : {"k1", "k2", "k3"}) Replace("gang", key);
  cluster.Advance(absl::Seconds(60));
  for (const char* key : {"rk1", "rk2", "rk3"}) {
    cluster.Advance(absl::Seconds(1));
    cluster.Release("gang", key);
  }
  EXPECT_EQ(GuessFor("vcore=3"), 512);
  RunJob("vcore=3", 1);
  RunJob("vcore=1", 8);
  EXPECT_EQ(GuessFor("vcore=1"), 8);
  AddGang("next", 3);
  // The longest member ran for 63 s.
  EXPECT_EQ(Of("k1", "next").expected, 64);
}

TEST_F(RunTimeTest, TasksThatFollowOneAnotherAreSeparateRuns) {
  for (const Seconds length : {16, 2, 4}) {
    cluster.Ask("app", "k");
    cluster.Advance(absl::Seconds(length));
    cluster.Release("app", "k");
  }
  EXPECT_EQ(GuessFor("vcore=1"), 4);
}

TEST_F(RunTimeTest, NothingIsLearntFromWorkThatDidNotEndByItself) {
  cluster.Ask("app", "timed-out", "vcore=1", {.tags = Limit("1s")});
  cluster.Ask("app", "placeholder", "vcore=1", Member(true));
  cluster.Ask("app", "victim", "vcore=98");
  cluster.Ask("app", "daemon", "vcore=50", {.tags = {{kRequiredNodeTag, "n"}}});
  cluster.Advance(absl::Seconds(5));
  ASSERT_THAT(cluster.Take(), Contains("released app/victim (preempted)"));
  for (const char* key : {"victim", "timed-out", "placeholder"})
    cluster.Release("app", key);
  cluster.Send(
      ReleaseEntry{.application = "app", .key = "daemon", .take_back = true});
  cluster.ChangeNode("n", NodeAction::kDecommission);
  EXPECT_EQ(GuessFor("vcore=1"), 3600);
}

TEST_F(RunTimeTest, HistoryIsBoundedAndKeepsWhatIsInUse) {
  RunHistory history(SchedulerOptions().remembered_runs);
  Application application;
  Allocation work = *[&] {
    cluster.Ask("app", "k");
    return cluster.partition().FindApplication("app")->allocations.All()[0];
  }();
  work.application = &application;
  const auto run = [&](uint64_t user, Seconds length) {
    application.user_key = user;
    ++application.arrival;
    history.NoteRelease(work, kStart + absl::Seconds(length));
  };
  const auto guess = [&](uint64_t user) {
    application.user_key = user;
    return history.Guess(work, work.size());
  };
  run(0, 8);
  run(1, 8);
  for (uint64_t user = 2; user < 2 * SchedulerOptions().remembered_runs;
       ++user) {
    run(user << 20, 4);
    if (user % 10'000 == 0) run(1, 16);
  }
  EXPECT_LE(history.size(), 2 * SchedulerOptions().remembered_runs);
  EXPECT_EQ(guess(0), 3600);
  EXPECT_EQ(guess(1), 16);
}

class HeldRunTimeTest : public RunTimeTest {
 protected:
  HeldRunTimeTest() : RunTimeTest({.predicates = true}) {}
};

TEST_F(HeldRunTimeTest, ProposalIsNotStoppedBeforeTheShimHasTakenIt) {
  cluster.Ask("app", "k", "vcore=1", {.tags = Limit("1s")});
  cluster.Advance(absl::Seconds(2));
  EXPECT_THAT(cluster.Take(), ElementsAre("propose app/k on n"));
  cluster.Send(ShimAnswers{{{.id = 1}}});
  EXPECT_THAT(cluster.Take(), ElementsAre("released app/k (timeout)"));
}

}  // namespace
}  // namespace berth::testing
