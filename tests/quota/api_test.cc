// The routes, the gRPC call and the commands, on a real server.
#include <arpa/inet.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <list>
#include <string>

#include "absl/strings/str_cat.h"
#include "si-proto/usage.grpc.pb.h"
#include "store/token_file.h"
#include "tests/e2e/certificates.h"
#include "tests/quota/served.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr char kOnePool[] = "pools: [{name: p, quota: 2, projectCap: 1}]\n";

// A GET that has been sent, and whose answer can be read later.
class OpenGet {
 public:
  OpenGet(const std::string& server, const std::string& target) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(ParseHostPort(server)->port),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address),
                      sizeof(address)),
              0);
    const std::string request =
        "GET " + target + " HTTP/1.0\r\nOrigin: http://ui\r\n\r\n";
    EXPECT_EQ(write(socket_, request.data(), request.size()),
              std::ssize(request));
  }
  OpenGet(const OpenGet&) = delete;
  ~OpenGet() { close(socket_); }

  std::string Read() const {
    std::string text;
    std::array<char, 4096> piece;
    for (ssize_t size = 0;
         (size = read(socket_, piece.data(), piece.size())) > 0;)
      text.append(piece.data(), size);
    return text;
  }

 private:
  const int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

class ApiTest : public ServedTest {
 protected:
  Outcome Show(const Words& what) {
    Words arguments = {"get", "--server", server_.http};
    arguments.insert(arguments.end(), what.begin(), what.end());
    return Berth(arguments);
  }
  grpc::StatusCode ReportUsage(
      const std::shared_ptr<grpc::ChannelCredentials>& credentials,
      const std::string& token, int64_t seconds) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    grpc::ClientContext context;
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
    api::ClusterUsageReport report;
    report.set_cluster_id("c");
    if (seconds != 0) report.mutable_report_time()->set_seconds(seconds);
    google::protobuf::Empty empty;
    return api::Usage::NewStub(
               grpc::CreateCustomChannel(server_.grpc, credentials, arguments))
        ->ReportUsage(&context, report, &empty)
        .error_code();
  }
};

TEST_F(ApiTest, PoolsShowInAnswersTablesAndMetrics) {
  const WorkloadClient client = ServeWith(kOnePool);
  EXPECT_EQ(FieldOf(client.Token("allocate", "1"), "status"), "GRANTED");
  const JsonReply refused = client.Token("allocate", "2");
  EXPECT_EQ(FieldOf(refused, "status"), "EXHAUSTED");
  EXPECT_EQ(FieldOf(refused, "limit"), "project");
  EXPECT_EQ(
      client
          .Call(
              "POST", "/pools/p/allocate",
              R"({"project": "b", "domain": "d", "execution": "e", "token": "3", "ttl": "90m"})")
          .status,
      200);
  EXPECT_THAT(Show({"pools"}), Prints(0, ContainsRegex("p +2/2 +1 +1 +-")));
  EXPECT_THAT(Show({"pools", "p"}),
              Prints(0, ContainsRegex("ex:a:d:e-1 +-\nex:b:d:e-3 +1h")));
  EXPECT_THAT(Show({"pools", "x"}), Complains(1, HasSubstr("no pool \"x\"")));
  EXPECT_EQ(client.Token("release", "1").status, 200);
  EXPECT_THAT(OpenGet(server_.http, "/metrics").Read(),
              AllOf(HasSubstr("berth_pool_quota{pool=\"p\"} 2\n"),
                    HasSubstr("berth_pool_held{pool=\"p\"} 1\n"),
                    HasSubstr("berth_pool_waiting{pool=\"p\"} 1\n"),
                    HasSubstr("berth_store_errors_total 0\n")));
}

