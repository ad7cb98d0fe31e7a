#include "quota/settings.h"

#include <string>
#include <tuple>
#include <utility>

#include "quota/kube_quantity.h"
#include "tests/quota/rig.h"

namespace berth {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::Pair;

TEST(SettingsTest, EmptyFileGivesTheDefaults) {
  const ServerSettings settings = ReadSettings("# nothing\n", "s.yaml").value();
  EXPECT_FALSE(settings.store.redis.has_value());
  EXPECT_EQ(settings.store.timeout, absl::Seconds(2));
  EXPECT_EQ(settings.token_lease, absl::Minutes(5));
  EXPECT_TRUE(settings.pools.empty());
}

TEST(SettingsTest, ReadsNestedAndDottedKeys) {
  const ServerSettings settings = ReadSettings(R"(
store:
  type: redis
  redis: {address: "[::1]:7000", db: 2, passwordFile: secret}
store.timeout: 500ms
tokens: {maxQuota: 5000, lease: 1m}
pools:
  - {name: hive, quota: 2000, projectCap: 0, redisKey: "flyte:hive"}
  - {name: db, quota: "3", domaincap: 2}
admission: {assumeTimeout: 10s, starvationAfter: 0}
usage:
  halfLife: 1h
  report: true
  scarcity: {cpu: 1}
  poolScarcity.gpu.large: {nvidia.com/gpu: 2.5}
  partitionPools: {default: east}
)",
                                               "s.yaml")
                                      .value();
  const RedisOptions& redis = settings.store.redis.value();
  EXPECT_EQ(std::tie(redis.host, redis.port, redis.db),
            std::tuple("::1", 7000, 2));
  EXPECT_EQ(redis.timeout, absl::Milliseconds(500));
  EXPECT_EQ(settings.store.password_file, "secret");
  EXPECT_THAT(
      settings.pools,
      ElementsAre(
          testing::FieldsAre("hive", "flyte:hive", 2000, 0, std::nullopt),
          testing::FieldsAre("db", "redisresourcemanager:berth:db", 3,
                             std::nullopt, 2)));
  EXPECT_EQ(settings.token_lease, absl::Minutes(1));
  EXPECT_EQ(settings.admission.assume_timeout, absl::Seconds(10));
  EXPECT_EQ(settings.admission.starvation_after, absl::ZeroDuration());
  EXPECT_EQ(settings.usage.half_life, absl::Hours(1));
  EXPECT_TRUE(settings.usage.report);
  EXPECT_THAT(settings.usage.scarcity, ElementsAre(Pair("cpu", 1)));
  EXPECT_THAT(settings.usage.pool_scarcity.at("gpu.large"),
              ElementsAre(Pair("nvidia.com/gpu", 2.5)));
  EXPECT_EQ(settings.usage.PoolOf("default"), "east");
  EXPECT_EQ(settings.usage.PoolOf("other"), "other");
}

TEST(SettingsTest, EachFaultHasItsPositionAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"store: {type: reddis}", "s.yaml:1:15: unknown store type \"reddis\""},
      {"store.type: redis",
       "1:13: the store type redis needs store.redis.address"},
      {"store.redis.address: redis://host:1", "must be HOST:PORT"},
      {"store.redis.address: host:70000", "must be HOST:PORT"},
      {"store:\n  timout: 1s",
       "2:3: unknown setting \"store.timout\"; did you mean \"timeout\"?"},
      {"usage.halfLive: 1s", "did you mean \"usage.halfLife\"?"},
      {"pool: []", "did you mean \"pools\"?"},
      {"store: {timeout: 1s}\nstore.timeout: 2s",
       "2:1: \"store.timeout\" is set twice"},
      {"store: redis", "expected a mapping"},
      {"- store", "expected a mapping in the file"},
      {"tokens.lease: 300", "must be a duration"},
      {"usage.halfLife: 0s", "at least 1ms"},
      {"admission.starvationAfter: -1s", "must be a duration"},
      {"pools: [{name: a}]", "a pool needs a quota"},
      {"pools: [{name: '', quota: 1}]", "\"name\" is empty"},
      {"pools: [{name: a, quota: 0}]",
       "1:26: \"quota\" must be a whole number from 1 to 1000"},
      {"pools: [{name: a, quota: 1001}]", "tokens.maxQuota"},
      {"pools: [{name: a, quota: 1.000}]", "plain digits"},
      {"pools: [{name: a, quota: 010}]", "plain digits"},
      {"pools: [{name: a, quota: 1, projectCap: -1}]", "from 0"},
      {"pools: [{name: a, quota: 1}, {name: a, quota: 1}]",
       "already a pool \"a\""},
      {"pools: [{name: a, quota: 1, redisKey: k}, {name: b, quota: 1, "
       "redisKey: k}]",
       "already has the redisKey"},
      {"usage.scarcity: {cpu: .nan}", "finite"},
      {"usage.scarcity: {vcore: 1}", "write cpu"},
      {"pools: [", "s.yaml:1:"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(ReadSettings(text, "s.yaml"),
                FailsWith(StatusCode::kInvalidArgument, message))
        << text;
  }
}

TEST(SettingsTest, WarnsOfARedisAddressThatIsNotUsed) {
  EXPECT_THAT(
      ReadSettings("store.redis.address: localhost", "s.yaml").value().warnings,
      ElementsAre(testing::HasSubstr("unless store.type is redis")));
}

TEST(KubeQuantityTest, AmountsAreExactAndRoundedUp) {
  const std::tuple<const char*, const char*, int64_t> cases[] = {
      {"cpu", "1", 1000},
      {"cpu", "500m", 500},
      {"requests.cpu", ".1", 100},
      {"cpu", "1n", 1},
      {"cpu", "1500u", 2},
      {"x", "1E3", 1000},
      {"x", "1E", 1'000'000'000'000'000'000},
      {"x", "1e-999999", 1},
      {"x", "+2.", 2},
      {"x", "-0", 0},
      {"x", "0e999999", 0},
      {"x", "1500m", 2},
      {"x", "1.5Gi", 1610612736},
      {"x", "0.1Ki", 103},
      {"x", "2k", 2000},
      {"x", "9223372036854775807", INT64_MAX}};
  for (const auto& [resource, text, amount] : cases) {
    EXPECT_EQ(ParseKubeAmount(resource, text).value(), amount) << text;
    EXPECT_EQ(
        ParseKubeAmount(resource, FormatKubeAmount(resource, amount)).value(),
        amount)
        << text;
  }
}

TEST(KubeQuantityTest, RefusesWhatIsMalformedNegativeOrTooLarge) {
  for (const char* text :
       {"", ".", "1K", "1ki", "1 ", " 1", "1e", "1e1.5", "1e3k", "1.2.3", "Gi",
        "NaN", "0x10", "-1", "-1n", "9Ei", "1e19", "1e999999"}) {
    EXPECT_THAT(ParseKubeAmount("x", text),
                FailsWith(StatusCode::kInvalidArgument, "the quantity"))
        << text;
    EXPECT_FALSE(ParseKubeFigure(text).ok()) << text;
  }
  EXPECT_FALSE(ParseKubeAmount("x", "9223372036854775807.5").ok());
}

TEST(KubeQuantityTest, DecimalsAreShortestAndWithoutExponent) {
  EXPECT_EQ(FormatDecimal(15), "15");
  EXPECT_EQ(FormatDecimal(7.5), "7.5");
  EXPECT_EQ(FormatDecimal(1e-7), "0.0000001");
}

}  // namespace

}  // namespace berth
