#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "simulator/traces/times.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

constexpr char kItp[] =
    "job_id,submission_time,duration,num_gpu\nb,50,10,20\na,0,60,8\n";

constexpr char kSwf[] = R"(; Version: 2.2
; MaxProcs: 32
  1    0  5  100.5  20 -1  512  20 200 1024  1  7  3 -1  2 -1 -1 -1
  2   10 -1     -1  -1 -1   -1   4 200   -1  5  7  3 -1  2 -1 -1 -1
  3   20  0     30  -1 -1 2048   2  -1   -1  0 -1 -1 -1 -1 -1 -1 -1
  3   -1  0     30   2 -1   -1   2  -1   -1  4 -1 -1 -1 -1 -1 -1 -1
  4   30  0     -1   2 -1   -1   2  -1   -1  1 -1 -1 -1 -1 -1 -1 -1
)";

constexpr char kSacct[] =
    "JobID|JobName|User|Account|Partition|Submit|Start|End|Elapsed|State|"
    "AllocTRES\n"
    "7|say "
    "\"hi|u1|ml|gpu|1970-01-01T00:01:00|1970-01-01T00:02:00|1970-01-02T02:02:"
    "00|1-02:00:00|"
    "COMPLETED|billing=9,cpu=9,gres/gpu:a100=4,gres/gpu=4,mem=1.50G,node=2\n"
    "7.batch|batch||ml||1970-01-01T00:02:00|1970-01-01T00:02:00|1970-01-02T02:"
    "02:00|1-02:00:00|"
    "COMPLETED|cpu=5,mem=768M,node=1\n"
    "8_1|x|1001|bio|cpu|1970-01-01T00:03:00|1970-01-01T00:03:00|Unknown|05:30|"
    "RUNNING|cpu=1,node=1\n"
    "8_[2-9]|x|1001|bio|cpu|1970-01-01T00:03:00|Unknown|Unknown|00:00:00|"
    "PENDING|\n"
    "9|x|u1|ml|gpu|1970-01-01T00:04:00|None|1970-01-01T00:05:00|00:00:00|"
    "CANCELLED by 0|\n"
    "10|x|u1|ml|gpu|1970-01-01T00:04:00|1970-01-01T00:05:00|1970-01-01T00:05:"
    "00|00:00:00|CANCELLED|\n";

constexpr char kJobList[] =
    "name,submit,duration,queue,user,groups,priority,count,gang,cpu,memory,"
    "example.com/fpga\n"
    "a,0,90,ml,u1,staff ops,-5,3,yes,500m,4Gi,\n"
    "b,1.5,1h30m,,,,,2,,2,,1\n";

TEST(ItpTest, JobAboveANodeIsWholeNodesAndTheRest) {
  EXPECT_EQ(
      JobsIn(kItp),
      "b at 50s for 10s: gang 2x(nvidia.com/gpu=8) + 1x(nvidia.com/gpu=4)\n"
      "a at 0 for 1m: 1x(nvidia.com/gpu=8)\n");
}

TEST(ItpTest, AmongMixedNodesTheWholeOnesAreTheLargestThatSuffice) {
  const auto nodes_of = [](const std::vector<int>& sizes) {
    std::vector<SimulatedNode> nodes;
    nodes.reserve(sizes.size());
    for (const int gpus : sizes) nodes.push_back({.capacity = {{kGpu, gpus}}});
    return NodeSizes(nodes);
  };
  EXPECT_EQ(nodes_of({8, 8, 4}).Pack({{kGpu, 1}}, 16).front().count, 2);
  EXPECT_EQ(nodes_of({8, 4, 4}).Pack({{kGpu, 1}}, 16).front().count, 4);
}

TEST(SwfTest, ReadsJobsAndCountsTheOtherRows) {
  EXPECT_EQ(JobsIn(kSwf),
            "1 at 0 for 1m40.5s: gang 2x(memory=8Mi,vcore=8) + "
            "1x(memory=4Mi,vcore=4) in 2 by user7 of group3 expecting 200s\n"
            "3 at 20s for 30s: 1x(memory=4Mi,vcore=2)\n");
  EXPECT_THAT(Play(kSwf).summary.skipped,
              ElementsAre(Pair(Skip::kNeverRan, 1), Pair(Skip::kPartOfJob, 1),
                          Pair(Skip::kUnknownSize, 1)));
}

