// Races, crashes and failing stores, with real servers.
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/quota/served.h"

namespace berth {
namespace {

using testing::HasSubstr;

using FaultsTest = ServedTest;

// The tokens that callers hold for certain: from a grant until they begin to
// release it.
class Holdings {
 public:
  void Add(const std::vector<std::string>& scopes, int change) {
    const std::lock_guard lock(mutex_);
    for (const std::string& scope : scopes)
      most_[scope] = std::max(most_[scope], now_[scope] += change);
  }
  const std::map<std::string, int>& most() const { return most_; }

 private:
  std::mutex mutex_;
  std::map<std::string, int> now_;
  std::map<std::string, int> most_;
};

TEST_F(FaultsTest, SixtyFourCallersOnTwoServersNeverExceedAQuotaOrCap) {
  const RedisServer redis;
  const WorkloadClient servers[] = {
      ServeWith(OnRedis(redis) + "store.timeout: 30s\npools: [{name: p, quota: "
                                 "10, projectCap: 3, domainCap: 2}]"),
      ServeSecond()};
  Holdings holdings;
  std::atomic<int> grants = 0;
  const auto race = [&](int rounds, bool release) {
    std::vector<std::jthread> callers;
    callers.reserve(64);
    for (int caller = 0; caller < 64; ++caller) {
      callers.emplace_back([&, caller] {
        const std::string project = absl::StrCat("p", caller / 2 % 4);
        const std::string domain = absl::StrCat("d", caller / 8 % 2);
        for (int round = 0; round < rounds; ++round) {
          const std::string token = absl::StrCat(caller, ".", round);
          const JsonReply reply =
              servers[caller % 2].Token("allocate", token, project, domain);
          ASSERT_EQ(reply.status, 200);
          ASSERT_LE(JsonView(reply.body)["held"].Number(), 10);
          if (FieldOf(reply, "status") != "GRANTED") continue;
          ++grants;
          holdings.Add({"", project, project + domain}, 1);
          if (!release) return;
          absl::SleepFor(absl::Milliseconds(5));
          holdings.Add({"", project, project + domain}, -1);
          ASSERT_EQ(servers[round % 2]
                        .Token("release", token, project, domain)
                        .status,
                    200);
        }
      });
    }
  };
  race(40, true);
  EXPECT_GT(grants.exchange(0), 10);
  race(1, false);
  EXPECT_EQ(grants, 10);
  EXPECT_EQ(redis.Call({"SCARD", "redisresourcemanager:berth:p"}).number, 10);
  for (const auto& [scope, most] : holdings.most())
    EXPECT_LE(most, scope.empty() ? 10 : scope.size() == 2 ? 3 : 2) << scope;
}

class CrashTest : public ServedTest,
                  public testing::WithParamInterface<std::string> {};

TEST_P(CrashTest, EverythingAcknowledgedSurvivesKillNine) {
  std::optional<RedisServer> redis;
  std::string settings =
      "tokens.maxQuota: 1000000\npools: [{name: p, quota: 1000000}]\n";
  if (GetParam() == "redis") settings += OnRedis(redis.emplace());
  std::mt19937 random(1);
  std::mutex mutex;
  std::set<std::string> acknowledged[3];
  std::atomic<int> serial = 0;
  for (int life = 0; life < 8; ++life) {
    const WorkloadClient client = ServeWith(settings);
    std::atomic<int> answers[3] = {};
    std::vector<std::jthread> writers;
    writers.reserve(9);
    for (int writer = 0; writer < 9; ++writer) {
      writers.emplace_back([&, kind = writer % 3] {
        for (int status = 200; status != 0;) {
          const std::string id = absl::StrCat(++serial);
          status = (kind == 0   ? client.Token("allocate", id)
                    : kind == 1 ? client.PutJob(id, 1)
                                : client.Report(id))
                       .status;
          const std::lock_guard lock(mutex);
          if (status == 200)
            acknowledged[kind].insert(kind == 0 ? "ex:a:d:e-" + id : id);
          if (status == 200) ++answers[kind];
        }
      });
    }
    EXPECT_NO_THROW(Eventually("answers", [&] {
      return answers[0] > 0 && answers[1] > 0 && answers[2] > 0;
    }));
    absl::SleepFor(absl::Microseconds(random() % 50'000));
    Signal(SIGKILL);
  }
  ServeWith(settings);
  const std::pair<JsonView, const char*> lists[] = {
      {Get("/berth/v1/pools/p")["tokens"], "token"},
      {Get("/berth/v1/jobs"), "id"},
      {Get("/berth/v1/usage/clusters"), "clusterId"}};
  for (int kind = 0; kind < 3; ++kind) {
    RecordProperty(lists[kind].second,
                   static_cast<int>(acknowledged[kind].size()));
    for (const JsonView entry : lists[kind].first.List())
      acknowledged[kind].erase(entry[lists[kind].second].Text());
    EXPECT_THAT(acknowledged[kind], testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Stores, CrashTest, testing::Values("sqlite", "redis"),
                         [](const auto& store) { return store.param; });

TEST_F(FaultsTest, StartsAndStopsWhileRedisIsFrozen) {
  const RedisServer redis;
  redis.Freeze();
  const WorkloadClient client = ServeWith(
      OnRedis(redis) + "store.timeout: 300ms\npools: [{name: p, quota: 1}]");
  EXPECT_THAT(client.Token("allocate", "1"), IsRefused(503, "300ms"));
  Signal(SIGTERM);
  EXPECT_EQ(AwaitExit(), 0);
}

// A limit on the size of files fails the server's writes, as a full disk does.
TEST_F(FaultsTest, FullDiskRefusesWritesAndLosesNothing) {
  const std::string settings = "pools: [{name: p, quota: 9}]";
  const WorkloadClient client = ServeWith(settings);
  ASSERT_EQ(client.Token("allocate", "kept").status, 200);
  ASSERT_EQ(client.PutJob("kept", 1).status, 200);
  rlimit limit = {4096, RLIM_INFINITY};
  ASSERT_EQ(prlimit(server_.process->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_THAT(client.Token("allocate", "lost"),
              IsRefused(503, "berth.db failed"));
  EXPECT_THAT(client.PutJob("lost", 1), IsRefused(503, "berth.db failed"));
  EXPECT_THAT(client.Report("lost"), IsRefused(503, "berth.db failed"));
  EXPECT_EQ(client.Held(), 1);
  EXPECT_EQ(Get("/berth/v1/jobs").List().size(), 1);

  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(server_.process->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_EQ(client.Token("allocate", "later").status, 200);
  EXPECT_EQ(ServeWith(settings).Held(), 2);
  EXPECT_EQ(Get("/berth/v1/jobs").List().size(), 1);
}

TEST_F(FaultsTest, CorruptOrNewerDatabaseIsRefusedAndLeftAsItIs) {
  ASSERT_EQ(ServeWith("").PutJob("j", 1).status, 200);
  Signal(SIGTERM);
  ASSERT_EQ(AwaitExit(), 0);
  const auto read = [&] {
    return (std::ostringstream()
            << std::ifstream(Path("data/berth.db")).rdbuf())
        .str();
  };
  std::string corrupt = read();
  std::string newer = corrupt;
  std::fill(corrupt.begin() + 8192, corrupt.end(), 'x');
  // The last byte of the header's user version.
  newer[63] = 99;
  for (const auto& [bytes, message] :
       {std::pair(corrupt, "is damaged"), {newer, "schema version 99"}}) {
    WriteFile("data/berth.db", bytes);
    EXPECT_THAT(Berth({"serve", "--grpc", "127.0.0.1:0", "--http",
                       "127.0.0.1:0", "--data-dir", Path("data")}),
                Complains(1, HasSubstr(message)));
    EXPECT_TRUE(read() == bytes) << message;
  }
}

}  // namespace

}  // namespace berth
