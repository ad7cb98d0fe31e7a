#include <filesystem>

#include "absl/strings/match.h"
#include "tests/shims/session_fixture.h"

namespace berth {
namespace {

class ProcessShimTest : public SessionTest {
 protected:
  void Launch(Words words) {
    words.insert(words.begin(), BuiltProgram("process_shim"));
    shim_ = *ChildProcess::Start(words, Path("out"), IfOrphaned::kDies);
  }
  int Exit() {
    Eventually("its end", [&] { return shim_->ExitStatus().has_value(); });
    return shim_->ExitStatus().value_or(-1);
  }

  std::unique_ptr<ChildProcess> shim_;
};

TEST_F(ProcessShimTest, EmbeddedRunsOneCommandAtATimeOnOneCore) {
  Launch({"--cores", "1", "echo one", "echo two; exit 3"});
  EXPECT_EQ(Exit(), 1);
  EXPECT_THAT(
      shim_->ReadOutput(),
      testing::EndsWith("task-1 starts\none\ntask-1 ended with status 0\n"
                        "task-2 starts\ntwo\ntask-2 ended with status 3\n"
                        "process_shim: 1 of the commands failed\n"));
}

TEST_F(ProcessShimTest, RemoteStartsEachCommandOnceThoughTheServerIsKilled) {
  Start();
  const std::string hold = WriteFile("hold", "");
  Launch({"--connect", address_, "--cores", "1",
          "while [ -e " + hold + " ]; do sleep 0.02; done", "echo two"});
  Eventually("the first command", [&] {
    return absl::StrContains(shim_->ReadOutput(), "task-1 starts");
  });
  const Books before = CurrentBooks();
  Start();
  Eventually("the replay", [&] {
    const absl::StatusOr<Books> books = ReadBooks(server_.http);
    return books.ok() && *books == before;
  });
  std::filesystem::remove(hold);
  EXPECT_EQ(Exit(), 0);
  EXPECT_THAT(
      shim_->ReadOutput(),
      testing::MatchesRegex("task-1 starts\n(berth client[^\n]*\n)+"
                            "task-1 ended with status 0\ntask-2 starts\n"
                            "two\ntask-2 ended with status 0\n"));
}

TEST_F(ProcessShimTest, CommandsThatRunTogetherSeeDifferentGpus) {
  Start();
  Launch({"--connect", address_, "--gpus", "2",
          "echo first on $CUDA_VISIBLE_DEVICES",
          "echo second on $CUDA_VISIBLE_DEVICES"});
  EXPECT_EQ(Exit(), 0);
  EXPECT_THAT(shim_->ReadOutput(),
              testing::AllOf(testing::HasSubstr("first on 0\n"),
                             testing::HasSubstr("second on 1\n")));
}

TEST_F(ProcessShimTest, WrongUsageIsExplained) {
  Launch({"--cores", "0", "true"});
  EXPECT_EQ(Exit(), 2);
  EXPECT_THAT(shim_->ReadOutput(), testing::StartsWith("usage:"));
}

}  // namespace

}  // namespace berth
