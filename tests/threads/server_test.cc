// All of a server but gRPC, in this process, with shims and HTTP clients at
// work at once.

#include "admin/http/server.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>

#include "absl/strings/str_cat.h"
#include "admin/config/config_service.h"
#include "admin/http/router.h"
#include "admin/monitoring/monitoring.h"
#include "admin/quota/quota_routes.h"
#include "admin/routes/routes.h"
#include "cli/demo/local_server.h"
#include "cli/http_client.h"
#include "quota/quota_services.h"
#include "rmproxy/rm_proxy.h"
#include "scheduler/views/invariants.h"
#include "store/database.h"
#include "store/token_file.h"
#include "tests/shim/test_shim.h"
#include "tests/threads/together.h"

namespace berth {
namespace {

constexpr int kShims = 3;
constexpr int kRounds = 6;

std::string QueuesWithMax(int cores) {
  return absl::StrCat(R"(
partitions:
  - usergroupresolver: {type: os}
    queues:
      - name: root
        submitacl: "*"
        properties: {berth.io/queue.order: history}
        queues: [{name: a, resources: {max: {vcore: )",
                      cores, "}}}]");
}

ServerSettings BusySettings() {
  return {.store = {.timeout = absl::Minutes(1)},
          .pools = {{.name = "pool", .key = "pool", .quota = 2}},
          .token_lease = absl::Milliseconds(300),
          .usage = {.interval = absl::Milliseconds(10), .report = true}};
}

class BusyServerTest : public testing::Test {
 protected:
  BusyServerTest() {
    AddRestRoutes(router_, proxy_.admin());
    AddConfigRoutes(router_, config_);
    AddPoolRoutes(router_, shared_.pools());
    AddJobRoutes(router_, quotas_->admission());
    AddUsageHistoryRoutes(router_, shared_.usage(), proxy_.admin());
    AddMonitoringRoutes(router_, proxy_.admin(), [this](Exposition& out) {
      AddQuotaMetrics(shared_, quotas_->admission(), out);
    });
    http_->Serve(
        [this](const HttpRequest& request) { return router_.Handle(request); });
  }

  // Each round starts from nothing, with the responses of the last under way.
  void RunShim(const std::string& rm) {
    TestShim shim(proxy_, rm);
    for (int round = 0; round < kRounds; ++round) {
      ASSERT_EQ(shim.Register(QueuesWithMax(10)), absl::OkStatus());
      shim.AddNode("node", 10);
      shim.SendApplications(
          R"(new {applicationID: "app" queueName: "root.a" ugi {user: "root"}})");
      ASSERT_THAT(shim.Applications(1), testing::ElementsAre("accepted app"));
      shim.SendAllocations(absl::StrCat(
          R"(allocations {applicationID: "app" allocationKey: "pooled" resourcePerAlloc )",
          Cores(1),
          R"( allocationTags {key: "berth.io/pool" value: "pool"}})"));
      ASSERT_THAT(shim.Allocations(1),
                  testing::ElementsAre("new app/pooled on node"));
      for (const char* key : {"k1", "k2", "k3"}) shim.Place("app", key, 2);
      shim.SendAllocations(Release("app", "pooled") + Ask("app", "waits", 50));
      ASSERT_THAT(
          shim.Allocations(1),
          testing::ElementsAre(testing::StartsWith("released app/pooled")));
      shim.SendAllocations(Release("app", "k1") + Ask("app", "k4", 1));
    }
  }

  void Read(const HttpClient& client) {
    for (const char* target :
         {"/ws/v1/partitions", "/ws/v1/partition/default/nodes",
          "/ws/v1/partition/default/queues",
          "/ws/v1/partition/default/applications/active",
          "/ws/v1/scheduler/healthcheck", "/ws/v1/events/batch?count=20",
          "/berth/v1/explain/app", "/berth/v1/pools/pool",
          "/berth/v1/usage/queues", "/berth/v1/jobs"}) {
      const absl::StatusOr<JsonReply> reply = client.Get(target);
      ASSERT_EQ(reply.status(), absl::OkStatus()) << target;
      EXPECT_THAT(reply->status, testing::AnyOf(200, 404))
          << target << reply->Error();
    }
    EXPECT_EQ(
        router_.Handle({.method = "GET", .target = "/ws/v1/metrics"}).status,
        200);
  }

  static void Write(const HttpClient& client, int round) {
    const auto call = [&](const char* method, const std::string& target,
                          const std::string& body) {
      const absl::StatusOr<JsonReply> reply =
          client.CallAsAdmin(method, "/berth/v1/" + target, body);
      EXPECT_EQ(reply.ok() ? reply->Error() : reply.status(), absl::OkStatus())
          << target;
    };
    const std::string token =
        R"({"project": "p", "domain": "d", "execution": "e", "token": "t"})";
    call("PUT", "config", QueuesWithMax(10 + round % 2));
    call("POST", "pools/pool/allocate", token);
    call("POST", "pools/pool/release", token);
    call(
        "PUT", "jobs/job",
        R"({"namespace": "ns", "groups": [{"count": 1, "requests": {"cpu": "1"}}]})");
    call("GET", "jobs/job?wait=5ms", "");
    call("DELETE", "jobs/job", "");
  }

  // Takes what an event stream has, as the server's workers would.
  void Follow() {
    const HttpResponse response = router_.Handle(
        {.method = "GET", .target = "/ws/v1/events/stream?count=5"});
    ASSERT_NE(response.stream, nullptr) << response.body;
    response.stream->Start([] {});
    for (int i = 0; i < 3; ++i)
      EXPECT_TRUE(response.stream->Next().has_value());
  }

  // In the order of `berth serve`.
  const ServerSettings settings_ = BusySettings();
  const std::unique_ptr<TemporaryDirectory> directory_ =
      TemporaryDirectory::Make().value();
  const std::string token_file_ = directory_->path() / "token";
  const std::unique_ptr<Database> database_ =
      Database::Open(directory_->path() / "db").value();
  SharedQuotas shared_{settings_, *database_};
  RmProxy proxy_{{.pools = {{"pool", 2}}, .token_wait = absl::Minutes(1)},
                 &shared_.broker()};
  const std::unique_ptr<ClusterQuotas> quotas_ =
      ClusterQuotas::Start(settings_, *database_, shared_, proxy_.admin())
          .value();
  ConfigService config_{*database_, proxy_.admin()};
  Router router_{{.admin_token = EnsureToken(token_file_).value()}};
  const std::unique_ptr<HttpServer> http_ =
      HttpServer::Listen({"127.0.0.1", 0}).value();
};

TEST_F(BusyServerTest, ShimsReadersAndWritersAllGetTheirAnswers) {
  const HttpClient client(
      {.server = http_->address().ToString(), .token_file = token_file_});
  std::atomic<int> shims_at_work = kShims;
  Together(kShims + 3, [&](int thread) {
    if (thread < kShims) {
      RunShim(absl::StrCat("rm", thread));
      --shims_at_work;
      return;
    }
    for (int round = 0; round < kRounds || (shims_at_work > 0 && !HasFailure());
         ++round) {
      if (thread == kShims) {
        Write(client, round);
      } else {
        Read(client);
        Follow();
      }
    }
  });
  proxy_.admin().Inspect([](ClusterContext& cluster) {
    EXPECT_EQ(cluster.Partitions().size(), kShims);
    for (const Partition* partition : cluster.Partitions())
      EXPECT_THAT(CheckInvariants(*partition), testing::IsEmpty());
  });
}

}  // namespace
}  // namespace berth
