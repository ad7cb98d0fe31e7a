// Pools, admission and history together with the scheduler, on real servers.
#include <algorithm>
#include <csignal>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "shims/grpc_client.h"
#include "tests/quota/served.h"

namespace berth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kByHistory[] = R"(
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {berth.io/queue.order: history}
        queues: [{name: a}, {name: b}]
)";

// An ask of the application `app` that needs a token of pool `p`, or its
// replay.
std::string Tagged(const std::string& key, const std::string& node = "",
                   const std::string& pools = "p") {
  std::string entry = Replay("app", key, 1, node);
  return entry.insert(
      entry.find('{') + 1,
      " allocationTags { key: 'berth.io/pool' value: '" + pools + "' } ");
}

class SchedulingTest : public ServedTest {
 protected:
  TestShim& Cluster() {
    TestShim& shim = Registered();
    shim.AddNode("node", 100);
    shim.AddApp("app");
    return shim;
  }
  void AwaitExplanation(const std::string& code) {
    Eventually(code.c_str(), [&] {
      return Berth({"explain", "app", "-o", "json", "--server", server_.http})
                 .out.find(code) != std::string::npos;
    });
  }

  // How many of 100 new cores go to root.a, when root.b wants them too.
  static int64_t ShareOfA(TestShim& shim) {
    shim.AddApp("a", "root.a");
    shim.AddApp("b", "root.b");
    std::string asks;
    for (int i = 0; i < 100; ++i)
      absl::StrAppend(&asks, Ask("a", absl::StrCat(i), 1),
                      Ask("b", absl::StrCat(i), 1));
    shim.SendAllocations(asks);
    shim.Flush();
    shim.AddNode("node", 100);
    return std::ranges::count_if(
        shim.Allocations(100),
        [](const std::string& line) { return line.starts_with("new a/"); });
  }
  // By then the scheduler has been told of all that was stored before the call.
  void AwaitThreeReportsOf(const std::string& cluster) {
    std::set<std::string> times;
    Eventually("three reports", [&] {
      for (const JsonView each : Get("/berth/v1/usage/clusters").List()) {
        if (each["clusterId"].Text() == cluster)
          times.insert(each["usageReport"]["reportTime"].Text());
      }
      return times.size() > 3;
    });
  }
};

TEST_F(SchedulingTest, TaggedAskWaitsForATokenThatACallerHolds) {
  const WorkloadClient client = ServeWith("pools: [{name: p, quota: 1}]");
  ASSERT_EQ(client.Token("allocate", "outside").status, 200);
  TestShim& shim = Cluster();
  shim.SendAllocations(Tagged("x"));
  AwaitExplanation("pool_exhausted");
  ASSERT_EQ(client.Token("release", "outside").status, 200);
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/x on node"));
  const JsonView token = Get("/berth/v1/pools/p")["tokens"].List().at(0);
  EXPECT_EQ(token["token"].Text(),
            "ex:default:default:berth-[rm]default/app/x");
  EXPECT_FALSE(token["expires"].present());
  shim.SendAllocations(Release("app", "x"));
  Eventually("the token's release", [&] { return client.Held() == 0; });
}

TEST_F(SchedulingTest, AskTakesAllOfItsTokensOrNone) {
  const WorkloadClient client =
      ServeWith("pools: [{name: a, quota: 5}, {name: p, quota: 2}]");
  const auto held_of_a = [&] {
    return Get("/berth/v1/pools/a")["held"].Number();
  };
  ASSERT_EQ(client.Token("allocate", "outside").status, 200);
  TestShim& shim = Cluster();
  shim.SendAllocations(Tagged("x", "", "p=2, a=3"));
  AwaitExplanation("too few left");
  Eventually("none to be held",
             [&] { return held_of_a() == 0 && client.Held() == 1; });
  ASSERT_EQ(client.Token("release", "outside").status, 200);
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/x on node"));
  EXPECT_EQ(held_of_a(), 3);
  EXPECT_EQ(client.Held(), 2);
  shim.SendAllocations(Release("app", "x"));
  Eventually("their release", [&] { return held_of_a() + client.Held() == 0; });
}

