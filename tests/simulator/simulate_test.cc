// The command itself, on the samples of examples/traces/.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace berth::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class SimulateTest : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  // All that it prints. In `options`, `E/` is the samples and `T/` a scratch
  // directory.
  std::string Simulate(absl::string_view options, int status = 0) const {
    const std::string command = absl::StrCat(
        "'" BERTH_PROGRAM "' simulate ",
        absl::StrReplaceAll(options, {{"E/", "examples/traces/"},
                                      {"T/", "'" + directory_ + "'/"}}),
        " >'", directory_, "/printed' 2>&1");
    const int result = std::system(command.c_str());
    EXPECT_EQ(WEXITSTATUS(result), status) << command << '\n'
                                           << Read("printed");
    return Read("printed");
  }

  std::string Read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(directory_ + "/" + name).rdbuf();
    return text.str();
  }

  void Write(const std::string& name, const std::string& text) const {
    std::ofstream(directory_ + "/" + name) << text;
  }

  std::string directory_ = ::testing::TempDir() + "berth-simulate-XXXXXX";
};

TEST_F(SimulateTest, RunsEverySampleJobThatFitsANode) {
  // ranker 500 × 14340, speech 250 × 10670, notebook 250 × 7200, sweep
  // 1000 × 600, and the three train jobs 4000 × 3600 + 2000 × (2400 + 900).
  EXPECT_THAT(Simulate("--nodes E/nodes.csv --jobs E/pods.csv -o json"),
              AllOf(HasSubstr(R"("completed": 11,)"),
                    HasSubstr(R"("first_job": "giant")"),
                    HasSubstr(R"("nvidia.com/gpu": 33237500,)")));
}

TEST_F(SimulateTest, AQuotaMakesALargerJobUnschedulable) {
  EXPECT_THAT(
      Simulate("--nodes E/nodes.csv --jobs E/pods.csv --queues E/queues.yaml"),
      HasSubstr("root.research has 0 of its maximum 3000 in use, counting "
                "thousandths of a GPU (first: train-1)"));
}

TEST_F(SimulateTest, FilesOfSeveralFormatsRunTogether) {
  EXPECT_THAT(
      Simulate(
          "--nodes 4:vcore=32,memory=256Gi,nvidia.com/gpu=8 --jobs E/itp.csv "
          "--jobs E/workload.swf --jobs E/sacct.txt --jobs E/jobs.csv "
          "--queue-by file"),
      AllOf(ContainsRegex("unschedulable +0\n"),
            ContainsRegex("root.itp +5 +5 "),
            ContainsRegex("root.workload +4 +4 "),
            ContainsRegex("root.sacct +4 +4 "), HasSubstr("2 (never ran)")));
}

TEST_F(SimulateTest, PeopleReadAndWriteWholeGpusWhateverTheTrace) {
  for (const char* jobs : {"E/itp.csv", "E/pods.csv", "E/itp.csv E/pods.csv"}) {
    EXPECT_THAT(Simulate(absl::StrCat("--nodes E/nodes.csv --jobs ", jobs)),
                ContainsRegex("nvidia.com/gpu +6 "));
  }
  const std::string options =
      "--nodes 2:vcore=64,memory=1Ti,nvidia.com/gpu=8 --queues E/capped.yaml "
      "-o json --jobs ";
  EXPECT_THAT(Simulate(options + "E/pods.csv"),
              // The other three need a model of GPU.
              AllOf(HasSubstr(R"("completed": 9,)"),
                    HasSubstr(R"("nvidia.com/gpu": 16000,)"),
                    HasSubstr(R"("nvidia.com/gpu": "thousandths")")));
  EXPECT_THAT(Simulate(options + "E/jobs.csv"),
              AllOf(HasSubstr(R"("nvidia.com/gpu": 16,)"),
                    HasSubstr(R"("nvidia.com/gpu": "whole")")));
}

