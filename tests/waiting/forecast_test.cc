#include "scheduler/forecast/forecast.h"

#include "absl/strings/str_cat.h"
#include "scheduler/model/run_time.h"
#include "tests/histories/dice.h"
#include "tests/scheduler/harness/test_cluster.h"
#include "tests/waiting/job_cluster.h"

namespace berth::testing {
namespace {

Forecast ForecastOf(const Partition& partition, absl::Time now,
                    ForecastLimits limits = {}) {
  Forecaster forecaster(limits);
  while (!forecaster.CopyPage(partition, now)) {
  }
  return forecaster.Run([] { return true; });
}

TEST(ForecastPropertyTest, WithTrueEstimatesEveryStartIsExact) {
  int64_t starts = 0;
  int64_t gangs = 0;
  int64_t holders = 0;
  for (uint64_t seed = 1; seed <= SeedsToTry(150); ++seed) {
    JobCluster cluster;
    FillAtRandom(cluster, seed);
    const Forecast forecast = ForecastOf(cluster.partition(), cluster.now(),
                                         {.page = seed % 2 == 0 ? 1 : 1000});
    std::map<JobCluster::AskId, std::optional<absl::Time>> expected;
    for (const JobCluster::AskId& ask : cluster.Waiting()) {
      const Wait wait = cluster.WaitOf(ask);
      const auto start = forecast.Of(ask.first, wait).start;
      expected[ask] = std::nullopt;
      if (!start.has_value()) continue;
      expected[ask] = start->time;
      EXPECT_EQ(start->basis, StartBasis::kEstimates);
      ++starts;
      gangs += cluster.job(ask.first).gang ? 1 : 0;
      holders += wait.reason.message.find("the line for") != std::string::npos;
    }
    cluster.Advance(absl::Hours(1000));
    for (const auto& [ask, start] : expected) {
      ASSERT_EQ(cluster.StartOf(ask), start)
          << "seed " << seed << ", " << ask.first << "/" << ask.second;
    }
  }
  EXPECT_GT(starts, 1000);
  EXPECT_GT(gangs, 200);
  EXPECT_GT(holders, 100);
  RecordProperty("starts", static_cast<int>(starts));
}

TEST(ForecastPropertyTest, PagesThatDisagreeStillGiveStartsThatLieAhead) {
  int64_t starts = 0;
  for (uint64_t seed = 1; seed <= SeedsToTry(60); ++seed) {
    JobCluster cluster;
    FillAtRandom(cluster, seed);
    Dice dice(seed);
    Forecaster forecaster({.page = 3});
    while (!forecaster.CopyPage(cluster.partition(), cluster.now())) {
      const std::string node = absl::StrCat("n", 1 + dice.Below(8));
      const NodeAction action = dice.AnyOf(
          std::vector{NodeAction::kUpdate, NodeAction::kDrain,
                      NodeAction::kResume, NodeAction::kDecommission});
      cluster.Send(NodeUpdate{
          {{.id = node, .action = action, .capacity = Amounts("vcore=20")}}});
      if (dice.OneIn(3)) cluster.AddNode("vcore=8,gpu=4");
      cluster.Advance(absl::Minutes(dice.Below(10)));
    }
    const Forecast forecast = forecaster.Run([] { return true; });
    for (const auto& [id, waiting] : forecast.applications) {
      for (const auto& [key, start] : waiting.starts) {
        ASSERT_GE(start.time, cluster.now()) << "seed " << seed;
        ++starts;
      }
    }
  }
  EXPECT_GT(starts, 100);
}

// One node of 4 cores.
class ForecastTest : public ::testing::Test {
 protected:
  void SetUp() override { cluster.AddNode("n", "vcore=4"); }

  static AskOptions Lasting(const char* duration, int32_t priority = 0) {
    return {.priority = priority, .tags = {{kExpectedDurationTag, duration}}};
  }
  // An application with one ask, for the whole node.
  void Submit(const std::string& id, const AskOptions& options,
              const std::string& queue = "root.default") {
    cluster.AddApp(id, queue);
    cluster.Ask(id, "k", "vcore=4", options);
  }

