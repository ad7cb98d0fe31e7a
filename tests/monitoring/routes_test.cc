// The routes of events and metrics, and the one that forgets an RM, on a
// scheduler in this process.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "admin/http/router.h"
#include "admin/json/json.h"
#include "admin/monitoring/monitoring.h"
#include "cli/json_view.h"
#include "rmproxy/grpc/grpc_server.h"
#include "rmproxy/rm_proxy.h"
#include "shims/grpc_client.h"
#include "tests/shim/test_shim.h"

namespace berth {
namespace {

using ::testing::HasSubstr;

// Registering gives three events: root, root.a and root.b were added.
class MonitoringRoutesTest : public ::testing::Test {
 protected:
  void SetUp() override {
    AddMonitoringRoutes(router_, proxy_.admin());
    ASSERT_EQ(shim_.Register(), absl::OkStatus());
  }

  void SetExtra(const std::map<std::string, std::string>& extra,
                const std::string& rm = "rm") {
    si::v1::UpdateConfigurationRequest request;
    request.set_rmid(rm);
    request.set_config(kTwoQueues);
    request.mutable_extraconfig()->insert(extra.begin(), extra.end());
    ASSERT_EQ(proxy_.UpdateConfiguration(request), absl::OkStatus());
  }
  void AddNodes(int count) {
    for (int i = 0; i < count; ++i) shim_.AddNode(absl::StrCat("n", i), 1);
  }

  HttpResponse Get(const std::string& target, const std::string& peer = "") {
    HttpResponse response =
        router_.Handle({.method = "GET", .target = target, .peer = peer});
    for (std::string piece;
         response.pieces && !(piece = response.pieces()).empty();)
      response.body += piece;
    return response;
  }
  JsonView GetBatch(const std::string& query = "") {
    return JsonView(bodies_.emplace_back(
        ParseJson(Get("/ws/v1/events/batch" + query).body).value()));
  }
  // Past its first line.
  std::shared_ptr<HttpStream> OpenEvents(const std::string& query = "") {
    std::shared_ptr<HttpStream> stream =
        Get("/ws/v1/events/stream" + query).stream;
    stream->Start([this] { ++wakes_; });
    EXPECT_EQ(stream->Next(),
              absl::StrCat(R"({"InstanceUUID":")",
                           GetBatch()["InstanceUUID"].Text(), "\"}\n"));
    return stream;
  }
  // Streams are woken at the end of a turn, which a call such as a reload only
  // posts. One later call can overtake that turn, but a second cannot.
  int Wakes() {
    proxy_.admin().Loads();
    proxy_.admin().Loads();
    return wakes_;
  }
  int DeleteRm(const std::string& rm, const std::string& token = "secret") {
    return router_
        .Handle({.method = "DELETE",
                 .target = "/berth/v1/rms/" + rm,
                 .headers = {{"Authorization", "Bearer " + token}}})
        .status;
  }

