// What only Redis has: keys that others share, and a connection that can fail.
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "cli/demo/waiting.h"
#include "quota/pools/token_pools.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using absl::StatusCode;

TokenCall Allocation(const std::string& token) {
  return {.kind = TokenCall::Kind::kAllocate,
          .key = "set",
          .token = token,
          .quota = 9};
}

std::unique_ptr<SharedStore> NoWaitStore(const RedisOptions& options,
                                         absl::Duration after_loss = {}) {
  return MakeRedisStore(options,
                        {.after_joining = {}, .after_loss = after_loss});
}

absl::StatusOr<TokenResult> ApplyOne(SharedStore& store,
                                     const TokenCall& call) {
  return store.Apply({&call, 1}).at(0);
}

TEST(RedisTest, SharesFlytesSet) {
  const RedisServer redis;
  const auto store = NoWaitStore(redis.options());
  redis.Call({"SADD", "set", "ex:a:d:flyte-1", "no colon", "ex:b:short"});
  TokenCall call = Allocation("ex:a:d:e-1");
  call.project_cap = 1;
  EXPECT_EQ(ApplyOne(*store, call)->limit, TokenLimit::kProject);
  call.project_cap = 2;
  call.ttl = absl::Minutes(1);
  EXPECT_EQ(ApplyOne(*store, call)->held, 4);
  EXPECT_EQ(redis.Call({"SISMEMBER", "set", "ex:a:d:e-1"}).number, 1);
  EXPECT_EQ(redis.Call({"TTL", "set"}).number, -1);
  const double expires =
      std::stod(redis.Call({"ZSCORE", "berth:leases:set", "ex:a:d:e-1"}).text);
  const double now = std::stod(redis.Call({"TIME"}).items.at(0).text);
  EXPECT_NEAR(expires / 1000 - now, 45, 16);

  // Flyte releases it, and knows nothing of the lease.
  redis.Call({"SREM", "set", "ex:a:d:e-1"});
  ASSERT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-1"))->held, 4);
  EXPECT_EQ(redis.Call({"ZCARD", "berth:leases:set"}).number, 0);
}

TEST(RedisTest, KeyOfTheWrongTypeFailsOnlyItsPool) {
  const RedisServer redis;
  redis.Call({"SET", "text", "x"});
  const auto results = NoWaitStore(redis.options())
                           ->Apply({{.key = "text"}, Allocation("ex:a:d:e-1")});
  EXPECT_THAT(results.at(0), FailsWith(StatusCode::kUnavailable, "WRONGTYPE"));
  EXPECT_EQ(results.at(1).value().held, 1);
}

TEST(RedisTest, SignsInAndChoosesItsDatabase) {
  const RedisServer redis({"--requirepass", "open sesame"});
  RedisOptions options = redis.options();
  EXPECT_THAT(NoWaitStore(options)->ReadClusters(),
              FailsWith(StatusCode::kUnavailable, "NOAUTH"));
  options.password = "wrong";
  EXPECT_THAT(NoWaitStore(options)->ReadClusters(),
              FailsWith(StatusCode::kUnavailable, "WRONGPASS"));
  options.password = "open sesame";
  EXPECT_EQ(
      ApplyOne(*NoWaitStore(options), Allocation("ex:a:d:e-1")).value().held,
      1);
  options.db = 3;
  EXPECT_EQ(ApplyOne(*NoWaitStore(options), {.key = "set"}).value().held, 0);
}

TEST(RedisTest, RestartOrFlushBetweenCallsFailsNone) {
  RedisServer redis;
  const auto store = NoWaitStore(redis.options());
  ASSERT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-1")).value().held, 1);
  redis.Call({"SCRIPT", "FLUSH"});
  EXPECT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-2")).value().held, 2);
  redis.Stop();
  redis.Start();
  EXPECT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-3")).value().held, 3);
}

TEST(RedisTest, ThawedServerDoesNotApplyACallThatTimedOut) {
  const RedisServer redis;
  RedisOptions options = redis.options();
  options.timeout = absl::Milliseconds(500);
  const auto store = NoWaitStore(options);
  ASSERT_TRUE(ApplyOne(*store, {.key = "set"}).ok());
  redis.Freeze();
  EXPECT_THAT(ApplyOne(*store, Allocation("ex:a:d:e-1")),
              FailsWith(StatusCode::kUnavailable, "no answer within 500ms"));
  absl::SleepFor(absl::Milliseconds(10));
  redis.Thaw();
  EXPECT_EQ(ApplyOne(*store, {.key = "set"}).value().held, 0);
}

// Two servers share a pool, which Redis loses.
class RedisLossTest : public testing::Test {
 protected:
  absl::StatusOr<TokenResult> Do(SharedStore& store, TokenCall::Kind kind,
                                 const std::string& name,
                                 std::optional<absl::Duration> ttl = {}) {
    return ApplyOne(store, {.kind = kind,
                            .key = key_,
                            .token = "ex:a:d:" + name,
                            .quota = 9,
                            .ttl = ttl});
  }
  void Take(SharedStore& store, const std::string& name,
            std::optional<absl::Duration> ttl = {}) {
    ASSERT_EQ(Do(store, TokenCall::Kind::kAllocate, name, ttl).value().limit,
              TokenLimit::kNone);
  }
  void Give(SharedStore& store, const std::string& name) {
    ASSERT_TRUE(Do(store, TokenCall::Kind::kRelease, name).ok());
  }
  // A name ends in `+` if its token has a lease.
  std::string List(SharedStore& store) {
    const TokenResult listed = Do(store, TokenCall::Kind::kList, "").value();
    std::string names;
    for (const HeldToken& held : listed.tokens)
      names += held.token.substr(7) + (held.expires.has_value() ? "+" : "");
    return names;
  }
  void ExpectClosed(SharedStore& store) {
    EXPECT_THAT(Do(store, TokenCall::Kind::kAllocate, "new"),
                FailsWith(StatusCode::kUnavailable, "has lost"));
  }

