#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "scheduler/views/explain.h"
#include "tests/scheduler/harness/test_cluster.h"

namespace berth::testing {
namespace {

// The test plays the store.
class PoolTest : public ::testing::Test {
 protected:
  using enum TokenVerdict;

  PoolTest() {
    cluster.AddNode("n1", "vcore=2");
    cluster.AddApp("app");
  }

  static AskOptions Tagged(Tags more = {}, int32_t priority = 0) {
    more.emplace_back("berth.io/pool", "db");
    return {.priority = priority, .tags = more};
  }

  // `acquire|restore|release PROJECT:DOMAIN:NAME` for each new request.
  Lines Requests() {
    Lines lines;
    for (const TokenRequest& request : cluster.TakeTokenRequests()) {
      const AskToken& token = request.token;
      constexpr const char* kKinds[] = {"acquire ", "restore ", "release "};
      lines.push_back(absl::StrCat(kKinds[static_cast<int>(request.kind)],
                                   token.project, ":", token.domain, ":",
                                   token.name));
      if (request.kind == TokenRequest::Kind::kAcquire)
        open.push_back(request.id);
    }
    return lines;
  }
  static std::string Of(const std::string& kind, const std::string& key) {
    return absl::StrCat(kind, " default:default:[rm]default/app/", key);
  }
  // To all that are open.
  void Say(TokenVerdict verdict) {
    Requests();
    for (const uint64_t id : std::exchange(open, {}))
      cluster.Send(TokenAnswer{id, verdict});
  }
  std::string Code(const std::string& key) {
    return Explain(cluster.partition(), "app", key, cluster.now())
        .value()
        .waits.at(0)
        .reason.code;
  }