TEST(SwfTest, LeavesOutMemoryWhereNoNodeHasAny) {
  const Played played = Play(kSwf, {.nodes = "32:vcore=1"});
  EXPECT_EQ(played.summary.all.completed, 2);
  EXPECT_THAT(played.notes, Contains(HasSubstr("memory is left out")));
}

TEST(SwfTest, SumsTheStretchesOfAJobThatHasNoLineOfItsOwn) {
  EXPECT_EQ(JobsIn("1 0 0 10 1 -1 -1 1 -1 -1 2 -1 -1 -1 -1 -1 -1 -1\n"
                   "1 -1 5 20 1 -1 -1 1 -1 -1 3 -1 -1 -1 -1 -1 -1 -1\n"),
            "1 at 0 for 30s: 1x(vcore=1)\n");
}

TEST(SwfTest, RequestedTimeIsTheEstimateUnlessItIsUnknownOrZero) {
  EXPECT_EQ(JobsIn("1 0 0 10 1 -1 -1 1 5 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
                   "2 0 0 10 1 -1 -1 1 0 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
                   "3 0 0 10 1 -1 -1 1 -1.0 -1 1 -1 -1 -1 -1 -1 -1 -1\n"),
            "1 at 0 for 10s: 1x(vcore=1) expecting 5s\n"
            "2 at 0 for 10s: 1x(vcore=1)\n"
            "3 at 0 for 10s: 1x(vcore=1)\n");
}

TEST(SacctTest, TimelimitIsTheEstimateAndNoLimit) {
  const auto read = [](const char* column, const char* cell) {
    return JobsIn(absl::StrCat("JobID|Submit|Elapsed|NCPUS|", column,
                               "\n1|0|00:10|1|", cell, "\n"));
  };
  const std::string job = "1 at 0 for 10s: 1x(vcore=1)";
  EXPECT_EQ(read("Timelimit", "1-00:30:00"), job + " expecting 88200s\n");
  EXPECT_EQ(read("Timelimit", "01:30:00"), job + " expecting 5400s\n");
  EXPECT_EQ(read("Timelimit", "05:00"), job + " expecting 300s\n");
  EXPECT_EQ(read("TimelimitRaw", "90"), job + " expecting 5400s\n");
  for (const char* column : {"Timelimit", "TimelimitRaw"}) {
    for (const char* none :
         {"UNLIMITED", "Partition_Limit", "INVALID", "", "0"})
      EXPECT_EQ(read(column, none), job + "\n") << column << " " << none;
  }
  EXPECT_THAT(read("Timelimit", "90"),
              HasSubstr("2:5: Timelimit \"90\" could be minutes or seconds"));
  EXPECT_THAT(read("Timelimit", "soon"), HasSubstr("is not a duration"));
}

TEST(SacctTest, ReadsJobsAndCountsTheOtherRows) {
  EXPECT_EQ(JobsIn(kSacct),
            "7 at 1m for 26h: gang 1x(memory=768Mi,nvidia.com/gpu=2,vcore=5) + "
            "1x(memory=768Mi,nvidia.com/gpu=2,vcore=4) in gpu by u1 of ml\n"
            "8_1 at 3m for 5m30s: 1x(vcore=1) in cpu by user1001 of bio\n");
  const Played played = Play(kSacct);
  EXPECT_THAT(played.summary.skipped,
              ElementsAre(Pair(Skip::kNeverRan, 3), Pair(Skip::kPartOfJob, 1)));
  EXPECT_THAT(played.notes, Contains(HasSubstr("1 of the jobs had not ended")));
}