TEST_F(SimulateTest, EveryKindOfLimitCountsWholeGpus) {
  Write("pods.csv",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_"
        "time,scheduled_time,queue\n"
        "a,0,0,1,500,0,60,0,q\nb,0,0,1,500,0,60,0,q\nc,0,0,1,500,0,60,0,q\n");
  for (const char* limit :
       {"queues: [{name: q, resources: {max: {nvidia.com/gpu: 1}}}]",
        "childtemplate: {resources: {max: {nvidia.com/gpu: 1}}}",
        "limits: [{users: ['*'], maxresources: {nvidia.com/gpu: 1}}]",
        "limits: [{groups: [simulator], maxresources: {nvidia.com/gpu: 1}}]"}) {
    Write("q.yaml",
          absl::StrCat(
              "partitions: [{placementrules: [{name: provided, create: true}], "
              "queues: [{name: root, submitacl: '*', ",
              limit, "}]}]"));
    EXPECT_THAT(Simulate("--nodes 1:nvidia.com/gpu=2 --jobs T/pods.csv "
                         "--queues T/q.yaml -o json"),
                HasSubstr(R"({"mean": 20, "p50": 0, "p95": 60, "max": 60})"))
        << limit;
  }
}

TEST_F(SimulateTest, AmountsThatLookLikeThousandthsGetANote) {
  Write("q.yaml",
        "partitions: [{queues: [{name: a, resources: {max: {nvidia.com/gpu: "
        "3000}}}]}]");
  EXPECT_THAT(
      Simulate("--nodes E/nodes.csv --jobs E/pods.csv --queues T/q.yaml"),
      HasSubstr(
          "q.yaml counts whole GPUs, and names 3000 where the nodes have 6"));
  EXPECT_THAT(Simulate("--nodes 1:nvidia.com/gpu=8000 --jobs E/pods.csv"),
              HasSubstr("--nodes counts whole GPUs, so each node has 8000"));
}

TEST_F(SimulateTest, EachClusterHasItsOwnRunsAndCutsJobsToItsNodes) {
  Write("in.csv",
        "job_id,submission_time,duration,num_gpu\na,0,60,8\nb,0,60,8\n");
  const std::string options =
      "--nodes 1:nvidia.com/gpu=8 --nodes 4:vcore=1,nvidia.com/gpu=4 --jobs "
      "T/in.csv ";
  EXPECT_THAT(Simulate(options + "--per-job T/out.csv --report T/page.html"),
              AllOf(ContainsRegex("1 node +2 of 2 +30s "),
                    ContainsRegex("4 nodes +2 of 2 +0s ")));
  EXPECT_THAT(
      Read("out.csv"),
      AllOf(ContainsRegex("\na,[^\n]*,1,false,[^\n]*,1:nvidia.com/gpu=8\n"),
            ContainsRegex(
                "\na,[^\n]*,2,true,[^\n]*,\"4:vcore=1,nvidia.com/gpu=4\"\n")));
  EXPECT_THAT(Simulate(options + "--queues E/capped.yaml E/guaranteed.yaml"),
              ContainsRegex("\n1 node, capped.yaml .*\n1 node, guaranteed.yaml "
                            ".*\n4 nodes, capped.yaml "));
  EXPECT_THAT(Simulate(options + "--nodes T/absent.csv", 1),
              HasSubstr("absent.csv: No such file"));
}

TEST_F(SimulateTest, JobInTwoMonthlyDumpsRunsOnceAndToItsEnd) {
  const std::string header = "JobID|Submit|Start|End|Elapsed|NCPUS\n";
  Write("march.txt", header + "1|0|0|Unknown|00:10|1\n");
  Write("april.txt", header + "1|0|0|30|00:30|1\n");
  // As sacct --truncate has it.
  Write("rest.txt", header + "1|0|10|30|00:20|1\n");
  Write("both.txt", Read("march.txt") + Read("april.txt"));
  for (const char* jobs : {"T/march.txt T/april.txt", "T/april.txt T/march.txt",
                           "T/march.txt T/rest.txt", "T/both.txt"}) {
    EXPECT_THAT(
        Simulate(absl::StrCat("--nodes 1:vcore=1 -o json --jobs ", jobs)),
        AllOf(HasSubstr(R"("jobs": 1,)"), HasSubstr(R"("skipped": 1,)"),
              HasSubstr(R"("makespan_seconds": 30,)"),
              Not(HasSubstr("had not ended"))))
        << jobs;
  }
}

