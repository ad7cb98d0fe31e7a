// The tokens of tagged asks, and the batching under them.
#include <string>
#include <vector>

#include "quota/pools/pool_keeper.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class KeeperTest : public QuotaTest {
 protected:
  static AskToken Ask(const std::string& name) {
    return {"p", "a", "d", "[rm]" + name};
  }
  TokenVerdict Acquire(const std::string& name) {
    return clock_
        .Await<TokenVerdict>(
            [&](const auto& done) { keeper_.Acquire("rm", Ask(name), done); })
        .value();
  }
  // Without dropping the expired.
  std::vector<std::string> Held() {
    clock_.Run();
    std::vector<std::string> tokens;
    database_
        ->Transact([&](SQLite::Database& sqlite) {
          SQLite::Statement row(sqlite, "SELECT token FROM pool_tokens");
          while (row.executeStep())
            tokens.push_back(row.getColumn(0).getString());
        })
        .IgnoreError();
    return tokens;
  }

  const std::unique_ptr<SharedStore> store_ = NewSqliteStore();
  TokenPools pools_{
      {{"p", "key", 2}}, *store_, clock_.NewExecutor(), watchdog_};
  PoolKeeper keeper_{pools_, clock_.NewExecutor(), absl::Minutes(5)};
};

TEST_F(KeeperTest, OnlyTheRmWithManyUnansweredCallsIsBehind) {
  for (size_t i = 1; i < PoolKeeper::kMostUnanswered; ++i)
    keeper_.Release("rm", Ask(std::to_string(i)));
  EXPECT_FALSE(keeper_.IsBehind("rm"));
  keeper_.Restore("rm", Ask("x"));
  EXPECT_TRUE(keeper_.IsBehind("rm"));
  EXPECT_FALSE(keeper_.IsBehind("other"));

  // A store that is down answers too.
  SetWritable(false);
  clock_.Run();
  EXPECT_FALSE(keeper_.IsBehind("rm"));
}

TEST_F(KeeperTest, KeepsGrantedTokensUntilTheyAreReleased) {
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  ASSERT_EQ(Acquire("y"), TokenVerdict::kGranted);
  ASSERT_EQ(Acquire("z"), TokenVerdict::kPoolFull);
  keeper_.Release("rm", Ask("y"));
  clock_.Advance(absl::Minutes(20));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]x"));
  EXPECT_EQ(pools_.Statuses()[0].expired, 0);
}

TEST_F(KeeperTest, TokenThatIsKeptStaysKeptWhenItIsAskedForAgain) {
  keeper_.SetConnected("rm", true);
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  Execute("DELETE FROM pool_tokens");
  ASSERT_EQ(Acquire("y"), TokenVerdict::kGranted);
  ASSERT_EQ(Acquire("z"), TokenVerdict::kGranted);
  EXPECT_EQ(Acquire("x"), TokenVerdict::kGranted);
  clock_.Advance(absl::Minutes(20));
  EXPECT_EQ(Held().size(), 3);
}

TEST_F(KeeperTest, TokenIsKeptThoughALaterCallForItFails) {
  HandClock worker;
  TokenPools pools({{"p", "key", 2}}, *store_, worker.NewExecutor(), watchdog_);
  PoolKeeper keeper(pools, clock_.NewExecutor(), absl::Minutes(5));
  keeper.SetConnected("rm", true);
  keeper.Acquire("rm", Ask("x"), [](TokenVerdict) {});
  clock_.Run();
  // This one begins before the keeper hears of the grant.
  keeper.Acquire("rm", Ask("x"), [](TokenVerdict) {});
  worker.Run();
  SetWritable(false);
  for (int second = 0; second < 330; ++second) {
    clock_.Advance(absl::Seconds(1));
    worker.Run();
    SetWritable(true);
  }
  EXPECT_EQ(Held().size(), 1);
}

TEST_F(KeeperTest, ReviewRestoresAMissingToken) {
  keeper_.SetConnected("rm", true);
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  Execute("DELETE FROM pool_tokens");
  clock_.Advance(absl::Seconds(10));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]x"));
}

TEST_F(KeeperTest, ForgottenTokensLapseUnlessReplayed) {
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  keeper_.Acquire("rm", Ask("y"), [](TokenVerdict) {});
  keeper_.Forget("rm");
  keeper_.Restore("rm", Ask("z"));
  clock_.Advance(absl::Seconds(299));
  EXPECT_EQ(Held().size(), 3);
  clock_.Advance(absl::Seconds(11));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]z"));
}