  TestCluster cluster{Queues("{name: default}"), {.pools = {{"db", 2}}}};
  std::vector<uint64_t> open;
};

TEST_F(PoolTest, RoomIsHeldUntilTheGrantAndTheTokenUntilTheRelease) {
  cluster.Ask("app", "k", "vcore=2", Tagged());
  cluster.Ask("app", "plain");
  EXPECT_THAT(Requests(), ElementsAre(Of("acquire", "k")));
  EXPECT_THAT(cluster.TakeWithStates(), ElementsAre("app is Accepted"));
  EXPECT_EQ(Code("k"), "awaits_token");
  EXPECT_THAT(cluster.app("app").allocations, IsEmpty());

  Say(kGranted);
  EXPECT_THAT(cluster.TakeWithStates(),
              ElementsAre("placed app/k on n1", "app is Running"));
  cluster.Release("app", "k");
  EXPECT_THAT(Requests(), ElementsAre(Of("release", "k")));
}

TEST_F(PoolTest, BadListOfPoolsIsRejectedWithItsCause) {
  for (const auto& [list, cause] : {std::pair("db=0", "from 1"),
                                    {"db=two", "from 1"},
                                    {"db,db", "twice"},
                                    {"db,other", "\"other\""},
                                    {"db=1001", "1000 tokens"}}) {
    cluster.Ask("app", "k", "vcore=1", {.tags = {{"berth.io/pool", list}}});
    EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app/k", cause)));
  }
}

TEST_F(PoolTest, TagsNameTheScopeAndTheBareTagBeatsALabel) {
  cluster.Ask("app", "a", "vcore=1",
              {.tags = {{"kubernetes.io/label/berth.io/domain", "prod"},
                        {"kubernetes.io/label/berth.io/pool", "db"},
                        {"kubernetes.io/meta/namespace", "shop"}}});
  cluster.Ask("app", "b", "vcore=1",
              Tagged({{"berth.io/project", "own"},
                      {"kubernetes.io/label/berth.io/pool", "unknown"},
                      {"kubernetes.io/label/berth.io/project", "label"},
                      {"kubernetes.io/meta/namespace", "shop"}}));
  EXPECT_THAT(Requests(), ElementsAre("acquire shop:prod:[rm]default/app/a",
                                      "acquire own:default:[rm]default/app/b"));
}

TEST_F(PoolTest, UnknownPoolOrInvalidTagRejectsAnAskButNoReplay) {
  const AskOptions unknown = {.tags = {{"berth.io/pool", "bd"}}};
  cluster.Ask("app", "a", "vcore=1", unknown);
  cluster.Ask("app", "b", "vcore=1", Tagged({{"berth.io/domain", "a:b"}}));
  cluster.Replay("app", "c", "n1", "vcore=1", unknown);
  EXPECT_THAT(cluster.Take(), ElementsAre(Rejected("app/a", "bd"),
                                          Rejected("app/b", "berth.io/domain"),
                                          "placed app/c on n1"));
  EXPECT_THAT(Requests(), IsEmpty());
}

TEST_F(PoolTest, ReplayRetakesItsTokenWithoutAsking) {
  cluster.Replay("app", "k", "n1", "vcore=1", Tagged());
  cluster.Replay("app", "k", "n1", "vcore=1", Tagged());
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n1"));
  EXPECT_THAT(Requests(), ElementsAre(Of("restore", "k")));
}

TEST_F(PoolTest, RefusedAskBlocksNobodyAndReservesNothing) {
  cluster.Ask("app", "k", "vcore=2", Tagged());
  cluster.Ask("app", "plain");
  Say(kPoolFull);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/plain on n1"));
  cluster.AddNode("n2", "vcore=1");
  for (int second = 0; second < 5; ++second) {
    cluster.Advance(absl::Seconds(1));
    EXPECT_THAT(Requests(), ElementsAre(Of("acquire", "k")));
    Say(kPoolFull);
  }
  EXPECT_THAT(cluster.app("app").reservations, IsEmpty());

  // The grant that it has no room for is returned, and it may now reserve.
  cluster.Advance(absl::Seconds(1));
  Say(kGranted);
  EXPECT_THAT(Requests(), ElementsAre(Of("release", "k")));
  EXPECT_THAT(cluster.app("app").reservations, ElementsAre("k"));
}

TEST_F(PoolTest, FreedTokenGoesToTheFirstInSchedulingOrder) {
  cluster.Ask("app", "low", "vcore=1", Tagged());
  cluster.Ask("app", "high", "vcore=1", Tagged({}, 5));
  Say(kPoolFull);
  EXPECT_THAT(Requests(), IsEmpty());
  EXPECT_EQ(Code("low"), "pool_exhausted");
  cluster.Send(TokensFreed{"db", 1});
  EXPECT_THAT(Requests(), ElementsAre(Of("acquire", "high")));
}

TEST_F(PoolTest, ProjectAtItsCapHoldsUpNoOther) {
  cluster.Ask("app", "a", "vcore=1", Tagged({{"berth.io/project", "x"}}));
  Say(kProjectFull);
  EXPECT_THAT(cluster.WhyPending("app", "a"), HasSubstr("has reached its cap"));
  cluster.Ask("app", "b", "vcore=1", Tagged({{"berth.io/project", "y"}}));
  EXPECT_THAT(Requests(), ElementsAre("acquire y:default:[rm]default/app/b"));
}

TEST_F(PoolTest, LongBacklogCostsFewRequests) {
  cluster.AddNode("n2", "vcore=1000");
  cluster.AskMany("app", 500, "vcore=1", Tagged());
  EXPECT_EQ(Requests().size(), 64);
  Say(kPoolFull);
  cluster.Advance(absl::Seconds(1));
  EXPECT_EQ(Requests().size(), 64);
}

TEST_F(PoolTest, GrantThatIsNoLongerWantedIsReturned) {
  cluster.Ask("app", "k", "vcore=1", Tagged());
  cluster.Release("app", "k");
  EXPECT_EQ(cluster.Usage(), "");
  Say(kGranted);
  EXPECT_THAT(cluster.Take(), IsEmpty());
  EXPECT_THAT(Requests(), ElementsAre(Of("release", "k")));
}

TEST_F(PoolTest, SilentStoreHoldsRoomOnceAndNeverAgain) {
  cluster.Ask("app", "k", "vcore=2", Tagged());
  cluster.Advance(SchedulerOptions().token_wait + absl::Seconds(3));
  EXPECT_EQ(cluster.Usage(), "");
  EXPECT_EQ(Code("k"), "store_unavailable");
  Say(kGranted);
  Say(kGranted);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/k on n1"));
}

TEST_F(PoolTest, RefusedApplicationDoesNotCountAsRunning) {
  cluster.Reload(Queues("{name: default, maxapplications: 1}"));
  cluster.AddApp("next");
  cluster.Ask("app", "k", "vcore=1", Tagged());
  cluster.Ask("next", "k");
  EXPECT_THAT(cluster.Take(), IsEmpty());
  Say(kPoolFull);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed next/k on n1"));
}

TEST_F(PoolTest, PlaceholderTakesNoTokenAndStaysUntilItsRealAskHasOne) {
  AskOptions member = Tagged();
  member.task_group = "w";
  member.traits.placeholder = true;
  cluster.Ask("app", "ph", "vcore=1", member);
  EXPECT_THAT(cluster.Take(), ElementsAre("placed app/ph on n1"));
  EXPECT_THAT(Requests(), IsEmpty());

  member.traits.placeholder = false;
  cluster.Ask("app", "k", "vcore=1", member);
  Say(kPoolFull);
  EXPECT_THAT(cluster.Take(), IsEmpty());
  cluster.Send(TokensFreed{"db", 1});
  Say(kGranted);
  cluster.Release("app", "ph", Termination::kPlaceholderReplaced);
  EXPECT_THAT(cluster.Take(),
              ElementsAre("released app/ph (replaced)", "placed app/k on n1"));
  EXPECT_THAT(Requests(), IsEmpty());
}

TEST_F(PoolTest, PreemptedAllocationKeepsItsTokenUntilTheShimConfirms) {
  AskOptions victim = Tagged();
  victim.traits.allow_preempt_self = true;
  cluster.Replay("app", "k", "n1", "vcore=2", victim);
  cluster.Ask("app", "daemon", "vcore=1", {.tags = {{kRequiredNodeTag, "n1"}}});
  EXPECT_THAT(cluster.Take(), Contains("released app/k (preempted)"));
  EXPECT_THAT(Requests(), ElementsAre(Of("restore", "k")));
  cluster.Release("app", "k", Termination::kPreempted);
  EXPECT_THAT(Requests(), ElementsAre(Of("release", "k")));
}

}  // namespace
}  // namespace berth::testing