TEST_F(SimulateTest, PoliciesStandSideBySideAndTheSameEachTime) {
  const std::string options =
      "--nodes 2:vcore=32,memory=256Gi,nvidia.com/gpu=8 --jobs E/jobs.csv "
      "--queues E/capped.yaml "
      "--queues E/guaranteed.yaml --per-job T/jobs.csv --report T/page.html";
  const std::string text = Simulate(options);
  EXPECT_THAT(text, ContainsRegex("FIGURE +capped.yaml +guaranteed.yaml\n"));
  EXPECT_THAT(text, ContainsRegex("preemptions +0 +[1-9]"));
  const std::string files = Read("jobs.csv") + Read("page.html");
  EXPECT_THAT(files, AllOf(StartsWith("job,file,policy,"), HasSubstr("<svg")));
  EXPECT_THAT(
      Simulate(options + " -o json"),
      StartsWith("[\n  {\n    \"policy\": \"examples/traces/capped.yaml\","));
  EXPECT_EQ(Read("jobs.csv") + Read("page.html"), files);
}

TEST_F(SimulateTest, SpeedUpDividesArrivalsAndNotRunTimes) {
  Write("seconds.csv", "name,submit,duration,cpu\na,0,100,1\nb,120,100,1\n");
  Write("dates.csv",
        "name,submit,duration,cpu\na,2024-03-01T09:00Z,100,1\nb,2024-03-01T09:"
        "02Z,100,1\n");
  const std::string json =
      Simulate("--nodes 1:vcore=1 --jobs T/seconds.csv --speed-up 3 -o json");
  EXPECT_THAT(json, AllOf(HasSubstr(R"("max": 60})"),
                          HasSubstr(R"("makespan_seconds": 200,)")));
  EXPECT_EQ(
      Simulate("--nodes 1:vcore=1 --jobs T/dates.csv --speed-up 3 -o json"),
      json);
  for (const std::string factor : {"0", "nan", "fast"})
    EXPECT_THAT(
        Simulate("--nodes 1:vcore=1 --jobs T/dates.csv --speed-up " + factor,
                 2),
        HasSubstr("--speed-up"));
}

TEST_F(SimulateTest, WithNothingCompletedTheFiguresAreZero) {
  EXPECT_THAT(
      Simulate(
          "--nodes 1:vcore=1 --jobs E/pods.csv -o json --report T/page.html"),
      AllOf(HasSubstr(R"("unschedulable": 12,)"),
            HasSubstr(R"("makespan_seconds": 0,)")));
  EXPECT_THAT(Read("page.html"), HasSubstr("No job ran."));
}

TEST_F(SimulateTest, OverwritesNoInput) {
  const std::string trace = "name,submit,duration,cpu\na,0,1,1\n";
  Write("in.csv", trace);
  std::filesystem::create_symlink("in.csv", directory_ + "/link.csv");
  const std::string options = "--nodes 1:vcore=1 --jobs T/in.csv ";
  EXPECT_THAT(Simulate(options + "--per-job T/link.csv", 1),
              HasSubstr("would overwrite the input"));
  EXPECT_THAT(Simulate(options + "--report T/./in.csv", 1),
              HasSubstr("would overwrite the input"));
  EXPECT_THAT(Simulate(options + "--per-job T/x --report T/./x", 1),
              HasSubstr("would overwrite --per-job"));
  EXPECT_THAT(Simulate(options + "--report T/absent/x", 1),
              HasSubstr("No such file"));
  EXPECT_EQ(Read("in.csv"), trace);
}

TEST_F(SimulateTest, RefusesBadFilesWithTheirPlace) {
  EXPECT_THAT(
      Simulate("--nodes E/nodes.csv --jobs E/pods.csv --queues E/nodes.csv", 1),
      HasSubstr("examples/traces/nodes.csv:1:1: "));
  Write("wide.csv", "\n" + std::string(2 << 20, ','));
  EXPECT_THAT(Simulate("--nodes 1:vcore=1 --jobs T/wide.csv", 1),
              HasSubstr("wide.csv:2:1: the line is longer"));
}

}  // namespace
}  // namespace berth::testing