TEST_F(ApiTest, JobsShowInAnswersTablesAndMetrics) {
  const WorkloadClient client = ServeWith("");
  ASSERT_EQ(
      client
          .Call(
              "PUT", "/quotas/ns/q",
              R"({"hard": {"cpu": 10, "memory": "1Gi"}, "used": {"cpu": 4.5}})")
          .status,
      200);
  EXPECT_EQ(Get("/berth/v1/quotas/ns/q")["used"]["cpu"].Text(), "4500m");
  EXPECT_EQ(FieldOf(client.PutJob("a", 3), "state"), "ADMITTED");
  EXPECT_EQ(FieldOf(client.PutJob("b", 3), "state"), "QUEUED");
  EXPECT_EQ(Get("/berth/v1/jobs/b?wait=10ms")["lacking"]
                .List()
                .at(0)["available"]
                .Text(),
            "2500m");
  EXPECT_THAT(
      Show({"jobs"}),
      Prints(
          0,
          ContainsRegex(
              "b +ns +QUEUED .* cpu=3 +needs 3 cpu; quota q has 2500m left")));
  EXPECT_THAT(
      OpenGet(server_.http, "/metrics").Read(),
      AllOf(
          HasSubstr("berth_admission_pending_jobs{tenant=\"ns\"} 1\n"),
          HasSubstr("berth_admission_wait_seconds_count{tenant=\"ns\"} 1\n")));
  EXPECT_THAT(client.Call("POST", "/jobs/b/state", R"({"state": "RUNNING"})"),
              IsRefused(409, "is QUEUED"));
  EXPECT_EQ(
      FieldOf(client.Call("POST", "/jobs/a/state", R"({"state": "RUNNING"})"),
              "state"),
      "RUNNING");
  EXPECT_EQ(client.Call("DELETE", "/jobs/a").status, 200);
  EXPECT_EQ(Get("/berth/v1/jobs?tenant=ns").List().at(0)["state"].Text(),
            "ADMITTED");
  EXPECT_TRUE(Get("/berth/v1/jobs?tenant=other").List().empty());
  EXPECT_EQ(client.Call("DELETE", "/quotas/ns/q").status, 200);
  EXPECT_TRUE(Get("/berth/v1/quotas").List().empty());
}

TEST_F(ApiTest, QuotasCountPodsAndLimits) {
  const WorkloadClient client = ServeWith("");
  // Each quota has room for one such job, and not for two.
  const std::pair<const char*, const char*> cases[] = {
      {R"("pods": 5)", R"("requests": {})"},
      {R"("count/pods": 5)", R"("requests": {"cpu": 1})"},
      {R"("limits.cpu": 6)", R"("requests": {"cpu": 1}, "limits": {"cpu": 2})"},
      {R"("limits.memory": "3Gi")", R"("requests": {"memory": "1Gi"})"},
      {R"("requests.nvidia.com/gpu": 3)", R"("limits": {"nvidia.com/gpu": 1})"},
      {R"("pods": 3)", R"("requests": {"pods": 1})"}};
  int number = 0;
  for (const auto& [hard, group] : cases) {
    const std::string name = absl::StrCat("n", ++number);
    client.Call("PUT", "/quotas/" + name + "/q",
                absl::StrFormat(R"({"hard": {%s}})", hard));
    const std::string job = absl::StrFormat(
        R"({"namespace": "%s", "groups": [{"count": 3, %s}]})", name, group);
    for (const char* state : {"ADMITTED", "QUEUED"}) {
      EXPECT_EQ(
          FieldOf(client.Call("PUT", "/jobs/" + name + state, job), "state"),
          state)
          << hard;
    }
  }
  const JsonView job = Get("/berth/v1/jobs/n3QUEUED");
  EXPECT_EQ(job["pods"].Number(), 3);
  EXPECT_EQ(job["limits"]["cpu"].Text(), "6");
  EXPECT_EQ(job["reason"].Text(), "needs 6 limits.cpu; quota q has 0 left");
}

