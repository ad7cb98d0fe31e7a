// Grants a second, with 64 callers who each take a token under both caps and
// give it back. `held` other tokens stay in the pool throughout.
#include <benchmark/benchmark.h>
#include <hiredis/hiredis.h>

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/check.h"
#include "quota/pools/token_pools.h"
#include "quota/quota_services.h"
#include "store/database.h"
#include "tests/quota/redis_server.h"

namespace berth {
namespace {

constexpr int kCallers = 64;
constexpr int kProjects = 16;
constexpr int64_t kQuota = 2000;
constexpr char kKey[] = "pool";

// Neither cap is reached, but both are below what the pool holds at times, so
// that the tokens must be counted.
PoolRequest RequestOf(int64_t held, int64_t number, const std::string& name) {
  const int64_t cap = (held + kCallers) / kProjects + 2;
  return {.pool = "p",
          .project = absl::StrCat("project", number % kProjects),
          .domain = "production",
          .execution = "f8a1c2d3e4b5a6978812",
          .name = absl::StrCat(name, number),
          .project_cap = cap,
          .domain_cap = cap};
}

// `caller` makes what one thread does for one grant.
void Measure(
    benchmark::State& state,
    const std::function<std::function<void()>(const PoolRequest&)>& caller) {
  std::atomic<int64_t> grants = 0;
  while (state.KeepRunning()) {
    const absl::Time end = absl::Now() + absl::Seconds(2);
    std::vector<std::jthread> threads;
    threads.reserve(kCallers);
    for (int i = 0; i < kCallers; ++i) {
      threads.emplace_back(
          [&, cycle = caller(RequestOf(state.range(0), i, "caller"))] {
            for (; absl::Now() < end; ++grants) cycle();
          });
    }
  }
  state.counters["grants"] = {static_cast<double>(grants),
                              benchmark::Counter::kIsRate};
}

void Await(TokenPools& pools,
           void (TokenPools::*call)(const PoolRequest&, Done<TokenResult>),
           const PoolRequest& request) {
  const auto granted = std::make_shared<std::promise<bool>>();
  std::future<bool> answer = granted->get_future();
  (pools.*call)(request, [granted](const absl::StatusOr<TokenResult>& result) {
    granted->set_value(result.ok() && result->limit == TokenLimit::kNone);
  });
  BERTH_CHECK(answer.get());
}

void MeasureBerth(benchmark::State& state,
                  const std::optional<RedisOptions>& redis) {
  const auto directory = TemporaryDirectory::Make().value();
  const auto database = Database::Open(directory->path() / "berth.db").value();
  SharedQuotas shared({.store = {.redis = redis, .timeout = absl::Seconds(20)},
                       .pools = {{"p", kKey, kQuota}}},
                      *database);
  TokenPools& pools = shared.pools();
  for (int64_t i = 0; i < state.range(0); ++i)
    Await(pools, &TokenPools::Allocate, RequestOf(state.range(0), i, "held"));
  Measure(state, [&](const PoolRequest& request) {
    return [&pools, request] {
      Await(pools, &TokenPools::Allocate, request);
      Await(pools, &TokenPools::Release, request);
    };
  });
}

void BerthOnSqlite(benchmark::State& state) {
  MeasureBerth(state, std::nullopt);
}

void BerthOnRedis(benchmark::State& state) {
  const RedisServer redis;
  MeasureBerth(state, redis.options());
}

using RawReply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

// On hiredis itself, so that no copying of replies counts against Flyte.
RawReply Command(redisContext& redis, const char* format,
                 const std::string& token = "") {
  RawReply reply(static_cast<redisReply*>(
                     redisCommand(&redis, format, kKey, token.c_str())),
                 freeReplyObject);
  BERTH_CHECK(reply != nullptr && reply->type != REDIS_REPLY_ERROR);
  return reply;
}

// Each caller has its own connection, and counts the members itself.
void FlytesCallsOnRedis(benchmark::State& state) {
  const RedisServer server;
  const auto connect = [options = server.options()] {
    return std::shared_ptr<redisContext>(
        redisConnect(options.host.c_str(), options.port), redisFree);
  };
  const auto filler = connect();
  for (int64_t i = 0; i < state.range(0); ++i)
    Command(*filler, "SADD %s %s", RequestOf(0, i, "held").Token());
  Measure(state, [&](const PoolRequest& request) {
    return [redis = connect(), request, token = request.Token(),
            project = "ex:" + request.project + ":"] {
      BERTH_CHECK(Command(*redis, "SISMEMBER %s %s", token)->integer == 0);
      BERTH_CHECK(Command(*redis, "SCARD %s")->integer < kQuota);
      const RawReply members = Command(*redis, "SMEMBERS %s");
      int64_t count = 0;
      for (size_t i = 0; i < members->elements; ++i) {
        count +=
            absl::StartsWith(
                {members->element[i]->str, members->element[i]->len}, project)
                ? 1
                : 0;
      }
      BERTH_CHECK(count < request.project_cap);
      Command(*redis, "SADD %s %s", token);
      Command(*redis, "SREM %s %s", token);
    };
  });
}

void WithTokensHeld(benchmark::internal::Benchmark* run) {
  run->ArgName("held")->Arg(10)->Arg(1000)->Iterations(1)->UseRealTime()->Unit(
      benchmark::kSecond);
}

BENCHMARK(BerthOnSqlite)->Apply(WithTokensHeld);
BENCHMARK(BerthOnRedis)->Apply(WithTokensHeld);
BENCHMARK(FlytesCallsOnRedis)->Apply(WithTokensHeld);

}  // namespace

}  // namespace berth