TEST(SacctTest, ReqGresCountsGpusForEachNode) {
  EXPECT_EQ(JobsIn("JobID|Submit|Elapsed|AllocTRES|ReqGRES\n"
                   "1|0|00:01|cpu=2,node=2|gpu:v100:2,mic:1\n"
                   "2|0|00:01|cpu=1,node=1|gpu:v100\n"
                   "3|0|00:01|cpu=1,gres/gpu=3,node=1|gpu:1\n"),
            "1 at 0 for 1s: gang 2x(nvidia.com/gpu=2,vcore=1)\n"
            "2 at 0 for 1s: 1x(nvidia.com/gpu=1,vcore=1)\n"
            "3 at 0 for 1s: 1x(nvidia.com/gpu=3,vcore=1)\n");
}

TEST(SacctTest, AllocGresCountsForTheJobAndOutranksReqGres) {
  const auto read = [](const char* cells) {
    return JobsIn(
        absl::StrCat("JobID|Submit|Elapsed|AllocTRES|AllocGRES|ReqGRES\n1|0|00:"
                     "01|cpu=2,node=2|",
                     cells, "\n"));
  };
  for (const char* cells :
       {"gpu:4|", "gpu:4|gpu:1", "7696487:4|", "gpu:a:1,gpu:b:3|",
        "gpu:0|gpu:2", "|PER_NODE:gpu:2", "|PER_JOB:gpu:v100:4", "|gres/gpu=2"})
    EXPECT_EQ(read(cells), "1 at 0 for 1s: gang 2x(nvidia.com/gpu=2,vcore=1)\n")
        << cells;
}

TEST(SacctTest, FreeTextMayHoldTheDelimiter) {
  const auto read = [](const char* row) {
    return JobsIn(absl::StrCat(
        "JobID|JobName|User|Submit|Constraints|Comment|Elapsed|NCPUS|ReqGRES\n",
        row, "\n"));
  };
  for (const char* row :
       {"1|sort a|uniq|u1|5||x|00:10|1|", "1|a|u1|5|v100|a100|x|y|00:10|1|",
        "1||||u1|5|a|b||00:10|1|", "1|a|u1|5||three\nshort\r\nlines|00:10|1|",
        "1|\"a|b\"|u1|5|||00:10|1|"})
    EXPECT_EQ(read(row), "1 at 5s for 10s: 1x(vcore=1) by u1\n") << row;
  EXPECT_EQ(JobsIn("JobID|JobName|Submit|Elapsed|NCPUS|\n1|a|b|5|00:10|1|\n"),
            "1 at 5s for 10s: 1x(vcore=1)\n");
}

TEST(SacctTest,
     DelimiterThatLeavesAUsedCellInDoubtIsRefusedWithAdviceThatWorks) {
  const std::string header =
      "JobID|Submit|Elapsed|NCPUS|JobName|User|Comment\n1|5|00:10|1|";
  EXPECT_EQ(JobsIn(header + "a|b|c|d\n"),
            "jobs.csv:2:5: a | in this row could be part of JobName or of "
            "Comment; put that cell in quotes, "
            "or leave one of those columns out of the dump");
  const std::string job = "1 at 5s for 10s: 1x(vcore=1) by c\n";
  EXPECT_EQ(JobsIn(header + "\"a|b\"|c|d\n"), job);
  EXPECT_EQ(
      JobsIn("JobID|Submit|Elapsed|NCPUS|JobName|User\n1|5|00:10|1|a|b|c\n"),
      job);
}

TEST(SacctTest, InvalidTimeCostsAtMostItsOwnRow) {
  const Played played = Play(
      "JobID|Submit|Start|End|Elapsed|NCPUS\n"
      "1|0|5|15|INVALID|1\n2|0|INVALID|INVALID|00:20|1\n3|0|15|5|INVALID|1\n"
      "4|INVALID|5|15|00:10|1\n5|0|5|INVALID|INVALID|1\n");
  EXPECT_THAT(played.Ends(), ElementsAre(10, 20));
  EXPECT_THAT(played.summary.skipped, ElementsAre(Pair(Skip::kUnknownSize, 3)));
}