  WaitForecast Of(const std::string& id, const std::string& key = "") {
    return ForecastOf(cluster.partition(), cluster.now(), limits)
        .Of(id, Explain(cluster.partition(), id, key, cluster.now())
                    .value()
                    .waits.at(0));
  }
  // `AHEAD, in START`, with `~` for guesses and `>` for a reservation's plan.
  std::string When(const std::string& id, const std::string& key = "") {
    const WaitForecast forecast = Of(id, key);
    if (!forecast.start.has_value()) return absl::StrCat(*forecast.ahead);
    const StartBasis basis = forecast.start->basis;
    return absl::StrCat(
        *forecast.ahead, ", in ", basis == StartBasis::kGuesses ? "~" : "",
        basis == StartBasis::kReservation ? ">" : "",
        absl::FormatDuration(forecast.start->time - cluster.now()));
  }

  TestCluster cluster{
      Queues("{name: default}, {name: owed, resources: {guaranteed: {vcore: "
             "4}}}",
             {.partition = "placementrules: [{name: provided, create: true}]"}),
      {.pools = {{"db", 1}}}};
  ForecastLimits limits;
};

TEST_F(ForecastTest, EachWaitsForAllThatIsAheadOfIt) {
  Submit("running", Lasting("2h"));
  Submit("first", Lasting("1h"));
  cluster.Ask("first", "next", "vcore=4", Lasting("1h"));
  Submit("last", Lasting("1h"));
  Submit("urgent", Lasting("30m", 5));
  cluster.Advance(absl::Minutes(10));
  EXPECT_EQ(When("urgent"), "0, in 1h50m");
  EXPECT_EQ(When("first"), "1, in 2h20m");
  EXPECT_EQ(When("first", "next"), "2, in 3h20m");
  EXPECT_EQ(When("last"), "3, in 4h20m");
  EXPECT_EQ(Of("last").Caveat(cluster.now()), "");
  EXPECT_EQ(ForecastOf(cluster.partition(), cluster.now()).Of("first").ahead,
            1);
}

TEST_F(ForecastTest, AGangIsOneAndItsRealAsksStartWithIt) {
  Submit("running", Lasting("2h"));
  cluster.AddApp("gang", "root.default",
                 {.tags = {{kExpectedDurationTag, "1h"}},
                  .gang = {.placeholder_ask = {{"vcore", 4000}}}});
  cluster.AskMany("gang", 4, "vcore=1",
                  {.task_group = "w", .traits = {.placeholder = true}});
  cluster.Ask("gang", "real", "vcore=1", {.task_group = "w"});
  Submit("last", Lasting("1h"));
  EXPECT_EQ(When("gang", "k3"), "0, in 2h");
  EXPECT_EQ(When("gang", "real"), "0, in 2h");
  EXPECT_EQ(When("last"), "1, in 3h");
}

TEST_F(ForecastTest, AGangThatWillTimeOutIsToldSo) {
  cluster.AddApp("running");
  cluster.Ask("running", "k", "vcore=3", Lasting("2h"));
  cluster.AddApp("gang", "root.default",
                 {.gang = {.placeholder_ask = {{"vcore", 2000}},
                           .timeout = absl::Minutes(20)}});
  cluster.AskMany("gang", 2, "vcore=1",
                  {.task_group = "w", .traits = {.placeholder = true}});
  cluster.Advance(absl::Minutes(5));
  EXPECT_EQ(When("gang"), "0");
  EXPECT_EQ(Of("gang").Caveat(cluster.now()),
            "; its gang is expected to time out first, in 15m");
}

TEST_F(ForecastTest, WorkThatStatesNoDurationMakesAGuessOfAllThatFollows) {
  Submit("running", Lasting("2h"));
  Submit("first", {});
  Submit("second", Lasting("1h"));
  EXPECT_EQ(When("first"), "0, in 2h");
  EXPECT_EQ(When("second"), "1, in ~3h");
  EXPECT_THAT(Of("second").Caveat(cluster.now()), HasSubstr("guesses"));
}

TEST_F(ForecastTest, AnEstimateThatIsOutlivedIsDoubledAndIsAGuess) {
  Submit("running", Lasting("2h"));
  Submit("first", Lasting("1h"));
  cluster.Advance(absl::Hours(3));
  EXPECT_EQ(When("first"), "0, in ~1h");
}

TEST_F(ForecastTest, APreemptorStartsAfterItsDelayAndItsVictims) {
  Submit("running", Lasting("2h"));
  Submit("owner", {.traits = {.allow_preempt_other = true}}, "root.owed");
  EXPECT_EQ(When("owner"), "0, in ~1m");
  cluster.Advance(absl::Seconds(40));
  EXPECT_EQ(When("owner"), "0, in ~20s");
}

TEST_F(ForecastTest, ADynamicLeafKeepsTheMaximumThatTagsGaveIt) {
  cluster.AddApp("job", "root.made",
                 {.queue_tags = {.max = Amounts("vcore=1")}});
  cluster.AskMany("job", 2, "vcore=1", Lasting("1h"));
  EXPECT_EQ(When("job"), "0, in 1h");
}

TEST_F(ForecastTest, ALeafThatHasLeftTheFileKeepsItsLimits) {
  cluster.Reload(Queues(
      "{name: old, limits: [{users: [alice], maxresources: {vcore: 1}}]}"));
  cluster.AddApp("job", "root.old");
  cluster.Ask("job", "k", "vcore=1", {.tags = Lasting("1h").tags, .count = 3});
  cluster.Reload(Queues("{name: default}"));
  EXPECT_EQ(When("job"), "0, in 1h");
}

TEST_F(ForecastTest, ForeignWorkIsNotExpectedToEnd) {
  cluster.Send(MakeForeign("daemon", "n", "vcore=1"));
  Submit("job", Lasting("1h"));
  cluster.Advance(absl::Minutes(1));
  EXPECT_EQ(When("job"), "0");
}

TEST_F(ForecastTest, WhatItsPoolRefusesHasNoStartAndHoldsUpNoOne) {
  Submit("refused", {.tags = {{"berth.io/pool", "db"}}});
  EXPECT_EQ(When("refused"), "0");
  cluster.Send(TokenAnswer{cluster.TakeTokenRequests().at(0).id,
                           TokenVerdict::kPoolFull});
  Submit("running", Lasting("2h"));
  Submit("last", Lasting("1h"));
  EXPECT_EQ(When("refused"), "0");
  EXPECT_EQ(When("last"), "1, in 2h");
}

TEST_F(ForecastTest, BeyondItsLimitsOnlyAHolderHasAStart) {
  Submit("running", Lasting("2h"));
  for (const char* id : {"first", "second", "third"}) Submit(id, Lasting("1h"));
  cluster.Advance(absl::Minutes(1));
  limits = {.depth = 2};
  EXPECT_EQ(When("second"), "1, in 2h59m");
  EXPECT_EQ(When("third"), "2");
  // A node, an allocation and three asks.
  limits = {.entries = 4};
  EXPECT_EQ(When("first"), "0, in >1h59m");
  EXPECT_EQ(When("second"), "1");
  limits = {.entries = 5};
  EXPECT_EQ(When("third"), "2, in 3h59m");
  cluster.Ask("third", "more");
  limits = {.entries_of_application = 1};
  EXPECT_EQ(When("first"), "0, in >1h59m");
  EXPECT_EQ(When("third"), "2");
}

TEST_F(ForecastTest, ItStopsWhenToldToAndAfterAReloadBetweenPages) {
  Submit("running", Lasting("2h"));
  for (const char* id : {"first", "second"}) Submit(id, Lasting("1h"));
  Forecaster whole;
  ASSERT_TRUE(whole.CopyPage(cluster.partition(), cluster.now()));
  EXPECT_TRUE(whole.Run([] { return true; }).Of("second").start.has_value());
  EXPECT_FALSE(whole.Run([] { return false; }).Of("second").start.has_value());

  Forecaster paged({.page = 1});
  ASSERT_FALSE(paged.CopyPage(cluster.partition(), cluster.now()));
  cluster.Reload(Queues("{name: default}"));
  while (!paged.CopyPage(cluster.partition(), cluster.now())) {
  }
  const WaitForecast second = paged.Run([] { return true; }).Of("second");
  EXPECT_EQ(second.ahead, 1);
  EXPECT_FALSE(second.start.has_value());
}

}  // namespace
}  // namespace berth::testing