TEST_F(SchedulingTest, HangUpRereadsTheQuotasUnlessTheFileIsBad) {
  ServeWith("pools: [{name: p, quota: 1}]");
  TestShim& shim = Cluster();
  shim.SendAllocations(Tagged("x") + Tagged("y"));
  shim.Allocations(1);
  WriteFile("settings.yaml", "pools: [{name: q, quota: 2}]");
  Signal(SIGHUP);
  AwaitLog("the pools in force stay as they were");
  WriteFile("settings.yaml",
            "pools: [{name: p, quota: 2}, {name: q, quota: 1}]");
  Signal(SIGHUP);
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/y on node"));
  AwaitLog("2 of the pools have changed");
  shim.SendAllocations(Tagged("z", "", "q"));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/z on node"));
}

TEST_F(SchedulingTest, ServersThatShareAPoolTakeTurns) {
  const RedisServer redis;
  ServeWith(OnRedis(redis) + "pools: [{name: p, quota: 1}]");
  ServeSecond();
  TestShim& east = Cluster();
  east.SendAllocations(Tagged("e1") + Tagged("e2") + Tagged("e3"));
  ASSERT_THAT(east.Allocations(1), ElementsAre("new app/e1 on node"));
  GrpcClient connection({.address = second_.grpc});
  TestShim west(connection, "west");
  ASSERT_EQ(west.Register(), absl::OkStatus());
  west.AddNode("node", 100);
  west.AddApp("app");
  west.SendAllocations(Tagged("w1") + Tagged("w2"));
  Eventually("west to be refused", [&] {
    return Berth({"explain", "app", "-o", "json", "--server", second_.http})
               .out.find("pool_exhausted") != std::string::npos;
  });
  // East has stood in line for longer, and so has one more turn.
  east.SendAllocations(Release("app", "e1"));
  EXPECT_THAT(east.Allocations(2), testing::Contains("new app/e2 on node"));
  east.SendAllocations(Release("app", "e2"));
  EXPECT_THAT(west.Allocations(1), ElementsAre("new app/w1 on node"));
  west.SendAllocations(Release("app", "w1"));
  EXPECT_THAT(east.Allocations(2), testing::Contains("new app/e3 on node"));
}

TEST_F(SchedulingTest, RedisMayHaveAnAclUser) {
  const RedisServer redis({"--user", "default", "off", "--user", "berth", "on",
                           ">secret", "~*", "&*", "+@all"});
  const std::string settings =
      OnRedis(redis) +
      "pools: [{name: p, quota: 1}]\nstore.redis.passwordFile: " +
      WriteFile("password", "secret");
  EXPECT_THAT(ServeWith(settings).Token("allocate", "1"),
              IsRefused(503, "Redis"));
  EXPECT_EQ(FieldOf(ServeWith(settings + "\nstore.redis.user: berth")
                        .Token("allocate", "1"),
                    "status"),
            "GRANTED");
}

TEST_F(SchedulingTest, ExplainAnswersForAJobThatWaitsInAdmission) {
  const WorkloadClient client = ServeWith("");
  ASSERT_EQ(HttpClient({.server = server_.http, .data_dir = Path("data")})
                .CallAsAdmin("PUT", "/berth/v1/quotas/ns/compute",
                             R"({"hard": {"cpu": "10"}})")
                ->status,
            200);
  client.PutJob("first", 8);
  client.PutJob("second", 8, R"(, "applicationId": "app")");
  for (const char* name : {"second", "app"})
    EXPECT_THAT(Berth({"explain", name, "--server", server_.http}),
                Prints(0, HasSubstr("quota compute has 2 left")));
  EXPECT_THAT(Berth({"explain", "first", "--server", server_.http}),
              Complains(1, HasSubstr("no live application")));
}

TEST_F(SchedulingTest, ReplayRetakesItsTokenAboveTheQuota) {
  const WorkloadClient client = ServeWith("pools: [{name: p, quota: 2}]");
  for (const char* token : {"1", "2"})
    ASSERT_EQ(client.Token("allocate", token).status, 200);
  Cluster().SendAllocations(Tagged("x", "node"));
  Eventually("the replay's token", [&] { return client.Held() == 3; });
  ASSERT_EQ(client.Token("release", "1").status, 200);
  EXPECT_EQ(FieldOf(client.Token("allocate", "3"), "status"), "EXHAUSTED");
  ASSERT_EQ(client.Token("release", "2").status, 200);
  EXPECT_EQ(FieldOf(client.Token("allocate", "3"), "status"), "GRANTED");
}

