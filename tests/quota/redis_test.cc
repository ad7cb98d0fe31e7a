// What only Redis has: keys that others share, and a connection that can fail.
#include <string>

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

absl::StatusOr<TokenResult> ApplyOne(SharedStore& store,
                                     const TokenCall& call) {
  return store.Apply({&call, 1}).at(0);
}

TEST(RedisTest, SharesFlytesSet) {
  const RedisServer redis;
  const auto store = MakeRedisStore(redis.options());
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
  const auto results = MakeRedisStore(redis.options())
                           ->Apply({{.key = "text"}, Allocation("ex:a:d:e-1")});
  EXPECT_THAT(results.at(0), FailsWith(StatusCode::kUnavailable, "WRONGTYPE"));
  EXPECT_EQ(results.at(1).value().held, 1);
}

TEST(RedisTest, SignsInAndChoosesItsDatabase) {
  const RedisServer redis({"--requirepass", "open sesame"});
  RedisOptions options = redis.options();
  EXPECT_THAT(MakeRedisStore(options)->ReadClusters(),
              FailsWith(StatusCode::kUnavailable, "NOAUTH"));
  options.password = "wrong";
  EXPECT_THAT(MakeRedisStore(options)->ReadClusters(),
              FailsWith(StatusCode::kUnavailable, "WRONGPASS"));
  options.password = "open sesame";
  EXPECT_EQ(
      ApplyOne(*MakeRedisStore(options), Allocation("ex:a:d:e-1")).value().held,
      1);
  options.db = 3;
  EXPECT_EQ(ApplyOne(*MakeRedisStore(options), {.key = "set"}).value().held, 0);
}

TEST(RedisTest, RestartOrFlushBetweenCallsFailsNone) {
  RedisServer redis;
  const auto store = MakeRedisStore(redis.options());
  ASSERT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-1")).value().held, 1);
  redis.Call({"SCRIPT", "FLUSH"});
  EXPECT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-2")).value().held, 2);
  redis.Stop();
  redis.Start();
  EXPECT_EQ(ApplyOne(*store, Allocation("ex:a:d:e-3")).value().held, 1);
}

TEST(RedisTest, ThawedServerDoesNotApplyACallThatTimedOut) {
  const RedisServer redis;
  RedisOptions options = redis.options();
  options.timeout = absl::Milliseconds(500);
  const auto store = MakeRedisStore(options);
  ASSERT_TRUE(ApplyOne(*store, {.key = "set"}).ok());
  redis.Freeze();
  EXPECT_THAT(ApplyOne(*store, Allocation("ex:a:d:e-1")),
              FailsWith(StatusCode::kUnavailable, "no answer within 500ms"));
  absl::SleepFor(absl::Milliseconds(10));
  redis.Thaw();
  EXPECT_EQ(ApplyOne(*store, {.key = "set"}).value().held, 0);
}

using RedisOutageTest = QuotaTest;

TEST_F(RedisOutageTest, CallsAreRefusedAtOnceUntilItHasReconnected) {
  RedisServer redis;
  const auto store = MakeRedisStore(redis.options());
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
