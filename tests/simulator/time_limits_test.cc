#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "simulator/reports/reports.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// On two cores. Rows of name, submit, duration, vcore, time_limit, count, gang
// and expected_duration.
Played PlayLimited(absl::string_view rows, absl::string_view queues = "") {
  return Play(absl::StrCat("name,submit,duration,vcore,time_limit,count,gang,"
                           "expected_duration\n",
                           rows),
              {.nodes = "2:vcore=1",
               .queues = queues.empty() ? "" : QueuesUnderRoot(queues)});
}

TEST(TimeLimitRunTest, JobStopsForGoodAtItsLimitAndItsWorkIsLost) {
  const Played played = PlayLimited("a,0,100,1,30\nb,0,50,1\nnext,1,5,1\n");
  EXPECT_THAT(played.Ends(), ElementsAre(30, 50, 35));
  const Figures& all = played.summary.all;
  EXPECT_EQ(all.completed, 2);
  EXPECT_EQ(all.timed_out, 1);
  EXPECT_EQ(all.unschedulable, 0);
  EXPECT_EQ(all.preemptions, 0);
  EXPECT_EQ(all.usage.at(kVcore).lost.ToString(), "30000");
  EXPECT_EQ(all.usage.at(kVcore).used.ToString(), "55000");
}

TEST(TimeLimitRunTest, JobThatEndsExactlyAtItsLimitCompletes) {
  const Played played = PlayLimited(
      "lone,0,30,1,30\nloose,100,30,1,30,3\ngang,200,30,1,30,2,y\n");
  EXPECT_THAT(played.Ends(), ElementsAre(30, 160, 230));
  EXPECT_EQ(played.summary.all.completed, 3);
}

TEST(TimeLimitRunTest, EstimateStopsNothing) {
  const Played played = PlayLimited("a,0,100,1,,1,n,30\n");
  EXPECT_THAT(played.Ends(), ElementsAre(100));
  EXPECT_EQ(played.summary.all.completed, 1);
}

TEST(TimeLimitRunTest, EachLooseTaskHasTheWholeLimit) {
  // Five tasks start at 0, 0, 30, 30 and 60.
  const Played played = PlayLimited("a,0,100,1,30,5\n");
  EXPECT_THAT(played.Ends(), ElementsAre(90));
  EXPECT_EQ(played.summary.all.timed_out, 1);
  EXPECT_EQ(played.summary.all.lost_time, absl::Seconds(5 * 30));
  // Its slowdown goes by the time that it ran: (60 + 30) ÷ 30.
  EXPECT_DOUBLE_EQ(played.summary.all.bounded_slowdown, 3);
}

TEST(TimeLimitRunTest, GangStopsWholeAndFreesAllItsNodes) {
  const Played played = PlayLimited("a,0,100,1,30,2,y\nb,1,10,1,,2,y\n");
  EXPECT_THAT(played.Ends(), ElementsAre(30, 40));
  EXPECT_EQ(played.summary.all.timed_out, 1);
  EXPECT_EQ(played.summary.all.usage.at(kVcore).lost.ToString(), "60000");
}

TEST(TimeLimitRunTest, QueueLimitsJobsThatNameNoneAndRefusesThoseThatNameMore) {
  const Played played =
      PlayLimited("none,0,100,1\nmore,0,10,1,61\ngang,0,10,1,61,2,y\n",
                  "{name: default, properties: {berth.io/time-limit: 1m}}");
  EXPECT_THAT(played.Ends(), ElementsAre(60, -1, -1));
  EXPECT_TRUE(played.log.outcomes[0].timed_out());
  EXPECT_THAT(played.Reason(1), HasSubstr("berth.io/time-limit"));
  EXPECT_THAT(played.Reason(2), HasSubstr("berth.io/time-limit"));
}

TEST(TimeLimitRunTest, ReportsNameTheOutcome) {
  const Played played = PlayLimited("a,5,100,1,30\n");
  std::ostringstream rows;
  WritePerJobRows(played.scenario, {}, played.log, rows);
  EXPECT_THAT(rows.str(), HasSubstr(",timed_out,5,5,35,0,100,0,30,node-1,it "
                                    "reached its time limit of 30s,,,\n"));
  EXPECT_THAT(JsonReport({played.summary}), HasSubstr("\"timed_out\": 1,"));
  const std::string text = TextReport({played.summary});
  EXPECT_THAT(text, ContainsRegex("timed out +1\n"));
  EXPECT_THAT(text, ContainsRegex("run time lost +30s\n"));
  EXPECT_THAT(text, ContainsRegex("TIMED OUT\nroot.default .* 30s +1\n"));
  EXPECT_THAT(TextReport({played.summary, played.summary}),
              ContainsRegex("timed out +1 +1\n"));
}

}  // namespace
}  // namespace berth::testing