TEST_F(SchedulingTest, TokensOutlastTheServerUntilTheirRmIsBackOrForgotten) {
  const std::string settings =
      "tokens.lease: 100ms\npools: [{name: p, quota: 2}]";
  ServeWith(settings);
  for (const char* rm : {"back", "gone"}) {
    GrpcClient connection({.address = server_.grpc});
    TestShim shim(connection, rm);
    ASSERT_EQ(shim.Register(), absl::OkStatus());
    shim.AddNode("node", 1);
    shim.AddApp("app");
    shim.SendAllocations(Tagged("x"));
    ASSERT_THAT(shim.Allocations(1), ElementsAre("new app/x on node"));
  }
  server_ = {};
  absl::SleepFor(absl::Milliseconds(150));
  const WorkloadClient client = ServeWith(settings);
  ASSERT_EQ(client.Held(), 2);
  Registered("back");
  Eventually("one to lapse", [&] { return client.Held() == 1; });
  const HttpClient admin({.server = server_.http, .data_dir = Path("data")});
  EXPECT_EQ(admin.CallAsAdmin("DELETE", "/berth/v1/rms/never", "")->status,
            404);
  EXPECT_EQ(admin.CallAsAdmin("DELETE", "/berth/v1/rms/gone", "")->status, 200);
  Eventually("the other to lapse", [&] { return client.Held() == 0; });
}

TEST_F(SchedulingTest, IdleServersRestoreAllTokensWhenRedisComesBackEmpty) {
  RedisServer redis;
  const WorkloadClient client = ServeWith(
      OnRedis(redis) + "store.timeout: 30s\npools: [{name: p, quota: 2}]");
  ASSERT_EQ(ServeSecond().Token("allocate", "outside").status, 200);
  TestShim& shim = Cluster();
  shim.SendAllocations(Tagged("x"));
  ASSERT_THAT(shim.Allocations(1), ElementsAre("new app/x on node"));
  redis.Stop();
  redis.Start();
  Eventually("both tokens", [&] {
    return redis.Call({"SCARD", "redisresourcemanager:berth:p"}).number == 2;
  });
  EXPECT_NE(FieldOf(client.Token("allocate", "third"), "status"), "GRANTED");
}

class OutageTest : public SchedulingTest,
                   public testing::WithParamInterface<std::string> {};

TEST_P(OutageTest, CallsGet503AndUntaggedAsksArePlacedUntilRedisIsBack) {
  RedisServer redis({"--appendonly", "yes"});
  const WorkloadClient client = ServeWith(
      OnRedis(redis) + "store.timeout: 1s\npools: [{name: p, quota: 2}]");
  TestShim& shim = Cluster();
  shim.SendAllocations(Tagged("before"));
  ASSERT_THAT(shim.Allocations(1), ElementsAre("new app/before on node"));

  const bool frozen = GetParam() == "frozen";
  frozen ? redis.Freeze() : redis.Stop();
  const char* cause = frozen ? "1s" : "Redis at";
  EXPECT_THAT(client.Token("allocate", "1"), IsRefused(503, cause));
  EXPECT_THAT(client.Report("c"), IsRefused(503, cause));
  EXPECT_EQ(FieldOf(client.PutJob("j", 1), "state"), "ADMITTED");
  shim.SendAllocations(Tagged("during") + Ask("app", "plain", 1));
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/plain on node"));
  shim.SendAllocations(Release("app", "before"));
  EXPECT_THAT(shim.Allocations(1),
              ElementsAre(HasSubstr("released app/before")));
  AwaitExplanation("store_unavailable");

  frozen ? redis.Thaw() : redis.Start();
  EXPECT_THAT(shim.Allocations(1), ElementsAre("new app/during on node"));
  Eventually("the release that failed", [&] { return client.Held() == 1; });
  Eventually("reports", [&] { return client.Report("c").status == 200; });
}