  std::atomic<int> wakes_ = 0;
  RmProxy proxy_;
  TestShim shim_{proxy_};
  Router router_{{.admin_token = "secret"}};
  std::deque<boost::json::value> bodies_;
};

TEST_F(MonitoringRoutesTest, ABatchIsCutToTheCountTheLimitAndTheRing) {
  SetExtra(
      {{"event.ringBufferCapacity", "600"}, {"event.RESTResponseSize", "550"}});
  AddNodes(700);
  const JsonView batch = GetBatch("?start=103&count=9999");
  EXPECT_EQ(batch["LowestID"].Number(), 103);
  EXPECT_EQ(batch["HighestID"].Number(), 702);
  ASSERT_EQ(batch["EventRecords"].List().size(), 550);
  EXPECT_EQ(batch["EventRecords"].List().back()["objectID"].Text(), "n649");
  EXPECT_EQ(GetBatch("?start=200&count=2")["EventRecords"].List().size(), 2);
  EXPECT_EQ(GetBatch("?start=702")["EventRecords"].List().size(), 1);
  for (const char* start : {"102", "703", "18446744073709551615"}) {
    EXPECT_THAT(Get(absl::StrCat("/ws/v1/events/batch?start=", start)).body,
                HasSubstr(R"("EventRecords":null)"));
  }
}

TEST_F(MonitoringRoutesTest, ABadSettingMeansTheDefault) {
  SetExtra({{"event.trackingEnabled", "perhaps"},
            {"event.ringBufferCapacity", "-1"},
            {"event.RESTResponseSize", "0"}});
  EXPECT_EQ(GetBatch()["EventRecords"].List().size(), 3);
}

TEST_F(MonitoringRoutesTest, AStreamGivesRecentEventsAndIsWokenForLiveOnes) {
  const auto stream = OpenEvents("?count=1");
  EXPECT_THAT(*stream->Next(),
              ::testing::AllOf(HasSubstr("root.b"),
                               ::testing::Not(HasSubstr("root.a"))));
  EXPECT_EQ(stream->Next(), "");
  AddNodes(2);
  EXPECT_EQ(Wakes(), 1);
  EXPECT_THAT(*stream->Next(), ::testing::ContainsRegex("n0.*\n.*n1"));
}

TEST_F(MonitoringRoutesTest, AStreamEndsRatherThanSkipLiveEvents) {
  SetExtra({{"event.ringBufferCapacity", "4"}});
  const auto stream = OpenEvents();
  AddNodes(5);
  EXPECT_EQ(stream->Next(), std::nullopt);
}

TEST_F(MonitoringRoutesTest, AStreamGoesOnIfOnlyItsHistoryHasShrunk) {
  SetExtra({{"event.ringBufferCapacity", "3"}});
  const auto stream = OpenEvents("?count=100");
  AddNodes(2);
  EXPECT_THAT(stream->Next().value(),
              ::testing::ContainsRegex("root.b.*n0.*n1"));
}

TEST_F(MonitoringRoutesTest, StreamsAreLimitedInAllAndPerHost) {
  SetExtra({{"event.maxStreams", "2"}, {"event.maxStreamsPerHost", "1"}});
  const std::string route = "/ws/v1/events/stream";
  HttpResponse first = Get(route, "a");
  EXPECT_EQ(Get(route, "a").status, 503);
  const HttpResponse second = Get(route, "b");
  EXPECT_EQ(second.status, 200);
  EXPECT_EQ(Get(route, "c").status, 503);
  first.stream.reset();
  EXPECT_EQ(Get(route, "a").status, 200);
}

TEST_F(MonitoringRoutesTest, TurningTrackingOffEndsStreamsAndFailsBothRoutes) {
  const auto stream = OpenEvents();
  EXPECT_EQ(stream->Next(), "");
  SetExtra({{"event.trackingEnabled", "false"}});
  EXPECT_EQ(Wakes(), 1);
  EXPECT_EQ(stream->Next(), std::nullopt);
  EXPECT_EQ(Get("/ws/v1/events/batch").status, 500);
  EXPECT_EQ(Get("/ws/v1/events/stream").status, 500);
}

TEST_F(MonitoringRoutesTest, TheLogLevelIsThatOfTheEarliestRmThatNamesOne) {
  const spdlog::level::level_enum own = spdlog::get_level();
  TestShim later(proxy_, "later");
  ASSERT_EQ(later.Register(), absl::OkStatus());
  SetExtra({{"log.level", "ERROR"}}, "later");
  EXPECT_EQ(spdlog::get_level(), spdlog::level::err);
  SetExtra({{"log.level", "1"}});
  EXPECT_EQ(spdlog::get_level(), spdlog::level::warn);
  SetExtra({});
  SetExtra({}, "later");
  EXPECT_EQ(spdlog::get_level(), own);
}

TEST_F(MonitoringRoutesTest, PastAThousandQueuesOnlyTheTotalsCountTheRest) {
  ASSERT_EQ(
      shim_.Register(
          R"(partitions: [{name: default, placementrules: [{name: provided, create: true}],
      queues: [{name: root, submitacl: "*", queues: [{name: z}]}]}])"),
      absl::OkStatus());
  shim_.AddNode("n", 1);
  std::string entries;
  for (int i = 1000; i < 2100; ++i)
    entries += NewApp(absl::StrCat(i), absl::StrCat("root.q", i));
  shim_.SendApplications(entries);
  shim_.Applications(1100);
  shim_.Place("2099", "k", 1);
  const std::string text = Get("/metrics").body;
  for (const char* wanted :
       {"berth_metrics_omitted{kind=\"queue\"} 102\n", "queue=\"root.z\"",
        "queue=\"root.q1997\"",
        "yunikorn_scheduler_application_total{state=\"running\"} 1\n"})
    EXPECT_NE(text.find(wanted), text.npos) << wanted;
  EXPECT_EQ(text.find("root.q1998"), text.npos);
}

TEST_F(MonitoringRoutesTest, BothMetricsRoutesShowTheLoop) {
  shim_.AddNode("n", 1);
  shim_.AddApp("a");
  shim_.Place("a", "k", 1);
  for (const char* route : {"/metrics", "/ws/v1/metrics"}) {
    const std::string text = Get(route).body;
    EXPECT_THAT(text,
                HasSubstr("berth_loop_delay_seconds_count{rm=\"rm\"} 3\n"));
    EXPECT_THAT(text, HasSubstr("berth_inbox_requests{rm=\"rm\"} 0\n"));
    EXPECT_THAT(text, HasSubstr("scheduling_latency_milliseconds_count 1\n"));
    EXPECT_THAT(text, HasSubstr("root_a_queue_app{state=\"running\"} 1\n"));
  }
}

TEST_F(MonitoringRoutesTest, AnRmIsForgottenOnlyOnceItsStreamsAreClosed) {
  const auto server = GrpcServer::Start(proxy_, "127.0.0.1:0");
  ASSERT_TRUE(server.ok());
  {
    GrpcClient client({.address = (*server)->address()});
    TestShim remote(client, "remote");
    ASSERT_EQ(remote.Register(), absl::OkStatus());
    remote.AddNode("n", 1);
    EXPECT_EQ(DeleteRm("remote"), 409);
    EXPECT_EQ(DeleteRm("remote", "wrong"), 401);
  }
  int status = 0;
  while ((status = DeleteRm("remote")) == 409) std::this_thread::yield();
  EXPECT_EQ(status, 200);
  EXPECT_EQ(DeleteRm("remote"), 404);
  EXPECT_THAT(Get("/metrics").body, ::testing::Not(HasSubstr("remote")));

  GrpcClient client({.address = (*server)->address()});
  TestShim again(client, "remote");
  ASSERT_EQ(again.Register(), absl::OkStatus());
  again.AddNode("n", 1);
}

}  // namespace
}  // namespace berth