  RedisServer redis_;
  std::string key_ = "redisresourcemanager:berth:p";
  const std::unique_ptr<SharedStore> east_ =
      NoWaitStore(redis_.options(), absl::Hours(1));
  const std::unique_ptr<SharedStore> west_ =
      NoWaitStore(redis_.options(), absl::Hours(1));
};

TEST_F(RedisLossTest, EachServerRestoresItsTokensWhicheverKeyIsEvicted) {
  for (const char* prefix :
       {"", "berth:leases:", "berth:state:", "berth:servers:"}) {
    SCOPED_TRACE(prefix);
    key_ += "x";
    Take(*east_, "e");
    Take(*west_, "w", absl::Hours(1));
    redis_.Call({"DEL", prefix + key_});
    ExpectClosed(*east_);
    ExpectClosed(*west_);
    Take(*east_, "e");
    EXPECT_EQ(List(*east_), "ew+");
  }
}

TEST_F(RedisLossTest, OlderSnapshotIsBroughtUpToDate) {
  Take(*east_, "a");
  redis_.Call({"SAVE"});
  Take(*east_, "b");
  Give(*east_, "a");
  redis_.Stop();
  redis_.Start();
  ExpectClosed(*east_);
  EXPECT_EQ(List(*west_), "b");
}

TEST_F(RedisLossTest, LatestWordOnATokenWinsWhoeverRestoresFirst) {
  for (SharedStore* first : {east_.get(), west_.get()}) {
    key_ += "x";
    for (const char* name : {"a", "b", "c"}) Take(*east_, name);
    Give(*west_, "a");
    Give(*west_, "b");
    Take(*east_, "b");
    redis_.Call({"FLUSHALL"});
    List(*first);
    Give(*west_, "c");
    EXPECT_EQ(List(*east_), "b");
  }
}

TEST_F(RedisLossTest, TokensOfADeadServerAreRestoredButNotThoseOfFlyte) {
  Take(*west_, "w");
  List(*east_);
  redis_.Call({"FLUSHALL"});
  EXPECT_EQ(List(*east_), "w");

  key_ = "redisresourcemanager:hive:default";
  List(*east_);
  redis_.Call({"SADD", key_, "ex:a:d:f"});
  List(*east_);
  // Flyte's emptying the set is no loss.
  redis_.Call({"SREM", key_, "ex:a:d:f"});
  Take(*east_, "e");
  redis_.Call({"SADD", key_, "ex:a:d:f"});
  List(*east_);
  redis_.Call({"FLUSHALL"});
  EXPECT_EQ(List(*east_), "e");
}

TEST_F(RedisLossTest, PoolOpensAgainAfterTheHoldOff) {
  const auto store = NoWaitStore(redis_.options(), absl::Milliseconds(30));
  Take(*store, "a");
  redis_.Call({"FLUSHALL"});
  ExpectClosed(*store);
  EXPECT_EQ(WaitFor("a grant",
                    [&]() -> absl::StatusOr<bool> {
                      return Do(*store, TokenCall::Kind::kAllocate, "b").ok();
                    }),
            absl::OkStatus());
  EXPECT_EQ(List(*store), "ab");
}

TEST_F(RedisLossTest, NewcomerWaitsBeforeItsFirstGrant) {
  const auto start = std::chrono::steady_clock::now();
  Take(*MakeRedisStore(redis_.options()), "a");
  EXPECT_GT(absl::FromChrono(std::chrono::steady_clock::now() - start),
            2 * kRedisHeartbeat);
}

// Redis's clock cannot be moved, so all that it has dated is moved instead.
TEST_F(RedisLossTest, StepOfItsClockLeavesALeaseWhatItHadLeft) {
  for (const char* step : {"-3600000", "3600000"}) {
    Take(*east_, "a", absl::Minutes(10));
    redis_.Call({"ZINCRBY", "berth:leases:" + key_, step, "ex:a:d:a"});
    redis_.Call({"HINCRBY", "berth:state:" + key_, "clock", step});
    const absl::Duration left = Do(*east_, TokenCall::Kind::kList, "")
                                    .value()
                                    .tokens.at(0)
                                    .expires.value() -
                                absl::Now();
    EXPECT_NEAR(absl::ToDoubleMinutes(left), 10, 1);
  }
}

using RedisOutageTest = QuotaTest;

TEST_F(RedisOutageTest, CallsAreRefusedAtOnceUntilItHasReconnected) {
  RedisServer redis;
  const auto store = NoWaitStore(redis.options());
  TokenPools pools({{"p", "set", 1}}, *store, clock_.NewExecutor(), watchdog_);
  const auto list = [&] {
    return clock_.Await<TokenResult>(
        [&](const auto& done) { pools.ListTokens("p", done); });
  };
  redis.Stop();
  EXPECT_THAT(list(),
              FailsWith(StatusCode::kUnavailable, "Connection refused"));
  clock_.Advance(absl::Seconds(1));
  redis.Start();
  EXPECT_THAT(list(), FailsWith(StatusCode::kUnavailable, redis.address()));
  clock_.Advance(absl::Seconds(1));
  EXPECT_EQ(list().status(), absl::OkStatus());
}

}  // namespace

}  // namespace berth