TEST(SacctTest, JobThatEndsBeforeItStartsRanWhileTheClocksWentBack) {
  const Played played = Play(
      "JobID|Submit|Start|End|NCPUS\n"
      "1|2024-10-27T02:50:00|2024-10-27T02:50:00|2024-10-27T02:10:00|1\n");
  EXPECT_EQ(played.scenario.trace.jobs.at(0).duration, absl::Minutes(20));
  EXPECT_THAT(played.notes, ElementsAre(HasSubstr("gone back an hour")));
}

TEST(SacctTest, ReqMemIsForEachCpuOrNodeOrForTheJob) {
  EXPECT_EQ(JobsIn("JobIDRaw|Submit|Start|End|NCPUS|NNodes|ReqMem\n"
                   "1|0|5|15|4|2|1Gc\n2|0|5|15|4|2|1Gn\n3|0|5|15|4|2|1024\n4|0|"
                   "5|15|20||0?\n"),
            "1 at 0 for 10s: gang 2x(memory=2Gi,vcore=2)\n"
            "2 at 0 for 10s: gang 2x(memory=1Gi,vcore=2)\n"
            "3 at 0 for 10s: gang 2x(memory=512Mi,vcore=2)\n"
            "4 at 0 for 10s: gang 2x(vcore=7) + 1x(vcore=6)\n");
}

TEST(JobListTest, ReadsEveryColumn) {
  EXPECT_EQ(JobsIn(kJobList),
            "a at 0 for 1m30s: gang 3x(memory=4Gi,vcore=500m) in ml by u1 of "
            "staff+ops priority -5\n"
            "b at 1.5s for 1h30m: 2x(example.com/fpga=1,vcore=2)\n");
}

TEST(JobListTest, EstimatesAreRoundedUpAndLimitsAreExact) {
  EXPECT_EQ(JobsIn("name,submit,duration,cpu,Expected Duration,time_limit\n"
                   "a,0,1,1,1h30m,02:00:00\nb,0,1,1,1.5,1.5\nc,0,1,1,,NaN\n"
                   "d,0,1,1,0,\ne,0,1,1,9000000000,\n"),
            "a at 0 for 1s: 1x(vcore=1) expecting 5400s limit 2h\n"
            "b at 0 for 1s: 1x(vcore=1) expecting 2s limit 1.5s\n"
            "c at 0 for 1s: 1x(vcore=1)\n"
            "d at 0 for 1s: 1x(vcore=1) expecting 1s\n"
            "e at 0 for 1s: 1x(vcore=1) expecting 315360000s\n");
}

TEST(JobListTest, HoursMayHaveAllTheDigitsOfADouble) {
  EXPECT_EQ(JobsIn("name,submit,duration,cpu\na,0,0.30000000000000004h,1\n"),
            "a at 0 for 18m: 1x(vcore=1)\n");
}

TEST(JobListTest, OtherColumnsAreResourcesIfANodeHasThem) {
  Notes notes;
  EXPECT_EQ(JobsIn("name,submit,duration,Disk,cost\na,0,1,2,30\n",
                   {.nodes = "1:disk=9"}, notes),
            "a at 0 for 1s: 1x(disk=2)\n");
  EXPECT_THAT(notes,
              ElementsAre("jobs.csv:1:5: the column \"cost\" is not used"));
}

TEST(JobListTest, NotesAQueueThatIsNoName) {
  Notes notes;
  JobsIn("name,submit,duration,cpu,queue\na,0,1,1,root.ml.a\nb,0,1,1,ml.a\n",
         {}, notes);
  EXPECT_THAT(
      notes,
      ElementsAre(StartsWith("jobs.csv:3: the queue \"ml.a\" is neither")));
}