TEST_F(KeeperTest, TokensOfAnAbsentRmLastUntilItRegistersElsewhereWithoutThem) {
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  ASSERT_EQ(Acquire("y"), TokenVerdict::kGranted);
  PoolKeeper elsewhere(pools_, clock_.NewExecutor(), absl::Minutes(5));
  elsewhere.Forget("r");
  clock_.Advance(absl::Hours(1));
  ASSERT_EQ(Held().size(), 2);

  SetWritable(false);
  elsewhere.Forget("rm");
  elsewhere.Restore("rm", Ask("y"));
  clock_.Advance(absl::Seconds(3));
  SetWritable(true);
  clock_.Advance(absl::Seconds(315));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]y"));
}

TEST_F(KeeperTest, ConnectedRmKeepsTokensThatAnotherServerForgets) {
  keeper_.SetConnected("rm", true);
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  PoolKeeper elsewhere(pools_, clock_.NewExecutor(), absl::Minutes(5));
  elsewhere.Forget("rm");
  clock_.Advance(absl::Hours(1));
  EXPECT_EQ(Held().size(), 1);
  EXPECT_EQ(pools_.Statuses()[0].expired, 0);
}

TEST_F(KeeperTest, FailedReleaseAndReplayAreRetried) {
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  SetWritable(false);
  EXPECT_EQ(Acquire("y"), TokenVerdict::kStoreDown);
  keeper_.Release("rm", Ask("x"));
  keeper_.Restore("rm", Ask("z"));
  clock_.Advance(absl::Seconds(3));
  ASSERT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]x"));
  SetWritable(true);
  clock_.Advance(absl::Seconds(1));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]z"));
  EXPECT_GT(watchdog_.errors(), 0);
}

TEST_F(KeeperTest, ReleasePastTheMostThatAreOwedIsLeftToTheLease) {
  keeper_.SetConnected("rm", true);
  ASSERT_EQ(Acquire("at"), TokenVerdict::kGranted);
  ASSERT_EQ(Acquire("past"), TokenVerdict::kGranted);
  SetWritable(false);
  for (size_t i = 1; i < PoolKeeper::kMostOwed; ++i)
    keeper_.Release("rm", Ask(std::to_string(i)));
  keeper_.Release("rm", Ask("at"));
  keeper_.Release("rm", Ask("past"));
  clock_.Run();
  SetWritable(true);
  clock_.Advance(absl::Seconds(1));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]past"));
  clock_.Advance(absl::Seconds(320));
  EXPECT_THAT(Held(), IsEmpty());
}

TEST_F(KeeperTest, RetriedReleaseDoesNotUndoALaterGrant) {
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  SetWritable(false);
  keeper_.Release("rm", Ask("x"));
  clock_.Run();
  SetWritable(true);
  ASSERT_EQ(Acquire("x"), TokenVerdict::kGranted);
  clock_.Advance(absl::Seconds(5));
  EXPECT_THAT(Held(), ElementsAre("ex:a:d:berth-[rm]x"));
}

TEST_F(KeeperTest, ReleaseRightAfterAcquireLeavesNothingToRestore) {
  keeper_.SetConnected("rm", true);
  keeper_.Acquire("rm", Ask("x"), [](TokenVerdict) {});
  keeper_.Release("rm", Ask("x"));
  clock_.Advance(absl::Seconds(101));
  EXPECT_THAT(Held(), IsEmpty());
}

using BatcherTest = QuotaTest;

TEST_F(BatcherTest, WaitingRequestsShareABatchAndLateOnesAreNeverRun) {
  HandClock worker;
  std::vector<std::vector<int>> batches;
  Batcher<int, int> batcher(worker.NewExecutor(), watchdog_,
                            [&](const std::vector<int>& requests) {
                              batches.push_back(requests);
                              return std::vector<absl::StatusOr<int>>(
                                  requests.begin(), requests.end());
                            });
  std::vector<int> answers;
  const auto note = [&](const absl::StatusOr<int>& answer) {
    answers.push_back(answer.value_or(503));
  };
  batcher.Submit(1, note);
  clock_.Advance(absl::Seconds(1));
  batcher.Submit(2, note);
  batcher.Submit(3, note);
  clock_.Advance(absl::Seconds(1));
  EXPECT_THAT(answers, ElementsAre(503));
  worker.Run();
  clock_.Advance(absl::Seconds(5));
  EXPECT_THAT(batches, ElementsAre(ElementsAre(2, 3)));
  EXPECT_THAT(answers, ElementsAre(503, 2, 3));
}

}  // namespace

}  // namespace berth
