#include "simulator/reports/reports.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// On 4 cores, a runs 100-160 on 2 of them and b 160-200 on 3. c never runs.
Played SmallRun() {
  Played played = Play(
      "name,submit,duration,vcore\na,100,60,2\nb,115,40,3\n\"c\"\"\xFF\",120,9,"
      "5\n",
      {.nodes = "1:vcore=4"});
  played.log.reasons = {"too large"};
  played.log.kept_idle = {{kVcore, 2000 * 43}};
  played.summary =
      Summarize(played.scenario, played.scenario.policies[0], played.log);
  return played;
}

TEST(ReportTest, JsonHasTheDocumentedKeys) {
  // 2 × 60 + 3 × 40 = 240 core-seconds, of 4 × 100. The slowdowns are 1 and 85
  // ÷ 40.
  const std::string json = JsonReport({SmallRun().summary});
  EXPECT_THAT(json, StartsWith(R"({
  "policy": null,
  "cluster": "",
  "nodes": 1,
  "jobs": 3,
  "completed": 2,
  "timed_out": 0,
  "unschedulable": 1,
  "unschedulable_reasons": [
    {"reason": "too large", "jobs": 1, "first_job": "c\"\\xff"}
  ],
  "makespan_seconds": 100,
  "wait_seconds": {"mean": 22.5, "p50": 0, "p95": 45, "max": 45},
  "bounded_slowdown": 1.5625,
  "resource_seconds": {"vcore": 240000},
  "utilization": {"vcore": 0.6},
  "preemptions": 0,
  "preempted_jobs": 0,
  "lost_seconds": 0,
  "lost_resource_seconds": {"vcore": 0},
  "kept_idle": {"vcore": 0.215},
  "capacity": {"vcore": 4000},
  "units": {"vcore": "thousandths"},
  "domains_spanned": [],
  "skipped": 0,
  "skipped_reasons": [],
  "queues": [
    {
      "queue": "root.default",
      "jobs": 3,
)"));
  EXPECT_THAT(
      json, HasSubstr("\"share\": {\"vcore\": 1},\n      \"guarantee\": {}\n"));
}

TEST(ReportTest, TextHasTheSameFigures) {
  EXPECT_EQ(TextReport({SmallRun().summary}), R"(nodes          1
jobs           3
completed      2
timed out      0
unschedulable  1
makespan       1m 40s
waits          mean 22.5s, median 0s, 95th percentile 45s, worst 45s
slowdown       mean 1.56 (bounded)
preemptions    0

RESOURCE  CAPACITY  UTILIZATION  KEPT IDLE
vcore            4        60.0%      21.5%

QUEUE         JOBS  COMPLETED  UNSCHED.  MEAN WAIT  MEDIAN  95TH  WORST  SLOWDOWN  PREEMPTIONS  LOST  MAKESPAN
root.default     3          2         1      22.5s      0s   45s    45s      1.56            0    0s    1m 40s

QUEUE         RESOURCE  UTILIZATION   SHARE  GUARANTEED  GUARANTEE MET
root.default  vcore           60.0%  100.0%           -              -

UNSCHEDULABLE  REASON
            1  too large (first: c"\xff)
)");
}

TEST(ReportTest, ComparisonAndPageHaveSlowdownAndIdleRoom) {
  const Played played = SmallRun();
  const std::string text = TextReport({played.summary, played.summary});
  EXPECT_THAT(text, ContainsRegex("bounded slowdown +1.56 +1.56\n"));
  EXPECT_THAT(text, ContainsRegex("vcore kept idle +21.5% +21.5%\n"));
  // Idle room belongs to no queue.
  EXPECT_EQ(text.find("kept idle"), text.rfind("kept idle"));
  const std::string html = HtmlReport(
      played.scenario, {played.summary},
      {MakeTimeline(played.scenario.trace.jobs, played.log, played.summary)});
  EXPECT_THAT(html, HasSubstr(">1.56<"));
  EXPECT_THAT(html, HasSubstr(">21.5%<"));
}

// Of the same two jobs, of which each of these may leave out one.
Played RunWith(absl::string_view queues) {
  return Play("name,submit,duration,vcore,queue\na,0,60,1,a\nb,0,60,1,b\n",
              {.nodes = "1:vcore=1", .queues = QueuesUnderRoot(queues)});
}

TEST(ComparisonTest, LeadsWithASummaryOfRunsThatCompletedTheSameJobs) {
  Summary other = RunWith("{name: a}, {name: b}").summary;
  const Summary first = other;
  other.policy = "next/other.yaml";
  EXPECT_THAT(TextReport({first, other}),
              StartsWith(R"(Each run completed all 2 jobs.

RUN          COMPLETED  MEAN WAIT   95TH  WORST  PREEMPTIONS  MOST USED
queues.yaml     2 of 2        30s  1m 0s  1m 0s            0  vcore 100.0%
other.yaml      2 of 2        30s  1m 0s  1m 0s            0  vcore 100.0%
)"));
}

TEST(ComparisonTest, SaysWhenRunsCompletedAsManyJobsButOthers) {
  Summary only_b = RunWith("{name: b}").summary;
  only_b.policy = "b.yaml";
  EXPECT_THAT(
      TextReport({RunWith("{name: a}").summary, only_b}),
      AllOf(StartsWith("The runs completed different jobs, so their waits"),
            HasSubstr("queues.yaml lacks 1 job that another completed"),
            HasSubstr("b.yaml lacks 1 job that another completed")));
}

TEST(ComparisonTest, RunOfNothingHasNoWaitsAndKeepsItsColumn) {
  const Played all = RunWith("{name: a}, {name: b}");
  Played none = RunWith("{name: c}");
  none.summary.policy = "none.yaml";
  EXPECT_THAT(TextReport({none.summary, all.summary}),
              ContainsRegex("none.yaml +0 of 2 +- +- +- "));
  const std::vector<Job>& jobs = all.scenario.trace.jobs;
  const std::string html =
      HtmlReport(all.scenario, {none.summary, all.summary},
                 {MakeTimeline(jobs, none.log, none.summary),
                  MakeTimeline(jobs, all.log, all.summary)});
  EXPECT_LT(html.find("completed different jobs"), html.find("<svg"));
  for (const char* label : {"none.yaml", "queues.yaml"}) {
    EXPECT_THAT(html,
                HasSubstr(absl::StrCat("<section><h3>", label,
                                       "</h3>\n<figure><figcaption>vcore<")));
  }
  // The bar of the jobs that never ran.
  EXPECT_THAT(html, HasSubstr("<title>none.yaml: 2</title>"));
}

TEST(ReportTest, TextCountsTheReasonsThatItLeavesOut) {
  Summary summary;
  for (int i = 0; i < 13; ++i)
    summary.all.reasons.push_back({.reason = absl::StrCat("r", i), .jobs = 2});
  EXPECT_THAT(TextReport({summary}), HasSubstr(" 6  for other reasons"));
}

TEST(ReportTest, PerJobHasARowForEachJob) {
  const Played played = SmallRun();
  std::ostringstream out;
  WritePerJobRows(played.scenario, {.name = "q.yaml"}, played.log, out);
  EXPECT_EQ(out.str(),
            "a,jobs.csv,q.yaml,root.default,simulator,0,1,false,vcore=2,"
            "completed,100,100,160,0,60,0,0,node-1,,,,\n"
            "b,jobs.csv,q.yaml,root.default,simulator,0,1,false,vcore=3,"
            "completed,115,160,200,45,40,0,0,node-1,,,,\n"
            "\"c\"\"\\xff\",jobs.csv,q.yaml,root.default,simulator,0,1,false,"
            "vcore=5,unschedulable,120,,,,9,0,0,,too large,,,\n");
}

TEST(ReportTest, PerJobHasNoFormulas) {
  const Played played = Play(
      "name,submit,duration,vcore\n=1+1,0,1,1\n@a,0,1,1\n-b,0,1,1\nc; "
      "+d,0,1,1\n");
  std::ostringstream out;
  WritePerJobRows(played.scenario, {}, played.log, out);
  for (const char* cell : {"\n'=1+1,", "\n'@a,", "\n'-b,", "\n\"c; '+d\","})
    EXPECT_THAT("\n" + out.str(), HasSubstr(cell));
}

TEST(ReportTest, PageEscapesWhatComesFromFilesAndLoadsNothing) {
  const Played played =
      Play("name,submit,duration,<b>\na,0,1,1\n<script>,0,1,9\n",
           {.nodes = "1:<b>=1", .file_name = "<img src=x>"});
  const std::string html = HtmlReport(
      played.scenario, {played.summary},
      {MakeTimeline(played.scenario.trace.jobs, played.log, played.summary)});
  EXPECT_THAT(html, HasSubstr("(first: &lt;script&gt;)"));
  EXPECT_THAT(html, HasSubstr("<figcaption>&lt;b&gt;</figcaption>"));
  EXPECT_THAT(html, Not(ContainsRegex("<script|<img|<b>|href=|url\\(|nan")));
}

TEST(TimelineTest, HasTheMeansOfEachSlice) {
  const Played played = SmallRun();
  const Timeline timeline =
      MakeTimeline(played.scenario.trace.jobs, played.log, played.summary);
  const Timeline::Series& usage = timeline.usage.at(kVcore).at("root.default");
  EXPECT_EQ(usage.front(), 2000);
  EXPECT_EQ(usage.back(), 3000);
  // Of the 100 seconds, b waited for 45, and c, which never ran, for 80.
  EXPECT_NEAR(std::reduce(timeline.backlog.begin(), timeline.backlog.end()),
              1.25 * Timeline::kSlices, 1e-9);
  EXPECT_THAT(timeline.waits, ElementsAre(1, 1, 0, 0, 0, 0, 0, 0));
}

TEST(SummaryTest, PercentilesAreByNearestRank) {
  // In one line for one core, they wait from 0 to 39 seconds.
  std::string trace = "name,submit,duration,vcore\n";
  for (int job = 0; job < 40; ++job) absl::StrAppend(&trace, job, ",0,1,1\n");
  const Waits waits = Play(trace, {.nodes = "1:vcore=1"}).summary.all.waits;
  EXPECT_EQ(waits.mean, absl::Seconds(19.5));
  EXPECT_EQ(waits.p50, absl::Seconds(19));
  EXPECT_EQ(waits.p95, absl::Seconds(37));
  EXPECT_EQ(waits.max, absl::Seconds(39));
}

TEST(SummaryTest, SlowdownIsAtLeastOneAndCountsShortJobsAsTenSeconds) {
  const Summary summary = Play(
                              "name,submit,duration,vcore,queue\na,0,2,1,a\nb,"
                              "1,100,1,b\nc,3,1,1,c\n",
                              {.nodes = "1:vcore=1"})
                              .summary;
  // a: 2 ÷ 10 counts as 1. b: (1 + 100) ÷ 100. c: (99 + 1) ÷ 10.
  EXPECT_DOUBLE_EQ(summary.queues.at("root.a").bounded_slowdown, 1);
  EXPECT_DOUBLE_EQ(summary.queues.at("root.b").bounded_slowdown, 1.01);
  EXPECT_DOUBLE_EQ(summary.queues.at("root.c").bounded_slowdown, 10);
  EXPECT_DOUBLE_EQ(summary.all.bounded_slowdown, 12.01 / 3);
}

TEST(SummaryTest, ResourceSecondsStayExactPast64Bits) {
  ExactUsage sum;
  sum.Add(int64_t{1} << 62, absl::Seconds(16));
  sum.Add(3, absl::Milliseconds(750));
  EXPECT_EQ(sum.ToString(), "73786976294838206466.25");
}

}  // namespace
}  // namespace berth::testing