INSTANTIATE_TEST_SUITE_P(Redis, OutageTest,
                         testing::Values("frozen", "stopped"),
                         [](const auto& outage) { return outage.param; });

TEST_F(SchedulingTest, SecondJobWaitsUntilSixAreReleased) {
  const WorkloadClient client = ServeWith("");
  TestShim& shim = Registered(
      "rm",
      R"(partitions: [{name: default, queues: [{name: root, submitacl: "*",
    queues: [{name: a, resources: {max: {vcore: 10}}}]}]}])");
  shim.AddNode("node", 100);
  EXPECT_THAT(client.PutJob("j", 8, R"(, "queue": "root")"),
              IsRefused(404, "no leaf queue"));
  ASSERT_EQ(
      FieldOf(client.PutJob("first", 8,
                            R"(, "queue": "root.a", "applicationId": "app")"),
              "state"),
      "ADMITTED");
  ASSERT_EQ(
      FieldOf(client.PutJob("second", 8, R"(, "queue": "root.a")"), "state"),
      "QUEUED");
  shim.AddApp("app");
  for (int i = 0; i < 8; ++i) shim.Place("app", absl::StrCat(i), 1);
  EXPECT_EQ(Get("/berth/v1/jobs/second")["reason"].Text(),
            "needs 8 cpu; queue root.a has 2 left");
  ASSERT_EQ(client.Call("POST", "/jobs/first/state", R"({"state": "RUNNING"})")
                .status,
            200);
  for (int i = 0; i < 5; ++i)
    shim.SendAllocations(Release("app", absl::StrCat(i)));
  shim.Allocations(5);
  EXPECT_EQ(Get("/berth/v1/jobs/second")["state"].Text(), "QUEUED");

  // The scheduler's change admits it, well before any call does.
  shim.SendAllocations(Release("app", "5"));
  const JsonView second = Get("/berth/v1/jobs/second?wait=50s");
  EXPECT_EQ(second["state"].Text(), "ADMITTED");
  EXPECT_LT(second["admitted"].Number() - second["arrived"].Number(),
            50'000'000'000);
}

TEST_F(SchedulingTest, HistoryOfFortyGivesThirtyAndSeventy) {
  // The first report leaves half of its usage, and the second ends that usage.
  const WorkloadClient client =
      ServeWith("usage: {interval: 50ms, halfLife: 60s, scarcity: {cpu: 1}}");
  const std::string time = absl::FormatTime(absl::Now(), absl::UTCTimeZone());
  for (const int cores : {80, 0}) {
    ASSERT_EQ(
        client
            .Call(
                "POST", "/usage/reports",
                absl::StrFormat(
                    R"({"clusterId": "far", "pool": "default", "reportTime": "%s",
                                              "queues": [{"name": "root.a", "resources": {"cpu": %d}}]})",
                    time, cores))
            .status,
        200);
  }
  TestShim& shim = Registered("rm", kByHistory);
  AwaitThreeReportsOf("[rm]default");
  EXPECT_EQ(ShareOfA(shim), 30);
}

TEST_F(SchedulingTest, HeavyUseInOneClusterLowersThatQueuesShareInTheOther) {
  const RedisServer redis;
  ServeWith(OnRedis(redis) +
            "usage: {interval: 50ms, halfLife: 1s, scarcity: {cpu: 1}}");
  ServeSecond();
  TestShim& east = Registered("east", kByHistory);
  east.AddNode("node", 20);
  east.AddApp("app", "root.a");
  east.Place("app", "large", 20);
  GrpcClient connection({.address = second_.grpc});
  TestShim west(connection, "west");
  ASSERT_EQ(west.Register(kByHistory), absl::OkStatus());
  Eventually("history", [&] {
    const auto queues = Get("/berth/v1/usage/queues").List();
    return !queues.empty() && queues[0]["history"].Real() > 12;
  });
  AwaitThreeReportsOf("[west]default");
  // Its standing is the 20 in use and a history of 12 to 20, and it gets half
  // of what that leaves of 100.
  EXPECT_THAT(ShareOfA(west), testing::AllOf(testing::Ge(30), testing::Le(34)));
}

}  // namespace

}  // namespace berth