TEST(FormatsTest, EachReadsTheSameHoweverItWasSaved) {
  for (const std::string clean : {kItp, kSwf, kSacct, kJobList}) {
    const size_t header = clean.find('\n');
    const std::string variants[] = {
        "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}}),
        "Jobs of March 2024\n\n" + clean,
        absl::AsciiStrToUpper(clean.substr(0, header)) + clean.substr(header),
        clean == kSwf
            ? absl::StrReplaceAll(clean, {{" ", "\t"}})
            : absl::StrReplaceAll(
                  clean, {{clean == kSacct ? "|" : ",", ";"}, {"\"", ""}}),
        Gzipped(clean),
        Gzipped(clean.substr(0, 50)) + Gzipped(clean.substr(50)),
    };
    for (const std::string& variant : variants)
      EXPECT_EQ(JobsIn(variant), JobsIn(clean)) << variant;
  }
}

TEST(FormatsTest, RefusesABadRowWithItsPlaceAndCause) {
  const std::string list = "name,submit,duration,count,gang,user,memory\n";
  const std::string sacct = "JobID|Submit|Elapsed|AllocTRES\n";
  const std::string timed =
      "name,submit,duration,cpu,expected_duration,time_limit\n";
  const std::pair<std::string, const char*> cases[] = {
      {timed + "a,0,1,1,-5,\n", "2:5: expected_duration \"-5\" is negative"},
      {timed + "a,0,1,1,,10:30\n", "2:6: time_limit \"10:30\" could be hours"},
      {timed + "a,0,1,1,,0\n", "2:6: time_limit \"0\" must be above 0"},
      {timed + "a,0,1,1,,9999999999\n",
       "2:6: time_limit \"9999999999\" must be above 0 and at most"},
      {kItp + std::string("c,0,1,2000000\n"),
       "4:4: num_gpu \"2000000\" does not give a count"},
      {kItp + std::string("c,2024-03-01,1,1\n"),
       "4:2: submission_time \"2024-03-01\" is a date without"},
      {kSwf + std::string("5 0 0 1\n"), "8:5: the line has 4 fields"},
      {absl::StrReplaceAll(kSwf, {{"100.5", "-7"}}),
       "3:4: run_time \"-7\" is negative"},
      {absl::StrReplaceAll(kSwf, {{"  4   30", "  1   30"}}),
       "7:1: job_number \"1\" is already used in line 3"},
      {"JobID|JobName|AllocCPUS|State\n1|x|1|FAILED\n",
       "1:1: the header lacks Submit; run sacct"},
      {sacct + "1|0|00:01|cpu=x\n",
       "2:4: AllocTRES \"cpu=x\" has \"x\", which is not"},
      {"JobID|Submit|Start|End|NCPUS\n1|0|9|8|1\n",
       "2:4: End \"8\" is before Start"},
      {sacct + "1|0|00:00|\n", "1:1: no row is a job that ran"},
      {"name,submit,duration\na,0,1\n", "1:1: no column is a resource"},
      {"name,submit,duration,cpu,vcore\n", "1:5: a second column gives vcore"},
      {list + "a,03/01/2024,1,1,,,1\n",
       "2:2: submit \"03/01/2024\" is not a time with one meaning"},
      {list + "a,45352.375,1,1,,,1\n",
       "1:2: the arrival times look like a spreadsheet's day numbers"},
      {list + "a,0,10:30,1,,,1\n",
       "2:3: duration \"10:30\" could be hours and minutes"},
      {list + "a,0,1,0,,,1\n", "2:4: count \"0\" does not give a count"},
      {list + "a,0,1,9,y,,7Ei\n",
       "2:4: count \"9\" makes the job's memory too large"},
      {list + "a,0,1,1,maybe,,1\n",
       "2:5: gang \"maybe\" is neither true nor false"},
      {list + "a,0,1,1,,two words,1\n",
       "2:6: user \"two words\" is not a user name"},
      {list + "a,0,1,1,,,4GB\n",
       "2:7: memory \"4GB\" has the unknown unit \"GB\"; write 4G or 4Gi"},
  };
  for (const auto& [trace, error] : cases)
    EXPECT_THAT(JobsIn(trace), StartsWith(absl::StrCat("jobs.csv:", error)));
}