TEST_F(ApiTest, UsageShowsInAnswersTablesAndMetrics) {
  const WorkloadClient client = ServeWith("usage.halfLife: 1m");
  Registered("rm",
             R"(partitions: [{name: default, queues: [{name: root, queues: [
    {name: a, properties: {berth.io/usage.factor: "2", berth.io/usage.name: q}},
    {name: b, properties: {berth.io/usage.factor: "1.5"}}]}]}])");
  ASSERT_EQ(client.Report("c1", "q", 3).status, 200);
  ASSERT_EQ(client.Report("c2", "q", 2).status, 200);
  ASSERT_EQ(
      client
          .Call("POST", "/usage/leases?pool=default",
                R"({"clusterId": "c1", "reportTime": "2020-01-01T00:00:00Z",
    "queues": [{"name": "q", "resourcesLeased": {"cpu": 4}, "resourcesLeasedByPriority": {"1": {"resources": {"cpu": "4"}}}}]})")
          .status,
      200);
  EXPECT_THAT(
      Show({"usage", "default"}),
      Prints(0, AllOf(ContainsRegex("default +q +2.5 +2 +5 +cpu=5 +cpu=4"),
                      ContainsRegex("root.b +0 +1.5 +0.75"))));
  EXPECT_TRUE(Get("/berth/v1/usage/queues?pool=other").List().empty());
  const JsonView cluster = Get("/berth/v1/usage/clusters").List().at(0);
  EXPECT_TRUE(cluster["active"].Flag());
  EXPECT_EQ(
      cluster["usageReport"]["queues"].List().at(0)["resources"]["cpu"].Text(),
      "3");
  EXPECT_EQ(cluster["resourceUsageReport"]["resourcesByQueue"]["q"]
                   ["resourcesByPriority"]["1"]["resources"]["cpu"]
                       .Text(),
            "4");
  EXPECT_EQ(client.Call("DELETE", "/usage/clusters/c1").status, 200);
  EXPECT_THAT(
      OpenGet(server_.http, "/metrics").Read(),
      AllOf(HasSubstr(
                "berth_usage_queue_priority{pool=\"default\",queue=\"q\"} 1\n"),
            HasSubstr("berth_usage_active_clusters{pool=\"default\"} 1\n")));
}

TEST_F(ApiTest, BadRequestsNameTheirCause) {
  const WorkloadClient client = ServeWith(kOnePool);
  const std::tuple<const char*, const char*, const char*, int, const char*>
      cases[] = {
          {"POST", "/pools/p/allocate", "{", 400, "not JSON"},
          {"POST", "/pools/p/allocate", "[]", 400, "must be a JSON object"},
          {"POST", "/pools/p/allocate", "{}", 400, "project is required"},
          {"POST", "/pools/p/allocate", R"({"project": 1})", 400,
           "project must be a string"},
          {"POST", "/pools/p/allocate", R"({"projectcap": 1})", 400,
           "did you mean \"projectCap\""},
          {"POST", "/pools/p/allocate", R"({"ttl": 30})", 400,
           "ttl must be a duration"},
          {"POST", "/pools/x/release", "{}", 404, "no pool"},
          {"PUT", "/quotas/ns/q", R"({"hard": {"memory": "1K"}})", 400,
           "\"memory\": the quantity \"1K\""},
          {"PUT", "/quotas/ns/q", R"({"hard": []})", 400, "hard must be a map"},
          {"GET", "/quotas/ns/q", "", 404, "has no quota"},
          {"PUT", "/jobs/j", R"({"groups": []})", 400, "namespace is required"},
          {"PUT", "/jobs/j", R"({"namespace": "n"})", 400,
           "groups must be a list"},
          {"PUT", "/jobs/j",
           R"({"namespace": "n", "groups": [{"count": 1.5}]})", 400,
           "whole number"},
          {"PUT", "/jobs/j",
           R"({"namespace": "n", "groups": [], "priority": 2147483648})", 400,
           "32 bits"},
          {"PUT", "/jobs/j",
           R"({"namespace": "n", "groups": [], "queue": "root.a"})", 404,
           "no partition"},
          {"PUT", "/jobs/j",
           R"({"groups": [{"requests": {"cpu": 2}, "limits": {"cpu": 1}}]})",
           400, "above its limit"},
          {"GET", "/jobs/j?wait=30", "", 400, "wait must be a duration"},
          {"GET", "/jobs/j?wait=30s", "", 404, "no job"},
          {"GET", "/jobs?tenent=a", "", 400, "did you mean \"tenant\""},
          {"POST", "/jobs/j/state", R"({"state": "done"})", 400,
           "RUNNING, SUCCEEDED or FAILED"},
          {"POST", "/usage/reports", R"({"clusterId": "c"})", 400,
           "report_time is required"},
          {"POST", "/usage/reports", R"({"cluster": "c"})", 400, "cluster"},
          {"POST", "/usage/reports",
           R"({"queues": [{"resources": {"cpu": []}}]})", 400,
           "not a ClusterUsageReport"},
          {"POST", "/usage/leases?pool=%FF", "{}", 400, "UTF-8"},
          {"DELETE", "/usage/clusters/c", "", 404, "no cluster"}};
  for (const auto& [method, path, body, status, message] : cases) {
    EXPECT_THAT(client.Call(method, path, body), IsRefused(status, message))
        << path << " " << body;
  }
}

