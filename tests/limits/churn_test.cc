// The churn of churn_bench on a virtual clock, where days pass in no time.
#include "tests/limits/churn.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "rmproxy/wire/decode.h"
#include "scheduler/books/partition.h"
#include "tests/limits/memory.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

class ChurnTest : public ::testing::Test {
 protected:
  // Ended applications are kept for three days, which is 216 rounds.
  static constexpr absl::Duration kRoundTime = absl::Minutes(20);

  ChurnTest() { cluster_.context().journal().events.SetCapacity(2000); }

  void Send(const std::string& rm, int64_t number) {
    const ChurnRound round = Churn{.rm = rm}.Round(number);
    cluster_.Use(rm);
    cluster_.Send(Decode(round.nodes, 0).event);
    cluster_.Send(Decode(round.applications, 0).event);
    for (const std::string& user : cluster_.TakeLookUps())
      cluster_.Send(UserResolved{user, absl::NotFoundError("no such user")});
    cluster_.Send(Decode(round.allocations, 0).event);
  }

  void Run(int64_t rounds) {
    for (const int64_t end = round_ + rounds; round_ < end; ++round_) {
      Output unread;
      Send("rm", round_);
      if (round_ % 10 == 0) {
        cluster_.Reload(ChurnQueues(round_));
        const std::string visitor = absl::StrCat("visitor-", round_);
        ASSERT_EQ(cluster_.Register(visitor, ChurnQueues(round_)),
                  absl::OkStatus());
        Send(visitor, round_);
        cluster_.context().Step(visitor, Unregistration{}, cluster_.now(),
                                unread);
        cluster_.Use("rm");
      }
      cluster_.Advance(kRoundTime);
      cluster_.context().Step("rm", UsageSampling{.all = true}, cluster_.now(),
                              unread);
      cluster_.TakeReplies();
    }
  }

  auto Tables() {
    const Partition& partition = cluster_.partition();
    return std::array{
        partition.types.size(),          partition.shapes.size(),
        partition.nodes.size(),          partition.applications.size(),
        partition.root.children.size(),  partition.root.accounts.size(),
        partition.ended.records().size()};
  }

  // Each round has new users, and the usual history of runs would take
  // thousands of rounds to fill.
  TestCluster cluster_{ChurnQueues(0),
                       {.remembered_runs = 16},
                       {.scheduling_states = true, .events = true}};
  int64_t round_ = 0;
};

TEST_F(ChurnTest, TablesAndHeapComeBackToTheSameLevel) {
  Run(250);
  const auto tables = Tables();
  const size_t heap = HeapBytes();
  const int64_t placed = cluster_.context().journal().tally.allocated;
  EXPECT_THAT(tables, ::testing::Each(::testing::Gt(0)));

  constexpr int64_t kRounds = kSanitized ? 100 : 500;
  Run(kRounds);
  EXPECT_GE(cluster_.context().journal().tally.allocated - placed, 9 * kRounds);
  EXPECT_EQ(Tables(), tables);
  // One small block for each of 500 rounds would be more.
  EXPECT_LT(HeapBytes(), heap + 16'000);
}

}  // namespace
}  // namespace berth::testing