TEST(GzipTest, RefusesWhatIsCutOffDamagedOrFarTooLarge) {
  std::string bytes = Gzipped(kItp);
  EXPECT_THAT(JobsIn(bytes.substr(0, bytes.size() - 3)),
              HasSubstr("is cut off"));
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(JobsIn(bytes), HasSubstr("is damaged"));
  const std::string blank = Gzipped(std::string(70'000, '\n'));
  for (size_t size = 2; size < blank.size(); ++size)
    EXPECT_THAT(JobsIn(blank.substr(0, size)), HasSubstr("is cut off")) << size;
  const std::string megabyte = Gzipped(std::string(1 << 20, '\n'));
  std::string bomb;
  for (int i = 0; i < 100; ++i) bomb += megabyte;
  EXPECT_THAT(JobsIn(bomb), HasSubstr("unpacks to more than the limit"));
}

TEST(QueueByTest, NamesQueuesAfterAColumnOrTheFile) {
  EXPECT_THAT(JobsIn(kItp, {.queue_by = "Num GPU"}), HasSubstr(" in 20\n"));
  EXPECT_THAT(
      JobsIn(kItp, {.queue_by = "file", .file_name = "logs/team a.csv.gz"}),
      HasSubstr(" in team_a\n"));
  EXPECT_THAT(JobsIn(kSwf, {.queue_by = "user"}), HasSubstr(" in 7 by user7"));
  EXPECT_THAT(JobsIn(kSacct, {.queue_by = "account"}), HasSubstr(" in bio by"));
  EXPECT_THAT(
      JobsIn(kItp, {.queue_by = "team"}),
      HasSubstr("no column is called \"team\"; use file or one of job_id,"));
}

TEST(QueueByTest, LeavesAJobTheQueueThatItHas) {
  Notes notes;
  EXPECT_THAT(JobsIn(kJobList, {.queue_by = "file"}, notes),
              AllOf(HasSubstr(" in ml "), HasSubstr(" in jobs\n")));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("as for 1 of the jobs")));
}

TEST(QueueByTest, RefusesTwoValuesThatMakeOneName) {
  EXPECT_THAT(
      JobsIn("name,submit,duration,cpu,team\na,0,1,1,R&D\nb,0,1,1,R+D\n",
             {.queue_by = "team"}),
      StartsWith("jobs.csv:3:5: team \"R+D\" makes the queue \"R_D\" of both"));
}

TEST(TimesTest, ReadsDatesThatStartWithTheYear) {
  for (const char* text :
       {"1709285400", "2024-03-01T09:30:00Z", "2024-03-01 09:30",
        "2024/3/1 9:30:00.000", "2024-03-01T10:30:00+01:00",
        "2024-03-01 04:30:00 -0500", "20240301T093000Z", "20240301T0930",
        "2024-03-01T0930", "2024-03-01t09:30:00,0 utc",
        "2024-03-01 11:30+02"}) {
    EXPECT_EQ(ParseMoment(text, DecimalMark::kPoint).value().time,
              absl::Seconds(1709285400))
        << text;
  }
  for (const char* text :
       {"2024-02-30", "2024-03-01T25:00:00", "1969-12-31", "01.03.2024 09:30",
        "03/01/24", "2024/03", "09:30:00", "2024-03-01 9:30 PM"})
    EXPECT_FALSE(ParseMoment(text, DecimalMark::kPoint).ok()) << text;
}

TEST(TimesTest, ReadsDurations) {
  const auto parse = [](const char* text) {
    return ParseSpan(text, DecimalMark::kPoint, TwoFields::kAmbiguous);
  };
  for (const char* text : {"95400", "1-02:30:00", "26:30:00", "1 day, 2:30:00",
                           "P1DT2H30M", "1d 2h 30m", "26.5h"})
    EXPECT_EQ(parse(text).value(), absl::Minutes(1590)) << text;
  for (const char* text :
       {"P1M", "PT", "1:75:00", "soon", "-5s", "99999999999999h"})
    EXPECT_FALSE(parse(text).ok()) << text;
}

}  // namespace
}  // namespace berth::testing