TEST_F(ApiTest, ChangesAndPrivateReadsTakeEitherToken) {
  const WorkloadClient client = ServeWith(kOnePool, {"--private-reads"});
  EXPECT_THAT(OpenGet(server_.http, "/berth/v1/jobs").Read(),
              HasSubstr(" 401 "));
  EXPECT_EQ(client.Call("GET", "/jobs").status, 200);
  const auto put_with = [&](const std::string& file) {
    return HttpClient({.server = server_.http, .token_file = file})
        .CallAsAdmin("PUT", "/berth/v1/quotas/ns/q", "{}")
        ->status;
  };
  EXPECT_EQ(put_with(WriteFile("wrong", "wrong")), 401);
  EXPECT_EQ(put_with(Path("data/admin.token")), 200);
}

TEST_F(ApiTest, LongPollsHoldUpNeitherOtherCallsNorTheEnd) {
  const WorkloadClient client = ServeWith("", {"--cors-origin", "http://ui"});
  ASSERT_EQ(
      client.Call("PUT", "/quotas/ns/q", R"({"hard": {"cpu": "5"}})").status,
      200);
  for (const char* id : {"first", "next", "last"})
    ASSERT_EQ(client.PutJob(id, 5).status, 200);
  std::list<OpenGet> polls;
  for (int i = 0; i < 100; ++i)
    polls.emplace_back(server_.http, "/berth/v1/jobs/next?wait=1h");
  const OpenGet last(server_.http, "/berth/v1/jobs/last?wait=60s");
  polls.pop_back();
  ASSERT_EQ(client.Call("DELETE", "/jobs/first").status, 200);
  for (const OpenGet& poll : polls) {
    ASSERT_THAT(poll.Read(),
                AllOf(HasSubstr("\"ADMITTED\""),
                      HasSubstr("Access-Control-Allow-Origin: http://ui")));
  }
  Signal(SIGTERM);
  EXPECT_EQ(AwaitExit(), 0);
  EXPECT_EQ(last.Read(), "");
}

TEST_F(ApiTest, PollsAndIdleClientsLeaveRoomThoughDescriptorsAreFew) {
  const std::string program =
      WriteFile("berth", absl::StrCat("#!/bin/sh\nulimit -n 128\nexec '",
                                      BuiltProgram("berth"), "' \"$@\"\n"));
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  server_ = StartLocalServer(program, Path("")).value();
  const WorkloadClient client(server_, Path("data"));
  client.Call("PUT", "/quotas/ns/q", R"({"hard": {"cpu": "5"}})");
  for (const char* id : {"first", "next"})
    ASSERT_EQ(client.PutJob(id, 5).status, 200);
  std::list<OpenGet> polls;
  for (int i = 0; i < 130; ++i)
    polls.emplace_back(server_.http, "/berth/v1/jobs/next?wait=60s");
  ASSERT_THAT(polls.back().Read(),
              AllOf(HasSubstr(" 200 "), HasSubstr("Retry-After: "),
                    HasSubstr("\"QUEUED\"")));

  EXPECT_THAT(OpenGet(server_.http, "/ws/v1/events/stream").Read(),
              HasSubstr(" 503 "));
  EXPECT_TRUE(Get("/ws/v1/scheduler/healthcheck")["Healthy"].Flag());
  EXPECT_THAT(OpenGet(server_.http, "/metrics").Read(), HasSubstr(" 200 "));
  Registered();
  ASSERT_EQ(client.Call("DELETE", "/jobs/first").status, 200);
  EXPECT_THAT(polls.front().Read(), HasSubstr("\"ADMITTED\""));
}

TEST_F(ApiTest, OnlyATokenLetsALargeFileBeValidated) {
  Serve();
  // Why it is refused, if it is.
  const auto reason = [&](const std::string& token, const std::string& text) {
    return FieldOf(HttpClient({.server = server_.http, .token_file = token})
                       .CallAsAdmin("POST", "/ws/v1/validate-conf", text)
                       .value(),
                   "reason");
  };
  const std::string wrong = WriteFile("wrong", "wrong");
  std::string text = "partitions: [{queues: [{name: a}]}]\n";
  text.resize(1 << 20, '#');
  EXPECT_EQ(reason(wrong, text), "");
  EXPECT_THAT(reason(wrong, text + "#"), HasSubstr("limit of 1 MiB"));
  EXPECT_EQ(reason(Path("data/client.token"), text + "#"), "");

  text = "partitions:\n- queues:\n  - name: a\n    properties: &p {k: " +
         std::string(30'000, 'v') + "}\n";
  for (int i = 0; i < 150; ++i)
    absl::StrAppend(&text, "  - {name: q", i, ", properties: *p}\n");
  EXPECT_THAT(reason(wrong, text), HasSubstr("limit of 4 MiB"));
  EXPECT_EQ(reason(Path("data/client.token"), text), "");
}

TEST_F(ApiTest, ReportUsageNeedsAToken) {
  Serve();
  const auto plain = grpc::InsecureChannelCredentials();
  const std::string token = ReadToken(Path("data/client.token")).value();
  EXPECT_EQ(ReportUsage(plain, "", 100), grpc::UNAUTHENTICATED);
  EXPECT_EQ(ReportUsage(plain, "wrong", 100), grpc::UNAUTHENTICATED);
  EXPECT_EQ(ReportUsage(plain, token, 0), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(ReportUsage(plain, token, 100), grpc::OK);
  EXPECT_EQ(ReportUsage(plain, ReadToken(Path("data/admin.token")).value(), 99),
            grpc::FAILED_PRECONDITION);
}

TEST_F(ApiTest, ReportUsageTakesAClientCertificateInstead) {
  const Certificate own = MakeCertificate("berth", "IP:127.0.0.1");
  const Certificate executor = MakeCertificate("executor", "DNS:executor");
  Serve({.arguments = {"--insecure-http", "--tls-cert",
                       WriteFile("cert", own.text), "--tls-key",
                       WriteFile("key", own.key), "--tls-client-ca",
                       WriteFile("ca", executor.text)}});
  EXPECT_EQ(
      ReportUsage(grpc::SslCredentials({own.text, executor.key, executor.text}),
                  "", 100),
      grpc::OK);
}

TEST_F(ApiTest, BadSettingsStopTheStartBeforeAnythingIsMade) {
  const auto serve = [&](const std::string& settings) {
    return Berth({"serve", "--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0",
                  "--data-dir", Path("data"), "--settings",
                  WriteFile("s.yaml", settings)});
  };
  EXPECT_THAT(serve("store:\n  type: noop"),
              Complains(1, HasSubstr("s.yaml:2:9: unknown store type")));
  EXPECT_THAT(
      serve("store: {type: redis, redis: {address: '127.0.0.1:1', "
            "passwordFile: absent}}"),
      Complains(1, HasSubstr("passwordFile: cannot read " + Path("absent"))));
  EXPECT_FALSE(std::filesystem::exists(Path("data")));
}

TEST_F(ApiTest, RedisPasswordComesFromItsFile) {
  const RedisServer redis({"--requirepass", "open sesame"});
  WriteFile("password", "open sesame\r\n");
  EXPECT_EQ(FieldOf(ServeWith(OnRedis(redis) + kOnePool +
                              "store.redis.passwordFile: password")
                        .Token("allocate", "1"),
                    "status"),
            "GRANTED");
}

}  // namespace

}  // namespace berth
